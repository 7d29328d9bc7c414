"""Small cases whose answers are published or can be worked by hand, through the whole pipeline."""

import pytest
from pytest import approx

from tests.support.measuring import model_results
from tests.support.samples import fawcett, grouped, mailing, rows


def values(found):
    return {name: estimate["value"] for name, estimate in found["metrics"].items()}


def column(found, name):
    return [band[name] for band in found["deciles"]]


@pytest.fixture(scope="module")
def example_a():
    return model_results(fawcett(), sections=[{"deciles": {"bands": 20}}, {"cutoffs": {"at": [0.5, 0.54]}}])


def test_a_fawcetts_metrics(example_a):
    expected = {"auc": 0.68, "gini": 0.36, "ks": 0.4, "ks_cutoff": 0.54, "average_precision": 0.735748}
    expected |= {"break_even_point": 0.6, "log_loss": 0.631438, "brier": 0.224526}
    assert {name: values(example_a)[name] for name in expected} == approx(expected, abs=5e-7)


def test_a_fawcetts_cutoffs(example_a):
    half, top = example_a["cutoffs"][:2]
    assert [half[key] for key in ("cutoff", "tp", "fp", "fn", "tn")] == [0.5, 6, 4, 4, 6]
    assert [values(top)[key] for key in ("precision", "lift", "recall")] == approx([0.8333, 1.6667, 0.5], abs=5e-5)


def test_a_fawcetts_lift_row_by_row(example_a):
    first = [2, 2, 1.3333, 1.5, 1.6, 1.6667, 1.4286, 1.25, 1.3333, 1.2]
    second = [1.2727, 1.1667, 1.2308, 1.1429, 1.0667, 1, 1.0588, 1, 1.0526, 1]
    assert column(example_a, "cumulative_lift") == approx(first + second, abs=5e-5)


def test_b_mailing():
    found = model_results(mailing())
    assert column(found, "n") == [1000] * 10
    assert column(found, "events") == [143, 118, 96, 51, 32, 19, 17, 14, 11, 5]
    gains = [round(100 * gain, 1) for gain in column(found, "cumulative_gain")]
    assert gains == [28.3, 51.6, 70.6, 80.6, 87.0, 90.7, 94.1, 96.8, 99.0, 100]
    lifts = [round(lift, 2) for lift in column(found, "cumulative_lift")]
    assert lifts == [2.83, 2.58, 2.35, 2.02, 1.74, 1.51, 1.34, 1.21, 1.10, 1.00]
    assert (found["lift"]["below_average_from_band"], found["lift"]["breaks"]) == (5, [])


@pytest.mark.parametrize(("scores", "log_loss"), [((0.8, 0.1), 0.164), ((0.51, 0.49), 0.673)])
def test_c_auc_sees_only_order(scores, log_loss):
    found = values(model_results(rows(scores, [1, 0])))
    assert (found["auc"], round(found["log_loss"], 3)) == (1, log_loss)


def test_d_flagging_nobody():
    found = model_results(grouped((0.01, 1, 99)), sections=[{"cutoffs": {"at": 0.5}}])["cutoffs"][0]
    assert [values(found)[key] for key in ("accuracy", "recall", "precision", "lift")] == [0.99, 0, None, None]
    assert found["metrics"]["precision"]["code"] == "nobody_flagged"
    assert found["accuracy_flagging_nobody"]["value"] == 0.99


@pytest.mark.parametrize("step", [1, -1])
def test_e_one_score(step):
    found = model_results(grouped((0.1, 10, 90))[::step])
    assert [values(found)[key] for key in ("auc", "ks", "top_decile_lift")] == approx([0.5, 0, 1])
    assert column(found, "lift") == approx([1])
