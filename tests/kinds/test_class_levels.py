"""A segment's level beside the others, for several classes, on synthetic rows whose truth is known."""

import numpy as np
import pytest
from sklearn.metrics import matthews_corrcoef

import reportgen
from tests.support.books import places, said
from tests.support.classes import CLASS, LABEL_ONLY, routed, shuffled

NOW = routed(1, 3000, chat=0.25)
IS_CHAT = NOW.channel == "chat"
RANDOM, WEAKER = (shuffled(NOW, IS_CHAT, share) for share in (1, 0.5))


def judged(now, before=None, config=LABEL_ONLY, **settings):
    frames = {"now": now} if before is None else {"before": before, "now": now}
    results = reportgen.evaluate(config | {"segments": ["channel", "level"]} | settings, frames)
    [check] = [each for each in results["checks"] if each["id"] == "segments"]
    return results, (check["status"], check["code"])


def summary(results):
    return " ".join(results._report.document.part("summary").html.split())


def mcc(rows):
    return matthews_corrcoef(rows.y, rows.label)


@pytest.mark.parametrize("config", [LABEL_ONLY, CLASS, CLASS | {"use": "ranking"}])
@pytest.mark.parametrize("before", [None, RANDOM.iloc[::2]], ids=["alone", "as in the baseline"])
def test_a_level_at_chance_is_in_breach_and_is_located(config, before):
    results, found = judged(RANDOM, before, config)
    assert found == ("amber", "chance")
    assert places(results) == [[{"column": "channel", "level": "chat"}]]
    assert "got worse" not in results.verdict


def test_a_much_weaker_level_is_named_and_leaves_the_status_open():
    results, found = judged(WEAKER)
    others = [rows for _, rows in WEAKER[~IS_CHAT].groupby("channel")]
    mean = np.average([mcc(rows) for rows in others], weights=[len(rows) for rows in others])
    assert (results.status, found) == ("inconclusive", ("inconclusive", "weaker"))
    assert "it does much worse where channel is chat" in results.verdict
    assert f"MCC is only {mcc(WEAKER[IS_CHAT]):.2f}, against {mean:.2f} in the other levels" in summary(results)
    assert "More data" not in summary(results) and "MCC fall" not in summary(results)
    assert "Not as good for every group" in judged(WEAKER, report="business")[0].verdict


def test_a_level_that_was_always_harder_is_named_and_green():
    now, before = (routed(seed, 4000, clarity=(0.4, 2, 2)) for seed in (1, 0))
    results, found = judged(now, before)
    assert (results.status, found) == ("green", ("green", "weaker"))
    assert "MCC is only" in summary(results) and "MCC fall" in summary(results)


def test_a_level_of_one_easy_class_is_no_breach():
    rows = NOW.assign(label=NOW.label.mask(IS_CHAT, "low"), y=NOW.y.mask(IS_CHAT & (NOW.luck < 0.9), "low"))
    assert judged(rows)[1] == ("inconclusive", "weaker")


def test_a_level_may_have_its_own_limit():
    assert judged(WEAKER, policy={"levels": {"channel=chat": {"gini_fall": {"amber": 0.8}}}})[0].status == "green"


def test_a_weaker_level_is_named_beside_another_level_in_breach():
    rows = routed(1, 8000, clarity=(0.4, 2, 2))
    results, found = judged(shuffled(rows, rows.month == "2026-01", 1), segments=["channel", "month"])
    assert found == ("amber", "chance")
    assert "Where channel is chat, MCC is only" in summary(results)


def test_rescaling_the_confidence_is_not_the_only_advice_for_a_group_with_more_errors():
    results, _ = judged(WEAKER, config=CLASS)
    kinds = {each["kind"] for each in results["diagnosis"]["remedies"]}
    assert "by_hand" in kinds and "rank_only" not in kinds
    gap = f"MCC is only {mcc(WEAKER[IS_CHAT]):.2f} for Chat cases, against {mcc(WEAKER[~IS_CHAT]):.2f} for the rest"
    assert gap in said(results, "help")


def test_sound_levels_pass():
    assert {judged(routed(seed, 800), sections=["segments"])[1][0] for seed in range(10)} == {"green"}
