"""The checks against the baseline, and a policy's own floors and ceilings."""

from typing import get_args

import pytest

from reportgen.config.policy import CUTOFF_METRICS, BinaryMetric
from reportgen.tasks.performance import METRICS
from tests.support.measuring import score
from tests.support.packs import check, results_of
from tests.support.samples import grouped


def with_gini(gini, events=5000):
    """Two scores and two equal classes."""
    right = round(events * (1 + gini) / 2)
    return grouped((0.7, right, events - right), (0.3, events - right, right))


def with_share(share, size=2000):
    high = round(size * share / 2)
    return grouped((0.7, high, high), (0.3, size // 2 - high, size // 2 - high))


@pytest.mark.parametrize(
    ("now", "before", "status"),
    [
        (with_gini(0.6), with_gini(0.5), "green"),
        (with_gini(0.45), with_gini(0.5), "green"),
        (with_gini(0.42), with_gini(0.5), "amber"),
        (with_gini(0.38), with_gini(0.5), "red"),
        (with_gini(0.38, 100), with_gini(0.5), "inconclusive"),
        (with_gini(0.38), with_gini(0.5, 100), "inconclusive"),
        (with_gini(0.45, 19), with_gini(0.5), "not_assessed"),
        (with_gini(-0.4, 19), with_gini(0.5), "red"),
        (with_gini(0.1), with_gini(0.8, 19), "not_assessed"),
        (with_gini(0.1), with_gini(0), "not_assessed"),
    ],
)
def test_gini_fall(now, before, status):
    assert check(results_of(now, before), "gini_fall")["status"] == status


@pytest.mark.parametrize(
    ("share", "size", "status"),
    [
        (0.65, 2000, "green"),  # PSI 0.093
        (0.66, 2000, "amber"),  # 0.106
        (0.74, 2000, "red"),  # 0.251
        (0.9, 98, "not_assessed"),
        (0.9, 100, "red"),
        (0.66, 100, "inconclusive"),
    ],
)
def test_score_psi(share, size, status):
    assert check(results_of(with_share(share, size), with_share(0.5, size)), "score_psi")["status"] == status


def test_a_policy_can_bound_every_metric():
    assert get_args(BinaryMetric) == (*METRICS, "psi", *CUTOFF_METRICS)
    policy = {"metrics": {metric: {"floor": -100, "ceiling": 100} for metric in get_args(BinaryMetric)}}
    policy["metrics"] |= {metric: {"floor": 0.01, "ceiling": 0.99} for metric in CUTOFF_METRICS}
    models = {"m": {"column": "p", "cutoff": 0.5}}
    checks = results_of(with_gini(0.5), with_gini(0.5), policy=policy, models=models)["checks"]
    assert {each["id"]: each["status"] for each in checks if each["id"].endswith(("_floor", "_ceiling"))} == {
        f"{metric}_{side}": "green" for metric in get_args(BinaryMetric) for side in ("floor", "ceiling")
    }


@pytest.mark.parametrize(
    ("side", "limits", "status"),
    [
        ("floor", 0.75, "green"),
        ("floor", 0.76, "amber"),
        ("floor", {"amber": 0.8, "red": 0.76}, "red"),
        ("ceiling", 0.75, "green"),
        ("ceiling", 0.74, "amber"),
        ("ceiling", {"red": 0.74}, "red"),
    ],
)
def test_a_floor_or_ceiling_sets_the_status(side, limits, status):
    results = results_of(with_gini(0.5), use="ranking", policy={"metrics": {"auc": {side: limits}}})
    found = check(results, f"auc_{side}")
    assert (found["value"], found["status"], results.status) == (0.75, status, status)


@pytest.mark.parametrize(("metric", "events"), [("brier", 100), ("psi", 100), ("auc", 19)])
def test_a_bound_that_cannot_be_tested_is_not_green(metric, events):
    results = results_of(with_gini(0.5, events), models=score(), policy={"metrics": {metric: {"ceiling": 1}}})
    assert check(results, f"{metric}_ceiling")["status"] == "not_assessed"
