"""Count the ids of a large dataset inside its engine, with answers whose size does not grow with the rows.

Duplicates are counted there outright. Migration needs only a few dates, so an id's history is cut down to its grades at
those, and whether it occurs at any other. The engine counts the ids that share each history.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from reportgen.config.schema import Config
from reportgen.errors import DataError, Problem, quoted
from reportgen.metrics.tally import Integers
from reportgen.sources.cleaning.ids import ROUNDED
from reportgen.sources.cleaning.readers import Spellings
from reportgen.sources.counting.ids import IdCounter
from reportgen.sources.counting.maturity import without_early_outcomes
from reportgen.sources.counting.rating import year_before
from reportgen.sources.counting.slicing import assign_grades
from reportgen.sources.engines.ids import has_lost_digits, history_spec
from reportgen.sources.engines.judging import judged_lines
from reportgen.sources.engines.relation import Relation
from reportgen.sources.rows import Exclusion, Labels, Rows, exclude_where

NO_PART = -1


@dataclass(frozen=True)
class _State:
    """What one line says of its id."""

    period: str | None = None
    grade: str | None = None
    is_event: bool = False
    has_outcome: bool = True


class _EngineIds(IdCounter):
    """One dataset's ids. Those of every date that migration does not need lie together, as if they had no period."""

    def __init__(self, config: Config, relation: Relation, records: int, spellings: Spellings) -> None:
        super().__init__(with_outcomes=config.report == "rating")
        self._config = config
        self._lines = judged_lines(config, relation, history_spec(config, relation.spec), spellings)
        self._states: dict[_State, int] = {}
        periods: dict[_State, int] = {}
        lines = self._lines(lambda rows: self._numbers(rows, periods, None), {})
        query = f"""
            SELECT judged, named, sum(n), count(*), sum(CASE WHEN place = 1 THEN 1 ELSE 0 END), max(lost) FROM (
                SELECT judged, n, CASE WHEN who = '' THEN 0 ELSE 1 END AS named, {has_lost_digits(relation)} AS lost,
                    row_number() OVER (PARTITION BY who ORDER BY coalesce(judged, {NO_PART}) DESC) AS place
                FROM (SELECT who, judged, count(*) AS n FROM ({lines}) AS judging GROUP BY who, judged) AS counted
            ) AS placed GROUP BY judged, named
        """
        found = [
            [NO_PART if each is None else int(each) for each in record] for record in relation.records(query, True)
        ]
        if relation.spec.id and any(lost for *_, lost in found):
            what = f"{quoted(relation.spec.id.name)} holds a value that {ROUNDED.what}."
            raise DataError(Problem(relation.name, what, ROUNDED.mend))
        if (again := sum(each[2] for each in found)) != records:
            what = f"gave {records:,} rows, and then {again:,} when its ids were counted."
            raise DataError(
                Problem(relation.name, what, "Read a table or query that does not change between readings.")
            )
        names = [state.period for state in periods]
        kept = {names[judged]: counts for judged, named, *counts, _ in found if named and judged != NO_PART}
        self._duplicates = {name: kept[name][0] - kept[name][1] for name in sorted(kept, key=lambda name: name or "")}
        self._has_repeats = any(n > firsts for n, _, firsts in kept.values())

    @property
    def duplicates(self) -> dict[str | None, int]:
        return self._duplicates

    @property
    def has_repeats(self) -> bool:
        return self._has_repeats

    def states_query(self) -> str:
        """A query for each id with each of its states."""
        dates = [name for name in self._duplicates if name]
        needed: set[str | None] = {dates[0], dates[-1], year_before(dates[-1])} if dates else {None}
        lines = self._lines(lambda rows: self._numbers(rows, self._states, needed), {})
        return f"SELECT DISTINCT who, judged FROM ({lines}) AS judging WHERE who <> '' AND judged <> {NO_PART}"

    def add_ids(self, judged: int, ids: Integers) -> None:
        state = list(self._states)[judged]
        zeros = np.zeros(len(ids), np.uint8)
        outcomes = exclude_where(np.full(len(ids), not state.has_outcome), Exclusion.MISSING_OUTCOME)
        rows = Rows(zeros, np.full(len(ids), state.is_event), outcomes, {}, None, None, ids=ids.astype(np.uint64))
        self.add(replace(rows, period=Labels.of([state.period], zeros)), Labels.of([state.grade], zeros))

    def _numbers(self, rows: Rows, known: dict[_State, int], dates: set[str | None] | None) -> Integers:
        """Each row's state, as its number among those `known`. With no `dates`, a state is just a period."""
        rows = without_early_outcomes(rows, self._config)
        size = len(rows.exclusions)
        periods, grades = (_names(each, size) for each in (rows.period, assign_grades(rows, self._config)))
        numbers = np.full(size, NO_PART)
        for at in np.flatnonzero(rows.takes_part):
            state = _State(periods[at] if dates is None else None)
            if dates and periods[at] in dates:
                state = _State(periods[at], grades[at], bool(rows.is_event[at]), not rows.outcome_exclusions[at])
            numbers[at] = known.setdefault(state, len(known))
        return numbers


def _names(labels: Labels | None, size: int) -> list[str | None]:
    return [(*labels.levels, None)[code] for code in labels.codes.tolist()] if labels else [None] * size


def count_snapshots(
    config: Config, relations: Mapping[str, Relation], records: Mapping[str, int], spellings: Spellings
) -> dict[str, IdCounter]:
    """Count the ids of one or two datasets in one engine. Serial numbers stand in for them."""
    sides = [_EngineIds(config, relation, records[name], spellings) for name, relation in relations.items()]
    relation = next(iter(relations.values()))
    states = (
        f"SELECT {at} AS side, who, judged FROM ({each.states_query()}) AS states" for at, each in enumerate(sides)
    )
    query = f"""
        WITH reportgen_states AS ({" UNION ALL ".join(states)}),
        reportgen_histories AS (
            SELECT who, {relation.dialect.listed(["side", "judged"])} AS history FROM reportgen_states GROUP BY who
        ),
        reportgen_kinds AS (SELECT min(who) AS who, count(*) AS ids FROM reportgen_histories GROUP BY history),
        reportgen_numbered AS (
            SELECT who, ids, sum(ids) OVER (ORDER BY who ROWS UNBOUNDED PRECEDING) AS upto FROM reportgen_kinds
        )
        SELECT side, judged, ids, upto FROM reportgen_states JOIN reportgen_numbered USING (who)
    """
    for record in relation.records(query, is_small=True):
        side, judged, ids, upto = map(int, record)
        sides[side].add_ids(judged, np.arange(upto - ids, upto) + 1)
    return dict(zip(relations, sides, strict=True))
