"""The sentences that a reader acts on are true of the data."""

import re

import pytest

from tests.render.reading import built
from tests.support.measuring import score
from tests.support.samples import grouped, mailing, simulated

WORDS = {"subject": "customer", "event": "responder", "action": "contact"}


def lift(folder, frame, **settings) -> str:
    return built(folder, frame, sections=["lift"], words=WORDS, **settings).section("lift")


def deciles(*events: int):
    """Ten scores of 1,000 rows each, with these events from the top down."""
    return grouped(*((0.5 - index / 20, count, 1000 - count) for index, count in enumerate(events)))


def test_lift_of_the_mailing(tmp_path):
    frame = mailing()
    text = lift(tmp_path, frame)
    assert "Contacting the top 30% of customers reaches 71% of responders, 2.4 times as many as choosing at" in text
    cutoff = float(re.search(r"take a score of \D*(\d\.\d+)", text)[1])
    assert (frame.p >= cutoff).sum() == 3000
    for gain in (50, 80):
        depth = (frame.y.cumsum() >= 506 * gain / 100).idxmax() / 100
        assert f"To reach {gain}% of responders, contact the top {depth:.0f}% of customers" in text
    assert "Below average from band 5 of 10" in text
    assert "The order holds" in text


def test_the_cutoff_points_down_where_low_scores_are_events(tmp_path):
    frame = mailing().assign(p=range(10_000))
    text = lift(tmp_path, frame, models=score("non_event"))
    assert "reaches 71% of responders" in text
    assert re.search(r"take a score of (2,999 or (less|lower|below)|(at most|≤) 2,999)", text)


def test_a_useless_model_is_not_recommended(tmp_path):
    text = lift(tmp_path, deciles(104, 98, 103, 95, 101, 99, 106, 97, 100, 97))
    assert "cannot be told apart from choosing at random" in text
    assert not re.search("times as many|take a score|To reach|The order holds|The order breaks", text)


def test_an_inverted_model_is_called_inverted(tmp_path):
    text = lift(tmp_path, deciles(5, 11, 14, 17, 19, 32, 51, 96, 118, 143))
    assert "reaches only 5.9% of responders, where choosing at random would reach 30%" in text
    assert "seems inverted" in text
    assert not re.search("times as many|take a score|To reach|The order holds", text)


def test_a_real_break_in_the_order_is_named(tmp_path):
    text = lift(tmp_path, deciles(300, 200, 150, 100, 40, 130, 30, 20, 10, 5))
    assert "The order breaks at band 6. Its responder rate of 13.0% is above band 5’s 4.0%" in text
    assert "The order holds" not in text


def test_a_break_within_chance_is_not(tmp_path):
    text = lift(tmp_path, deciles(300, 200, 150, 100, 40, 43, 30, 20, 10, 5))
    assert "No real break in the order" in text
    assert "The order breaks" not in text


@pytest.mark.parametrize(
    ("truth", "answer", "phrases"),
    [
        ({}, "yes", ["The scores can be used as probabilities."]),
        ({"shift": 0.7}, "only_to_rank", ["to rank, but not as probabilities", "too low", "would mend this"]),
        ({"slope": 0.0}, "neither", ["cannot be used as probabilities, and are not shown to rank"]),
    ],
    ids=["right", "too low", "useless"],
)
def test_the_calibration_answer(tmp_path, truth, answer, phrases):
    report = built(tmp_path, simulated(4, 20_000, 3, **truth), sections=["calibration"])
    assert report.results["datasets"]["data"]["models"]["m"]["calibration"]["answer"] == answer
    assert (report.results["status"] == "green") == (answer == "yes")
    assert [phrase for phrase in phrases if phrase not in report.section("calibration")] == []


def test_wrong_probabilities_are_shown_but_not_counted_when_used_to_rank(tmp_path):
    report = built(tmp_path, simulated(4, 5000, shift=0.7), sections=["calibration"], use="ranking")
    assert "not as probabilities" in report.section("calibration")
    assert "does not affect the status" in report.section("calibration")
    assert report.results["status"] == "green"


def test_a_score_has_no_calibration(tmp_path):
    report = built(tmp_path, simulated(4), sections=["calibration"], models=score())
    assert "only to rank" in report.section("calibration")
    assert "Brier" not in report.section("calibration")
