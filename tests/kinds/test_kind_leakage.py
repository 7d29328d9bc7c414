"""Outcomes that have leaked into the predictions, and a file of labels that has come again."""

import numpy as np
import pandas as pd
import pytest

import reportgen
from tests.support.amounts import AMOUNT, LGD, claims, losses
from tests.support.classes import LABEL_ONLY, tickets

WORLDS = {
    "amount": (AMOUNT, claims, "p", lambda rows: rows.y / rows.years + 1),
    "lgd": (LGD, losses, "p", lambda rows: rows.y),
    "class": (LABEL_ONLY, tickets, "label", lambda rows: rows.y),
}


def check(name, settings, frames):
    found = next(each for each in reportgen.evaluate(settings, frames)["checks"] if each["id"] == name)
    return found["status"], found["code"]


@pytest.mark.parametrize("kind", WORLDS)
@pytest.mark.parametrize(
    ("share", "expected"),
    [(0, ("green", "within_limits")), (0.85, ("amber", "jumped")), (1, ("amber", "nearly_perfect"))],
)
def test_leakage_is_found_in_all_the_rows_or_as_a_jump(kind, share, expected):
    settings, draw, column, copy = WORLDS[kind]
    rows = draw(2, 2000)
    rows[column] = rows[column].mask(rows.index < share * len(rows), copy(rows))
    assert check("leakage", settings, {"before": draw(1, 2000), "now": rows}) == expected


def test_a_close_forecast_of_prices_is_no_leakage_unless_the_policy_says_so():
    random = np.random.default_rng(1)
    prices = random.lognormal(12, 0.6, 1000)
    frames = {"now": pd.DataFrame({"p": prices, "y": prices * random.normal(1, 0.07, 1000), "years": 1})}
    assert check("leakage", AMOUNT, frames)[0] == "green"
    assert check("leakage", AMOUNT | {"policy": {"leakage": {"amber": 0.98}}}, frames)[0] == "amber"


def quality_of(*months):
    live = pd.concat(rows.assign(month=f"2026-{at:02}") for at, rows in enumerate(months, 1))
    return check("data_quality", LABEL_ONLY | {"report": "monitoring", "period": "month"}, {"live": live})[1]


def test_a_month_of_labels_that_has_come_again_is_found():
    first, second, large = tickets(1, 60), tickets(2, 60), tickets(3, 500)
    assert quality_of(first, second, second) == "repeated_period"
    assert quality_of(tickets(4, 500), large, large.assign(y=tickets(5, 500).y)) == "repeated_period"


def test_a_small_month_may_have_the_same_counts_of_labels_by_chance():
    first, second = tickets(1, 30), tickets(2, 30)
    assert quality_of(first, second, tickets(3, 30).assign(label=second.label)) == "within_limits"
