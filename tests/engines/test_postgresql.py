"""A real PostgreSQL, started on loopback."""

import os
import shutil
import socket
import subprocess
import tempfile
import traceback
from pathlib import Path

import pytest

import reportgen
from reportgen.sources.engines import linking
from tests.support import engine_cases
from tests.support.warehouse import config_for, differences, portfolio, small, table_sql

psycopg = pytest.importorskip("psycopg")
pytest.importorskip("sqlalchemy")
pytestmark = pytest.mark.xdist_group("postgresql")
PASSWORD = "hunter2"
TABLE = {"table": "risk.Scores", "url_env": "WAREHOUSE_URL"}


def query(sql):
    return {"sql": sql, "url_env": "WAREHOUSE_URL"}


@pytest.fixture(scope="module")
def server():
    initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if not initdb:
        pytest.skip("PostgreSQL is not installed; .ci/run shows how to install it")
    user = "postgres" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder, socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        probe.close()
        Path(folder, "password").write_text(PASSWORD)
        for path in (folder, Path(folder, "password")) if user else ():
            shutil.chown(path, user)

        def run(program, *arguments):
            command = [Path(initdb).with_name(program), "-D", "data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "-U", "owner", "--pwfile=password", "-A", "scram-sha-256", "-E", "UTF8", "--locale=C", "-N")
        options = (
            f"-h 127.0.0.1 -p {port} -k '' -F -c extra_float_digits=-14 -c DateStyle=German -c TimeZone=Asia/Tokyo"
        )
        run("pg_ctl", "-w", "-l", "log", "-o", options, "start")
        try:
            yield f"postgresql://owner:{PASSWORD}@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "-w", "-m", "immediate", "stop")


@pytest.fixture(scope="module")
def database(server):
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute("CREATE COLLATION loose (provider = icu, locale = 'und-u-ks-level1', deterministic = false)")
        connection.execute("CREATE SCHEMA risk; CREATE SEQUENCE tickets")
        connection.execute(table_sql('risk."Scores"', "text COLLATE loose"))
        with connection.cursor().copy('COPY risk."Scores" FROM STDIN') as copy:
            for row in portfolio():
                copy.write_row(row)
        for name, frame in engine_cases.tables().items():
            connection.execute(engine_cases.table_sql(name, frame))
            with connection.cursor().copy(f"COPY {name} FROM STDIN") as copy:
                for row in engine_cases.records(frame):
                    copy.write_row(row)
        yield connection


@pytest.fixture(autouse=True)
def url(server, database, monkeypatch):
    monkeypatch.setenv("WAREHOUSE_URL", server)


class TestCounts(engine_cases.ServerChecks):
    scores = TABLE


def test_a_stalled_query_is_an_error_and_is_cancelled(database):
    stalled = query("SELECT 1 AS bad, 0.5 AS pd FROM pg_sleep(600)") | {"timeout_minutes": 0.05}
    with pytest.raises(reportgen.DataError, match="no answer came"):
        reportgen.evaluate(small(stalled))
    assert database.execute("SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'").fetchone() == (0,)


def test_decimals_and_moments(from_csv):
    """Midnight on the first in Tokyo, the session's zone, is in the month before in UTC."""
    typed = query("""SELECT account, "Sample", "scored on"::timestamptz, bad, pd::numeric(9, 4), points::numeric,
        "w%"::numeric, accounts::numeric(5), region::char(12), "order", income::numeric FROM risk."Scores"
        WHERE coalesce(region, '') COLLATE "C" LIKE '%' AND ':name' <> '' """)
    assert differences(reportgen.evaluate(config_for(typed)), from_csv("weighted")) == {}


def test_all_is_read_from_one_snapshot(database, monkeypatch, tmp_path):
    database.execute("CREATE TABLE growing AS SELECT n AS k, n % 2 AS bad, 0.5 AS pd FROM generate_series(1, 10) n")
    count_ids = linking.count_histories

    def after_a_write(*arguments):
        database.execute("INSERT INTO growing SELECT * FROM growing")
        return count_ids(*arguments)

    monkeypatch.setattr(linking, "count_histories", after_a_write)
    built = reportgen.build(small(TABLE | {"table": "growing"}, id="k"), out=tmp_path, formats="json")
    assert (built.study.datasets["d"].rows_read, built.study.datasets["d"].duplicates) == (10, {None: 0})


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (TABLE | {"table": "risk.nowhere"}, 'relation "risk.nowhere" does not exist'),
        (query("SELECT 1 AS bad, nextval('tickets') AS pd"), "read-only transaction"),
        (query("SELECT pg_terminate_backend(pg_backend_pid()) AS bad, 0.5 AS pd"), "the connection was lost"),
    ],
)
def test_errors_have_no_password(source, message):
    with pytest.raises(reportgen.DataError, match=message) as caught:
        reportgen.evaluate(small(source))
    assert PASSWORD not in "".join(traceback.format_exception(caught.value))


def test_a_wrong_password_is_not_shown(server, monkeypatch):
    monkeypatch.setenv("WAREHOUSE_URL", server.replace(PASSWORD, PASSWORD * 2))
    with pytest.raises(reportgen.DataError, match="password authentication failed") as caught:
        reportgen.evaluate(small(TABLE))
    assert PASSWORD not in "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize("encoding", ["LATIN1", "WIN1252", "SQL_ASCII", "EUC_JP"])
def test_ids_and_labels_in_another_encoding(server, database, monkeypatch, tmp_path, encoding):
    """The UTF-8 of à and Å ends with the bytes of two spaces, so trimming bytes would make them one id."""
    database.execute(f"CREATE DATABASE in_{encoding} ENCODING '{encoding}' TEMPLATE template0")
    address = f"{server.removesuffix('postgres')}in_{encoding.lower()}"
    space = "\u3000" if encoding == "EUC_JP" else "\u00a0"
    with psycopg.connect(address, client_encoding="utf8") as connection:
        connection.execute("CREATE TABLE t (k text, bad int, pd float8, region text)")
        for number, key in enumerate(["à", "Å", "x", f" x{space}", "7", "7.0", "Ã"]):
            connection.execute("INSERT INTO t VALUES (%s, %s, 0.5, 'Réunion')", (key, number % 2))
    monkeypatch.setenv("WAREHOUSE_URL", address)
    built = reportgen.build(small(TABLE | {"table": "t"}, id="k", segments=["region"]), out=tmp_path, formats="json")
    assert built.study.datasets["d"].duplicates == {None: 2}
    assert "Réunion" in str(dict(built.results))


@pytest.mark.parametrize("ending", ["; -- it's a note; really", " -- note\n;\n/* more; */ ;\n", ";\n-- note;"])
def test_a_short_scheme_and_a_comment_after_the_semicolon(server, monkeypatch, ending):
    monkeypatch.setenv("WAREHOUSE_URL", server.replace("postgresql:", "postgres:"))
    rows = "SELECT n % 2 AS bad, 0.5 AS pd FROM generate_series(1, 10) n"
    results = reportgen.evaluate(small(query(rf"{rows} WHERE E'\'; --' = $x$'; --$x$ AND '; --' > ''{ending}")))
    assert results["datasets"]["d"]["rows_read"] == 10
