"""The ECB's tests of an LGD, against SciPy and pair counting, and what the back-test says of planted faults."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import reportgen
from tests.kinds.test_amount_figures import area
from tests.support.amounts import LGD, champion, losses, reason_of, statuses

ROWS = losses(1)
CUTS = [0.05, *(tenth / 10 for tenth in range(1, 11))]


def evaluate(rows, **settings):
    return reportgen.evaluate(LGD | settings, rows if isinstance(rows, dict) else {"data": rows})


def test_the_figures_agree_with_scipy():
    rows = ROWS[:300].assign(y=ROWS.y * 1.2 - 0.05)
    found = champion(evaluate(rows))
    test = stats.ttest_rel(rows.y, rows.p, alternative="greater")
    places = np.digitize(rows.p, CUTS), np.digitize(rows.y, CUTS)
    somers = stats.somersd(*places).statistic
    expected = {
        "mean_actual": rows.y.mean(),
        "t_statistic": test.statistic,
        "t_p": test.pvalue,
        "somers_d": somers,
        "gini": somers,
        "gauc": (somers + 1) / 2,
        "loss_shortfall": 1 - rows.ead @ rows.p / (rows.ead @ rows.y),
    }
    assert {name: found["metrics"][name]["value"] for name in expected} == pytest.approx(expected)
    without = [stats.somersd(*(np.delete(each, row) for each in places)).statistic for row in range(len(rows))]
    assert found["metrics"]["somers_d"]["se"] == pytest.approx(np.std(without) * 299**0.5, rel=0.02)
    for segment in (each for each in found["lgd_segments"] if each["rows"] > 1):
        own = rows[places[0] == segment["segment"] - 1]
        assert segment["t_p"]["value"] == pytest.approx(stats.ttest_rel(own.y, own.p, alternative="greater").pvalue)


def test_loss_capture_weighs_by_exposure():
    loss = ROWS.ead * ROWS.y
    expected = area(ROWS.p, ROWS.ead, loss) / area(ROWS.y, ROWS.ead, loss)
    assert champion(evaluate(ROWS))["metrics"]["loss_capture_ratio"]["value"] == pytest.approx(expected)


def test_segments_are_closed_on_the_left_and_the_classes_between_grades_on_the_right():
    ecb = champion(evaluate(pd.DataFrame({"p": [0.05, 0.3, 1.0], "y": [-0.2, 0.3, 1.4], "ead": 1})))
    assert np.argwhere(ecb["contingency"]).tolist() == [[1, 0], [4, 4], [11, 11]]
    graded = champion(evaluate(pd.DataFrame({"p": [0.2, 0.2, 0.6, 0.6], "y": [0.2, 0.21, 0.6, 0.61], "ead": 1})))
    assert (graded["lgd_grades"], graded["contingency"]) == ([0.2, 0.6], [[1, 1, 0], [0, 1, 1]])


def test_a_sound_model_is_green_and_its_baseline_needs_no_exposure():
    results = evaluate({"before": losses(2).drop(columns="ead"), "now": ROWS})
    before, now = (results["datasets"][name]["models"]["m"]["metrics"]["gauc"] for name in ("before", "now"))
    assert (results.status, results["warnings"]) == ("green", [])
    assert champion(results)["gauc_test"]["p"] == pytest.approx(
        stats.norm.sf((before["value"] - now["value"]) / now["se"])
    )


def test_one_segment_that_is_too_low_is_named():
    is_low = ROWS.p.between(0.1, 0.2, inclusive="left")
    results = evaluate(ROWS.assign(y=ROWS.y + 0.08 * is_low))
    check = next(each for each in results["checks"] if each["id"] == "lgd_backtest")
    assert (check["status"], check["slice"]) == ("red", "3")
    assert "underestimates where its estimate is 10% to under 20%" in results.verdict


def test_a_fault_of_the_whole_is_reported_once_and_prudence_is_no_fault_of_the_backtest():
    low, high = (statuses(evaluate(ROWS.assign(y=ROWS.y * factor))) for factor in (1.3, 0.7))
    assert (low["calibration_level"], low["lgd_backtest"]) == ("red", "inconclusive")
    assert (high["calibration_level"], high["lgd_backtest"]) == ("red", "green")


def test_a_grade_that_loses_everything_fails_though_its_errors_have_no_spread():
    rows = ROWS.assign(p=ROWS.p.round(1).clip(0.1, 0.7))
    assert statuses(evaluate(rows.assign(y=rows.y.where(rows.p < 0.7, 1.0))))["lgd_backtest"] == "red"


def test_a_small_grade_that_shows_no_recovery_by_chance_does_not_fail():
    """At 85%, twenty total losses in a row come once in 26 times."""
    rows = pd.concat([ROWS[ROWS.p < 0.8], ROWS[:20].assign(y=1.0, p=np.linspace(0.84, 0.86, 20))])
    results = evaluate(rows)
    assert champion(results)["lgd_segments"][-1]["t_p"]["value"] < 1e-9
    assert statuses(results)["lgd_backtest"] == "inconclusive"
    assert "may have missed the rare recoveries" in reason_of(results, "lgd_backtest")


def test_one_recovery_does_not_hide_that_the_rest_of_a_small_segment_is_far_too_low():
    actual = np.append(np.linspace(0.3, 0.42, 29), 0.02)
    results = evaluate(pd.concat([ROWS[~ROWS.p.between(0.2, 0.3)], ROWS[:30].assign(y=actual, p=0.25)]))
    assert stats.skew(actual) < -3
    assert statuses(results)["lgd_backtest"] == "red"


@pytest.mark.parametrize(("rows", "lost"), [(40, 30), (25, 25)])
def test_the_empirical_likelihood_of_losses_of_0_or_1_is_the_binomial_one(rows, lost):
    frame = pd.DataFrame({"p": 0.6, "y": (np.arange(rows) < lost) * 1.0, "ead": 1})
    root = np.sqrt(2 * (stats.binom.logpmf(lost, rows, lost / rows) - stats.binom.logpmf(lost, rows, 0.6)))
    assert champion(evaluate(frame))["lgd_segments"][0]["likelihood_p"] == pytest.approx(stats.t.sf(root, rows - 1))


def test_percentages_are_warned_of_and_weights_refused():
    assert "not_shares" in [each["code"] for each in evaluate(ROWS.assign(p=ROWS.p * 100))["warnings"]]
    with pytest.raises(reportgen.ConfigError, match="weight: does not apply"):
        evaluate(ROWS, weight="w")
