"""A feature's distribution against the baseline's."""

from collections.abc import Sequence
from dataclasses import dataclass

from reportgen.analysis.reference import Bins, Categories, Reference
from reportgen.metrics.distribution import Distribution, level_totals
from reportgen.metrics.mass import NOBODY
from reportgen.metrics.psi import Psi, binned, psi
from reportgen.sources.cleaning.levels import level_key
from reportgen.sources.counting.slicing import natural_order

ANY_NUMBER = "(a number)"


@dataclass(frozen=True)
class Drift:
    """The last bin holds the missing values."""

    column: str
    psi: Psi
    edges: tuple[float, ...] | None = None
    levels: tuple[str, ...] = ()
    new: tuple[str, ...] = ()
    vanished: tuple[str, ...] = ()

    @property
    def missing_before(self) -> float | None:
        return self.psi.expected[-1] if self.psi.expected else None

    @property
    def missing_now(self) -> float | None:
        return self.psi.actual[-1] if self.psi.actual else None


def feature_drift(column: str, reference: Reference, parts: Sequence[Distribution]) -> Drift:
    if column in reference.numeric_features:
        return _numeric(column, reference.numeric_features[column], parts)
    return _categorical(column, reference.categorical_features.get(column, Categories({}, NOBODY)), parts)


def _numeric(column: str, bins: Bins, parts: Sequence[Distribution]) -> Drift:
    counted = [(*binned(part.numbers, bins.edges), part.missing) for part in parts]
    return Drift(column, psi(bins.totals, [sum(each, NOBODY) for each in zip(*counted, strict=True)]), bins.edges)


def _categorical(column: str, before: Categories, parts: Sequence[Distribution]) -> Drift:
    """Over the union of both sides' levels. A stored baseline may spell them in another case."""
    spelt = {level_key(level): level for level in before.levels}
    now = {spelt.get(level_key(level), level): total for level, total in level_totals(parts).items()}
    if (numbers := sum((part.numbers.mass.total for part in parts), NOBODY)).rows:
        now[ANY_NUMBER] = numbers  # the baseline had no values at all, so nothing said how to read them
    levels = tuple(sorted({*before.levels, *now}, key=natural_order))
    expected = [*(before.levels.get(level, NOBODY) for level in levels), before.missing]
    actual = [*(now.get(level, NOBODY) for level in levels), sum((part.missing for part in parts), NOBODY)]
    new, vanished = (tuple(level for level in levels if level not in side) for side in (before.levels, now))
    return Drift(column, psi(expected, actual), None, levels, new, vanished)
