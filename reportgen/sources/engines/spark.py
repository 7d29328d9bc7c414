"""A Spark session, classic or Connect. Imported only when a config names one, or one of its DataFrames is given."""

import re
import string
import uuid
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import partial
from itertools import pairwise
from typing import Any, Self
from urllib.parse import quote, unquote

import pyarrow as pa
import pyspark
from pyspark.errors import AnalysisException, PySparkRuntimeError
from pyspark.sql import SparkSession, types

from reportgen.config.data import Dataset, SparkSource
from reportgen.errors import Problem, SetupError
from reportgen.sources.engines.engine import Cells, Dialect, EngineError, SqlColumn
from reportgen.sources.engines.watchdog import Watchdog

LOOPBACK = {"spark.driver.host": "127.0.0.1", "spark.driver.bindAddress": "127.0.0.1", "spark.ui.enabled": "false"}
SETTINGS = {"spark.ui.showConsoleProgress": "false", "spark.sql.csv.parser.columnPruning.enabled": "false"}
FETCHED_AT_ONCE = 500_000  # records, which pass through the driver's heap
RETRIES = 4  # by default, Spark Connect waits ten minutes for a server that is not there
STRICT = {
    "csv": {"header": "true", "mode": "FAILFAST", "enforceSchema": "false", "multiLine": "true", "escape": '"'},
    "json": {"mode": "FAILFAST"},
    "parquet": {"mergeSchema": "true"},
    "orc": {"mergeSchema": "true"},
}
FLOATS = {"float": (pa.float32(), 2**24), "double": (pa.float64(), 2**53)}
"""With the size from which whole numbers lose digits."""


class SparkSql(Dialect):
    name = "Spark"

    def literal(self, text: str) -> str:
        """Text in hexadecimal, since what a backslash or a ${name} means depends on the session's settings."""
        return f"CAST(X'{text.encode().hex()}' AS STRING)"

    def trimmed(self, text: str, marks: str) -> str:
        return f"btrim({text}, {self.literal(marks)})"

    def as_text(self, number: str) -> str:
        return f"CAST({number} AS STRING)"

    def lowered(self, text: str) -> str:
        return f"translate({text}, '{string.ascii_uppercase}', '{string.ascii_lowercase}')"

    def matches(self, text: str, pattern: str) -> str:
        return f"{text} RLIKE {self.literal(pattern)}"

    def md5(self, text: str) -> str:
        return f"md5(CAST({text} AS BINARY))"

    def listed(self, columns: Sequence[str]) -> str:
        return f"sort_array(collect_list(to_json(struct({', '.join(columns)}))))"

    def distinct(self, value: str) -> str:
        return f"approx_count_distinct({value})"


class Spark:
    dialect = SparkSql()
    streams = False

    def __init__(self, session: Any, is_ours: bool = False, token: str = "") -> None:
        self.session = session
        self._is_ours = is_ours
        self._token = token
        self._views: list[str] = []
        self._tag = f"reportgen_{uuid.uuid4().hex}"

    @classmethod
    def start(cls, settings: SparkSource, token: str, minutes: float | None) -> Self:
        """Connect to a session or launch one. One that is already running is used, and left running."""
        if settings.remote:
            return cls(_connect(settings.remote, token), True, token)
        running = _running_session()
        if running is None:
            with closing(Watchdog(lambda: None, lambda: None)) as watchdog:  # a launch cannot be cancelled
                return cls(watchdog.call(partial(_launch, settings.master), minutes), True)
        if settings.master and settings.master != (master := _master_of(running)):
            what = f"a session on {master or 'an unnamed master'} is already running"
            raise EngineError(what, "Stop it, or leave out master.")
        return cls(running)

    def source(self, dataset: Dataset, spark_frame: Any) -> str:
        view = f"reportgen_{uuid.uuid4().hex}"
        with _engine_errors(self._token):
            frame = self._load(dataset.spark) if spark_frame is None and dataset.spark else spark_frame
            frame.createTempView(view)
        self._views.append(view)
        return view

    def fields(self, source: str) -> list[SqlColumn]:
        with _engine_errors(self._token):
            zone = self.session.conf.get("spark.sql.session.timeZone")
            return [
                _field(each.name, each.dataType, zone) for each in self.session.sql(f"SELECT * FROM {source}").schema
            ]

    def quote(self, name: str) -> str:
        return _quoted(name)

    def batches(self, query: str, is_small: bool) -> Iterator[Cells]:
        with _engine_errors(self._token):
            self.session.addTag(self._tag)  # for this thread only
            frame = self.session.sql(query)
            frame = frame.toDF(*(f"c{index}" for index in range(len(frame.columns))))
            for table in [frame.toArrow()] if is_small else _in_pieces(frame):
                if len(table):
                    yield [column.combine_chunks() for column in table.columns]

    def cancel(self) -> None:
        self.session.interruptTag(self._tag)

    def close(self) -> None:
        with suppress(EngineError), _engine_errors():
            if self._is_ours:
                self.session.stop()
            for view in () if self._is_ours else self._views:
                self.session.sql(f"DROP VIEW IF EXISTS {view}")

    def _load(self, settings: SparkSource) -> Any:
        if settings.table:
            return self.session.table(settings.table)
        kind = settings.format or "parquet"
        frame = self.session.read.format(kind).options(**STRICT.get(kind.lower(), {})).load(settings.path)
        if kind.lower() == "parquet":
            self._refuse_tables(frame.inputFiles())
        return frame

    def _refuse_tables(self, files: Sequence[str]) -> None:
        """Refuse the files of a Delta or Hudi table. Spark looks for its log, which only it may reach."""
        for root in sorted({re.sub(r"(/[^/]*=[^/]*)*/[^/]*$", "", unquote(file)) for file in files}):
            for log in ("_delta_log", ".hoodie"):
                with suppress(AnalysisException):  # there is none
                    paths = [f"{root}/{log}"] * 2  # for a single path that is not there, Spark logs a stack trace
                    self.session.read.format("binaryFile").load(paths).inputFiles()
                    what = "the path lies in a Delta or Hudi table, whose files also hold rows that were deleted"
                    raise EngineError(what, "Name the table's folder with its format, as in format: delta.")


def _in_pieces(frame: Any) -> Iterator[pa.Table]:
    """A frame's records in order, from a copy on the executors' disks. A whole partition may not fit in the driver."""
    kept = frame.selectExpr("*", "monotonically_increasing_id() AS place").persist(pyspark.StorageLevel.DISK_ONLY)
    try:
        places = kept.selectExpr("shiftright(place, 33) AS partition", "place AS first", "1 AS size")
        spans = places.groupBy("partition").agg({"first": "min", "size": "sum"}).collect()
        starts: list[int] = []
        taken = 0
        for first, size in sorted((each["min(first)"], each["sum(size)"]) for each in spans):
            starts += range(first + -taken % FETCHED_AT_ONCE, first + size, FETCHED_AT_ONCE)
            taken += size
        for start, end in pairwise([*starts, 2**63 - 1]):
            yield kept.where(f"place >= {start} AND place < {end}").toArrow().sort_by("place").drop_columns("place")
    finally:
        kept.unpersist()


@contextmanager
def _engine_errors(token: str = "") -> Iterator[None]:
    """Turn any error into `EngineError`: Spark's come from Python, Py4J, gRPC and sockets, and share no class."""
    try:
        yield
    except EngineError:
        raise
    except Exception as error:
        message = _message_of(error)
        secrets = [token, quote(token, safe="")]
        raise EngineError(message, "Check the table or path, and that Spark can be reached.", secrets) from None


def _message_of(error: Exception) -> str:
    """What went wrong. A Java error's text is fetched from the JVM, which may have died."""
    with suppress(Exception):
        text = str(getattr(error, "java_exception", None) or error)
        causes = re.findall(r"^Caused by: (.+)", str(error), re.MULTILINE) if "awaitResult" in text else []
        return causes[0] if causes else text or type(error).__name__
    return "the connection to Spark was lost"


def _running_session() -> Any:
    """The caller's session, or one on the caller's bare SparkContext, which stopping it would stop too."""
    with suppress(PySparkRuntimeError):
        return SparkSession.active()
    context = getattr(pyspark, "SparkContext", None)  # a client for Spark Connect alone has none
    with _engine_errors():
        return SparkSession(context._active_spark_context) if context and context._active_spark_context else None


def _master_of(session: Any) -> str | None:
    """None for a managed session, which may refuse to say."""
    with suppress(EngineError), _engine_errors():
        return str(session.conf.get("spark.master"))
    return None


def _launch(master: str | None) -> Any:
    builder = SparkSession.Builder().appName("reportgen")
    local = LOOPBACK if master and master.startswith("local") else {}
    for key, value in (SETTINGS | local | ({"spark.master": master} if master else {})).items():
        builder = builder.config(key, value)
    try:
        with _engine_errors():
            return builder.getOrCreate()
    except EngineError as error:
        mend = "Check master, and that Java 17 or later is installed."
        raise SetupError(Problem("Spark", f"did not start: {error.message}.", mend)) from None


def _connect(remote: str, token: str) -> Any:
    try:
        from pyspark.sql.connect.client.retries import DefaultPolicy
        from pyspark.sql.connect.session import SparkSession as Remote
    except ImportError:
        mend = "In a clone of reportgen, run: pip install '.[spark]'"
        raise SetupError(Problem("Spark Connect", "needs packages that are not installed.", mend)) from None
    if token:
        remote += f"{'' if '/;' in remote or remote.endswith('/') else '/'};token={quote(token, safe='')}"
    with _engine_errors(token):
        session = Remote(remote)
        session.client.set_retry_policies([DefaultPolicy(max_retries=RETRIES)])
        return session


def _quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def _field(name: str, kind: types.DataType, zone: str) -> SqlColumn:
    column = _quoted(name)
    text = f"CAST({column} AS STRING)"
    number = f"CAST({column} AS DOUBLE)"
    if getattr(kind, "collation", "UTF8_BINARY") != "UTF8_BINARY":
        text = f"collate({text}, 'UTF8_BINARY')"
    if kind.typeName() in FLOATS:
        arrow, limit = FLOATS[kind.typeName()]
        digits = (
            f"CASE WHEN isnan({column}) THEN NULL WHEN abs({column}) >= {limit} THEN '1e+99' "
            f"WHEN {column} = floor({column}) THEN CAST(floor({column}) AS STRING) ELSE {text} END"
        )
        return SqlColumn.of_numbers(name, column, digits, arrow, f"nanvl({number}, NULL)")
    if isinstance(kind, types.DecimalType):
        return SqlColumn.of_numbers(name, column, text, pa.decimal128(kind.precision, kind.scale), number)
    if isinstance(kind, types.IntegralType):
        return SqlColumn.of_numbers(name, column, text, pa.int64(), number)
    if isinstance(kind, types.TimestampType | types.TimestampNTZType):
        day = f"CAST(CAST({column} AS DATE) AS STRING)"
        return SqlColumn(name, text, text, pa.string(), day=day, zone=zone if kind == types.TimestampType() else None)
    if isinstance(kind, types.BooleanType):
        return SqlColumn(name, column, text, pa.bool_())
    return SqlColumn(name, text, text, pa.string())
