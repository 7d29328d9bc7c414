"""Tallies at the edge: each figure is right, or undefined with the right reason."""

import json

import numpy as np
import pytest
from pytest import approx
from sklearn import metrics

from reportgen.sections.registry import SECTIONS
from reportgen.tasks.performance import METRICS, PROBABILITY_METRICS
from tests.support.measuring import evaluated, leaves, measured, score
from tests.support.samples import grouped, rows, simulated

ORDERING = ("auc", "gini", "ks", "ks_cutoff", "average_precision", "break_even_point", "top_decile_lift")
FITS = ("calibration_intercept", "calibration_slope")
NOISY = simulated(1, size=200)
RANKS = NOISY.p.rank(method="dense").to_numpy()

# Rows, and the reason for each figure that they leave undefined.
EDGES = {
    "no events": (grouped((0.2, 0, 30), (0.1, 0, 30)), dict.fromkeys(ORDERING + FITS, "no_events")),
    "no non-events": (grouped((0.2, 30, 0), (0.1, 30, 0)), dict.fromkeys(ORDERING + FITS, "no_non_events")),
    "one row": (rows([0.3], [1]), dict.fromkeys(ORDERING + FITS, "no_non_events")),
    "two rows": (rows([0.7, 0.3], [1, 0]), {"calibration_slope": "separated"}),
    "constant": (grouped((0.2, 30, 70)), {"calibration_slope": "constant_score"}),
    "all a half": (grouped((0.5, 30, 70)), {"calibration_slope": "constant_score", "spiegelhalter_z": "no_variance"}),
    "perfect": (grouped((0.9, 30, 0), (0.1, 0, 70)), {"calibration_slope": "separated"}),
    "inverted": (grouped((0.9, 0, 70), (0.1, 30, 0)), {"calibration_slope": "separated"}),
    "touching": (grouped((0.9, 30, 0), (0.5, 5, 5), (0.1, 0, 70)), {"calibration_slope": "separated"}),
    "0 and 1": (grouped((1, 25, 5), (0, 5, 65)), dict.fromkeys(FITS, "no_rows") | {"spiegelhalter_z": "no_variance"}),
    "all 0": (
        grouped((0, 30, 70)),
        dict.fromkeys(FITS, "no_rows") | {"spiegelhalter_z": "no_variance", "oe_ratio": "nothing_expected"},
    ),
}
CLOSE_PROBABILITIES = {
    "one float apart": 0.3 + RANKS * np.spacing(0.3),
    "just under 1": 1 - (100 - RANKS) * np.spacing(0.9),
    "subnormal": RANKS * 5e-324,
    "0.03 give or take noise": 0.03 + RANKS * np.spacing(0.03),
    "all magnitudes": 10.0 ** (3 * (RANKS - 100)),
}
WILD_SCORES = {
    "huge": (RANKS - RANKS.mean()) * 1e98,
    "large whole numbers": 2.0**52 + RANKS,
    "tiny and negative": (RANKS - 100) * 1e-300,
}


def every_section(frame, **settings):
    results = evaluated(frame, sections=[name for name in SECTIONS if name != "text"], **settings)
    json.dumps(results, allow_nan=False)
    found = leaves(results)
    for path, low in found.items():
        if path.endswith((".low", "_low")) and low is not None:
            value = found[path[:-3] + "value" if path.endswith(".low") else path[:-4]]
            assert low - 1e-12 <= value <= found[path[:-3] + "high"] + 1e-12, path
    return results["datasets"]["data"]["models"]["m"]


@pytest.mark.parametrize("name", EDGES)
def test_what_is_undefined_and_why(name):
    frame, expected = EDGES[name]
    found = every_section(frame)["metrics"]
    assert {metric: found[metric]["code"] for metric in METRICS if found[metric]["value"] is None} == expected
    assert all(found[metric]["reason"] for metric in expected)
    assert found["brier"]["value"] == approx(((frame.y - frame.p) ** 2).mean())


@pytest.mark.parametrize(("name", "expected"), [("perfect", [1, 1, 1, 1, 1 / 0.3]), ("inverted", [0, 0, 0.3, 0, 0])])
def test_perfect_and_inverted(name, expected):
    found = measured(EDGES[name][0]).metrics(("auc", "ks", "average_precision", "break_even_point", "top_decile_lift"))
    assert [estimate.value for estimate in found.values()] == approx(expected)


def test_no_rows():
    one = measured(rows([], []))
    assert {estimate.reason for estimate in one.metrics().values()} == {"no_rows"}
    assert one.bands() == ()


def test_a_score_has_no_probability_metrics():
    found = measured(NOISY, is_probability=False).metrics(PROBABILITY_METRICS)
    assert {estimate.reason for estimate in found.values()} == {"not_a_probability"}


def test_auc_has_no_interval_with_a_single_event():
    found = measured(rows([0.1, 0.2, 0.3, 0.4], [0, 0, 1, 0])).auc
    assert (found.value, found.low, found.high) == (approx(2 / 3), None, None)


@pytest.mark.parametrize("name", CLOSE_PROBABILITIES | WILD_SCORES)
def test_only_the_order_of_extreme_floats_matters(name):
    frame = rows((CLOSE_PROBABILITIES | WILD_SCORES)[name], NOISY.y)
    found = every_section(frame, **({"models": score()} if name in WILD_SCORES else {}))
    assert found["metrics"]["auc"]["value"] == approx(metrics.roc_auc_score(NOISY.y, RANKS))
    assert found["metrics"]["average_precision"]["value"] == approx(metrics.average_precision_score(NOISY.y, RANKS))
    assert [band["n"] for band in found["deciles"]] == [band.n for band in measured(NOISY).bands()]


@pytest.mark.parametrize("name", CLOSE_PROBABILITIES | WILD_SCORES)
def test_the_histogram_of_extreme_floats_holds_every_row(name):
    drawn = measured(rows((CLOSE_PROBABILITIES | WILD_SCORES)[name], NOISY.y)).histogram
    assert drawn.weight.sum() == len(NOISY)
    assert np.isfinite(drawn.centres).all()
    assert (np.diff(drawn.edges) > 0).all()


def test_negative_zero_ties_with_zero():
    assert measured(rows([0.0, -0.0], [1, 0])).auc.value == 0.5
