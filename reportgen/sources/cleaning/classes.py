"""The reader of an outcome that is one of several classes, and of a model's output for it."""

import numpy as np

from reportgen.config.data import Dataset, Outcome
from reportgen.errors import ConfigError, Problem, quoted
from reportgen.metrics.tally import Floats
from reportgen.sources.arrays import distinct, texts
from reportgen.sources.cleaning.readers import Readers, level_key
from reportgen.sources.columns import Column, Role
from reportgen.sources.notation import MISSING
from reportgen.sources.rows import Exclusion, Exclusions, Scores, exclude_where
from reportgen.sources.table import Batch, CellFault

SUM_TOLERANCE = 0.001 + 1e-12  # the second term keeps a sum of exactly 0.999 within it
BLANK, EXCLUDED, UNDECLARED = -1, -2, -3
NO_CLASS = "is not under outcome.classes"
ODD_OUTCOME = CellFault(NO_CLASS, "Add it there. If its rows are to be left out, list it under outcome.exclude.")
ODD_PREDICTION = CellFault(
    NO_CLASS, "Add it there. If it means no prediction, list it under the dataset's missing: key."
)


class Classes:
    """Reads labels as positions among the declared classes."""

    def __init__(self, outcome: Outcome, dataset: Dataset) -> None:
        positions = {level_key(label): position for position, label in enumerate(outcome.classes)}
        excluded = dict.fromkeys(map(level_key, outcome.exclude or ()), EXCLUDED)
        for position, label in enumerate(outcome.classes):
            if positions[level_key(label)] != position or level_key(label) in excluded:
                mend = "List it once. Labels that differ only in case, or as 3 and 3.0 do, are one."
                raise ConfigError(Problem("outcome", f"lists {quoted(label)} twice.", mend))
        self._codes = dict.fromkeys((*MISSING, *map(level_key, dataset.missing)), BLANK) | excluded | positions

    def _read(self, batch: Batch, column: Column) -> Floats:
        if column.name not in batch.columns:
            return np.full(len(batch), float(BLANK))
        indices, cells = distinct(batch.columns[column.name])
        return np.array([self._codes.get(level_key(text), UNDECLARED) for text in texts(cells)], np.float64)[indices]

    def read_outcome(self, batch: Batch, column: Column, readers: Readers) -> tuple[Floats, Exclusions]:
        """Each row's class, and why any have none."""
        codes = self._read(batch, column)
        readers.faults.add(batch, column, codes == UNDECLARED, ODD_OUTCOME)
        exclusions = exclude_where(codes == BLANK, Exclusion.MISSING_OUTCOME)
        return np.where(codes < 0, np.nan, codes), exclusions | exclude_where(
            codes == EXCLUDED, Exclusion.EXCLUDED_OUTCOME
        )

    def read_scores(self, batch: Batch, column: Column, readers: Readers) -> Scores:
        """The score is the predicted class's probability or, for a label alone, its position."""
        if column.by_class:
            return _likeliest(np.column_stack([_probabilities(batch, each, readers) for each in column.by_class]))
        codes = self._read(batch, column.predicted or column)
        readers.faults.add(batch, column.predicted or column, codes < BLANK, ODD_PREDICTION)
        values = codes if column.role == Role.CLASS else _probabilities(batch, column, readers)
        is_missing = (codes < 0) | np.isnan(values)
        exclusions = exclude_where(is_missing, Exclusion.MISSING_SCORE)
        return Scores(np.where(is_missing, np.nan, values), exclusions, codes[:, None])


def _probabilities(batch: Batch, column: Column, readers: Readers) -> Floats:
    return column.as_share(readers.numbers.read_if_present(batch, column))


def _likeliest(probabilities: Floats) -> Scores:
    """A tie goes to the earlier class. Probabilities that miss a sum of 1 are never rescaled."""
    total = probabilities.sum(axis=1)
    exclusions = exclude_where(np.isnan(total), Exclusion.MISSING_SCORE)
    exclusions |= exclude_where(np.abs(total - 1) > SUM_TOLERANCE, Exclusion.PROBABILITY_SUM)
    predicted = probabilities.argmax(axis=1)
    confidence = probabilities[np.arange(len(total)), predicted]
    return Scores(np.where(exclusions, np.nan, confidence), exclusions, np.column_stack((predicted, probabilities)))
