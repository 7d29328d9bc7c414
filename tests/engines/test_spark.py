"""Real Spark, in local mode on loopback. The one session serves Spark Connect too."""

import os
import socket
import subprocess
import sys
from unittest.mock import Mock

import pytest

import reportgen
from tests.support import engine_cases
from tests.support.warehouse import config_for, differences, small

sql = pytest.importorskip("pyspark.sql")
pytestmark = pytest.mark.xdist_group("spark")


@pytest.fixture(scope="module")
def spark(program, tmp_path_factory):
    program("java")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
        "spark.plugins": "org.apache.spark.sql.connect.SparkConnectPlugin",
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.connect.grpc.binding.port": str(port),
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        session = sql.SparkSession.Builder().master("local[1]").config(map=settings).getOrCreate()
    yield session
    session.stop()


def test_a_path_gives_the_figures_of_the_csv(spark, files, from_csv):
    source = {"spark": {"path": str(files / "rows.parquet"), "master": "local[1]"}}
    assert differences(reportgen.evaluate(config_for(source)), from_csv("weighted")) == {}
    assert spark.catalog.listTables() == []


def test_a_dataframe_with_other_types_does_too(spark, files, from_csv):
    loose = [f"collate({name}, 'UNICODE_CI_AI') AS {name}" for name in ("account", "region")]
    typed = ["CAST(`scored on` AS TIMESTAMP) AS `scored on`", "CAST(`w%` AS DECIMAL(6, 3)) AS `w%`"]
    same = ["Sample", "bad", "pd", "points", "accounts", "`order`", "income"]
    frame = spark.read.parquet(str(files / "rows.parquet")).selectExpr(*loose, *typed, *same)
    results = reportgen.evaluate(config_for({}, "monitoring"), {"dev": frame, "recent": frame})
    assert differences(results, from_csv("monitoring")) == {}


@pytest.mark.parametrize("case", engine_cases.CASES)
def test_every_count_is_that_of_the_rows(spark, tmp_path, case):
    engine_cases.LOANS.to_parquet(tmp_path / "loans.parquet")
    engine_cases.check(case, {"spark": {"path": str(tmp_path / "loans.parquet")}}, tmp_path)


def test_averaging(spark, tmp_path):
    engine_cases.LOANS.to_parquet(tmp_path / "loans.parquet")
    engine_cases.check_averaging({"spark": {"path": str(tmp_path / "loans.parquet")}})


@pytest.mark.parametrize("case", engine_cases.VARIED)
def test_every_count_in_parts_is_that_of_the_rows(spark, tmp_path, monkeypatch, case):
    """In a CSV, every number is text."""
    engine_cases.LOANS.to_csv(tmp_path / "loans.csv", index=False)
    source = {"spark": {"path": str(tmp_path / "loans.csv"), "format": "csv"}}
    engine_cases.check(case, engine_cases.in_parts(source, monkeypatch), tmp_path)


@pytest.mark.parametrize("is_remote", [False, True])
def test_a_long_answer_comes_in_order_and_in_pieces(spark, monkeypatch, is_remote):
    from reportgen.sources.engines.spark import Spark, _connect

    if is_remote:
        spark = _connect(f"sc://127.0.0.1:{spark.sparkContext.getConf().get('spark.connect.grpc.binding.port')}", "")
    monkeypatch.setattr("reportgen.sources.engines.spark.FETCHED_AT_ONCE", 40)
    pieces = [cells[0].to_pylist() for cells in Spark(spark).batches("SELECT id FROM range(0, 100, 1, 7)", False)]
    assert pieces == [list(range(40)), list(range(40, 80)), list(range(80, 100))]


def test_joins(spark, tmp_path):
    for name, frame in engine_cases.tables().items():
        frame.to_parquet(tmp_path / f"{name}.parquet", index=False)
        spark.read.parquet(str(tmp_path / f"{name}.parquet")).createTempView(name)
    try:
        engine_cases.check_joins({"spark": {"table": "loans"}}, tmp_path)
    finally:
        for name in engine_cases.tables():
            spark.catalog.dropTempView(name)


def test_a_table_is_recomputed(spark, files, tmp_path):
    spark.read.parquet(str(files / "rows.parquet")).createGlobalTempView("scores")
    out = reportgen.build(small({"spark": {"table": "global_temp.scores"}}), out=tmp_path, formats="json").folder
    verified = reportgen.verify(out, recompute=True)
    assert verified.recomputed and not verified.faults


@pytest.mark.parametrize("path", ["t", "t/month=1", "t/*/*.parquet"])
def test_a_delta_table_is_not_read_as_parquet(spark, files, tmp_path, path):
    for name in ("_delta_log/0.json", "month=1/a.parquet"):
        (tmp_path / "t" / name).parent.mkdir(parents=True)
        (tmp_path / "t" / name).write_bytes((files / "rows.parquet").read_bytes())
    with pytest.raises(reportgen.DataError, match="lies in a Delta or Hudi table"):
        reportgen.evaluate(small({"spark": {"path": (tmp_path / "t").parent.as_uri() + "/" + path}}))


def test_a_missing_table(spark):
    with pytest.raises(reportgen.DataError, match="`nowhere` cannot be found"):
        reportgen.evaluate(small({"spark": {"table": "nowhere"}}))


def test_spark_connect_reads_the_csv_alike(spark, files, from_csv):
    pytest.importorskip("grpc")
    remote = f"sc://127.0.0.1:{spark.sparkContext.getConf().get('spark.connect.grpc.binding.port')}"
    source = {"spark": {"path": str(files / "rows.csv"), "format": "csv", "remote": remote}}
    assert differences(reportgen.evaluate(config_for(source)), from_csv("weighted")) == {}


def test_an_absent_server_is_reported_without_the_token(monkeypatch):
    pytest.importorskip("grpc")
    monkeypatch.setenv("SPARK_TOKEN", "hunter2==")
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        remote = f"sc://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(reportgen.DataError, match="cannot be read") as caught:
            reportgen.evaluate(small({"spark": {"table": "t", "remote": remote, "token_env": "SPARK_TOKEN"}}))
    assert "hunter2" not in str(caught.value) and "INVALID_CONNECT_URL" not in str(caught.value)


def test_a_token_arrives_as_it_is(monkeypatch):
    pytest.importorskip("grpc")
    from reportgen.sources.engines.spark import _connect

    monkeypatch.setattr("pyspark.sql.connect.session.SparkSession", lambda url: Mock(url=url))
    channel = pytest.importorskip("pyspark.sql.connect.client").DefaultChannelBuilder
    assert channel(_connect("sc://127.0.0.1:15002", "a+b/c;d%41==").url).token == "a+b/c;d%41=="


def test_a_session_that_does_not_tell_its_master_is_used(spark, files, monkeypatch):
    """As a managed one does not."""
    get = type(spark.conf).get
    monkeypatch.setattr(type(spark.conf), "get", lambda conf, key, *_: get(conf, key.replace("master", "withheld")))
    source = {"path": str(files / "rows.parquet")}
    assert reportgen.evaluate(small({"spark": source}))["datasets"]["d"]["rows_read"] > 0
    with pytest.raises(reportgen.ReportgenError, match="an unnamed master is already running"):
        reportgen.evaluate(small({"spark": source | {"master": "local[1]"}}))


def test_a_bare_context_is_left_running(program):
    program("java")
    script = """
from pyspark import SparkConf, SparkContext
from reportgen.config.data import SparkSource
from reportgen.sources.engines.spark import LOOPBACK, Spark

context = SparkContext("local[1]", conf=SparkConf().setAll(LOOPBACK.items()))
Spark.start(SparkSource(table="t"), "", None).close()
print(context.range(3).count())
"""
    env = os.environ | {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
    done = subprocess.run([sys.executable, "-c", script], env=env, capture_output=True, text=True, check=False)
    assert done.stdout.split() == ["3"], done.stderr
