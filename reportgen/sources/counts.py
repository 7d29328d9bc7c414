"""What a source hands on: counts, and never a row."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from operator import add
from typing import Any, ClassVar, Protocol, Self

from reportgen.config.data import Model
from reportgen.metrics.dependence import Dependence
from reportgen.metrics.distribution import Distribution, ValueCounts, tally_sum, value_counts_of
from reportgen.metrics.estimate import INDEPENDENT, DesignEffect
from reportgen.metrics.ranking import Paired
from reportgen.metrics.tally import NOBODY, Tally, Total
from reportgen.metrics.vintage import Vintage
from reportgen.sources.rows import ReadLog


@dataclass(frozen=True)
class Correction:
    """The reweighting of an oversampled file."""

    sample_rate: float
    true_rate: float

    @property
    def for_events(self) -> float:
        return self.true_rate / self.sample_rate

    @property
    def for_others(self) -> float:
        return (1 - self.true_rate) / (1 - self.sample_rate)


@dataclass(frozen=True)
class Unscored:
    """The rows with no score, by what happened to them."""

    events: Total = NOBODY
    non_events: Total = NOBODY
    unknown: Total = NOBODY

    @property
    def total(self) -> Total:
        return self.events + self.non_events + self.unknown


class Sums(Protocol):
    """What a kind of outcome counts of the usable rows, beside the tally."""

    @classmethod
    def pool(cls, parts: Sequence[Self]) -> Self:
        """The sums of the rows of all the parts."""


def _pool_sums(slices: Sequence["Slice"]) -> Sums | None:
    parts = [each.sums for each in slices if each.sums is not None]
    return parts[0].pool(parts) if parts else None


@dataclass(frozen=True)
class PairSums:
    """The sums of the rows that the champion and a challenger both scored."""

    sums: Sums
    design_effect: DesignEffect = INDEPENDENT
    digits: int | None = None
    """Those that an engine rounded the predictions to."""


@dataclass(frozen=True)
class Slice:
    """One model's counts over some of a dataset's rows."""

    tally: Tally
    """The rows with a score and a usable outcome."""
    unlabelled: ValueCounts = field(default_factory=ValueCounts.empty)
    """The scores of the rows without a usable outcome."""
    unscored: Unscored = Unscored()
    sums: Sums | None = None
    """None for a binary outcome, of which the tally says all."""

    @property
    def scored(self) -> int:
        return round(self.tally.total.rows + self.unlabelled.mass.total.rows)

    def corrected(self, by: Correction | None) -> "Slice":
        if by is None:
            return self
        events = self.unscored.events.reweighted(by.for_events)
        unscored = Unscored(events, self.unscored.non_events.reweighted(by.for_others), self.unscored.unknown)
        return Slice(self.tally.reweighted(by.for_events, by.for_others), self.unlabelled, unscored)

    def __add__(self, other: "Slice") -> "Slice":
        unscored = Unscored(*map(add, vars(self.unscored).values(), vars(other.unscored).values()))
        tally = tally_sum(self.tally, other.tally)
        return Slice(tally, self.unlabelled + other.unlabelled, unscored, _pool_sums([self, other]))

    @property
    def population(self) -> ValueCounts:
        """The scores of all rows, with or without an outcome."""
        return value_counts_of(self.tally, self.tally.everyone) + self.unlabelled


@dataclass(frozen=True)
class ModelCounts:
    """One model on a dataset, or on one of its periods. Only the champion is counted by segment, grade and period."""

    whole: Slice
    excluded: dict[str, int]
    """Rows by reason. With the rows of the tally, they add up to the rows read."""
    segments: dict[str, dict[str, Slice]] = field(default_factory=dict)
    grades: dict[str, Slice] = field(default_factory=dict)
    periods: dict[str, "ModelCounts"] = field(default_factory=dict)
    digits: int | None = None
    """The significant digits that the scores were rounded to, where too many were distinct."""
    vintage: Vintage = field(default_factory=Vintage)
    """Empty without `outcome.date`."""
    groups: dict[str, dict[str, Slice]] = field(default_factory=dict, kw_only=True)
    """By grouping under the config's `fairness`. Challengers have them too."""

    def __add__(self, other: "ModelCounts") -> "ModelCounts":
        """Two periods, pooled."""
        columns = self.segments | other.segments
        segments = {
            column: _add_by_key(self.segments.get(column, {}), other.segments.get(column, {})) for column in columns
        }
        return ModelCounts(
            self.whole + other.whole,
            _add_by_key(self.excluded, other.excluded),
            segments,
            _add_by_key(self.grades, other.grades),
            vintage=self.vintage + other.vintage,
            groups={
                name: _add_by_key(self.groups.get(name, {}), other.groups.get(name, {}))
                for name in self.groups | other.groups
            },
        )

    def release(self) -> None:
        """Free what the tallies of the whole and of its parts have worked out. Any later use works it out again."""
        for slices in ({"": self.whole}, self.grades, *self.segments.values(), *self.groups.values()):
            for each in slices.values():
                each.tally.release_all()

    def coarsened(self, cells: int) -> "ModelCounts":
        """The rows with an outcome alone, with at most so many scores in each slice."""
        return self._of_tallies([self], lambda tallies: tallies[0].coarsened(cells))

    @classmethod
    def pool(cls, parts: Sequence["ModelCounts"]) -> "ModelCounts":
        """The rows with an outcome of several periods, pooled at once."""
        return cls._of_tallies(parts, Tally.pool)

    @classmethod
    def _of_tallies(cls, parts: Sequence["ModelCounts"], make: Callable[[list[Tally]], Tally]) -> "ModelCounts":
        def pooled(found: list[Slice]) -> Slice:
            return Slice(make([each.tally for each in found]), sums=_pool_sums(found))

        def slices(found: list[dict[str, Slice]]) -> dict[str, Slice]:
            names = dict.fromkeys(name for each in found for name in each)
            return {name: pooled([each[name] for each in found if name in each]) for name in names}

        segments = {column: slices([part.segments.get(column, {}) for part in parts]) for column in parts[-1].segments}
        whole = pooled([part.whole for part in parts])
        return cls(whole, {}, segments, slices([part.grades for part in parts]))

    def corrected(self, by: Correction | None) -> "ModelCounts":
        return ModelCounts(
            self.whole.corrected(by),
            self.excluded,
            {column: _correct_each(levels, by) for column, levels in self.segments.items()},
            _correct_each(self.grades, by),
            {period: counts.corrected(by) for period, counts in self.periods.items()},
            self.digits,
            self.vintage,
            groups={name: _correct_each(groups, by) for name, groups in self.groups.items()},
        )

    def with_vintages(self, vintages: dict[str, Vintage]) -> "ModelCounts":
        """The counts with each period's vintage, and with their sum for the whole."""
        periods = {name: replace(each, vintage=vintages.get(name, Vintage())) for name, each in self.periods.items()}
        return replace(self, periods=periods, vintage=sum(vintages.values(), Vintage()))


def _add_by_key(own: dict[str, Any], other: dict[str, Any]) -> dict[str, Any]:
    return own | other | {key: own[key] + other[key] for key in own.keys() & other.keys()}


def _correct_each(slices: dict[str, Slice], by: Correction | None) -> dict[str, Slice]:
    return {level: each.corrected(by) for level, each in slices.items()}


@dataclass(frozen=True)
class ArmCounts:
    """One model's rows with a score and an outcome, in each arm."""

    ARMS: ClassVar[tuple[str, str]] = ("treated", "control")

    treated: ModelCounts
    control: ModelCounts
    control_labels: tuple[str, ...]
    dependence: Dependence | None = None
    """None unless some subject has several rows."""


@dataclass(frozen=True)
class Exposure:
    """The weighted sum of the exposures of some usable rows."""

    total: float
    of_events: float


@dataclass(frozen=True)
class GradePair:
    """The rows that have one final grade and one other grade, or no other. Counts are not weighted."""

    grade: str
    other: str | None
    rows: int
    with_outcome: int
    events: int


@dataclass(frozen=True)
class RatingCounts:
    """What the assessed dataset holds beside its grades."""

    exposure: dict[str, Exposure] = field(default_factory=dict)
    """By grade."""
    pairs: dict[str, list[GradePair]] = field(default_factory=dict)
    """By the config key of the other grade."""


@dataclass(frozen=True)
class DatasetCounts:
    """The counts of one dataset, and how it was read."""

    rows_read: int
    models: dict[str, ModelCounts]
    read_log: ReadLog
    correction: Correction | None = None
    pairs: dict[str, Paired] = field(default_factory=dict)
    """The champion with each challenger."""
    duplicates: dict[str | None, int] = field(default_factory=dict)
    """Lines that repeat an earlier line's id, by period; under None where there is no period."""
    features: dict[str, dict[str | None, Distribution]] = field(default_factory=dict)
    """By column, and then by period likewise."""
    rows_without_period: int = 0
    dependence: dict[str, Dependence] = field(default_factory=dict)
    """By model. Empty unless some subject has several rows."""
    versions: dict[str | None, dict[str, int]] = field(default_factory=dict)
    """By period, or under None, the rows that each version of the model scored."""
    shadows: dict[str, dict[str, tuple[Slice, Slice]]] = field(default_factory=dict)
    """In monitoring, by challenger and period, the champion and then the challenger on the rows that both scored."""
    arms: dict[str, ArmCounts] = field(default_factory=dict)
    """By model. Empty without a column of `treatment`."""
    rating: RatingCounts = field(default_factory=RatingCounts)
    pair_sums: dict[str, PairSums] = field(default_factory=dict)
    """In place of `pairs`, where the outcome is not binary."""

    def design_effect(self, model: str, periods: Sequence[str] | None = None) -> DesignEffect:
        """The design effect of a model's usable rows: all of them, or the champion's in some periods."""
        if model not in self.dependence:
            return INDEPENDENT
        return self.dependence[model].whole if periods is None else self.dependence[model].of(periods)

    def rows_of_other_versions(self, period: str | None) -> int:
        """The rows of a period that its commonest version did not score, and that are left out."""
        return sum(sorted(self.versions.get(period, {}).values())[:-1]) if period else 0

    def odds_factor(self, model: Model) -> float:
        """What a model's odds are multiplied by, where they were calibrated to an oversampled file."""
        shifts = model.is_probability and model.calibrated_to == "sample"
        return self.correction.for_events / self.correction.for_others if self.correction and shifts else 1.0

    @property
    def receipt(self) -> ReadLog:
        """The released name of `read_log`, which users' templates may use."""
        return self.read_log


@dataclass(frozen=True)
class Overlap:
    """How many distinct ids the baseline and the assessed dataset have, and share."""

    in_baseline: int
    in_assessed: int
    in_both: int


@dataclass(frozen=True)
class Migration:
    """The ids that have a grade at both of two dates."""

    from_dataset: str
    from_period: str | None
    to_dataset: str
    to_period: str | None
    moves: dict[tuple[str, str], int]
    left: int
    """Graded at the first date only."""
    joined: int


@dataclass(frozen=True)
class Transitions:
    """What became of each id that has a grade at the first of two dates: it moved or stayed, defaulted, or left."""

    from_dataset: str
    from_period: str | None
    to_period: str | None
    moves: dict[tuple[str, str], int]
    defaulted: dict[str, int]
    """Those with an event at the first date, whatever their later grade."""
    left: dict[str, int]
    joined: int
    without_outcome: int
    """Those among the others whose outcome at the first date is not known."""


@dataclass(frozen=True)
class Aggregates:
    """Every dataset, and what links the assessed one to an earlier date."""

    datasets: dict[str, DatasetCounts]
    overlap: Overlap | None = None
    migration: Migration | None = None
    ids_apart: bool = False
    """Whether the baseline's ids and the assessed ones are in two places, and so were not compared."""
    transitions: Transitions | None = None
    """Only in a rating report."""
