"""A dataset joined to other tables of its engine, by the rules of `cleaning.joins`: no row is added or lost."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from reportgen.config.data import JoinedFile, OutcomeFile, SparkSource
from reportgen.config.schema import Config
from reportgen.errors import DataError, Problem, quoted
from reportgen.sources.cleaning.ids import ROUNDED
from reportgen.sources.columns import CONFLICTING, MATCHED, UNMATCHED, Column, ColumnSpec, from_table
from reportgen.sources.engines.engine import SqlColumn
from reportgen.sources.engines.ids import has_lost_digits
from reportgen.sources.engines.judging import NO_PERIOD, judged_lines, period_numbers
from reportgen.sources.engines.relation import Connect, Relation
from reportgen.sources.rows import JoinCounts


@dataclass(frozen=True)
class _Table:
    """One joined table."""

    config: Config
    file: JoinedFile
    relation: Relation
    on_period: bool

    @property
    def values(self) -> list[Column]:
        """The outcome and the scores that it gives, under its own names."""
        spec = self.relation.spec
        return [each for each in (spec.outcome, *spec.scores.values()) if each]

    @cached_property
    def aliases(self) -> dict[str, str]:
        names = dict.fromkeys(column.name for each in self.values for column in each.parts)
        return {name: f"v{at}" for at, name in enumerate(names)}

    @cached_property
    def keyed(self) -> str:
        """A query for one line of each key, with its number of lines, and for each value whether those agree."""
        relation = self.relation
        dialect = relation.dialect
        columns = {alias: relation.stored(name) for name, alias in self.aliases.items()}
        for at, value in enumerate(self.values):
            texts = [f"trim(coalesce({relation.fields[each.name].text}, ''))" for each in value.parts]
            columns[f"said{at}"] = dialect.lowered(dialect.joined(texts))
        spec = replace(relation.spec, outcome=None, scores={}, period=relation.spec.period if self.on_period else None)
        lines = judged_lines(self.config, relation, spec)(period_numbers, columns)
        said = [f"said{at}" for at in range(len(self.values))]
        key = "PARTITION BY who, judged"
        matches = [
            f"CASE WHEN min({each}) OVER ({key}) = max({each}) OVER ({key}) "
            f"THEN {MATCHED} ELSE {CONFLICTING} END AS m{at}"
            for at, each in enumerate(said)
        ]
        return f"""SELECT * FROM (
            SELECT who, judged, {", ".join([*self.aliases.values(), *matches])}, count(*) OVER ({key}) AS n,
                row_number() OVER ({key} ORDER BY {", ".join(said)}) AS place
            FROM ({lines}) AS theirs WHERE judged IS NOT NULL
        ) AS ranked WHERE place = 1"""

    def has_key(self, side: str) -> str:
        return f"{side}.who <> ''" + f" AND {side}.judged <> {NO_PERIOD}" * self.on_period


class JoinedRelation(Relation):
    """A relation with the columns that other tables give it, and for each a column that says how its line matched."""

    def __init__(self, config: Config, name: str, spark_frame: Any, connect: Connect) -> None:
        super().__init__(f"dataset {quoted(name)}", config.datasets[name], ColumnSpec.by(config, name), None, connect)
        self._config = config
        self._dataset_name = name
        scores = {model: each for model, each in self.spec.scores.items() if not each.match}
        outcome = None if self.spec.outcome and self.spec.outcome.match else self.spec.outcome
        self._own = Relation(
            self.name, self.dataset, replace(self.spec, outcome=outcome, scores=scores), spark_frame, connect
        )

    @cached_property
    def _tables(self) -> list[_Table]:
        found = []
        own = self._own
        for file, models in self.dataset.join.files:
            config = self._config
            if isinstance(file, OutcomeFile) and file.match == "id":
                config = config.model_copy(update={"period": None})
            spec = ColumnSpec.joined(config, self._dataset_name, file, models)
            place = {
                "table": file.table,
                "sql": None,
                "spark": None if self.dataset.url_env else SparkSource(table=file.table),
            }
            dataset = self.dataset.model_copy(update=place)
            relation = Relation(f"table {quoted(str(file.table))}", dataset, spec, None, self.connect)
            on_period = all(each.spec.period and each.spec.period.name in each.fields for each in (own, relation))
            found.append(_Table(config, file, relation, on_period))
        return found

    @cached_property
    def _lines(self) -> str:
        own = self._own
        spec = ColumnSpec(None, {}, period=own.spec.period, filters=own.spec.filters)
        columns = {f"own{at}": own.stored(name) for at, name in enumerate(own.fields)}
        return judged_lines(self._config, own, spec)(period_numbers, columns)

    @cached_property
    def _columns(self) -> dict[str, str]:
        """The expression for each column of the spec that is there."""
        columns = {name: f"ours.own{at}" for at, name in enumerate(self._own.fields)}
        for number, table in enumerate(self._tables):
            for at, value in enumerate(table.values):
                joined = from_table(value, table.file)
                assert joined.match
                columns[joined.match.name] = f"coalesce(t{number}.m{at}, {UNMATCHED})"
                for theirs, ours in zip(value.parts, joined.parts, strict=True):
                    columns[ours.name] = f"t{number}.{table.aliases[theirs.name]}"
        return columns

    @cached_property
    def source(self) -> str:
        chosen = ", ".join(f"{value} AS j{at}" for at, value in enumerate(self._columns.values()))
        joins = [
            f"LEFT JOIN ({table.keyed}) AS t{number} ON t{number}.who = ours.who AND {table.has_key('ours')} AND "
            + (f"t{number}.judged = ours.judged" if table.on_period else "ours.judged IS NOT NULL")
            for number, table in enumerate(self._tables)
        ]
        return f"(SELECT {chosen} FROM ({self._lines}) AS ours {' '.join(joins)}) AS joined"

    @cached_property
    def fields(self) -> dict[str, SqlColumn]:
        return dict(zip(self._columns, self.described(), strict=True))

    def shown(self, query: str) -> str:
        for each in (self._own, *(table.relation for table in self._tables)):
            query = each.shown(query)
        return query

    def join_counts(self) -> tuple[JoinCounts, ...]:
        return tuple(map(self._counts, self._tables))

    def _counts(self, table: _Table) -> JoinCounts:
        conflict = " + ".join(f"m{at}" for at in range(len(table.values)))
        judged = "judged" if table.on_period else str(NO_PERIOD)
        is_key = table.has_key("met")
        is_shared = f"{is_key} AND hits > 0 AND n > 0"
        sums = [(is_shared, "hits"), ("1 = 1", "hits"), (is_shared, "n"), ("1 = 1", "n"), (f"{is_key} AND n > 1", "1")]
        sums += [(f"{is_key} AND clash > 0", "1"), (f"{is_shared} AND hits > 1", "1"), ("n > 0", has_lost_digits(self))]
        query = f"""
            SELECT {", ".join(f"sum(CASE WHEN {test} THEN {amount} ELSE 0 END)" for test, amount in sums)} FROM (
                SELECT who, judged, sum(hits) AS hits, sum(n) AS n, sum(clash) AS clash FROM (
                    SELECT who, {judged} AS judged, 1 AS hits, 0 AS n, 0 AS clash
                    FROM ({self._lines}) AS ours WHERE judged IS NOT NULL
                    UNION ALL SELECT who, judged, 0, n, {conflict} FROM ({table.keyed}) AS theirs
                ) AS stacked GROUP BY who, judged
            ) AS met
        """
        [record] = self.records(query, is_small=True)
        matched, ours, used, theirs, duplicated, conflicting, shared, lost = (int(each or 0) for each in record)
        spec = table.relation.spec
        if lost and spec.id:
            what = f"{quoted(spec.id.name)} holds a value that {ROUNDED.what}."
            raise DataError(Problem(table.relation.name, what, ROUNDED.mend))
        if not theirs and (spec.scores or self._config.report != "monitoring"):
            raise DataError(Problem(table.relation.name, "has no rows.", "Check the query or export that made it."))
        return JoinCounts(
            name=str(table.file.table),
            outcome=spec.outcome is not None,
            models=tuple(spec.scores),
            on_period=table.on_period,
            matched=matched,
            unmatched=ours - matched,
            unused=theirs - used,
            duplicated_keys=duplicated,
            conflicting_keys=conflicting,
            shared_keys=shared,
        )
