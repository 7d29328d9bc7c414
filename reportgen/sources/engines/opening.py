"""Open the engines that a config's datasets are in, each once, and close them afterwards."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from functools import partial
from importlib.util import find_spec
from typing import Any

from reportgen.config.data import Dataset, SparkSource
from reportgen.config.schema import Config
from reportgen.errors import ConfigError, Problem, SetupError, quoted
from reportgen.sources.columns import ColumnSpec
from reportgen.sources.engines.dialects import DIALECTS
from reportgen.sources.engines.engine import Engine
from reportgen.sources.engines.joins import JoinedRelation
from reportgen.sources.engines.relation import Relation
from reportgen.sources.engines.streaming import StreamedSource
from reportgen.sources.engines.watchdog import Watchdog


@contextmanager
def open_relations(config: Config, frames: Mapping[str, Any]) -> Iterator[dict[str, Relation | StreamedSource]]:
    """Give a source for each dataset in a database or Spark. Those that one database counts share a snapshot."""
    sources: dict[str, Relation | StreamedSource] = {}
    with closing(_Engines()) as engines:
        for name, dataset in config.datasets.items():
            frame = frames.get(name)
            is_counted = bool(dataset.url_env or dataset.spark or type(frame).__module__.startswith("pyspark.sql."))
            if dataset.url_env and _is_streamed(dataset.url_env):
                is_counted = False
                sources[name] = StreamedSource(name, dataset, partial(_connection, f"datasets.{name}", dataset.url_env))
            where = f"dataset {quoted(name)}"
            if problems := [Problem(where, *each) for each in _unsupported(config, name, is_counted)]:
                raise ConfigError(*problems)
            connect = partial(engines.of, name, dataset, frame)
            if is_counted and dataset.join.files:
                sources[name] = JoinedRelation(config, name, frame, connect)
            elif is_counted:
                sources[name] = Relation(where, dataset, ColumnSpec.by(config, name), frame, connect)
        yield sources


def _unsupported(config: Config, name: str, is_counted: bool) -> Iterator[tuple[str, str]]:
    """What a dataset asks that cannot be done where it is, and the mend."""
    join = config.datasets[name].join
    elsewhere = "Join in a query, view or DataFrame."
    if not is_counted:
        if any(file.table for file, _ in join.files):
            yield "has a table under join:, but is not in a database or Spark that can join it.", elsewhere
        return
    if not all(file.table for file, _ in join.files):
        what = "has join: with a file, which would take its ids out of the database or Spark."
        yield what, "Name a table: in the same place, or join in a query, view or DataFrame."
    if join.outcome and config.outcome.date:
        yield "has its outcome in a joined table, which does not go with outcome.date.", elsewhere
    if config.period and config.period.source == "file_name" and name == config.assessed:
        yield "has no file names to take periods from.", "Name a column under period:."


class _Engines:
    """The engines that a config needs, by what tells one from another."""

    def __init__(self) -> None:
        self._open: dict[object, tuple[Engine, Watchdog]] = {}
        self._sessions: dict[object, Any] = {}

    def of(self, name: str, dataset: Dataset, frame: Any) -> tuple[Engine, Watchdog]:
        key = f"datasets.{name}"
        if variable := dataset.url_env:
            _require("sqlalchemy", "sql", key)
            return self._once(_secret(variable, f"{key}.url_env"), partial(_database, key, variable))
        _require("pyspark", "spark", key)
        from reportgen.sources.engines.spark import Spark

        engine = (
            self._spark(key, dataset.spark, dataset.timeout_minutes) if dataset.spark else Spark(frame.sparkSession)
        )
        return self._once(engine.session, lambda: engine)

    def close(self) -> None:
        for _, watchdog in self._open.values():
            watchdog.close()

    def _once(self, key: object, start: Callable[[], Engine]) -> tuple[Engine, Watchdog]:
        if key not in self._open:
            engine = start()
            self._open[key] = engine, Watchdog(engine.cancel, engine.close)
        return self._open[key]

    def _spark(self, key: str, settings: SparkSource, minutes: float | None) -> Any:
        from reportgen.sources.engines.spark import Spark

        token = _secret(settings.token_env, f"{key}.spark.token_env") if settings.token_env else ""
        place = (settings.master, settings.remote, token)
        if place not in self._sessions:
            self._sessions[place] = Spark.start(settings, token, minutes)
        return self._sessions[place]


def _is_streamed(variable: str) -> bool:
    """False too for a variable that is not set, which is reported if the dataset is read."""
    backend = os.environ.get(variable, "").strip().partition(":")[0].partition("+")[0]
    return backend not in ("", "postgres", "duckdb", *DIALECTS)


def _connection(key: str, variable: str) -> Any:
    _require("sqlalchemy", "sql", key)
    from reportgen.sources.engines.database import Connection

    return Connection(variable, _secret(variable, f"{key}.url_env"))


def _database(key: str, variable: str) -> Engine:
    from reportgen.sources.engines.database import Database, parse_url

    address = _secret(variable, f"{key}.url_env")
    url = parse_url(variable, address)
    if url.get_backend_name() != "duckdb":
        return Database(variable, address)
    _require("duckdb", "sql", key)
    from reportgen.sources.engines.duck import DuckDB

    return DuckDB(variable, url.database)


def _require(package: str, extra: str, key: str) -> None:
    if find_spec(package) is None:
        mend = f"In a clone of reportgen, run: pip install '.[{extra}]'"
        raise SetupError(Problem(key, f"needs {package}, which is not installed.", mend))


def _secret(variable: str, key: str) -> str:
    if value := os.environ.get(variable, "").strip():
        return value
    what = f"names the environment variable {variable}, which is not set."
    raise ConfigError(Problem(key, what, "Set it where reportgen runs. A scheduler does not pass on your own."))
