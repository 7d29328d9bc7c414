"""A part of an outcome that is one of several classes, for the models that give a probability for each.

Their rows are grouped by the predicted class and by one probability. Of all the others, the engine returns means.
"""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from reportgen.config.schema import Config
from reportgen.metrics.class_counts import LAST_PLACE, Averages
from reportgen.metrics.probability import EPSILON
from reportgen.metrics.tally import Floats
from reportgen.sources.cleaning.classes import SUM_TOLERANCE
from reportgen.sources.cleaning.numbers import ROUNDING
from reportgen.sources.cleaning.readers import level_key
from reportgen.sources.columns import ColumnSpec
from reportgen.sources.counting.parts import Part
from reportgen.sources.engines.keys import Grain, double, missing_codes, number_of
from reportgen.sources.engines.parts import PartTable
from reportgen.sources.engines.planning import ERROR_DIGITS, digits_of
from reportgen.sources.engines.relation import Relation
from reportgen.sources.rows import Exclusion, Plan, Rows, Scores, exclude_where

USABLE, WRONG_SUM, MISSING, FIRST_WRONG_CELL = range(4)
"""What a row's probabilities are. Each way for a cell to be wrong has a number, so that its group's least shows it."""
JUDGED_HERE = (Exclusion.NONE, Exclusion.MISSING_SCORE, Exclusion.PROBABILITY_SUM)
TINY = 1e-100  # a probability below it is taken as 0, so that its square fits a double


class ClassTable(PartTable):
    def __init__(self, config: Config, relation: Relation, plan: Plan, part: Part, whole: ColumnSpec) -> None:
        super().__init__(config, relation, plan, part, whole)
        self._models = {
            model: f"k{at}"
            for at, (model, column) in enumerate(self.spec.scores.items())
            if column.by_class and all(each.name in self._fields for each in column.by_class)
        }
        """The prefix of each one's aliases."""
        self._scores: dict[str, Grain | None] = {}
        """How each model's one probability is rounded, if the rows are grouped by it."""
        self._counted = [model for model in part.scores if model in self._models and part.purpose != "usable"]
        if self._counted and part.purpose != "class":
            self.picked["actual"] = self._actual()
        for model in self._models:
            self._add_model(model)
        if part.purpose == "pair" and len(self._counted) == len(part.scores) and part.subjects != "bucket":
            first, second = (f"{self._models[model]}_brier" for model in part.scores)
            self._derived.append({"saved": f"{first} - {second}"})
            digits = ERROR_DIGITS if plan.digits else None
            keys = Grain(frozenset(), digits).cell("saved") or ["saved"]
            self._keys |= {f"saved_{at}": key for at, key in enumerate(keys)}

    def _is_only_a_probability(self, name: str) -> bool:
        columns = (each for each in self.spec.all_columns if each.name == name)
        return all(any(each in own.by_class for own in self.spec.scores.values()) for each in columns)

    def _add_column(self, name: str) -> None:
        """A probability is no key: the sides of many would have too many combinations."""
        if not self._is_only_a_probability(name):
            return super()._add_column(name)
        self.picked[self._aliases[name]] = self._number(name)
        return self._add_least(self._aliases[name])

    def _column(self, name: str) -> pa.Array:
        if not self._is_only_a_probability(name):
            return super()._column(name)
        return pa.array(self._floats(self._aliases[name])[self._lines[0]])

    def _number(self, name: str) -> str:
        number = number_of(self.relation.dialect, self._fields[name])
        codes = ", ".join(map(double, sorted(missing_codes(self.relation.dataset))))
        return f"CASE WHEN {number} NOT IN ({codes}) THEN {number} END" if codes else number

    def _actual(self) -> str:
        """The position of each row's class. A row without one has 0, and takes part in no figure."""
        outcome = self.spec.outcome
        positions = {level_key(label): at for at, label in enumerate(self._config.outcome.classes)}
        if not (outcome and outcome.name in self._fields):
            return "0"
        text = self._fields[outcome.name].text
        cases = [
            f"WHEN {text} = {self.relation.dialect.literal(written)} THEN {positions[level_key(read)]}"
            for written, read in self.relation.spellings_of(outcome.name).items()
            if level_key(read) in positions
        ]
        return f"CASE {' '.join(cases)} ELSE 0 END" if cases else "0"

    def _add_model(self, model: str) -> None:
        k = self._models[model]
        column = self.spec.scores[model]
        cells = {f"{k}_cell{at}": self._number(each.name) for at, each in enumerate(column.by_class)}
        self.picked |= cells
        self._keys[f"{k}_side"] = _state(list(cells), column.certainty)
        if model not in self._counted:
            return
        shares = {f"{k}_p{at}": _share(cell, column.certainty) for at, cell in enumerate(cells)}
        self._derived.append(shares)
        if self._part.purpose == "class":
            self._add_score(model, f"{k}_p{self._part.position}")
        else:
            self._add_terms(k, list(shares))
            if self._part.purpose != "pair" and self._part.subjects != "bucket":
                self._add_score(model, f"{k}_top")

    def _add_score(self, model: str, number: str) -> None:
        x = f"{self._models[model]}_score"
        self._derived.append({x: number})
        digits = digits_of(self._plan, self.spec.scores[model])
        cutoffs = self._part.cutoffs
        grain = Grain(frozenset((0, 1, *cutoffs)), None if cutoffs else digits, 1) if digits else None
        self._scores[model] = grain
        if grain:
            self._add_rounded(x, grain)
        else:
            self._keys[x] = x

    def _add_terms(self, k: str, shares: list[str]) -> None:
        """Group by the predicted class and the actual one's place, and average the probabilities and losses."""
        given = " ".join(f"WHEN {at} THEN {p}" for at, p in enumerate(shares))
        self._derived.append(
            {f"{k}_top": self.relation.dialect.greatest(shares), f"{k}_given": f"CASE actual {given} END"}
        )
        clipped = (
            f"CASE WHEN {k}_given < {double(EPSILON)} THEN {double(EPSILON)} "
            f"WHEN {k}_given > {double(1 - EPSILON)} THEN {double(1 - EPSILON)} ELSE {k}_given END"
        )
        before = (
            f"CASE WHEN {p} > {k}_given OR ({p} = {k}_given AND {at} < actual) THEN 1 ELSE 0 END"
            for at, p in enumerate(shares)
        )
        squares = [f"{p} * {p}" for p in shares]
        losses = {f"{k}_loss": f"-ln({clipped})", f"{k}_brier": f"{' + '.join(squares)} - 2 * {k}_given + 1"}
        self._derived.append(losses | {f"{k}_before": " + ".join(before)})
        predicted = " ".join(f"WHEN {p} = {k}_top THEN {at}" for at, p in enumerate(shares))
        self._keys[f"{k}_predicted"] = f"CASE {predicted} END"
        is_placed = self._part.purpose != "pair" and not self._part.subjects
        place = f"CASE WHEN {k}_before < {LAST_PLACE} THEN {k}_before ELSE {LAST_PLACE} END"
        self._keys[f"{k}_place"] = place if is_placed else f"0 * {k}_before"
        for x in (*shares, *losses):
            self._values[x] = None
            self._add_mean(f"{x}_mean", x)
            self._add_mean(f"{x}_square", f"{x} * {x}", f"{self._row_weight} * {self._row_weight}")

    def completed(self, rows: Rows) -> Rows:
        if rows.is_filtered:
            return rows
        own = {model: self._completed(model, rows.scores[model], rows) for model in self._models}
        return replace(rows, scores=rows.scores | own)

    def _completed(self, model: str, cleaned: Scores, rows: Rows) -> Scores:
        k = self._models[model]
        at = self.groups_of(rows)
        size = len(self._config.outcome.classes)
        state = self._floats(f"{k}_side")[at]
        exclusions = exclude_where(state == MISSING, Exclusion.MISSING_SCORE)
        exclusions |= exclude_where(state == WRONG_SUM, Exclusion.PROBABILITY_SUM)
        exclusions = np.where(np.isin(cleaned.exclusions, JUDGED_HERE), exclusions, cleaned.exclusions)
        if model not in self._counted:
            return replace(cleaned, values=np.where(exclusions, np.nan, 0.0), exclusions=exclusions)
        if self._part.purpose == "class":
            values = np.where(exclusions, np.nan, self._score(model)[at])
            return replace(cleaned, values=values, exclusions=exclusions, position=self._part.position)
        shares = [f"{k}_p{position}" for position in range(size)]
        means, squares = (
            np.column_stack([self._floats(f"{x}_{kind}")[at] for x in (*shares, f"{k}_loss", f"{k}_brier")])
            for kind in ("mean", "square")
        )
        predicted = self._floats(f"{k}_predicted")[at]
        is_keyed = model in self._scores and not (self._part.cutoffs and self._scores[model])
        top = self._score(model)[at] if is_keyed else means[:, :size].max(axis=1)
        places = self._floats(f"{k}_place")[at].astype(np.intp)
        averages = Averages(places, means[:, size:], squares[:, size:], squares[:, :size])
        classes = np.column_stack((predicted, means[:, :size]))
        return Scores(np.where(exclusions, np.nan, top), exclusions, classes, averages=averages)

    def _score(self, model: str) -> Floats:
        x = f"{self._models[model]}_score"
        grain = self._scores[model]
        return self._rounded(x, grain) if grain else self._floats(x)


def _state(cells: list[str], certainty: int) -> str:
    limits = f"< {double(-ROUNDING * certainty)}", f"> {double((1 + ROUNDING) * certainty)}"
    tests = (f"{cell} {limit}" for cell in cells for limit in limits)
    wrong = " ".join(f"WHEN {test} THEN {number}" for number, test in enumerate(tests, FIRST_WRONG_CELL))
    total = " + ".join(cells)
    is_off = f"abs(({total}) / {double(certainty)} - 1) > {double(SUM_TOLERANCE)}"
    return f"CASE {wrong} WHEN {total} IS NULL THEN {MISSING} WHEN {is_off} THEN {WRONG_SUM} ELSE {USABLE} END"


def _share(cell: str, certainty: int) -> str:
    """The cell from 0 to 1, whatever it holds."""
    inside = f"WHEN {cell} > {double(TINY)} THEN {cell} / {double(certainty)}"
    return f"CASE WHEN {cell} > {certainty} THEN {double(1)} {inside} ELSE {double(0)} END"
