"""Read a large dataset in an engine part by part, so that what leaves the engine does not grow with the rows."""

import hashlib
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

from reportgen.config.schema import Config
from reportgen.errors import DataError, Problem
from reportgen.sources.cleaning.readers import Spellings
from reportgen.sources.columns import ColumnSpec
from reportgen.sources.counting.parts import Part
from reportgen.sources.engines.parts import PartTable
from reportgen.sources.engines.planning import heading_of, plan_summary
from reportgen.sources.engines.relation import Relation
from reportgen.sources.engines.summary import PartSource, table_of
from reportgen.sources.reading import Source, read_dataset
from reportgen.sources.rows import Plan, ReadLog, Rows

Consumer = Callable[[Part | None, Rows], None]
"""Takes rows with the part that they are of, or with None if they have every column."""


def plan_of(config: Config, name: str, source: Source) -> Plan | None:
    return plan_summary(config, name, source) if isinstance(source, Relation) else None


def read_part(
    config: Config, name: str, table: PartTable, consume: Callable[[Rows], None], spellings: Spellings
) -> ReadLog:
    return read_dataset(config, name, PartSource(table), lambda rows: consume(table.completed(rows)), spellings)


def read_parts(
    config: Config,
    name: str,
    source: Source,
    plan: Plan | None,
    parts: Iterable[Part],
    consume: Consumer,
    spellings: Spellings,
) -> ReadLog:
    """Pass every row to `consume` once for each part. With no plan, pass it just once, with all its columns."""
    if plan is None:
        return read_dataset(config, name, source, partial(consume, None), spellings)
    assert isinstance(source, Relation)
    whole = ColumnSpec.by(config, name)
    tables = ((part, table_of(config, source, plan, part, whole)) for part in parts)
    logs = [read_part(config, name, table, partial(consume, part), spellings) for part, table in tables]
    readings = [log.readings[0] for log in logs]
    if other := next((each for each in readings if each.records != readings[0].records), None):
        what = f"gave {readings[0].records:,} rows, and then {other.records:,} for another count."
        raise DataError(Problem(source.name, what, "Read a table or query that does not change between readings."))
    reading = replace(
        readings[0],
        sha256=hashlib.sha256("".join(each.sha256 for each in readings).encode()).hexdigest(),
        details=tuple(dict.fromkeys(detail for each in readings for detail in each.details)),
        query="\n".join([heading_of(plan), *(str(each.query) for each in readings)]),
        plan=plan,
    )
    return replace(logs[0], readings=(reading,))
