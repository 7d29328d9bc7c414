"""What must not change a figure. Each test compares whole trees of results, so a new figure joins by itself."""

import re

import numpy as np
import pytest
from pytest import approx

from reportgen.tasks.performance import METRICS
from tests.support.measuring import leaves, model_results, score
from tests.support.samples import simulated

# A new metric goes into one of these, which says whether it is still defined for a score that is no probability.
OF_ANY_SCORE = {
    "event_rate",
    "auc",
    "gini",
    "ks",
    "ks_cutoff",
    "average_precision",
    "break_even_point",
    "top_decile_lift",
}
OF_PROBABILITIES = {"log_loss", "brier", "mean_predicted", "oe_ratio", "calibration_intercept", "calibration_slope"}
OF_PROBABILITIES |= {"spiegelhalter_z", "miscalibration", "discrimination", "uncertainty"}

IN_SCORE_UNITS = r"(cutoff|ks_cutoff\.value|score_min|score_max|mean_score)$"
SUMS_OF_WEIGHT = r"\.(n|events|cumulative_n|cumulative_events|tp|fp|fn|tn)$"
ROW_COUNTS = r"^(rows|scored|events)$"
INFERENCE = r"[._](low|high|se)$|spiegelhalter|hosmer_lemeshow|breaks|answer|recalibrations"


@pytest.fixture(scope="module", params=[(1, 1), (2, 2), (3, 9)], ids=["few scores", "many ties", "no ties"])
def frame(request):
    seed, digits = request.param
    return simulated(seed, digits=digits, slope=0.8)


def figures(frame, at=0.3, **settings):
    sections = ["deciles", "lift", {"cutoffs": {"at": at, "beta": 2}}, "calibration", "imbalance"]
    return leaves(model_results(frame, sections=sections, **settings))


def without(pattern, found):
    return {path: value for path, value in found.items() if not re.search(pattern, path)}


def same(found):
    return {path: approx(value, rel=1e-9) if isinstance(value, float) else value for path, value in found.items()}


def repeated(frame):
    return frame.loc[frame.index.repeat(frame.k)]


def test_every_metric_and_both_tables_are_compared(frame):
    assert set(METRICS) == OF_ANY_SCORE | OF_PROBABILITIES
    for found, expected in ((figures(frame), set(METRICS)), (figures(frame, models=score()), OF_ANY_SCORE)):
        assert {name for name in METRICS if found[f"metrics.{name}.value"] is not None} == expected
        assert {"deciles.4.cumulative_lift", "cutoffs.0.metrics.f_beta.low"} <= set(found)


@pytest.mark.parametrize("weight", [None, "w"])
def test_row_order(frame, weight):
    expected = figures(frame, weight=weight)
    for reordered in (frame.sample(frac=1, random_state=1), frame.sort_values("y")):
        assert figures(reordered, weight=weight) == (same(expected) if weight else expected)


@pytest.mark.parametrize(("event", "other"), [("Bad", "Good"), ("z", "a"), (0, 1), (2, 1), (True, False)])
def test_label_spelling(frame, event, other):
    relabelled = frame.assign(y=np.where(frame.y, event, other))
    assert figures(relabelled, outcome={"column": "y", "event": event}) == figures(frame)


@pytest.mark.parametrize("weight", [None, "w"])
def test_a_reversed_score_with_its_direction_declared(frame, weight):
    found = figures(frame.assign(p=-frame.p), at=-0.3, models=score("non_event"), weight=weight)
    mirrored = {"score_min": "score_max", "score_max": "score_min"}
    turned_back = {
        re.sub("score_m..", lambda match: mirrored[match[0]], path): -value
        if re.search(IN_SCORE_UNITS, path)
        else value
        for path, value in found.items()
    }
    assert turned_back == same(figures(frame, models=score(), weight=weight))


@pytest.mark.parametrize("weight", [None, "w"])
def test_count_is_repeated_rows(frame, weight):
    assert figures(frame, count="k", weight=weight) == same(figures(repeated(frame), weight=weight))


def test_weight_is_repeated_rows_for_point_estimates(frame):
    found, expected = figures(frame, weight="k"), figures(repeated(frame))
    assert without(f"{INFERENCE}|{ROW_COUNTS}", found) == same(without(f"{INFERENCE}|{ROW_COUNTS}", expected))
    assert (found["rows"], found["events"]) == (len(frame), frame.y.sum())
    assert found["metrics.auc.se"] > 1.3 * expected["metrics.auc.se"]


@pytest.mark.parametrize("factor", [1e-6, 3, 1e9])
def test_weights_times_a_constant_change_no_rate_interval_or_test(frame, factor):
    found = figures(frame.assign(w=frame.w * factor), weight="w")
    scaled_back = {path: value / factor if re.search(SUMS_OF_WEIGHT, path) else value for path, value in found.items()}
    assert scaled_back == same(figures(frame, weight="w"))


def test_equal_weights_are_no_weights(frame):
    found = figures(frame.assign(w=0.7), weight="w")
    assert without(SUMS_OF_WEIGHT, found) == same(without(SUMS_OF_WEIGHT, figures(frame)))
