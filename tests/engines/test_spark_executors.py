"""Spark with executors that are processes of their own, all bound to loopback."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

pyspark = pytest.importorskip("pyspark")
pytest.importorskip("psutil")
pytestmark = pytest.mark.xdist_group("spark")


def test_figures_and_then_a_frozen_executor_and_a_dead_driver(program, tmp_path):
    program("java")
    home = {"SPARK_HOME": str(Path(pyspark.__file__).parent), "SPARK_SCALA_VERSION": "2.13"}
    local = dict.fromkeys(("SPARK_LOCAL_IP", "SPARK_LOCAL_HOSTNAME"), "127.0.0.1")
    folders = dict.fromkeys(("SPARK_WORKER_DIR", "SPARK_LOCAL_DIRS"), str(tmp_path))
    done = subprocess.run(
        [sys.executable, "-m", "tests.support.spark_cluster", tmp_path],
        env=os.environ | home | local | folders,
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
        check=False,
        timeout=1800,
    )
    assert done.returncode == 0, done.stderr[-3000:]
    seen = json.loads(done.stdout.splitlines()[-1])
    assert seen["executors"] == 2
    assert seen["addresses"] == ["127.0.0.1"]
    assert "no answer came" in seen["frozen"]
    assert "cannot be read" in seen["dead"]


def test_a_master_that_never_answers_is_an_error(program, tmp_path):
    program("java")
    local = dict.fromkeys(("SPARK_LOCAL_IP", "SPARK_LOCAL_HOSTNAME"), "127.0.0.1")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        spark = {"table": "t", "master": f"spark://127.0.0.1:{silent.getsockname()[1]}"}
        dataset = {"spark": spark, "timeout_minutes": 0.2}
        config = {"title": "T", "outcome": "y", "models": {"m": "p"}, "datasets": {"d": dataset}}
        (tmp_path / "report.yaml").write_text(json.dumps(config))
        done = subprocess.run(
            [sys.executable, "-m", "reportgen", "check", tmp_path / "report.yaml"],
            env=os.environ | local,
            capture_output=True,
            text=True,
            check=False,
            timeout=600,
        )
    assert done.returncode
    assert "no answer came within the limit of 0.2 min" in " ".join(done.stderr.split())
