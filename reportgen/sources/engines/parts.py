"""One part of a summary: its query, and its groups as a table that cleaning reads like any other."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import prod

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.config.schema import Config
from reportgen.metrics.tally import Floats, Integers
from reportgen.sources.arrays import as_text, floats, taken
from reportgen.sources.cleaning.numbers import MAX_SIZE
from reportgen.sources.columns import ColumnSpec, Role
from reportgen.sources.counting.parts import Part
from reportgen.sources.engines.engine import FEW_GROUPS, array_of
from reportgen.sources.engines.keys import Grain, as_stored, if_ordinary, marks_of, number_of
from reportgen.sources.engines.planning import certainty_of, fine_columns, holds_numbers, label_key
from reportgen.sources.engines.relation import Relation, zones_of
from reportgen.sources.rows import Detail, Plan, Rows
from reportgen.sources.table import BATCH_ROWS, Batch, SourceTable, some_row

USUAL_CODES = (-99_999, -9999, 9999, 99_999, 999_999)
"""Scores that often stand for none. The warning about them must name them unrounded."""


def decisions_of(config: Config, model: str) -> list[float]:
    """The scores at which the config decides something: cut-offs, bounds of grades, and likely sentinels."""
    found = [config.models[model].cutoff, *(() if config.models[model].is_probability else USUAL_CODES)]
    if model == config.champion:
        found += [*config.scale.bounds.values(), *(each.cutoff for each in config.fairness)]
        found += [
            cutoff
            for each in config.sections or ()
            if each.name == "cutoffs"
            for cutoff in getattr(each.options, "at", ())
        ]
    return [each for each in found if each is not None]


@dataclass(frozen=True)
class Moments:
    """Each group's weights, as one heavy line and some light ones that have their sum and their sum of squares.

    Those two are all that any figure takes from weights.
    """

    light: Floats
    heavy: Floats

    @classmethod
    def of(cls, lines: Floats, least: Floats, total: Floats, squares: Floats) -> "Moments":
        is_summed = (least >= 1 / MAX_SIZE) & (least <= MAX_SIZE)
        mean = np.where(is_summed, total / lines, least)
        variance = squares / lines - np.where(is_summed, mean, 0) ** 2
        varied = np.flatnonzero(is_summed & (lines > 1) & (mean > least) & (variance > 0))
        light = mean.copy()
        light[varied] = np.maximum(mean[varied] - np.sqrt(variance[varied] / (lines[varied] - 1)), least[varied])
        mean[varied] += (mean[varied] - light[varied]) * (lines[varied] - 1)
        return cls(light, mean)


class PartTable(SourceTable):
    """The groups of one part. Their weights, exposures and scores in bands come as sums, and all else as keys.

    Its query may be added to until the groups are first asked for.
    """

    def __init__(self, config: Config, relation: Relation, plan: Plan, part: Part, whole: ColumnSpec) -> None:
        self.name = relation.name
        self.spec = part.narrow(whole, config)
        self.relation = relation
        self._config = config
        self._plan = plan
        self._part = part
        self._whole = whole
        self._fields = relation.group_keys(self.spec)
        self._aliases = {name: f"c{at}" for at, name in enumerate(self._fields)}
        self._grains: dict[str, Grain] = {}
        self._labels: list[str] = []
        self.picked: dict[str, str] = {}
        """By alias, like those below: expressions of the relation's columns."""
        self._derived: list[Mapping[str, str]] = []
        """Each in turn, of what has an alias by then."""
        self._keys: dict[str, str] = {}
        self._leasts: dict[str, str] = {}
        self._sums: dict[str, str] = {}
        self._kinds: dict[str, pa.DataType | None] = {}
        """The type of each of the query's columns that is not a double."""
        self._moments: dict[str, str] = {}
        """The alias of each number whose moments are kept, by the name of its sums."""
        self._values: dict[str, None] = {}
        """The aliases that the aggregates read."""
        for name in self._fields:
            self._add_column(name)
        self._weight = self.spec.weight.name if self.spec.weight and self.spec.weight.name in self._grains else None
        self._row_weight = if_ordinary(self._aliases[self._weight], 1) if self._weight else "1"
        if self._weight:
            self._add_moments("weight", self._aliases[self._weight])
        banded = (self.spec.scores[model] for model in part.scores if part.cutoffs)
        averaged = (self.spec.exposure, *banded)
        self._averaged = {each.name for each in averaged if each and each.name in self._grains}
        for x in sorted(self._aliases[name] for name in self._averaged):
            self._add_mean(f"{x}_mean", if_ordinary(x, 0))

    def _add_column(self, name: str) -> None:
        x = self._aliases[name]
        if grain := self._grain(name):
            self._grains[name] = grain
            self.picked[x] = number_of(self.relation.dialect, self._fields[name])
            self._add_rounded(x, grain)
        else:
            self._labels.append(name)
            self.picked[x], self._kinds[f"{x}_key"] = label_key(self._config, self.relation, self.spec, name)
            self._keys[f"{x}_key"] = x

    def _add_rounded(self, x: str, grain: Grain) -> None:
        self._keys[f"{x}_side"] = grain.side(x)
        self._keys |= dict(zip((f"{x}_power", f"{x}_digits"), grain.cell(x), strict=False))
        self._add_least(x)

    def _add_least(self, x: str) -> None:
        self._leasts[x] = f"min({x})"
        self._values[x] = None

    def _add_mean(self, alias: str, number: str, weight: str | None = None) -> None:
        weight = weight or self._row_weight
        self._sums[alias] = f"sum({weight} * {number}) / sum({weight})"

    def _add_moments(self, name: str, x: str) -> None:
        number = if_ordinary(x, 1)
        self._sums |= {name: f"sum({number})", f"{name}_squares": f"sum({number} * {number})"}
        self._moments[name] = x
        self._add_least(x)

    def add_text_key(self, alias: str, text: str, *derived: Mapping[str, str]) -> None:
        """Group by one more expression, which may read those `derived` for it."""
        self._derived += derived
        self._keys[alias] = text
        self._kinds[alias] = pa.string()

    def add_signature(self) -> str:
        """Group by a `signature` too: one text for a line's labels and sides. Returns its expression."""
        dialect = self.relation.dialect
        texts = {f"t{at}": self._text_of(name) for at, name in enumerate(self._labels)}
        sides = [dialect.as_text(key) for alias, key in self._keys.items() if alias.endswith("_side")]
        self.picked |= texts
        self.add_text_key("signature", dialect.joined([f"coalesce({each}, '')" for each in (*texts, *sides)]))
        return self._keys["signature"]

    def _text_of(self, name: str) -> str:
        x = self._aliases[name]
        return self.picked[x] if self._kinds[f"{x}_key"] == pa.string() else self._fields[name].text

    def _grain(self, name: str) -> Grain | None:
        """None for a column that is grouped as it is."""
        plan = self._plan
        part = self._part
        columns = [each for each in self.spec.all_columns if each.name == name]
        binnings = [
            each for each in part.binnings if each.role == "feature" and self.spec.features[each.column].name == name
        ]
        if name not in plan.cells or not all(holds_numbers(self._config, self.spec, each) for each in columns):
            return None
        is_shared_weight = len(columns) > 1 and Role.WEIGHT in {each.role for each in columns}
        if is_shared_weight or any(each.levels for each in binnings):
            return None
        digits = None
        if name in fine_columns(part, self.spec) and not (part.cutoffs and part.subjects):
            digits = plan.pair_digits.get(part.scores[1]) if part.purpose == "pair" else plan.digits.get(name)
            if digits is None:
                return None
        marks = frozenset((*self._marks(name), *(edge for each in binnings for edge in each.edges)))
        is_float32 = self._fields[name].type == pa.float32()
        return Grain(marks, None if part.cutoffs else digits, certainty_of(self._whole, name), is_float32)

    def _marks(self, name: str) -> set[float]:
        """The values of a column that no row may be moved onto, off or across."""
        part = self._part
        marks = marks_of(self.spec, self.relation.dataset, name)
        for model, column in self.spec.scores.items():
            if column.name == name and (model in part.scores or part.purpose == "details"):
                decisions = () if part.subjects == "bucket" else decisions_of(self._config, model)
                marks |= as_stored(column, [*decisions, *part.cutoffs_of(model)])
        return marks

    @cached_property
    def query(self) -> str:
        has_text = any(not self._fields[name].number for name in self._fields if name not in self._labels)
        rows = self.relation.picking(self.picked, has_text)
        for at, derived in enumerate(self._derived):
            chosen = ", ".join(f"{value} AS {alias}" for alias, value in derived.items())
            before = f"derived{at - 1}" if at else "picked"
            rows = f"(SELECT {before}.*, {chosen} FROM {rows}{self.relation.dialect.fence}) AS derived{at}"
        keyed = ", ".join([*(f"{key} AS {alias}" for alias, key in self._keys.items()), *self._values])
        grouped = ", ".join(self._keys)
        counted = ", ".join([*self._leasts.values(), "count(*)", *self._sums.values()])
        return f"SELECT {grouped}, {counted} FROM (SELECT {keyed} FROM {rows}) AS keyed GROUP BY {grouped}"

    @cached_property
    def groups(self) -> dict[str, pa.Array]:
        """The query's columns by alias, sorted by the keys, so that nothing depends on the engine's order."""
        names = [*self._keys, *self._leasts, "lines", *self._sums]
        pieces: list[list[pa.Array]] = [[] for _ in names]
        for cells in self.relation.batches(self.query, self._most_groups() <= FEW_GROUPS):
            for name, values, found in zip(names, cells, pieces, strict=True):
                found.append(array_of(values, self._kinds.get(name, pa.float64())))
        table = pa.table(list(map(_joined, pieces)), names).sort_by([(key, "ascending") for key in self._keys])
        return {name: table[name].combine_chunks() for name in names}

    def _most_groups(self) -> float:
        """About how many groups there can be. Of derived keys, the plan knows nothing."""
        plan = self._plan
        sizes = [plan.sizes[name] for name in self._labels]
        sizes += [
            plan.size_at(name, each.digits) if each.digits else max(len(each.marks) - 2, 2)
            for name, each in self._grains.items()
        ]
        return plan.lines if self._derived else min(plan.lines, prod(sizes))

    @property
    def size(self) -> int:
        return len(self.groups["lines"])

    @property
    def sha256(self) -> str:
        """Of the groups and their counts. Sums are left out, as their last digits depend on the rows' order."""
        digest = hashlib.sha256(ascii(list(self._fields)).encode())
        for name in (*self._keys, *self._leasts, "lines"):
            array = self.groups[name]
            if array.type == pa.float64():
                digest.update(floats(array).astype("<f8").tobytes())
            else:
                codes = pc.dictionary_encode(as_text(array), null_encoding="encode")
                digest.update(ascii(codes.dictionary.to_pylist()).encode() + np.asarray(codes.indices, "<i4").tobytes())
        return digest.hexdigest()

    def _floats(self, alias: str) -> Floats:
        return floats(self.groups[alias])

    @cached_property
    def _lines(self) -> tuple[Integers, Floats, dict[str, Floats]]:
        """For each line of the table: its group, how many of the relation's it stands for, and its weights."""
        lines = self._floats("lines")
        moments = {
            name: Moments.of(lines, *map(self._floats, (x, name, f"{name}_squares")))
            for name, x in self._moments.items()
        }
        is_varied = np.zeros(len(lines), bool)
        for each in moments.values():
            is_varied |= each.heavy > each.light
        varied = np.flatnonzero(is_varied)
        weights = {name: np.concatenate((each.light, each.heavy[varied])) for name, each in moments.items()}
        counts = np.concatenate((lines - is_varied, np.ones(len(varied))))
        return np.concatenate((np.arange(len(lines)), varied)), counts, weights

    def groups_of(self, rows: Rows) -> Integers:
        """The group of each of some rows that were cleaned from this table."""
        return np.asarray(self._lines[0][rows.positions])

    def batches(self) -> Iterator[Batch]:
        index, lines, _ = self._lines
        columns = {name: self._column(name) for name in self._fields}
        for start in range(0, len(lines), BATCH_ROWS):
            part = {name: array.slice(start, BATCH_ROWS) for name, array in columns.items()}
            positions = np.arange(start, min(start + BATCH_ROWS, len(index)))
            yield Batch(part, some_row, lines=lines[positions], positions=positions)

    def _column(self, name: str) -> pa.Array:
        """The value that stands for each line's."""
        index, _, weights = self._lines
        x = self._aliases[name]
        if name in self._labels:
            return taken(self.groups[f"{x}_key"], index)
        if name == self._weight:
            return pa.array(weights["weight"])
        grain = self._grains[name]
        values = self._rounded(x, grain)
        if name in self._averaged and not grain.digits:
            mean = np.where(np.abs(values) <= MAX_SIZE, self._floats(f"{x}_mean"), np.nan)
            values = grain.kept_within(mean, values, self._floats(f"{x}_side"))
        return pa.array(values[index])

    def _rounded(self, x: str, grain: Grain) -> Floats:
        """Each group's value, from its keys. Without digits, that is its least."""
        least = grain.read(self.groups[x])
        if not grain.digits:
            return least
        return grain.rounded(least, *(self._floats(f"{x}_{key}") for key in ("side", "power", "digits")))

    def completed(self, rows: Rows) -> Rows:
        """Cleaned rows, with what the engine counted of them beside their columns."""
        return rows

    def details(self) -> tuple[Detail, ...]:
        digits = self._plan.digits
        rounded = (
            Detail("precision", "rounded", column=name, number=digits[name], detected=False)
            for name in self._fields
            if name in digits
        )
        return *zones_of(self._fields), *rounded


def _joined(arrays: Sequence[pa.Array]) -> pa.Array:
    """One column's batches. Where only the values show the type, the batches may differ in it."""
    kinds = {each.type for each in arrays}
    if len(kinds) > 1:
        arrays = [as_text(each) if pa.string() in kinds else each.cast(pa.float64(), safe=False) for each in arrays]
    return pa.concat_arrays(arrays) if arrays else pa.array([], pa.float64())
