"""A real MariaDB, started on loopback."""

import getpass
import os
import shutil
import signal
import socket
import subprocess
import time
import traceback
from contextlib import suppress

import pytest

import reportgen
from tests.support import engine_cases
from tests.support.warehouse import COLUMNS, config_for, differences, portfolio, small, table_sql

pymysql = pytest.importorskip("pymysql")
pytest.importorskip("sqlalchemy")
pytestmark = pytest.mark.xdist_group("mariadb")
PASSWORD = "hunter2"
TABLE = {"table": "risk.scores", "url_env": "WAREHOUSE_URL"}


def query(sql):
    return {"sql": sql, "url_env": "WAREHOUSE_URL"}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """The process, and a connection to it. Its settings are ones that would spoil a careless reading."""
    daemon = shutil.which("mariadbd", path=f"{os.environ['PATH']}:/usr/sbin")
    if not daemon:
        pytest.skip("MariaDB is not installed; .ci/run shows how to install it")
    folder = tmp_path_factory.mktemp("mariadb")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    (folder / "start.sql").write_text(
        f"CREATE DATABASE risk;\nCREATE USER owner@'127.0.0.1' IDENTIFIED BY '{PASSWORD}';\n"
        "GRANT ALL ON *.* TO owner@'127.0.0.1';\n"
    )
    shared = ["--no-defaults", f"--datadir={folder}/data", f"--user={getpass.getuser()}", "--skip-name-resolve"]
    shared += ["--innodb-log-file-size=4M", "--innodb-flush-log-at-trx-commit=0"]
    subprocess.run(["mariadb-install-db", *shared, "--skip-test-db"], check=True, capture_output=True)
    own = ["--bind-address=127.0.0.1", f"--port={port}", "--socket=socket", f"--init-file={folder}/start.sql"]
    own += ["--default-time-zone=+09:00", "--group-concat-max-len=8", "--sql-mode=ONLY_FULL_GROUP_BY,ANSI_QUOTES"]
    with subprocess.Popen([daemon, *shared, *own], stderr=subprocess.DEVNULL) as process:
        try:
            connection = None
            while connection is None and process.poll() is None:
                time.sleep(0.1)
                with suppress(pymysql.OperationalError):
                    connection = pymysql.connect(
                        host="127.0.0.1", port=port, user="owner", password=PASSWORD, database="risk", autocommit=True
                    )
            with connection:
                yield process, connection
        finally:
            process.kill()


@pytest.fixture(scope="module")
def database(server):
    with server[1].cursor() as cursor:
        cursor.execute(table_sql("scores", "varchar(40) COLLATE latin1_swedish_ci").replace(" real", " float"))
        rows = [[None if value != value else value for value in row] for row in portfolio()]
        cursor.executemany(f"INSERT INTO scores VALUES ({', '.join(['%s'] * len(COLUMNS))})", rows)
        for name, frame in engine_cases.tables().items():
            cursor.execute(engine_cases.table_sql(name, frame))
            marks = ", ".join(["%s"] * len(frame.columns))
            cursor.executemany(f"INSERT INTO {name} VALUES ({marks})", engine_cases.records(frame))
        yield cursor


@pytest.fixture(autouse=True)
def url(server, database, monkeypatch):
    monkeypatch.setenv("WAREHOUSE_URL", f"mariadb://owner:{PASSWORD}@127.0.0.1:{server[1].port}/risk")


class TestCounts(engine_cases.ServerChecks):
    scores = TABLE


def test_other_types_under_the_scheme_of_mysql(database, from_csv, monkeypatch):
    monkeypatch.setenv("WAREHOUSE_URL", os.environ["WAREHOUSE_URL"].replace("mariadb:", "mysql:"))
    database.execute("CREATE TABLE typed AS SELECT * FROM scores")
    database.execute("""ALTER TABLE typed MODIFY "scored on" timestamp NULL, MODIFY bad bit(1),
        MODIFY "w%" decimal(6, 3), MODIFY accounts bigint unsigned, MODIFY "order" enum('A', 'B', 'C')""")
    source = query("SELECT * FROM typed WHERE coalesce(region, '') LIKE '%';")
    assert differences(reportgen.evaluate(config_for(source)), from_csv("weighted")) == {}


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (TABLE | {"table": "nowhere"}, "Table 'risk.nowhere' doesn't exist"),
        (query("SELECT 1 AS bad, nextval(tickets) AS pd"), "READ ONLY transaction"),
        (query("SELECT bad, sleep(600) AS pd FROM scores") | {"timeout_minutes": 0.05}, "no answer came"),
    ],
)
def test_errors_have_no_password_and_leave_nothing_running(database, source, message):
    database.execute("CREATE SEQUENCE IF NOT EXISTS tickets")
    with pytest.raises(reportgen.DataError, match=message) as caught:
        reportgen.evaluate(small(source))
    assert PASSWORD not in "".join(traceback.format_exception(caught.value))
    assert not database.execute("SELECT 1 FROM information_schema.processlist WHERE state = 'User sleep'")


def test_a_frozen_server_is_an_error(server, monkeypatch):
    monkeypatch.setattr("reportgen.sources.engines.watchdog.PARTING_SECONDS", 0.1)
    server[0].send_signal(signal.SIGSTOP)
    try:
        with pytest.raises(reportgen.DataError, match="no answer came"):
            reportgen.evaluate(small(TABLE | {"timeout_minutes": 0.01}))
    finally:
        server[0].send_signal(signal.SIGCONT)
