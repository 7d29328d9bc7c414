"""SQLite, and all that does not depend on the engine."""

import json
import sqlite3
import sys
import threading
from contextlib import closing

import pytest
import yaml
from pypdf import PdfReader
from typer.testing import CliRunner

import reportgen
from reportgen.bundle.comparison import leaves
from reportgen.cli.app import app
from tests.support import engine_cases
from tests.support.warehouse import COLUMNS, VARIANTS, config_for, differences, portfolio, small, table_sql

pytest.importorskip("sqlalchemy")
TABLE = {"table": "scores", "url_env": "WAREHOUSE_URL"}


def query(sql):
    return {"sql": sql, "url_env": "WAREHOUSE_URL"}


@pytest.fixture
def execute(tmp_path, monkeypatch):
    monkeypatch.setenv("WAREHOUSE_URL", f"sqlite:///{tmp_path}/a db.sqlite")
    with closing(sqlite3.connect(tmp_path / "a db.sqlite", isolation_level=None)) as database:
        database.execute("PRAGMA synchronous = OFF")
        database.execute(table_sql("scores", "text COLLATE NOCASE"))
        rows = [(*row[:2], row[2].isoformat(), *row[3:]) for row in portfolio()]
        database.executemany(f"INSERT INTO scores VALUES ({', '.join('?' * len(COLUMNS))})", rows)
        yield database.executescript


@pytest.mark.parametrize("variant", VARIANTS)
def test_figures_are_those_of_the_csv(execute, from_csv, variant):
    assert differences(reportgen.evaluate(config_for(TABLE, variant)), from_csv(variant)) == {}


@pytest.fixture
def loans(execute, tmp_path):
    with closing(sqlite3.connect(tmp_path / "a db.sqlite")) as database:
        for name, frame in engine_cases.tables().items():
            frame.to_sql(name, database, index=False)
    return TABLE | {"table": "loans"}


@pytest.mark.parametrize("case", engine_cases.VARIED)
def test_every_count_in_parts_is_that_of_the_rows(loans, tmp_path, monkeypatch, case):
    engine_cases.check(case, engine_cases.in_parts(loans, monkeypatch), tmp_path)


def test_untidy_rows_in_parts(execute, from_csv, monkeypatch):
    source = engine_cases.in_parts(TABLE, monkeypatch)
    assert differences(reportgen.evaluate(config_for(source)), from_csv("weighted")) == {}


def test_joins(loans, tmp_path):
    engine_cases.check_joins(loans, tmp_path)


def test_rounding(loans, tmp_path):
    engine_cases.check_rounding(loans, tmp_path)


def test_averaging(loans):
    engine_cases.check_averaging(loans)


@pytest.mark.parametrize("case", engine_cases.CASES)
def test_every_count_is_that_of_the_rows(loans, tmp_path, case):
    engine_cases.check(case, loans, tmp_path)


def test_a_query_that_never_ends_is_stopped(execute):
    endless = "with recursive t(n) as (select 1 union all select n + 1 from t) select 1 bad, 0.5 pd from t"
    before = set(threading.enumerate())
    with pytest.raises(reportgen.DataError, match=r"no answer came within the limit of 0\.01 min"):
        reportgen.evaluate(small(query(endless) | {"timeout_minutes": 0.01}))
    assert set(threading.enumerate()) <= before


def test_parquet_agrees_and_the_comparison_covers_ids(files, from_csv):
    assert (
        differences(reportgen.evaluate(config_for({"path": str(files / "rows.parquet")})), from_csv("weighted")) == {}
    )
    keys = {key for path, value in leaves(dict(from_csv("weighted"))) if value for key in path}
    assert {"in_both", "migration", "filtered", "zero_weight", "missing_score", "delong_p"} <= keys


def test_ids_are_counted_as_by_hand(execute, tmp_path):
    execute("""CREATE TABLE t (k text COLLATE NOCASE, s, g, bad, pd); INSERT INTO t VALUES
        ('a', 1, 'A', 0, .1), ('b', 1, 'A', 1, .2), ('c', 1, 'B', 0, .3), ('z', 1, 'B', 1, .3), ('z', 3, 'B', 1, .3),
        ('a', 2, 'B', 0, .1), ('B', 2, 'A', 1, .2), ('c', 2, 'B', 0, .3), ('c ', 2, 'B', 0, .3),
        (NULL, 2, 'B', 1, .4)""")
    datasets = {name: {**query("select * from t;"), "where": {"s": s}} for name, s in (("old", 1), ("new", 2))}
    config = small(TABLE, id="k", grade="g") | {"datasets": datasets}
    census = reportgen.build(config, out=tmp_path / "out", formats="json").study.census
    assert vars(census.overlap) == {"in_baseline": 4, "in_assessed": 3, "in_both": 2}
    assert census.migration.moves == {("A", "B"): 1, ("B", "B"): 1}
    assert census.datasets["new"].duplicates == {None: 1}


def test_counts_of_events_are_multiplied(execute):
    lines = "select 0.1 pd, 10 n, 2 bad union all select 0.1, 10, 2 union all select 0.5, 4, 3"
    results = reportgen.evaluate(small(query(lines), outcome={"column": "bad", "kind": "count"}, count="n"))
    model = results["datasets"]["d"]["models"]["m"]
    assert (model["rows"], model["events"]) == (24, 7)


def test_ids_in_two_places_are_said_to_be_unchecked(execute, files, tmp_path):
    config = config_for(TABLE, baseline={"path": str(files / "rows.csv")}) | {
        "sections": ["stability", "grades", "provenance"]
    }
    page = reportgen.build(config, out=tmp_path / "out", formats="html").files["report.html"].read_text("utf-8")
    assert "Whether any id appears in both was not checked" in page
    assert "Moves from the grades in the dev data were not counted" in page
    assert "No id appears in both" not in page


def test_recomputing_ignores_order_and_batches_and_names_a_change(execute, tmp_path, monkeypatch):
    out = reportgen.build(small(TABLE, id="account"), out=tmp_path / "out", formats="json").folder
    execute("CREATE TABLE t AS SELECT * FROM scores ORDER BY pd; DROP TABLE scores; ALTER TABLE t RENAME TO scores")
    monkeypatch.setattr("reportgen.sources.engines.database.GROUPS_IN_A_BATCH", 3)
    assert CliRunner().invoke(app, ["verify", str(out), "--recompute"]).exit_code == 0
    execute("UPDATE scores SET account = 'same' WHERE rowid < 50")
    changed = CliRunner().invoke(app, ["verify", str(out), "--recompute"])
    assert changed.exit_code == 5
    assert "scores (datasets.d): no longer gives the counts" in " ".join(changed.output.split())


def test_the_manifest_has_the_query_and_the_pdf_does_not(execute, tmp_path):
    config = small(query("select * from scores -- confidential"), sections=["provenance"])
    out = reportgen.build(config, out=tmp_path / "out", formats="pdf").folder
    manifest, pdf = (out / "manifest.json").read_text(), PdfReader(out / "report.pdf")
    assert "-- confidential" in json.loads(manifest)["queries"]["d"]["text"]
    assert len(pdf.attachments) == 3
    assert not any(b"confidential" in data for each in pdf.attachments.values() for data in each)
    assert not any("confidential" in page.extract_text() for page in pdf.pages)
    assert CliRunner().invoke(app, ["verify", str(out)]).exit_code == 0
    (out / "manifest.json").write_text(manifest.replace("confidential", "other"))
    assert CliRunner().invoke(app, ["verify", str(out)]).exit_code == 5


def test_check_run_and_recomputing_a_run(execute, tmp_path):
    file = tmp_path / "report.yaml"
    file.write_text(
        yaml.safe_dump(small(TABLE, id="account", period="scored on", report="monitoring", sections=["status"]))
    )
    assert "scores: SQLite, rows: 1,800" in CliRunner().invoke(app, ["check", str(file)]).output
    run = CliRunner().invoke(app, ["run", str(file), "--out", str(tmp_path / "archive")])
    assert run.exit_code == 0, run.output
    verified = CliRunner().invoke(app, ["verify", str(tmp_path / "archive/report/2026-03/r1"), "--recompute"])
    assert verified.exit_code == 0, verified.output


@pytest.mark.parametrize(
    ("source", "more", "message"),
    [
        (TABLE | {"table": "nowhere"}, {}, "no such table: nowhere"),
        (TABLE, {"weight": "incom"}, 'has no column "incom".*Did you mean "income"'),
        (query("select bad, pd, income pd from scores"), {}, 'has 2 columns named "pd"'),
        (query("select bad, 7.5 pd from scores"), {}, 'holds "7.5", which is not a probability.* and 1,797 more'),
        (query("select * from scores where 0"), {}, "no rows"),
        (query("select bad, pd, '4.00012E+15' k from scores"), {"id": "k"}, "has lost digits"),
        (TABLE | {"url_env": "UNSET_URL"}, {}, "UNSET_URL, which is not set"),
        (TABLE | {"url_env": "postgresql://u:hunter2@127.0.0.1/d"}, {}, "takes the name of an environment variable"),
        (TABLE | {"join": {"outcome": "y.csv"}}, {"id": "account"}, "has join: with a file"),
        ({"path": "a.csv", "join": {"outcome": {"table": "t"}}}, {"id": "k"}, "is not in a database or Spark"),
        (TABLE | {"join": {"outcome": {"table": "t", "duplicates": "latest"}}}, {"id": "k"}, "does not go with table"),
        (TABLE | {"join": {"outcome": {"table": "nowhere"}}}, {"id": "account"}, 'table "nowhere".*no such table'),
        (TABLE | {"join": {"outcome": {"table": "scores", "where": {"account": 7}}}}, {"id": "account"}, "ids out"),
        (TABLE | {"where": {"account": "7"}}, {"id": "account"}, "would take the ids out"),
        (TABLE | {"path": "a.csv"}, {}, "has both path and table"),
        (TABLE | {"sheet": "A"}, {}, "sheet applies only to files"),
        ({"path": "a.csv", "timeout_minutes": 1}, {}, "applies only to a database or Spark"),
        ({"sql": "select 1"}, {}, "url_env"),
        ({"spark": {"table": "t", "remote": "sc://127.0.0.1/;token=hunter2"}}, {}, "use token_env"),
    ],
)
def test_errors(execute, source, more, message):
    with pytest.raises(reportgen.ReportgenError, match=message) as caught:
        reportgen.evaluate(small(source, **more))
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize("url", ["hunter2", "postgresql://u:a@hunter2@127.0.0.1/d"])
def test_a_refused_url_is_not_repeated(monkeypatch, url):
    monkeypatch.setenv("WAREHOUSE_URL", url)
    with pytest.raises(reportgen.ConfigError, match="WAREHOUSE_URL") as caught:
        reportgen.evaluate(small(TABLE))
    assert "hunter2" not in str(caught.value)


def test_a_missing_database_is_not_created(monkeypatch, tmp_path):
    monkeypatch.setenv("WAREHOUSE_URL", f"sqlite:///{tmp_path}/none.db")
    with pytest.raises(reportgen.DataError, match="no connection"):
        reportgen.evaluate(small(TABLE))
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("package", "extra", "source"), [("sqlalchemy", "sql", TABLE), ("pyspark", "spark", {"spark": {"table": "t"}})]
)
def test_a_missing_extra_is_named(monkeypatch, package, extra, source):
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(reportgen.SetupError, match=rf"\[{extra}\]"):
        reportgen.evaluate(small(source))
