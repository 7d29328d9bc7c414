"""Intervals against statsmodels, a plain bootstrap of rows, and their coverage in simulation."""

import numpy as np
import pytest
import statsmodels.api as sm
from pytest import approx
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint

from reportgen.analysis.business import reach
from reportgen.metrics.estimate import Estimate, clear_of_chance, holm
from tests.support.measuring import measured
from tests.support.samples import grouped, simulated


@pytest.mark.parametrize(("events", "size"), [(0, 1), (1, 1), (0, 20), (20, 20), (1, 29), (81, 263), (3, 100_000)])
def test_wilson(events, size):
    found = measured(grouped((0.5, events, size - events))).event_rate
    assert (found.low, found.high) == approx(proportion_confint(events, size, method="wilson"))


def test_a_weighted_rate_takes_the_size_that_gives_its_sandwich_variance():
    frame = simulated(1)
    frame["w"] = np.where(frame.y, 1.0, 50.0)
    fit = sm.WLS(frame.y.to_numpy(), np.ones(len(frame)), weights=frame.w).fit(cov_type="HC0")
    share, se, found = fit.params[0], fit.bse[0], measured(frame, "w").event_rate
    size = share * (1 - share) / se**2
    assert (found.value, found.se) == approx((share, se))
    assert (found.low, found.high) == approx(proportion_confint(share * size, size, method="wilson"))


def test_holm():
    p_values = [0.04, 0.001, 0.03, 0.03, 0.8, 0.011]
    assert holm(p_values) == approx(multipletests(p_values, method="holm")[1])


@pytest.mark.parametrize("number", [np.nan, np.inf])
def test_an_estimate_is_never_a_nan(number):
    with pytest.raises(ArithmeticError):
        Estimate(0.5, low=number)


def by_rows(p, y, w):
    """Each bootstrapped figure, from rows that are sorted from the top."""
    caught, flagged = np.cumsum(w * y), np.cumsum(w)
    gain, share, base = caught / caught[-1], flagged / flagged[-1], caught[-1] / flagged[-1]
    tp, fp = w @ (y * (p >= 0.3)), w @ ((1 - y) * (p >= 0.3))
    return {
        "top_decile_lift": 10 * np.interp(0.1, share, gain),
        "break_even_point": np.interp(base, share, gain),
        "average_precision": (w * y) @ (caught / flagged) / caught[-1],
        "depth": share[np.argmax(gain >= 0.8)],
        "third_band": 10 * (np.interp(0.3, share, gain) - np.interp(0.2, share, gain)),
        "f1": 2 * tp / (tp + fp + caught[-1]),
        "lift": tp / (tp + fp) / base,
        "balanced_accuracy": (tp / caught[-1] + 1 - fp / (flagged[-1] - caught[-1])) / 2,
    }


@pytest.mark.parametrize("weight", [None, "w"])
def test_the_tallys_bootstrap_agrees_with_resampling_rows(weight):
    """Each end is within a tenth of the width, about three times the two simulations' own noise."""
    frame = simulated(2, size=4000, digits=9).sort_values("p", ascending=False)
    columns = frame.p.to_numpy(), frame.y.to_numpy(), frame.w.to_numpy() if weight else np.ones(len(frame))
    draws = np.sort(np.random.default_rng(3).integers(len(frame), size=(1500, len(frame))))
    replicates = [by_rows(*(column[draw] for column in columns)) for draw in draws]
    one = measured(frame, weight)
    found = (
        one.metrics() | one.at_cutoff(0.3).metrics | {"depth": reach(one, 0.8).depth, "third_band": one.bands()[2].lift}
    )
    for name in replicates[0]:
        low, high = np.quantile([replicate[name] for replicate in replicates], [0.025, 0.975])
        assert (found[name].low, found[name].high) == approx((low, high), abs=(high - low) / 10), name


def test_ks_of_a_useless_model_has_0_in_its_interval():
    lows = [measured(simulated(seed, size=400, slope=0)).ks.low for seed in range(60)]
    assert np.mean(np.array(lows) == 0) >= 0.9


def test_intervals_cover_the_truth_when_non_events_are_sampled_one_in_ten():
    names = ("event_rate", "auc", "oe_ratio", "calibration_intercept", "calibration_slope", "brier")
    truth = measured(simulated(0, size=2_000_000, digits=3)).metrics(names)
    covered = []
    for seed in range(1, 401):
        frame = simulated(seed, size=5000, digits=3)
        frame = frame[(frame.y == 1) | (np.random.default_rng([1, seed]).random(len(frame)) < 0.1)]
        found = measured(frame.assign(w=np.where(frame.y, 1.0, 10.0)), "w").metrics(names)
        covered.append([found[name].low <= truth[name].value <= found[name].high for name in names])
    assert np.mean(covered, axis=0) == approx([0.95] * len(names), abs=0.033)  # three standard errors


def test_among_several_challengers_a_narrow_win_is_not_clear():
    """z = 2.1 has p = 0.036, which passes 0.05 but not 0.025."""
    narrow, none, wide = (Estimate.normal(z, 1.0) for z in (2.1, 0.3, -4.0))
    assert clear_of_chance([narrow]) == [True]
    assert clear_of_chance([narrow, none, wide]) == [False, False, True]
    assert clear_of_chance([narrow, wide]) == [True, True]
    assert clear_of_chance([narrow], margin=0.2) == [False]
