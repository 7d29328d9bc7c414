"""What cleaning makes of a relation's lines, as SQL, so that no rule of cleaning is written a second time.

The few columns that decide a line's fate have few combinations. Those are fetched and cleaned, and each line in the
engine is then known by its combination's signature.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping

import numpy as np
import pyarrow as pa

from reportgen.config.schema import Config
from reportgen.errors import DataError
from reportgen.metrics.periods import Period
from reportgen.metrics.tally import Integers
from reportgen.sources.cleaning.cleaner import Cleaner
from reportgen.sources.cleaning.readers import Spellings
from reportgen.sources.columns import ColumnSpec
from reportgen.sources.counting.parts import Part
from reportgen.sources.engines.ids import canonical_id, written_id
from reportgen.sources.engines.planning import survey
from reportgen.sources.engines.relation import Relation
from reportgen.sources.engines.summary import table_of
from reportgen.sources.rows import Rows

NO_PERIOD = -1
DETAILS = Part("details")
Judge = Callable[[Rows], Integers]


class Combinations:
    """The combinations of a part's columns, each cleaned once."""

    def __init__(self, config: Config, relation: Relation, spec: ColumnSpec, spellings: Spellings, part: Part) -> None:
        self._table = table_of(config, relation, survey(config, relation, part.narrow(spec, config)), part, spec)
        self._signature = self._table.add_signature()
        self._cleaned: list[Rows] = []
        cleaner = Cleaner(config, self._table.spec, relation.dataset, spellings, self._keep)
        if cleaner.clean(self._table)[0] and (problems := cleaner.filter.problems(relation.name)):
            raise DataError(*problems)

    def _judging(self, judge: Judge) -> str:
        """The expression that turns a `signature` into the number that `judge` gives its rows."""
        signatures = self._table.groups["signature"].to_pylist()
        found: dict[int, set[str]] = defaultdict(set)
        for rows in self._cleaned:
            for group, number in zip(self._table.groups_of(rows).tolist(), judge(rows).tolist(), strict=True):
                found[number].add(self._table.relation.dialect.literal(signatures[group]))
        cases = [
            f"WHEN signature IN ({', '.join(sorted(each))}) THEN {number}" for number, each in sorted(found.items())
        ]
        return f"CASE {' '.join(cases) or 'WHEN 1 = 0 THEN 0'} END"

    def lines(self, judge: Judge, columns: Mapping[str, str]) -> str:
        """A query for each line's id as `who`, the number that `judge` gives it as `judged`, and these columns.

        `judged` is null where `where` leaves the line out. A column `written` takes the place of the id.
        """
        return _lines(self._table.relation, self._table.picked, self._signature, self._judging(judge), columns)

    def _keep(self, rows: Rows, _: pa.Array) -> None:
        if not rows.is_filtered:
            self._cleaned.append(self._table.completed(rows))


def judged_lines(
    config: Config, relation: Relation, spec: ColumnSpec, spellings: Spellings | None = None, part: Part = DETAILS
) -> Callable[[Judge, Mapping[str, str]], str]:
    """`Combinations.lines`, also for a spec none of whose columns is there, so that all lines are alike."""
    if relation.group_keys(part.narrow(spec, config)):
        return Combinations(config, relation, spec, spellings or Spellings(), part).lines
    none = np.zeros(1, np.uint8)
    row = Rows(none, none > 0, none, {}, None, None)
    return lambda judge, columns: _lines(relation, {}, "0", str(judge(row)[0]), columns)


def _lines(
    relation: Relation, picked: Mapping[str, str], signature: str, judged: str, columns: Mapping[str, str]
) -> str:
    ids = {"written": written_id(relation, relation.id)} if relation.id else {}
    inner = relation.picking({**picked, **ids, **columns}, are_costly=True)
    signed = ", ".join([f"{signature} AS signature", f"{canonical_id(relation)} AS who", *columns])
    chosen = ", ".join([f"{judged} AS judged", "who", *columns])
    return f"SELECT {chosen} FROM (SELECT {signed} FROM {inner}{relation.dialect.fence}) AS lined"


def period_numbers(rows: Rows) -> Integers:
    """A number for each row's period that is the same in every table, and rises with time."""
    if rows.period is None:
        return np.full(len(rows.exclusions), NO_PERIOD)
    return np.array([*(Period.parse(each).start.toordinal() for each in rows.period.levels), NO_PERIOD])[
        rows.period.codes
    ]
