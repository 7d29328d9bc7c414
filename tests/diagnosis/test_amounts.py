"""The diagnosis of an amount and of an LGD, on rows whose truth is known."""

import numpy as np
import pytest

from reportgen.metrics.amount_groups import AmountSums, amount_terms
from reportgen.metrics.tally import Mass
from tests.support.amounts import LGD, claims, evaluate, losses
from tests.support.books import said

SEARCHED = {"segments": ["level", "shop"], "features": ["age"]}


def with_columns(rows, seed=0):
    random = np.random.default_rng([seed, 1])
    return rows.assign(
        shop=random.choice(list("abcde"), len(rows), p=[0.5, 0.2, 0.2, 0.08, 0.02]),
        age=(40 + 8 * np.log(rows.p) + random.normal(0, 8, len(rows))).round(),
        month=random.choice([f"2026-{month:02}" for month in range(1, 7)], len(rows)),
    )


def times(rows, chosen, factor):
    return rows.assign(y=rows.y * np.where(chosen, factor, 1))


def diagnosed(rows, **settings):
    return evaluate(rows, **SEARCHED | settings)["diagnosis"]


def named(found):
    return [cause["where"] for cause in found["causes"]]


BOOK = with_columns(claims(1, 20_000))
WEST = [{"column": "level", "level": "west"}]


def test_a_level_is_named_with_its_figures_and_the_factor_that_mends_it():
    rows = times(BOOK, BOOK.level == "west", 1.8)
    results = evaluate(rows, **SEARCHED)
    found = results["diagnosis"]
    west = rows[rows.level == "west"]
    ratio = west.y.sum() / (west.p * west.years).sum()
    gaps = (rows.y - rows.p * rows.years).groupby(rows.level == "west").sum()
    assert (named(found), found["rest_status"]) == ([WEST], "green")
    assert found["causes"][0]["oe_ratio"]["value"] == pytest.approx(ratio)
    assert found["causes"][0]["explains"] == pytest.approx(gaps[True] / gaps.clip(lower=0).sum())
    adjust, everywhere = found["remedies"]
    assert (adjust["kind"], adjust["mends"], list(adjust["factors"])) == ("adjust", True, [pytest.approx(ratio)])
    assert 1e-9 < abs(adjust["in_causes"][0]["value"] - 1) < 0.02  # in sample it would be exactly 1
    assert (everywhere["mends"], everywhere["spoils_rest"]) == (False, True)
    assert "its predictions are too low for West cases" in results.verdict


@pytest.mark.parametrize(
    ("chosen", "factor", "where"),
    [
        (BOOK.level == "west", 0.4, WEST),
        ((BOOK.level == "west") & (BOOK.shop == "a"), 2.5, [*WEST, {"column": "shop", "level": "a"}]),
        (BOOK.month >= "2026-05", 2, [{"column": "month", "from": "2026-05"}]),
        (BOOK.age > 75, 2, [{"column": "age", "above": pytest.approx(75, abs=2)}]),
    ],
)
def test_a_planted_group_is_named(chosen, factor, where):
    assert named(diagnosed(times(BOOK, chosen, factor), period="month"))[0] == where


def test_monitoring_dates_the_fault():
    rows = times(BOOK, (BOOK.level == "west") & (BOOK.month >= "2026-04"), 2.2)
    found = diagnosed({"before": with_columns(claims(2, 8000)), "now": rows}, report="monitoring", period="month")
    onset = found["causes"][0]["onset"]
    assert (named(found), onset["kind"], onset["period"]) == ([WEST], "opened", "2026-04")


def test_a_shift_of_all_is_general_and_one_factor_mends_it():
    found = diagnosed(times(BOOK, True, 1.4))
    assert (found["finding"], found["remedies"][0]["kind"], found["remedies"][0]["mends"]) == (
        "general", "recalibrate", True,
    )  # fmt: skip


def test_only_a_challenger_that_knows_the_group_mends_it():
    rows = times(BOOK, BOOK.level == "west", 1.8).assign(wise=BOOK.p * np.where(BOOK.level == "west", 1.8, 1))
    for column, mends in (("wise", True), ("q", False)):
        remedies = diagnosed(rows, models={"m": "p", "rival": column})["remedies"]
        assert [each["mends"] for each in remedies if each["kind"] == "challenger"] == [mends]


def test_one_large_claim_does_not_name_its_group():
    rows = times(BOOK, True, 2)
    rows.loc[rows.index[rows.shop == "e"][0], "y"] = rows.y.sum() / 40  # more than the rest of its shop
    found = diagnosed(rows)
    assert found["candidates"] and not found["causes"]


def unranked(rows, chosen):
    """The chosen rows take each other's predictions."""
    return rows.assign(
        p=rows.p.mask(chosen, rows.p[chosen].sample(frac=1, random_state=0).set_axis(rows.index[chosen]))
    )


def stretched(rows, chosen, factor):
    return rows.assign(p=rows.p.mask(chosen, rows.p.mean() + factor * (rows.p - rows.p.mean())))


def test_a_level_that_lost_its_ranking_is_named_and_dated_and_a_challenger_mends_it():
    rows = unranked(BOOK, (BOOK.level == "west") & (BOOK.month >= "2026-04")).assign(q=BOOK.p)
    frames = {"before": with_columns(claims(2, 20_000)), "now": rows}
    found = diagnosed(frames, report="monitoring", period="month", models={"m": "p", "rival": "q"})
    [cause] = found["causes"]
    assert (cause["where"], cause["fault"], cause["onset"]["period"]) == (WEST, "ranking", "2026-04")
    assert [(each["kind"], each["mends"]) for each in found["remedies"]] == [("challenger", True)]


def test_a_ranking_lost_everywhere_is_not_pinned_on_a_feature_that_goes_with_the_truth():
    found = diagnosed({"before": with_columns(claims(2, 20_000)), "now": unranked(BOOK, BOOK.w > 2)})
    assert (found["finding"], found["causes"]) == ("general", [])


def test_one_large_claim_with_a_low_prediction_does_not_name_its_group():
    rows = stretched(BOOK, BOOK.p > 0, 0.2)
    rows.loc[rows.p[rows.shop == "d"].idxmin(), "y"] = rows.y.sum() / 30  # nearly half as much as the rest of its shop
    found = diagnosed(rows)
    assert found["candidates"] and not found["causes"]


def test_a_group_whose_estimates_are_spread_too_widely_is_not_said_to_rank_poorly():
    rows = with_columns(losses(1, 6000))
    rows = stretched(rows, rows.level == "west", 1.8)
    results = evaluate(rows, **SEARCHED | LGD)
    [cause] = results["diagnosis"]["causes"]
    west = rows[rows.level == "west"]
    assert (cause["where"], cause["fault"]) == (WEST, "slope")
    assert cause["calibration_slope"]["value"] == pytest.approx(np.polyfit(west.p, west.y, 1)[0])
    assert "West facilities differ less than estimated" in said(results)


def test_a_slope_that_is_off_everywhere_is_general_and_a_line_mends_it():
    rows = with_columns(losses(1, 6000))
    rows = stretched(rows, rows.p > 0, 0.6)
    found = diagnosed(rows, **LGD)
    [line] = found["remedies"]
    assert (found["finding"], line["mends"]) == ("general", True)
    assert [*line["factors"], line["intercept"]] == pytest.approx(np.polyfit(rows.p, rows.y, 1))


def test_a_failed_backtest_alone_is_located_and_told_in_an_lgds_words():
    rows = with_columns(losses(1, 12_000))
    rows = times(rows, (rows.age > 40) & rows.p.between(0.4, 0.499), 1.9)
    results = evaluate(rows, **SEARCHED | LGD)
    assert [check["id"] for check in results["checks"] if check["status"] in ("amber", "red")] == ["lgd_backtest"]
    assert named(results["diagnosis"])[0] == [{"column": "age", "above": pytest.approx(40, abs=3)}]
    told = " ".join([results.verdict, said(results), said(results, "options")])
    assert "the estimated LGD" in told and "predict" not in told


def test_a_model_that_seems_inverted_is_not_searched():
    assert diagnosed(BOOK.assign(p=1000 / BOOK.p))["why"] == "not_searched"


def test_an_lgd_counts_each_facility_once_and_a_pool_with_one_estimate_can_be_named():
    rows = with_columns(losses(1))
    estimate = rows.level.map({"north": 0.2, "south": 0.6, "west": 0.3})
    truth = estimate + 0.25 * (rows.level == "west")
    rows = rows.assign(p=estimate, y=np.random.default_rng(1).beta(3 * truth, 3 - 3 * truth))
    found = diagnosed(rows, **LGD)
    assert named(found) == [WEST]
    assert found["causes"][0]["oe_ratio"]["value"] == pytest.approx(rows.y[rows.level == "west"].mean() / 0.3)
    assert named(diagnosed(rows.assign(y=rows.y - truth + estimate + 0.1), **LGD)) == []


def test_in_one_band_z_is_the_gap_over_the_larger_of_each_sides_variances():
    def sums(predicted, actual):
        ones = np.ones(len(actual))
        terms = [ones, ones, ones, *amount_terms(np.array(predicted), np.array(actual), Mass.unweighted(ones))]
        return AmountSums(np.sum(terms, axis=1).reshape(1, 1, 1, -1))

    # The whole's O/E is 2, so the residuals are 5 and -1 in the group, and -2 and -2 outside: squares of 26 and 8.
    contrast = sums([1, 1], [7, 1]).level_contrast(sums([1, 1, 1, 1], [7, 1, 0, 0]))
    assert contrast.z[0] == pytest.approx(4 / np.sqrt(26 / 4 + 17 / 4))


@pytest.mark.parametrize("spread", [0.6, 1.6])
def test_a_shift_of_all_is_seldom_pinned_on_a_group(spread):
    found = [diagnosed(with_columns(claims(seed, 4000, spread, 1.7), seed)) for seed in range(50)]
    assert sum(bool(each["candidates"]) for each in found) >= 30
    assert sum(bool(each["causes"]) for each in found) <= 1


def test_a_group_is_credited_with_a_slope_that_is_only_inconclusive_without_it():
    book = claims(10, 6000)
    results = evaluate(times(book, book.level == "west", 1.8), segments=["level"])
    found = results["diagnosis"]
    mended = evaluate(
        book.assign(
            y=book.y * np.where(book.level == "west", 1.8, 1), p=book.p * np.where(book.level == "west", 1.8, 1)
        )
    )
    assert (found["rest_status"], mended.status in ("amber", "red")) == ("inconclusive", False)
    assert "calibration_slope" in found["accounts_for"]
    assert "They explain every breach" in said(results, "ties")


def test_a_slope_that_the_rest_has_too_is_not_credited_and_the_adjustment_says_that_it_is_left():
    results = evaluate(times(stretched(BOOK, BOOK.p > 0, 0.6), BOOK.level == "west", 1.8), segments=["level"])
    assert "calibration_slope" not in results["diagnosis"]["accounts_for"]
    assert "That would leave the check “Calibration slope” outside its limits." in said(results, "options")


def test_an_adjustment_names_the_green_check_that_it_would_put_off():
    book = losses(1)
    rows = book.assign(y=book.y + 0.12 * (book.level == "west"))
    assert "push the check “Calibration slope”, which is green now" in said(
        evaluate(rows, **LGD, segments=["level"]), "options"
    )


def test_a_failing_band_is_not_said_to_be_unlocated():
    book = losses(1, 6000)
    rows = book.assign(y=book.y + 0.06 * book.p.between(0.1, 0.1999))
    text = said(evaluate(rows, **LGD))
    assert "10% to under 20%" in text and "are behind that is not known" in text and "cannot be located" not in text


@pytest.mark.parametrize(
    ("policy", "origin"), [({}, "customary default"), ({"leakage": {"amber": 0.98}}, "this report’s policy")]
)
def test_the_limit_on_leakage_of_an_amount_is_called_a_default(policy, origin):
    limits = evaluate(claims(1), policy=policy).tables["limits"]
    assert [row[-1] for row in limits.reset_index().to_numpy() if "Leakage" in row] == [origin]
