"""An oversampled file with its true rate stated must give the population's figures."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

import reportgen

KEPT_ONE_IN = 10
SAME = ("event_rate", "auc", "average_precision", "top_decile_lift", "brier", "oe_ratio", "calibration_intercept")


@pytest.fixture(scope="module")
def sample():
    rng = np.random.default_rng(1)
    p = expit(rng.normal(-3, 1, 6000))
    rows = pd.DataFrame({"y": rng.random(6000) < p, "p": p})
    return rows[rows.y | (rng.random(6000) < 1 / KEPT_ONE_IN)]


@pytest.fixture(scope="module")
def population(sample):
    return sample.loc[sample.index.repeat(np.where(sample.y, 1, KEPT_ONE_IN))]


def model(rows, dataset=None, **spec):
    config = {"title": "T", "datasets": {"d": dataset or {}}, "outcome": "y", "models": {"m": {"column": "p"} | spec}}
    return reportgen.evaluate(config, {"d": rows})["datasets"]["d"]["models"]["m"]


def values(found):
    return {name: found["metrics"][name]["value"] for name in SAME}


def test_the_stated_rate_gives_the_populations_figures(sample, population):
    found = model(sample, {"true_event_rate": population.y.mean()})
    assert values(found) == pytest.approx(values(model(population)), rel=1e-7)
    assert (found["rows"], found["events"]) == (len(sample), sample.y.sum())
    assert "low" not in found["metrics"]["event_rate"]


def test_probabilities_calibrated_to_the_sample_are_shifted_but_cutoffs_keep_their_units(sample, population):
    inflated = sample.assign(p=expit(logit(sample.p) + np.log(KEPT_ONE_IN)))
    stated = {"true_event_rate": population.y.mean()}
    found = model(inflated, stated, calibrated_to="sample")
    assert values(found) == pytest.approx(values(model(population)), rel=1e-7)
    assert found["metrics"]["ks_cutoff"]["value"] in set(inflated.p)
    assert model(inflated, stated)["metrics"]["oe_ratio"]["value"] < 0.3


def test_a_single_class_cannot_be_reweighted(sample):
    with pytest.raises(reportgen.DataError, match=r"datasets\.d\.true_event_rate: cannot be applied"):
        model(sample[sample.y], {"true_event_rate": 0.05})
