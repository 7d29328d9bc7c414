"""A part of an outcome that is a number. Rows with nearly the same prediction and error get their mean outcome.

So totals are exact, and grouping by the error keeps its spread however precise the model is.
"""

from dataclasses import replace

import numpy as np

from reportgen.config.schema import Config
from reportgen.metrics.lgd import CUTS
from reportgen.metrics.tally import Integers
from reportgen.sources.cleaning.numbers import MAX_AMOUNT
from reportgen.sources.columns import Column, ColumnSpec, Role
from reportgen.sources.counting.parts import Part
from reportgen.sources.engines.keys import Grain, double, if_ordinary, number_of
from reportgen.sources.engines.parts import PartTable
from reportgen.sources.engines.planning import ERROR_DIGITS
from reportgen.sources.engines.precision import amount_of
from reportgen.sources.engines.relation import Relation
from reportgen.sources.rows import Detail, Exclusion, Plan, Rows, exclude_where


class AmountTable(PartTable):
    def __init__(self, config: Config, relation: Relation, plan: Plan, part: Part, whole: ColumnSpec) -> None:
        super().__init__(config, relation, plan, part, whole)
        outcome = self.spec.outcome
        exposure = self.spec.exposure
        self._outcome = outcome if outcome and outcome.name in self._fields else None
        self._exposure = exposure if exposure and exposure.name in self._fields else None
        if (
            self._outcome
            and config.outcome.blank != "missing"
            and not (field := self._fields[self._outcome.name]).number
        ):
            is_word = f"trim({field.text}) <> '' AND {number_of(relation.dialect, field)} IS NULL"
            self.picked["word"] = f"CASE WHEN {is_word} THEN 1 ELSE 0 END"
            self._keys["word_side"] = "word"  # a blank is then 0, but NA is still missing
        self._is_summed = bool(self._outcome and part.scores and part.purpose != "usable")
        if self._outcome and self._is_summed:
            self._add_outcome(self._outcome)

    @property
    def _has_units(self) -> bool:
        return bool(self._exposure and self._exposure.role == Role.UNITS)

    def _add_outcome(self, outcome: Column) -> None:
        scores = [self.spec.scores[model] for model in self._part.scores]
        predictions = {
            f"m{at}": amount_of(self.relation, each) for at, each in enumerate(scores) if each.name in self._fields
        }
        self.picked |= {"y": amount_of(self.relation, outcome), **predictions}
        derived = {"rate": "y"}
        if self._exposure:
            self.picked["e"] = amount_of(self.relation, self._exposure)
            units = f"CASE WHEN e >= {double(1 / MAX_AMOUNT)} THEN e ELSE 1 END"
            derived = {"rate": f"y / {units}" if self._has_units else "y", "mass": f"{self._row_weight} * {units}"}
            self._add_moments("masses", "mass")
        self._derived.append(derived)
        self._add_least("y")
        self._leasts["y_most"] = "max(y)"
        self._add_mean("y_mean", if_ordinary("y", 0))
        for x in (self._aliases[each.name] for each in scores if each.name in self._averaged and self._has_units):
            self._add_mean(f"{x}_mean", if_ordinary(x, 0), "mass")
        if self._plan.averages_outcome or (self._part.cutoffs and self._part.subjects):
            self._add_errors(list(predictions))
        else:
            self._keys["exact"] = "rate"

    def _add_errors(self, predictions: list[str]) -> None:
        """Group by each model's error. An outcome of 0 is known without."""
        part = self._part
        errors = {f"{m}_error": f"CASE WHEN rate <> 0 THEN rate - {m} END" for m in predictions}
        digits = ERROR_DIGITS if part.purpose == "tally" and not part.cutoffs else 1
        cells = {x: Grain(frozenset(), digits).cell(x) for x in errors}
        if digits == ERROR_DIGITS and predictions:  # a deviance takes the logarithm of an outcome, however small
            errors["small"] = "CASE WHEN rate > 0 AND 4 * rate < m0 THEN rate END"
            cells["small"] = Grain(frozenset(), 1).cell("small")
        if part.subjects == "bucket":  # which multiplies the groups, so the champion's sign and size must do
            cells = {x: [cell[0], f"sign({x})"] for x, cell in cells.items() if x == "m0_error"}
            if len(predictions) > 1:
                errors["gap"] = f"(m1 - m0) / {if_ordinary('m0', 1)}"
                cells["gap"] = Grain(frozenset(), 1).cell("gap")
        self._derived += [errors] if errors else []
        self._keys |= {f"{x}_{at}": key for x, cell in cells.items() for at, key in enumerate(cell)}

    def _marks(self, name: str) -> set[float]:
        """An LGD keeps its segment in the ECB's tests."""
        marks = super()._marks(name)
        is_tested = self._config.outcome.kind == "lgd" and self._part.purpose in ("tally", "levels", "bands")
        roles = {each.role for each in self.spec.all_columns if each.name == name}
        if is_tested and Role.AMOUNT in roles and self._part.subjects != "bucket":
            marks.update(CUTS, *self._plan.scales.values())
        return marks

    def completed(self, rows: Rows) -> Rows:
        if rows.is_filtered or rows.outcome is None:
            return rows
        at = self.groups_of(rows)
        if "word_side" in self._keys:
            is_missing = (self._floats("word_side")[at] == 1) & (rows.outcome_exclusions == Exclusion.NONE)
            exclusions = rows.outcome_exclusions | exclude_where(is_missing, Exclusion.MISSING_OUTCOME)
            rows = replace(rows, outcome_exclusions=exclusions)
        return self._with_sums(rows, at) if self._is_summed else rows

    def _with_sums(self, rows: Rows, at: Integers) -> Rows:
        assert rows.outcome is not None
        least, most, mean = (self._floats(each)[at] for each in ("y", "y_most", "y_mean"))
        outcome = np.where(least < most, np.clip(mean, least, most), rows.outcome)
        if rows.exposure is None:
            return replace(rows, outcome=outcome)
        weights = self._lines[2]
        weight = weights["weight"][rows.positions] if self._weight else 1.0
        is_used = (rows.exposure > 0) & rows.takes_part
        exposure = np.divide(weights["masses"][rows.positions], weight, out=rows.exposure.copy(), where=is_used)
        if self._has_units:  # each line keeps its group's rate
            usual = self._floats("masses")[at] / self._floats("weight" if self._weight else "lines")[at]
            outcome = np.where(is_used, outcome * (exposure / usual), outcome)
        return replace(rows, outcome=outcome, exposure=exposure)

    def details(self) -> tuple[Detail, ...]:
        if self._outcome and self._plan.averages_outcome:
            return *super().details(), Detail("precision", "averaged", column=self._outcome.name, detected=False)
        return super().details()
