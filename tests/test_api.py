"""reportgen.build and reportgen.evaluate."""

import gc
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import reportgen
from tests.support.measuring import CONFIG
from tests.support.samples import fawcett, simulated

DOCS = Path(__file__).parents[1] / "docs"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def examples(page: str, language: str) -> list[str]:
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL)


def test_evaluate_writes_nothing_and_leaves_its_inputs_alone(tmp_path):
    frame, config = fawcett(), json.loads(json.dumps(CONFIG))
    results = reportgen.evaluate(config, {"holdout": frame})
    assert results["datasets"]["holdout"]["models"]["m"]["metrics"]["auc"]["value"] == pytest.approx(0.68)
    assert results.status == results["status"] == "not_assessed"
    assert re.fullmatch(r"[A-Z][^<>{}]+\.", results.verdict)
    assert list(tmp_path.iterdir()) == []
    assert config == CONFIG
    pd.testing.assert_frame_equal(frame, fawcett())


def test_build_writes_what_evaluate_returns():
    data, stages = {"holdout": simulated(1)}, []
    built = reportgen.build(CONFIG | {"name": "cards"}, data, formats=["xlsx"], progress=stages.append)
    assert built.folder.resolve() == Path("outputs/cards").resolve()
    assert set(built.files.values()) == set(built.folder.iterdir())
    assert {"tables.xlsx", "results.json"} <= set(built.files) and "report.html" not in built.files
    assert json.loads(built.files["results.json"].read_bytes()) == built.results == reportgen.evaluate(CONFIG, data)
    assert stages == ["config", "sources", "metrics", "render xlsx", "archive"]


def test_the_same_inputs_give_the_same_results_json_on_another_day(monkeypatch):
    files = []
    for epoch in ("1700000000", "1800000000"):
        monkeypatch.setenv("SOURCE_DATE_EPOCH", epoch)
        files.append(reportgen.build(CONFIG, {"holdout": simulated(1)}, epoch, "json").files["results.json"])
    assert files[0].read_bytes() == files[1].read_bytes()


def test_a_frame_gives_the_results_of_its_file_and_replaces_it():
    simulated(1).to_csv("holdout.csv", index=False)
    Path("model.yaml").write_text("title: Test\noutcome: y\nmodels: {m: p}\ndatasets: {holdout: holdout.csv}\n")
    assert reportgen.evaluate("model.yaml") == reportgen.evaluate(CONFIG, {"holdout": simulated(1)})
    assert reportgen.evaluate(Path("model.yaml"), {"holdout": fawcett()})["datasets"]["holdout"]["rows_read"] == 20


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"datasets": fawcett()}, reportgen.ConfigError, "expected a dict of names to DataFrames"),
        ({"datasets": {"a": fawcett().drop(columns="p")}}, reportgen.DataError, '"p"'),
        ({"config": CONFIG | {"titel": "T"}}, reportgen.ConfigError, 'Did you mean "title"'),
        ({"formats": "htm"}, reportgen.ConfigError, 'Did you mean "html"'),
    ],
)
def test_a_mistake_raises_and_writes_nothing(tmp_path, arguments, error, message):
    with pytest.raises(error, match=message):
        reportgen.build(**{"config": CONFIG, "datasets": {"a": fawcett()}, "formats": "json"} | arguments)
    assert list(tmp_path.iterdir()) == []


def test_the_examples_in_the_python_manual_run(capsys):
    exec("\n".join(examples("python.md", "python")), {})
    assert Path("outputs/cards/report.html").is_file()
    assert 'Did you mean "pd"' in capsys.readouterr().out


def test_the_recipe_for_mlflow_logs_a_report_that_still_verifies():
    fawcett().to_csv("holdout.csv", index=False)
    Path("cards.yaml").write_text(json.dumps(CONFIG | {"datasets": {"holdout": "holdout.csv"}, "sections": ["lift"]}))
    read_back = """
logged = mlflow.get_run(run.info.run_id).data
folder = mlflow.artifacts.download_artifacts(run_id=run.info.run_id, artifact_path="report", dst_path="back")
Path("logged.json").write_text(json.dumps([logged.metrics, logged.tags, folder]))
"""
    script = "\n".join(["import json; from pathlib import Path", *examples("mlflow.md", "python"), read_back])
    env = {name: value for name, value in os.environ.items() if not name.startswith("MLFLOW_")}
    env |= {"MLFLOW_TRACKING_URI": "sqlite:///mlflow.db", "MLFLOW_DISABLE_TELEMETRY": "true", "DO_NOT_TRACK": "true"}
    subprocess.run([sys.executable, "-c", script], env=env, check=True)
    metrics, tags, folder = json.loads(Path("logged.json").read_text())
    assert metrics["holdout/m/auc"] == pytest.approx(0.68)
    assert metrics["holdout/m/auc_low"] < 0.68 < metrics["holdout/m/auc_high"]
    assert tags["reportgen.status"] == "not_assessed"
    assert tags["reportgen.id"] == reportgen.verify(folder).report_id
    assert Path(folder, "report.pdf").is_file()
    assert list(Path(folder).glob("charts/*.png"))


def test_the_examples_in_the_branding_manual_build():
    Path("logo.svg").write_text('<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 4 1"/>')
    Path("house/sections").mkdir(parents=True)
    for text in examples("branding.md", "yaml") + examples("branding.md", "jinja"):
        Path(re.search(r"# (\S+)", text)[1]).write_text(text, encoding="utf-8")
    config = CONFIG | {"extends": "house-style.yaml", "sections": ["lift"]}
    page = reportgen.build(config, {"holdout": simulated(1)}, "out", "html").files["report.html"].read_text("utf-8")
    for text in ("Example Bank", "Model Risk Committee", "letter-spacing: .01em", "campaign budget", "To reach"):
        assert text in page


@pytest.mark.parametrize("thresholds", [(700, 10, 10), (0, 10, 10), (500_000, 5, 5)])
def test_the_caller_s_garbage_collection_is_left_as_it_was(thresholds):
    before = gc.get_threshold()
    gc.set_threshold(*thresholds)
    try:
        reportgen.build(CONFIG, {"holdout": fawcett()}, out="out", formats="json")
        with pytest.raises(reportgen.DataError):
            reportgen.evaluate(CONFIG, {"holdout": fawcett().drop(columns="y")})
        assert gc.get_threshold()[0] == thresholds[0]
    finally:
        gc.set_threshold(*before)
