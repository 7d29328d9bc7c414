"""What `evaluate` gives a notebook."""

import copy
import pickle

import pytest
import tinyhtml5

import reportgen
from tests.render.reading import words
from tests.support.measuring import CONFIG
from tests.support.samples import simulated


@pytest.fixture(scope="module")
def rows():
    return simulated(1, 3000, 12, shift=0.8)


@pytest.fixture(scope="module")
def results(rows):
    return reportgen.evaluate(CONFIG | {"title": "<i>Cards</i>"}, {"data": rows})


def test_it_shows_the_verdict_and_every_check_with_the_title_as_text(results):
    shown = words(tinyhtml5.parse(results._repr_html_(), namespace_html_elements=False))
    assert shown.startswith("<i>Cards</i> · Red") and results.verdict in shown
    assert [check["id"] for check in results["checks"] if check["reason"] not in shown] == []


def test_its_tables_are_frames_of_real_numbers(results, rows):
    deciles = results.tables["Decile summary, data"]
    assert deciles["In the band: Rows"].tolist() == [300] * 10 + [3000]
    assert deciles["In the band: Event rate"][0] == pytest.approx(rows.nlargest(300, "p").y.mean())
    assert len(results.tables) > 10


def test_it_can_be_copied_and_pickled(results):
    assert copy.deepcopy(results) == pickle.loads(pickle.dumps(results)) == dict(results)
