"""Paired DeLong, swap sets and net benefit, against sums over the rows."""

import numpy as np
import pytest
from scipy import stats

from tests.support.packs import champion, results_of
from tests.support.samples import simulated

MODELS = {"m": "p", "rival": "q"}


def with_rival(size=400, noise=0.15, digits=2):
    frame = simulated(5, size, digits)
    return frame.assign(q=(frame.p + np.random.default_rng(0).normal(0, noise, size)).clip(0, 1).round(digits))


def compared(frame, options=None, **settings):
    results = results_of(frame, **{"models": MODELS, "sections": [{"comparison": options or {}}]} | settings)
    return results["datasets"]["now"]["comparisons"]["rival"]


def brute_force(frame, weights):
    """The difference in AUC and its standard error, from every pair of an event and a non-event."""
    is_event = frame.y.to_numpy() == 1
    first, second = (np.sign(np.subtract.outer(s[is_event], s[~is_event])) / 2 for s in frame[["p", "q"]].to_numpy().T)
    gain, (of_events, of_others) = second - first, (w / w.sum() for w in (weights[is_event], weights[~is_event]))
    difference = of_events @ gain @ of_others
    sides = ((of_events, gain @ of_others), (of_others, of_events @ gain))
    return difference, np.sqrt(sum(len(w) / (len(w) - 1) * w**2 @ (v - difference) ** 2 for w, v in sides))


@pytest.mark.parametrize("weight", [None, "w"])
def test_paired_delong_on_the_rows_that_both_scored(weight):
    frame = with_rival()
    frame.loc[:19, "p"], frame.loc[10:49, "q"] = np.nan, np.nan
    common = frame.dropna()
    difference, se = brute_force(common, common.w.to_numpy() if weight else np.ones(350))
    found = compared(frame, weight=weight)
    estimate = found["metrics"]["auc_difference"]
    assert (found["rows"], estimate["value"], estimate["se"]) == pytest.approx((350, difference, se))
    assert found["metrics"]["delong_p"]["value"] == pytest.approx(2 * stats.norm.sf(abs(difference) / se))
    assert found["challenger"]["auc"]["value"] - found["champion"]["auc"]["value"] == pytest.approx(difference)


def test_a_challenger_may_point_the_other_way():
    frame, points = with_rival(), {"column": "q", "kind": "score", "higher_means": "non_event"}
    flipped, plain = compared(frame.assign(q=-frame.q), models=MODELS | {"rival": points}), compared(frame)
    assert (flipped["metrics"], flipped["swaps"]["groups"]) == (plain["metrics"], plain["swaps"]["groups"])


def test_swap_sets():
    frame = with_rival(digits=8, noise=0.05)
    first, second = (frame[column].rank(ascending=False) <= 80 for column in "pq")
    expected = {
        "both": first & second,
        "swapped_in": ~first & second,
        "swapped_out": first & ~second,
        "neither": ~first & ~second,
    }
    groups = compared(frame, {"depth": 0.2})["swaps"]["groups"]
    assert {name: (group["n"], group["events"]) for name, group in groups.items()} == {
        name: (chosen.sum(), frame.y[chosen].sum()) for name, chosen in expected.items()
    }


def test_conclusions():
    frame = with_rival(3000)
    assert compared(frame)["conclusion"] == "worse"
    assert compared(frame.assign(p=frame.q, q=frame.p))["conclusion"] == "better"
    assert compared(frame, {"margin": 0.2})["conclusion"] == "negligible"
    assert compared(frame[:30])["conclusion"] == "not_assessed"
    same_order = compared(frame.assign(q=frame.p / 2))
    assert (same_order["conclusion"], same_order["metrics"]["delong_p"]["value"]) == ("no_real_difference", 1)


def test_the_p_value_allows_for_the_number_of_challengers():
    frame = with_rival()
    found = compared(frame.assign(copy=frame.p), models=MODELS | {"copy": "copy"})
    assert found["adjusted_p"] == pytest.approx(2 * found["metrics"]["delong_p"]["value"])


@pytest.mark.parametrize("weight", [None, "w"])
def test_net_benefit_row_by_row(weight):
    frame = simulated(6)
    weights = frame.w if weight else np.ones(len(frame))
    points = champion(results_of(frame, weight=weight, sections=[{"net_benefit": {"up_to": 0.5}}]))["net_benefit"]
    assert [point["threshold"] for point in points] == [step / 100 for step in range(1, 51)]
    for point in points:
        threshold = point["threshold"]
        if_acted_on = np.where(frame.y == 1, 1, -threshold / (1 - threshold))
        worth = if_acted_on * (frame.p >= threshold)
        mean = np.average(worth, weights=weights)
        se = np.sqrt((weights**2 * (worth - mean) ** 2).sum()) / weights.sum()
        assert (point["model"]["value"], point["model"]["se"]) == pytest.approx((mean, se))
        assert point["everyone"] == pytest.approx(np.average(if_acted_on, weights=weights))
