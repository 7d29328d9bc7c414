"""The diagnosis of several classes, on synthetic rows whose truth is known."""

import json
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from sklearn.metrics import matthews_corrcoef

import reportgen
from reportgen.bundle.comparison import differences
from tests.support.books import places, said
from tests.support.classes import CLASS, LABEL_ONLY, columns, routed, shuffled, with_odds_of

SEARCHED = {"segments": ["channel", "level"], "features": ["length"], "words": {"subject": "ticket"}}
BEFORE, NOW = routed(0), routed(1)
IS_CHAT = NOW.channel == "chat"
BROKEN = shuffled(NOW, IS_CHAT, 0.8)
CHAT = [{"column": "channel", "level": "chat"}]
HARD_CHAT = (0.3, 2.5, 2.5)


def evaluated(now, before=BEFORE, config=LABEL_ONLY, **settings):
    frames = {"now": now} if before is None else {"before": before, "now": now}
    return reportgen.evaluate(config | SEARCHED | settings, frames)


def error_rates(rows):
    return (rows.y != rows.label).groupby(rows.channel == "chat").mean()


@pytest.mark.parametrize("config", [LABEL_ONLY, CLASS])
def test_a_level_with_more_errors_is_named_with_its_figures(config):
    results = evaluated(BROKEN, config=config)
    found = results["diagnosis"]
    [cause] = found["causes"]
    now, before = error_rates(BROKEN), error_rates(BEFORE)
    extra = ((BROKEN.y != BROKEN.label).mean() - (BEFORE.y != BEFORE.label).mean()) * len(NOW)
    assert (cause["where"], found["target"], found["rest_status"]) == (CHAT, "errors", "green")
    assert (cause["error_rate"]["value"], cause["error_rate_before"]) == pytest.approx((now[True], before[True]))
    assert cause["explains"] == pytest.approx((now[True] - before[True]) * IS_CHAT.sum() / extra)
    assert found["rest"]["gini"]["value"] == pytest.approx(matthews_corrcoef(NOW.y[~IS_CHAT], NOW.label[~IS_CHAT]))
    assert f"misclassified {now[True] / before[True]:.1f} times as often as before: {now[True]:.0%} of" in said(results)
    assert "it has got worse for Chat tickets" in results.verdict


@pytest.mark.parametrize(
    ("chosen", "where"),
    [
        (NOW.length > 70, [{"column": "length", "above": pytest.approx(70, abs=2)}]),
        (NOW.month >= "2026-05", [{"column": "month", "from": "2026-05"}]),
        (
            (NOW.channel == "email") & (NOW.level == "a"),
            [{"column": "channel", "level": "email"}, {"column": "level", "level": "a"}],
        ),
    ],
)
def test_a_planted_group_is_named(chosen, where):
    assert places(evaluated(shuffled(NOW, chosen, 0.8), period="month")) == [where]


def test_two_groups_are_named_in_turn():
    found = places(evaluated(shuffled(NOW, IS_CHAT | (NOW.level == "c"), 0.8)))
    assert sorted(where[0]["level"] for where in found) == ["c", "chat"]


def test_an_easy_group_that_sinks_to_the_rest_is_named():
    before, now = (routed(seed, chat=0.4, clarity=(5, 1, 1)) for seed in (0, 1))
    now = shuffled(now, now.channel == "chat", 0.35)
    assert error_rates(now)[True] < error_rates(now)[False]
    assert places(evaluated(now, before)) == [CHAT]


@pytest.mark.parametrize("clarity", [HARD_CHAT, (8, 1, 1)])
def test_a_fall_of_all_is_general_however_hard_a_group_always_was(clarity):
    before, now = (routed(seed, 20_000, clarity=clarity) for seed in (0, 1))
    found = evaluated(shuffled(now, True, 0.3), before)["diagnosis"]
    assert (found["finding"], found["why"]) == ("general", "even")


def test_more_of_a_hard_group_is_put_down_to_the_mix():
    found = evaluated(routed(1, chat=0.5, clarity=HARD_CHAT), routed(0, clarity=HARD_CHAT))["diagnosis"]
    assert (found["why"], found["mix_column"], found["causes"]) == ("mix", "channel", [])


def test_a_new_level_is_not_said_to_have_got_worse():
    results = evaluated(BROKEN, BEFORE[BEFORE.channel != "chat"])
    assert (places(results), results["diagnosis"]["causes"][0]["error_rate_before"]) == ([CHAT], None)
    assert "more often than the rest" in said(results)


def test_a_baseline_folder_knows_only_its_segments(tmp_path):
    built = reportgen.build(LABEL_ONLY | SEARCHED, {"data": BEFORE}, out=tmp_path, formats="json")
    settings = {"report": "monitoring", "period": "month", "baseline": {"folder": str(built.folder)}}
    found = evaluated(shuffled(NOW, IS_CHAT & (NOW.month >= "2026-04"), 0.9), None, **settings)["diagnosis"]
    [cause] = found["causes"]
    assert (cause["where"], cause["onset"]["period"], list(found["columns"])) == (CHAT, "2026-04", ["channel", "level"])
    assert cause["error_rate_before"] == pytest.approx(error_rates(BEFORE)[True])


def test_without_a_baseline_overconfidence_is_located():
    found = evaluated(BROKEN, None, CLASS)["diagnosis"]
    [cause] = found["causes"]
    assert (cause["where"], found["target"]) == (CHAT, "confidence")
    assert cause["oe_ratio"]["value"] == pytest.approx((1 - error_rates(BROKEN)[True]) / NOW.sure[IS_CHAT].mean())


def test_a_class_that_is_off_in_one_group_is_located_with_the_odds_that_mend_it():
    rows = with_odds_of(NOW, IS_CHAT, "top", 12)
    found = evaluated(rows, None, CLASS)["diagnosis"]
    [cause] = found["causes"]
    assert (cause["where"], cause["check"], found["class"]) == (CHAT, "class_level", "top")
    assert cause["oe_ratio"]["value"] == pytest.approx((rows.y[IS_CHAT] == "top").sum() / rows.p_top[IS_CHAT].sum())
    assert list(found["remedies"][0]["odds_factors"]) == [pytest.approx(12, rel=0.25)]


def test_a_class_that_is_off_everywhere_is_general():
    found = evaluated(with_odds_of(NOW, True, "top", 2.5), None, CLASS)["diagnosis"]
    assert (found["finding"], found["class"], found["remedies"][0]["kind"]) == ("general", "top", "recalibrate")


def test_only_a_challenger_that_classifies_the_group_mends_it():
    rows = BROKEN.assign(wise=np.where(IS_CHAT & (NOW.length > 20), BROKEN.y, NOW.label), same=NOW.label)
    for column, mends in (("wise", True), ("same", False)):
        before = BEFORE.assign(**{column: BEFORE.label})
        remedies = evaluated(rows, before, models={"m": "label", "rival": column})["diagnosis"]["remedies"]
        assert [each["mends"] for each in remedies if each["kind"] == "challenger"] == [mends]


def test_a_database_agrees_with_the_frames_and_the_email_tells_it(tmp_path, monkeypatch):
    with closing(sqlite3.connect(tmp_path / "tickets.db")) as connection:
        BEFORE.to_sql("earlier", connection, index=False)
        BROKEN.to_sql("later", connection, index=False)
    monkeypatch.setenv("TICKETS", f"sqlite:///{tmp_path / 'tickets.db'}")
    datasets = {
        name: {"url_env": "TICKETS", "table": table} for name, table in (("before", "earlier"), ("now", "later"))
    }
    built = reportgen.build(
        CLASS | SEARCHED | {"datasets": datasets, "email": {"from": "a@example.org", "to": ["b@example.org"]}},
        out=tmp_path / "out",
        formats="json",
    )
    assert differences(built.results["diagnosis"], evaluated(BROKEN, config=CLASS)["diagnosis"]) == []
    assert "Chat tickets are misclassified" in json.loads((built.folder / "email.json").read_text())["first"]["text"]


@pytest.mark.parametrize("target", ["errors", "confidence", "class"])
def test_an_engine_that_counts_in_parts_finds_the_same(target, tmp_path, monkeypatch):
    frames = {"now": with_odds_of(NOW, IS_CHAT, "top", 12) if target == "class" else BROKEN}
    frames = ({"before": BEFORE} if target == "errors" else {}) | frames
    monkeypatch.setenv("TICKETS", "duckdb:///:memory:")
    datasets = {}
    for name, frame in frames.items():
        frame.to_parquet(tmp_path / f"{name}.parquet")
        datasets[name] = {"url_env": "TICKETS", "sql": f"SELECT * FROM '{tmp_path / name}.parquet'", "max_groups": 1000}
    config = CLASS | {"segments": ["channel"], "models": {"m": columns(), "rival": columns("q")}}
    found = reportgen.evaluate(config | {"datasets": datasets})["diagnosis"]
    exact = reportgen.evaluate(config, frames)["diagnosis"]
    [cause], [expected] = found["causes"], exact["causes"]
    assert (found["target"], cause["where"], cause["rows"]) == (target, CHAT, expected["rows"])
    assert cause["oe_ratio"]["value"] == pytest.approx(expected["oe_ratio"]["value"], rel=1e-3)
    assert cause["explains"] == pytest.approx(expected["explains"], rel=1e-2)
    options = [[(each["kind"], each["mends"]) for each in own["remedies"]] for own in (found, exact)]
    assert options[0] == options[1]
