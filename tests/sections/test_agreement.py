"""Warnings reach the page, and no sentence disagrees with a status. Every world is synthetic, with a planted truth."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import reportgen
from tests.render.reading import built
from tests.support.measuring import score
from tests.support.months import MONITORING, monthly
from tests.support.samples import grouped, simulated

SOUND = simulated(1, 6000, 4)
AS_PROBABILITIES = "The scores can be used as probabilities"


def codes(report):
    return [each["code"] for each in report.results["warnings"]]


def check(report, name):
    return next(each for each in report.results["checks"] if each["id"] == name)


def with_codes():
    rows = simulated(1, 1600, 4)
    return rows.assign(p=np.where(rows.index < 300, 9999, (850 - 550 * rows.p).round()))


@pytest.mark.parametrize(
    ("settings", "page", "words"),
    [
        ({}, "summary", "300 rows have a score of 9"),
        ({"language": "de"}, "summary", "300 Zeilen einen Score von 9"),
        (MONITORING, "status", "300 rows have a score of 9"),
    ],
)
def test_a_warning_is_on_the_front_page_in_its_language(tmp_path, settings, page, words):
    report = built(tmp_path, monthly(with_codes()), models=score("non_event"), **settings | {"sections": [page]})
    assert words in report.section(page)
    (warning,) = report.results["warnings"]
    assert (warning["code"], warning["dataset"]) == ("possible_sentinels", "data")
    assert "has 300 rows at 9999" in warning["reason"]


def test_a_warning_that_a_check_tells_is_not_repeated(tmp_path):
    inverted = SOUND.assign(p=1 - SOUND.p)
    report = built(tmp_path, {"before": inverted[:3000], "now": inverted[3000:]}, sections=["summary"])
    assert codes(report) == ["inverted", "inverted"]
    assert "In before as a whole, the score seems inverted" in report.text
    assert "In now as a whole" not in report.text


def test_few_blank_outcomes_are_held_against_the_events(tmp_path):
    rows = grouped((0.05, 100, 1900), (0.005, 40, 7960)).astype({"y": float})
    rows.loc[:27, "y"] = np.nan
    report = built(tmp_path, rows, sections=["summary"])
    assert check(report, "data_quality")["status"] == "green"
    assert "28 rows are left out for a missing or excluded outcome, against 112 events" in report.text


def test_excluded_outcomes_are_held_against_the_events(tmp_path):
    rows = grouped((0.05, 100, 1900), (0.005, 40, 7960))
    rows.loc[:69, "y"] = 2
    report = built(tmp_path, rows, outcome={"column": "y", "event": 1, "exclude": [2]}, sections=["summary", "data"])
    assert "70 rows are left out for a missing or excluded outcome, against 70 events" in report.text
    assert "leaves out 70 rows" in check(report, "data_quality")["reason"]


def test_a_filter_is_a_selection_and_outcomes_are_taken_as_complete(tmp_path):
    SOUND.assign(part=np.where(SOUND.index < 1500, "test", "train")).to_csv(tmp_path / "a.csv", index=False)
    datasets = {"data": {"path": str(tmp_path / "a.csv"), "where": {"part": "test"}}}
    text = built(tmp_path, {}, datasets=datasets, sections=["data"]).text
    assert "The filter selects 1,500 of the 6,000 rows" in text
    assert "could not" not in text
    assert "the outcomes are taken as complete" in text


def test_probabilities_of_0_and_1_give_the_true_reason(tmp_path):
    report = built(tmp_path, grouped((0.0, 25, 200), (1.0, 60, 30)), sections=["summary", "calibration"])
    assert codes(report) == ["only_0_and_1"]
    assert "every probability is exactly 0 or 1" in check(report, "calibration_slope")["reason"]
    assert "no row has both" not in report.text


def test_immature_outcomes_give_the_true_reason(tmp_path):
    late = {"outcome": {"column": "y", "horizon_months": 12}, "as_of": "2025-06-30", "period": "month"}
    report = built(tmp_path, monthly(SOUND), **late)
    assert codes(report) == ["awaiting_outcomes"]
    assert "the outcomes are not yet due" in report.section("summary")
    assert "no row has both" not in report.text
    assert "taken as complete" not in report.text


def test_weights_that_sum_to_one_are_printed_as_rows(tmp_path):
    rows = grouped((0.3, 300, 700), (0.1, 100, 900)).assign(w=1 / 2000)
    report = built(tmp_path, rows, weight="w", sections=["brief", "deciles", "calibration"])
    assert "All 2,000 400 " in report.section("deciles")
    assert "All 2,000 400.0 400 " in report.section("calibration")
    assert "of 2,000 " in report.section("brief")


def test_six_events_support_no_claim_about_bands(tmp_path):
    rows = grouped(*((p / 10_000, int(p > 5) * 2, 40) for p in range(1, 9)))
    rows = rows.assign(p=rows.p * 30)
    text = built(tmp_path, rows, sections=["calibration"]).text
    assert "cannot be judged" in text
    assert "The prediction is too low" not in text


def test_a_level_in_breach_is_told_with_too_few_events_to_rank(tmp_path):
    rows = grouped((0.004, 7, 443), (0.005, 8, 442))
    report = built(tmp_path, monthly(rows), **MONITORING, sections=["latest"])
    assert check(report, "calibration_level")["status"] == "red"
    assert "rate is 1.7% against 0.45% predicted" in report.section("latest")
    text = built(tmp_path / "again", rows, sections=["calibration"]).text
    assert "As they stand, the scores cannot be used as probabilities." in text


@pytest.mark.parametrize("settings", [{}, {"grade": "grade"}])
def test_a_failed_back_test_decides_the_answer_on_calibration(tmp_path, settings):
    cells = [(p / 100, 30 * p, 3000 - 30 * p) for p in range(4, 44, 4)]
    cells[3] = (0.16, 660, 2340)
    rows = grouped(*cells)
    report = built(tmp_path, rows.assign(grade=rows.p.astype(str)), sections=["summary", "calibration"], **settings)
    statuses = [check(report, name)["status"] for name in ("calibration_level", "calibration_slope", "grade_backtest")]
    assert statuses == ["green", "green", "red"]
    assert AS_PROBABILITIES not in report.text
    assert "would mend this" not in report.text
    assert "22.0% against" in report.section("calibration").replace(", against", " against")


def test_a_year_that_averages_out_names_its_periods(tmp_path):
    months = [simulated(seed, 3000, 4, shift=shift) for seed, shift in enumerate((-0.6, 0, 0, 0.55))]
    report = built(tmp_path, monthly(*months), period="month", sections=["calibration", "segments"])
    assert "right only on average" in report.text
    assert AS_PROBABILITIES not in report.text
    assert "Apr 2025" in report.section("segments")
    assert "2025-04" not in report.section("segments")


def test_a_level_without_events_is_drawn_and_told(tmp_path):
    rows = SOUND.assign(region=np.array(["north", "south", "west"])[SOUND.index % 3])
    rows.loc[rows.region == "west", "y"] = 0
    report = built(tmp_path, rows, segments=["region"], sections=["segments"])
    assert "Where region is west" in report.text
    assert "is not assessed" not in report.text


def test_a_status_from_a_longer_window_says_so(tmp_path):
    rng = np.random.default_rng(0)
    p = expit(rng.normal(-2.5, 1, 3600))
    rows = pd.DataFrame({"p": p, "y": (rng.random(3600) < p).astype(int), "region": rng.choice(["a", "b"], 3600)})
    rows["grade"] = np.where(rows.p > 0.08, "B", "A")
    months = monthly(*(rows[start : start + 300] for start in range(0, 3600, 300)))
    report = built(tmp_path, months, **MONITORING, segments=["region"], grade="grade", sections=["grades", "segments"])
    for name in ("grades", "segments"):
        assert "status rests on Jan 2025 to Dec 2025" in report.section(name)


def test_the_segments_are_held_to_the_cutoff_in_use():
    rows = SOUND.assign(region=np.tile(["north", "south"], len(SOUND) // 2))
    settings = {"title": "T", "outcome": "y", "models": {"m": {"column": "p", "cutoff": 0.4}}, "segments": ["region"]}
    found = reportgen.evaluate(settings | {"sections": ["segments"]}, {"d": rows})["datasets"]["d"]["models"]["m"]

    north = rows[rows.region == "north"]
    assert found["segments"]["region"]["north"]["at_cutoff"]["tp"] == north.y[north.p >= 0.4].sum()
