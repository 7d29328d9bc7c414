"""Stated costs of mix-ups, on a matrix that is small enough to add up by hand."""

import pandas as pd
import pytest

from reportgen import ConfigError
from reportgen.pipeline import read_config, run_stages
from reportgen.render.tables import plain
from tests.support.classes import LABEL_ONLY, ORDERED

PAIRS = [("low", "low")] * 110 + [("mid", "mid")] * 55 + [("low", "mid")] * 20 + [("top", "low")] * 10
ROWS = pd.DataFrame([*PAIRS, *[("top", "mid")] * 5], columns=["y", "label"]).assign(w=[1] * 195 + [3] * 5)
COSTS = [{"actual": "top", "cost": 4}, {"actual": "top", "predicted": "mid", "cost": 30}]


def report_of(costs, first="summary", **settings):
    config = LABEL_ONLY | {"sections": [first, {"confusion": {"costs": costs}}]} | settings
    return run_stages(read_config(config, {"data": ROWS}), {"data": ROWS})[0]


def found(report):
    return report.results["datasets"]["data"]["models"]["m"]


def shares(report):
    return [(each["actual"], each["predicted"], each["cost"]) for each in found(report)["mix_ups"]]


def test_costs_order_the_mix_ups_and_give_a_mean():
    report = report_of(COSTS)
    assert shares(report) == [("top", "mid", 150 / 210), ("top", "low", 40 / 210), ("low", "mid", 20 / 210)]
    always_low = (55 * 1 + 15 * 4) / 200
    assert found(report)["mean_cost"] == {"model": 210 / 200, "without_model": always_low, "cheapest_class": "low"}
    assert "come to 1.05 per case; always predicting “low”" in plain(report.document.part("confusion").html)


def test_weights_count_and_other_mix_ups_keep_their_distance():
    report = report_of(COSTS[1:], outcome=ORDERED["outcome"], weight="w")
    assert found(report)["mean_cost"]["model"] == pytest.approx((20 * 1 + 10 * 3 + 15 * 30) / 210)


def test_a_brief_names_the_same_mix_up():
    brief = plain(report_of(COSTS, "brief", report="business").document.part("brief").html)
    assert "The costliest mix-up is “top” taken for “mid”" in brief
    assert "At the stated costs" in brief
    assert "does not know what each costs" not in brief


def test_mistakes_that_cost_nothing_are_still_mistakes():
    assert "None of the mistakes has a cost" in plain(report_of([{"cost": 0}]).document.part("confusion").html)


def test_without_costs_there_is_no_mean():
    assert "mean_cost" not in found(report_of([]))


@pytest.mark.parametrize(
    ("costs", "message"),
    [
        ([{"actual": "hihg", "cost": 1}], r'confusion.costs\[1\].actual: "hihg" is not under outcome.classes.*high'),
        ([{"actual": "low", "predicted": "low", "cost": 1}], "names one class twice"),
        (COSTS[::-1], r"costs\[1\]: is wholly overridden by later lines"),
        ([{"cost": -1}], r"costs\[1\].cost"),
        ([{"actual": "low"}], r"costs\[1\].*cost"),
    ],
)
def test_a_line_that_cannot_be_meant_is_refused(costs, message):
    with pytest.raises(ConfigError, match=message):
        report_of(costs)
