"""Real prediction files, against values computed with R (pROC, rms, reliabilitydiag) and scikit-learn."""

import json

import pytest

import reportgen
from reportgen.analysis.performance import METRICS
from tests.support.measuring import leaves

# The reference's name for a figure, and its path in results.json.
PATHS = {name: f"metrics.{name}.value" for name in METRICS} | {
    "n": "rows",
    "events": "events",
    "auc_ci_low": "metrics.auc.low",
    "auc_ci_high": "metrics.auc.high",
    "ks_threshold": "metrics.ks_cutoff.value",
    "corp_mcb": "metrics.miscalibration.value",
    "corp_dsc": "metrics.discrimination.value",
    "corp_unc": "metrics.uncertainty.value",
    "spiegelhalter_p": "calibration.spiegelhalter.p.value",
}


def config_of(folder, case):
    direction = "event" if case["higher_means"] == "positive" else "non_event"
    kind = {} if case["kind"] == "probability" else {"kind": "score", "higher_means": direction}
    return {
        "title": "Reference",
        "datasets": {"data": folder / case["file"]},
        "outcome": {"column": case["label"], "event": case["positive"]},
        "models": {"m": {"column": case["score"], **kind}},
        "weight": case["weight"],
        "sections": ["calibration"],
    }


@pytest.mark.parametrize("name", ["asah", "bank_marketing", "taiwan"])
def test_every_reference_value(shared_data, name):
    cases = json.loads((shared_data / name / "expected.json").read_text(encoding="utf-8"))["cases"]
    assert cases
    for case in cases:
        reference = {key: entry["value"] for key, entry in case["expected"].items()}
        if "log_loss_sklearn" in reference:  # R does not clip, so its log loss is infinite
            reference["log_loss"] = reference["log_loss_sklearn"]
        expected = {PATHS[key]: value for key, value in reference.items() if key in PATHS}
        found = leaves(reportgen.evaluate(config_of(shared_data / name, case))["datasets"]["data"]["models"]["m"])
        assert "metrics.auc.value" in expected
        assert {path: found[path] for path in expected} == pytest.approx(expected, rel=1e-6, abs=1e-8), case["score"]
