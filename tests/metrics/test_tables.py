"""Rates at a cut-off and the decile table, against scikit-learn, statsmodels and exact fractions."""

from fractions import Fraction

import numpy as np
import pytest
from pytest import approx
from sklearn import metrics
from statsmodels.stats.proportion import proportion_confint

from reportgen.metrics.bands import real_breaks
from reportgen.metrics.confusion import best_f_cutoff
from tests.support.measuring import measured
from tests.support.samples import grouped, rows, simulated


@pytest.mark.parametrize("weight", [None, "w"])
@pytest.mark.parametrize("cutoff", [0.3, 0.305])
def test_rates_at_a_cutoff(cutoff, weight):
    frame = simulated(1)
    found, pair = measured(frame, weight).at_cutoff(cutoff, beta=2), (frame.y, (frame.p >= cutoff).astype(int))
    w = {"sample_weight": frame[weight] if weight else None}
    assert [found.tn, found.fp, found.fn, found.tp] == approx(metrics.confusion_matrix(*pair, **w).ravel())
    expected = {
        "recall": (recall := metrics.recall_score(*pair, **w)),
        "fnr": 1 - recall,
        "specificity": (specificity := metrics.recall_score(*pair, pos_label=0, **w)),
        "fpr": 1 - specificity,
        "precision": (precision := metrics.precision_score(*pair, **w)),
        "lift": precision / np.average(frame.y, weights=w["sample_weight"]),
        "npv": metrics.precision_score(*pair, pos_label=0, **w),
        "accuracy": metrics.accuracy_score(*pair, **w),
        "balanced_accuracy": (balanced := metrics.balanced_accuracy_score(*pair, **w)),
        "balanced_error_rate": 1 - balanced,
        "f1": metrics.f1_score(*pair, **w),
        "f_beta": metrics.fbeta_score(*pair, beta=2, **w),
    }
    assert {name: estimate.value for name, estimate in found.metrics.items()} == approx(expected)


def test_simple_rates_have_wilson_intervals_on_their_own_denominators():
    found = measured(grouped((0.8, 30, 20), (0.2, 10, 140))).at_cutoff(0.5).metrics
    counts = {"recall": (30, 40), "fnr": (10, 40), "precision": (30, 50), "npv": (140, 150), "fpr": (20, 160)}
    for name, pair in (counts | {"specificity": (140, 160), "accuracy": (170, 200)}).items():
        assert (found[name].low, found[name].high) == approx(proportion_confint(*pair, method="wilson")), name


@pytest.mark.parametrize("beta", [0.5, 1, 3])
def test_best_f_cutoff(beta):
    frame = simulated(2)
    precision, recall, cutoffs = metrics.precision_recall_curve(frame.y, frame.p)
    f = ((1 + beta**2) * precision * recall / np.maximum(beta**2 * precision + recall, 1e-300))[:-1]
    assert best_f_cutoff(measured(frame).tally, beta) == cutoffs[np.argmax(f)]


@pytest.mark.parametrize("bands", [2, 7, 10, 20])
@pytest.mark.parametrize(("size", "digits"), [(25, 9), (113, 2), (600, 2), (600, 1)])
def test_bands_end_at_the_nearest_boundary_between_scores(size, digits, bands):
    frame = simulated(size, size=size, digits=digits)
    ends = {int((frame.p >= score).sum()) for score in frame.p}
    if len(ends) > bands:
        targets = [Fraction(k * size, bands) for k in range(1, bands + 1)]
        ends = {min(ends, key=lambda end, target=target: (abs(end - target), -end)) for target in targets}
    table = measured(frame).bands(bands)
    assert [band.cumulative_n for band in table] == sorted(ends)
    for band in table:
        inside, top = frame.y[frame.p.between(band.score_min, band.score_max)], frame.y[frame.p >= band.cutoff]
        assert (band.n, band.events, band.lift.value) == approx(
            (len(inside), inside.sum(), inside.mean() / frame.y.mean())
        )
        assert band.mean_score == approx(frame.p[inside.index].mean())
        assert band.cumulative_gain.value == approx(top.sum() / frame.y.sum())
        assert band.cumulative_lift.value == approx(top.mean() / frame.y.mean())


def test_a_boundary_midway_goes_to_the_later_score_whatever_the_weights_round_to():
    frame = rows(np.arange(15, 0, -1) / 20, [1, 0, 0] * 5, w=0.1)
    assert [round(band.cumulative_n * 10) for band in measured(frame, "w").bands()] == [
        2,
        3,
        5,
        6,
        8,
        9,
        11,
        12,
        14,
        15,
    ]


@pytest.mark.parametrize(("events", "expected"), [(110, []), (160, [(2, 3)])])
def test_only_a_reversal_beyond_chance_is_a_break(events, expected):
    bands = measured(grouped((0.4, 400, 600), (0.3, 100, 900), (0.2, events, 1000 - events), (0.1, 50, 950))).bands()
    assert [(pair.earlier.band, pair.later.band) for pair in real_breaks(bands)] == expected
