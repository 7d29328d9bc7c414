"""What a recalibration would achieve, judged only on rows that it was not fitted on."""

from collections.abc import Callable, Iterator
from typing import TypeAlias

import numpy as np

from reportgen.metrics.bootstrap import SEED
from reportgen.metrics.isotonic import isotonic_blocks, isotonic_map
from reportgen.metrics.logistic import calibration_line
from reportgen.metrics.mass import Floats, Mass
from reportgen.metrics.tally import LARGE, Tally

FOLDS = 5

Remap: TypeAlias = Callable[[Floats], Floats]
Method: TypeAlias = Callable[[Tally], Remap | None]


def logistic(tally: Tally) -> Remap | None:
    """None where no rising line fits: one that turned the order round would not be a recalibration."""
    line = calibration_line(tally)
    return line if line.slope.value is not None and line.slope.value > 0 else None


def isotonic(tally: Tally) -> Remap | None:
    """Kept half a row away from 0 and 1, where one surprise would swamp the log loss."""
    if not tally.has_both_classes:
        return None
    fitted = isotonic_map(tally, isotonic_blocks(tally))
    low, high = tally.base_rate / tally.events.total.rows / 2, (1 - tally.base_rate) / tally.non_events.total.rows / 2
    return lambda scores: np.clip(fitted(scores).round(12), low, 1 - high)  # so that equal rates tie across folds


METHODS: dict[str, Method] = {"logistic": logistic, "isotonic": isotonic}


def fitted_elsewhere(method: Method, training: Tally, tally: Tally) -> Tally | None:
    """The tally with its probabilities replaced by a map fitted on `training`."""
    remap, tally = method(training.coarsened(LARGE)), tally.coarsened(LARGE)
    return None if remap is None else Tally.from_cells(remap(tally.scores), tally.events, tally.non_events)


def cross_fitted(method: Method, tally: Tally) -> Tally | None:
    """Each row's probability comes from a map fitted on the other folds."""
    tally, rng = tally.coarsened(LARGE), np.random.default_rng(SEED)
    scores, events, non_events = [], [], []
    for held, held_not in zip(_folds(tally.events, rng), _folds(tally.non_events, rng), strict=True):
        rest = _part(tally.events, 1 - held), _part(tally.non_events, 1 - held_not)
        if (remap := method(Tally.from_cells(tally.scores, *rest))) is None:
            return None
        scores.append(remap(tally.scores))
        events.append(_part(tally.events, held))
        non_events.append(_part(tally.non_events, held_not))
    return Tally.from_cells(np.concatenate(scores), Mass.joined(events), Mass.joined(non_events))


def _folds(mass: Mass, rng: np.random.Generator) -> Iterator[Floats]:
    """For each fold, its share of each cell's rows."""
    rows = np.rint(mass.rows).astype(np.int64)
    yield from (rng.multinomial(rows, [1 / FOLDS] * FOLDS) / np.maximum(rows, 1)[:, None]).T


def _part(mass: Mass, shares: Floats) -> Mass:
    return mass.apply(lambda values: values * shares)
