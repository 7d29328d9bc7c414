"""The checks of grades and of segment levels."""

import math

import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

from reportgen.metrics.estimate import holm
from tests.support.packs import champion, check, labelled, results_of
from tests.support.samples import grouped

SOUND = grouped((0.4, 400, 600), (0.1, 100, 900))
WEAKER = grouped((0.4, 280, 720), (0.1, 220, 780))
NARROW = grouped((0.28, 280, 720), (0.22, 220, 780))


def test_holm_against_statsmodels():
    p = [0.04, 0.001, 0.03, 0.9, 0.03, 0.4]
    assert holm(p) == pytest.approx(multipletests(p, method="holm")[1])


def backtest(cell, **settings):
    frame = labelled("g", A=grouped(cell), B=grouped((0.3, 300, 700)), C=grouped((0.5, 500, 500)))
    return results_of(frame, grade="g", **settings)


@pytest.mark.parametrize(
    ("cell", "status"),
    [
        pytest.param((0.1, 2180, 17820), "green", id="significant, not material"),
        pytest.param((0.1, 2200, 17800), "green", id="on the limit"),
        pytest.param((0.1, 2400, 17600), "amber", id="both"),
        pytest.param((0.1, 2600, 17400), "red", id="far out"),
        pytest.param((0.1, 26, 174), "green", id="an inconclusive grade does not pass up"),
        pytest.param((0.1, 125, 875), "green", id="significant only before Holm"),
        pytest.param((0.1, 50, 950), "green", id="a PD that is too high"),
        pytest.param((0.001, 10, 190), "red", id="a small grade can fail"),
    ],
)
def test_grade_backtest(cell, status):
    assert check(backtest(cell), "grade_backtest")["status"] == status


def test_the_backtest_reports_its_worst_grade():
    found = check(backtest((0.1, 140, 860)), "grade_backtest")
    assert (found["slice"], found["value"]) == ("A", pytest.approx(1.4))
    assert found["p"] == pytest.approx(3 * stats.beta.cdf(0.1, 140.5, 860.5))


def test_small_grades_are_never_green():
    frame = labelled("g", A=grouped((0.1, 15, 135)), B=grouped((0.3, 15, 35)))
    assert check(results_of(frame, grade="g"), "grade_backtest")["status"] == "not_assessed"


def test_the_backtest_does_not_count_for_a_model_that_only_ranks():
    results = backtest((0.1, 260, 740), use="ranking")
    assert (results.status, [each["id"] for each in results["checks"]]) == ("green", ["ranking", "data_quality"])


def segmented(level, before=None, **settings):
    now, earlier = (None if part is None else labelled("s", rest=SOUND, it=part) for part in (level, before))
    results = results_of(now, earlier, segments=["s"], sections=["segments"], **settings)
    return check(results, "segments"), champion(results)["segments"]["s"]["it"]


@pytest.mark.parametrize(
    ("level", "own", "faults", "overall"),
    [
        pytest.param(SOUND, "green", [], "green", id="sound"),
        pytest.param(NARROW, "green", [], "green", id="a low Gini that its probabilities imply"),
        pytest.param(WEAKER, "amber", ["gini_fall"], "amber", id="a low Gini that they do not"),
        pytest.param(SOUND.assign(p=SOUND.p / 2), "amber", ["oe_ratio"], "amber", id="too low"),
        pytest.param(SOUND.assign(p=0.5 - SOUND.p), "red", ["inverted"], "red", id="inverted"),
        pytest.param(grouped((0.4, 26, 24), (0.1, 7, 43)), "inconclusive", [], "green", id="unsure"),
        pytest.param(grouped((0.4, 16, 24), (0.1, 3, 27)), "not_assessed", [], "green", id="19 events"),
        pytest.param(grouped((0.4, 16, 24), (0.1, 4, 36)), "green", [], "green", id="20 events"),
    ],
)
def test_a_level(level, own, faults, overall):
    found, row = segmented(level)
    assert (row["status"], row["faults"], found["status"]) == (own, faults, overall)


def test_the_implied_yardstick_is_the_auc_of_true_probabilities():
    row = segmented(WEAKER)[1]
    assert (row["yardstick"], row["expected_auc"]["value"]) == ("implied", pytest.approx(0.5 + (0.8 - 0.4) / 2))


@pytest.mark.parametrize(
    ("before", "yardstick", "status"),
    [(SOUND, "baseline", "amber"), (WEAKER, "baseline", "green"), (SOUND[::100], "implied", "amber")],
)
def test_the_level_in_the_baseline_comes_first(before, yardstick, status):
    row = segmented(WEAKER, before)[1]
    assert (row["yardstick"], row["status"]) == (yardstick, status)


def test_a_model_that_only_ranks_is_not_held_to_its_probabilities():
    found, row = segmented(WEAKER.assign(p=WEAKER.p / 2), use="ranking")
    assert (found["status"], row["yardstick"], row["faults"]) == ("green", None, [])


def test_holm_covers_every_test_of_every_level():
    found, row = segmented(grouped((0.4, 280, 220), (0.1, 50, 450)))
    ratio = row["metrics"]["oe_ratio"]
    z = math.log(330 / 250) / (ratio["se"] / ratio["value"])
    assert (found["slice"], found["p"]) == ("s=it", pytest.approx(4 * 2 * stats.norm.sf(z), rel=1e-6, abs=0))


def test_with_only_small_levels_the_check_is_not_assessed():
    results = results_of(SOUND.assign(s=SOUND.index % 40), segments=["s"])
    assert check(results, "segments")["status"] == "not_assessed"


def test_rates_at_the_cutoff():
    frame = labelled("s", rest=SOUND, it=WEAKER)
    found = champion(results_of(frame, segments=["s"], sections=[{"segments": {"at": 0.4}}]))["segments"]["s"]["it"]
    assert [found["at_cutoff"][key] for key in ("tp", "fp", "fn", "tn")] == [280, 720, 220, 780]
