"""Real prediction files, against values computed with R (pROC, rms, reliabilitydiag) and scikit-learn."""

import json

import pytest

import reportgen
from reportgen.tasks.performance import METRICS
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


def reference_cases(shared_data, name, kind):
    cases = json.loads((shared_data / name / "expected.json").read_text(encoding="utf-8"))[kind]
    assert cases
    return cases


def values(entry):
    return {key: each["value"] for key, each in entry["expected"].items()}


def agreeing(expected):
    return pytest.approx(expected, rel=1e-6, abs=1e-8)


def dataset_results(folder, case, **settings):
    plain = {"kind": "probability", "higher_means": "positive", "weight": None, "score": None}
    return reportgen.evaluate(config_of(folder, plain | case) | settings)["datasets"]["data"]


@pytest.mark.parametrize("name", ["asah", "bank_marketing", "taiwan"])
def test_every_reference_value(shared_data, name):
    for case in reference_cases(shared_data, name, "cases"):
        reference = values(case)
        if "log_loss_sklearn" in reference:  # R does not clip, so its log loss is infinite
            reference["log_loss"] = reference["log_loss_sklearn"]
        expected = {PATHS[key]: value for key, value in reference.items() if key in PATHS}
        found = leaves(reportgen.evaluate(config_of(shared_data / name, case))["datasets"]["data"]["models"]["m"])
        assert "metrics.auc.value" in expected
        assert {path: found[path] for path in expected} == pytest.approx(expected, rel=1e-6, abs=1e-8), case["score"]


@pytest.mark.parametrize("name", ["asah", "bank_marketing", "taiwan"])
def test_paired_delong_against_proc(shared_data, name):
    for case in reference_cases(shared_data, name, "comparisons"):
        direction = "event" if case["higher_means"] == "positive" else "non_event"
        models = {side: {"column": case[f"score_{side}"], "kind": "score", "higher_means": direction} for side in "ba"}
        found = dataset_results(shared_data / name, case, models=models, sections=["comparison"])["comparisons"]["a"]
        difference, expected = found["metrics"]["auc_difference"], values(case)
        figures = {
            "n": found["rows"],
            "auc_a": found["challenger"]["auc"]["value"],
            "auc_b": found["champion"]["auc"]["value"],
            "auc_difference": difference["value"],
            "difference_ci_low": difference["low"],
            "difference_ci_high": difference["high"],
        }
        assert figures == agreeing({key: expected[key] for key in figures})
        assert found["metrics"]["delong_p"]["value"] == pytest.approx(expected["delong_p"], rel=1e-6, abs=0)


def test_grades_against_pdtoolkit(shared_data):
    for case in reference_cases(shared_data, "taiwan", "grades"):
        found = dataset_results(shared_data / "taiwan", case, grade=case["grade"], sections=["grades"])["models"]["m"]
        assert [row["grade"] for row in found["grades"]] == [row["grade"] for row in case["rows"]]
        for row, reference in zip(found["grades"], case["rows"], strict=True):
            expected = {key: values(reference)[key] for key in ("n", "events", "pd", "jeffreys_p", "binomial_p")}
            assert {key: row[key] for key in expected} == agreeing(expected)
        fit, spread = (found["grade_tests"][key] for key in ("hosmer_lemeshow", "concentration"))
        figures = {
            "hl_p": fit["p"]["value"],
            "hl_df": fit["degrees_of_freedom"],
            "hhi": len(case["rows"]) ** (spread["herfindahl_index"] - 1),  # the sum of the squared shares
        }
        assert figures == pytest.approx(values(case), rel=1e-6, abs=0)


@pytest.mark.parametrize("name", ["bank_marketing", "taiwan"])
def test_segment_levels(shared_data, name):
    for case in reference_cases(shared_data, name, "segments"):
        column = case["by_column"]
        found = dataset_results(shared_data / name, case, segments=[column], sections=["segments"])["models"]["m"]
        large = [row for row in case["rows"] if 20 <= values(row)["events"] <= values(row)["n"] - 20]
        assert large
        for row in large:
            expected = {PATHS[key]: value for key, value in values(row).items()}
            level = leaves(found["segments"][column][str(row["level"])])
            assert {path: level[path] for path in expected} == agreeing(expected), row["level"]


@pytest.mark.parametrize("name", ["bank_marketing", "taiwan"])
def test_net_benefit(shared_data, name):
    cases = [case for case in reference_cases(shared_data, name, "cases") if "net_benefit_0.1" in case["expected"]]
    assert cases
    for case in cases:
        found = dataset_results(shared_data / name, case, sections=[{"net_benefit": {"up_to": 0.5}}])["models"]["m"]
        figures = {f"net_benefit_{each['threshold']}": each["model"]["value"] for each in found["net_benefit"]}
        figures |= {f"net_benefit_all_{each['threshold']}": each["everyone"] for each in found["net_benefit"]}
        expected = {key: value for key, value in values(case).items() if key.startswith("net_benefit")}
        assert {key: figures[key] for key in expected} == agreeing(expected)


def test_psi_by_period(shared_data):
    name = "bank_marketing"
    folder, first = shared_data / name, reference_cases(shared_data, name, "cases")[0]
    for case in reference_cases(shared_data, name, "psi"):
        column, datasets = case["column"], {"baseline": folder / case["reference"], "data": folder / case["file"]}
        settings = {"datasets": datasets, "features": [column], "sections": ["features"]}
        settings |= {"report": "monitoring", "period": case["period_column"]}
        data = reportgen.evaluate(config_of(folder, first) | settings)["datasets"]["data"]
        expected = {row["period"]: values(row)["psi_floor_1e4"] for row in case["rows"]}
        for found in (data["features"][column], *([data["models"]["m"]] if column == first["score"] else [])):
            nodes = {"all": found} | found.get("periods", {})
            assert {period: nodes[period]["metrics"]["psi"]["value"] for period in expected} == agreeing(expected)
