"""What a diagnosis found: where a breach is concentrated, since when, and what would help."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, TypeAlias

from reportgen.analysis.cohort import Cohort
from reportgen.checks.check import Check, Status
from reportgen.metrics.estimate import Estimate
from reportgen.sources.counting.binning import Condition
from reportgen.sources.counting.slicing import NO_LEVEL
from reportgen.tasks.performance import Performance
from reportgen.tasks.target import Fault, Target

Why: TypeAlias = Literal[
    "even",
    "uneven",
    "narrower",
    "mix",
    "not_performance",
    "no_columns",
    "too_few",
    "no_group",
    "source_changed",
    "not_searched",
]
MULTIPLES = {"half": 0.5, "twice": 2.0, "three_times": 3.0}
FEWEST_DRAWN = 3  # periods, for a chart over time
MOST_DRAWN = 24
NEARLY = 0.06  # a ratio within this share of a round multiple is called by its name


def name_multiple(ratio: float) -> str:
    """How a ratio is worded: by the name of a round multiple, or as times, more, fewer or none."""
    named = next((name for name, value in MULTIPLES.items() if abs(ratio / value - 1) <= NEARLY), None)
    return named or ("times" if ratio > 2 else "more" if ratio > 1 else "fewer" if ratio > 0 else "none")


@dataclass(frozen=True)
class Onset:
    """When a fault began."""

    kind: Literal["opened", "widened", "throughout", "arrived"]
    """The earlier periods were sound, or less off, or no different, or had no such rows."""
    period: str
    before: Estimate | None = None
    after: Estimate | None = None


@dataclass(frozen=True)
class Growth:
    """A group's share of the scored rows, earlier and now."""

    before: float
    now: float
    has_grown: bool
    first: str | None = None
    """The period of `before`; None for the baseline."""
    last: str | None = None
    """The period of `now`; None for the whole dataset."""


@dataclass(frozen=True)
class Cause:
    """A group in which a breach is concentrated. Its rows are those that no earlier cause has."""

    check: str
    fault: Fault
    where: tuple[Condition, ...]
    share: float
    explains: float
    """Its share of the excess or shortfall of events, of the loss of Gini or of slope, or of the extra errors."""
    own: Performance
    onset: Onset | None = None
    growth: Growth | None = None
    by_period: dict[str, Performance] = field(default_factory=dict)
    target: Target = field(default_factory=Target)
    errors_before: float | None = None
    """For several classes, its error rate in the baseline."""
    is_weaker: bool = False
    """For several classes, whether a group whose probabilities are off also has a far lower MCC than the rest."""

    @cached_property
    def viewed(self) -> Performance:
        return self.target.view(self.own)

    @cached_property
    def figure(self) -> Estimate:
        return self.target.figure(self.own, self.fault)

    @property
    def rise(self) -> float | None:
        """Its error rate over that in the baseline."""
        return (1 - (self.own.event_rate.value or 0.0)) / self.errors_before if self.errors_before else None

    @property
    def has_more_errors(self) -> bool:
        """Whether its error rate is clearly above that in the baseline."""
        return self.errors_before is not None and self.own.event_rate.below(1 - self.errors_before)

    @property
    def multiple(self) -> str:
        return name_multiple(self.rise or self.figure.value or 0.0)

    @property
    def is_excess(self) -> bool:
        return (self.figure.value or 0.0) > 1

    @property
    def is_dated(self) -> bool:
        return any(condition.is_period for condition in self.where)


@dataclass(frozen=True)
class Remedy:
    """One option, with its effect on rows that it was not fitted to."""

    kind: Literal["adjust", "recalibrate", "challenger", "by_hand", "rank_only", "wait"]
    mends: bool
    """Whether the fault is gone afterwards."""
    gini: Estimate | None = None
    log_loss_saved: float | None = None
    """As a share of the champion's."""
    in_causes: tuple[Estimate, ...] = ()
    """Each cause's O/E or Gini afterwards."""
    in_rest: Estimate | None = None
    """O/E afterwards, outside the causes."""
    spoils_rest: bool = False
    odds_factors: tuple[float, ...] = ()
    """What an adjustment multiplies the odds of each cause by."""
    model: str | None = None
    status: Status | None = None
    """That of the performance checks, for use as a ranking."""
    events: int | None = None
    """How many more to wait for."""
    leaves: tuple[str, ...] = field(default=(), kw_only=True)
    """The checks whose limits an adjustment would not meet. Only the page tells them."""

    @property
    def loss_saved(self) -> float | None:
        return self.log_loss_saved


@dataclass(frozen=True)
class AmountRemedy(Remedy):
    """An option for an amount, which has no odds and no log loss."""

    factors: tuple[float, ...] = ()
    """What the predictions are multiplied by: those of each cause, or all of them."""
    intercept: float | None = None
    """What is then added, where one factor would leave the slope or the back-test off."""
    deviance_saved: float | None = None
    """As a share of the champion's."""
    settles: tuple[str, ...] = ()
    """The checks of the level, the slope and the back-test whose limits it would meet."""

    @property
    def loss_saved(self) -> float | None:
        return self.deviance_saved


@dataclass(frozen=True)
class Diagnosis:
    """Where the breaches come from. Templates know it as `verdict.diagnosis`."""

    finding: Literal["none", "located", "general", "unclear"] = "none"
    why: Why | None = None
    """For a general or an unclear finding."""
    check: Check | None = None
    """The leading breach of performance."""
    fault: Fault = "calibration"
    target: Target = field(default_factory=Target)
    cohort: Cohort | None = None
    """The rows that were searched."""
    columns: tuple[str, ...] = ()
    candidates: int = 0
    causes: tuple[Cause, ...] = ()
    rest: Performance | None = None
    rest_status: Status | None = None
    rest_by_period: dict[str, Performance] = field(default_factory=dict)
    rest_errors_before: float | None = None
    accounts_for: tuple[str, ...] = ()
    """The checks in breach that pass without the causes' rows."""
    features: tuple[str, ...] = ()
    """The shifted features that are stable without them."""
    remains: tuple[str, ...] = ()
    """The checks of performance that are in breach without them."""
    onset: Onset | None = None
    """Of a fault that is not located."""
    by_period: dict[str, Performance] = field(default_factory=dict)
    """All the rows, in each period with outcomes."""
    expected_gini: float | None = None
    """What the baseline's event rates would give on today's scores."""
    mix_column: str | None = None
    """The column whose changed mix explains the rise in errors."""
    remedies: tuple[Remedy, ...] = ()
    """Those that mend the fault come first."""

    @property
    def weaker(self) -> Cause | None:
        return next((cause for cause in self.causes if cause.is_weaker), None)

    def names_level(self, column: str, level: str) -> bool:
        """Whether a cause is just this level."""
        alone = (cause.where[0] for cause in self.causes if len(cause.where) == 1)
        return any((each.column, NO_LEVEL if each.missing else each.level) == (column, level) for each in alone)

    def remedy(self, kind: str) -> Remedy | None:
        return next((each for each in self.remedies if each.kind == kind), None)

    @property
    def leading_remedies(self) -> list[Remedy]:
        """For a summary: the best option, a recalibration that would do harm, and how long to wait."""
        best = next((each for each in self.remedies if each.mends and each.kind != "rank_only"), None)
        if best is None and self.causes and self.fault == "calibration":
            partial = [each for each in self.remedies if each.kind in ("adjust", "recalibrate")]
            best = max(partial, key=lambda each: each.loss_saved or 0.0, default=None)
        best = best or next((each for each in self.remedies if each.mends), None)
        return [each for each in self.remedies if each is best] + [
            each for each in self.remedies if each is not best and (each.spoils_rest or each.kind == "wait")
        ]

    @property
    def is_inverted(self) -> bool:
        """Whether the whole ranks the wrong way round, which is more often a slip in the config than in the model."""
        return (
            not self.causes and self.check is not None and (self.check.id, self.check.code) == ("ranking", "inverted")
        )

    @property
    def needs_refit(self) -> bool:
        """Whether ranking is lost, or a group's slope, and no challenger restores it."""
        is_lost = bool({"ranking", "slope"} & {self.fault, *(cause.fault for cause in self.causes)})
        return is_lost and not any(each.mends and each.kind != "by_hand" for each in self.remedies)

    @property
    def figure(self) -> Estimate | None:
        """The O/E, Gini or slope of the first cause, or else of all the rows searched."""
        if self.causes:
            return self.causes[0].figure
        return self.target.figure(self.cohort.whole, self.fault) if self.cohort else None

    @property
    def rest_figure(self) -> Estimate | None:
        return self.target.figure(self.rest, self.fault) if self.rest else None

    @property
    def multiple(self) -> str:
        return name_multiple((self.figure and self.figure.value) or 0.0)

    @property
    def periods(self) -> list[str]:
        """Those of a chart over time."""
        return list(self.by_period)[-MOST_DRAWN:]

    def series(self, by_period: dict[str, Performance]) -> list[Estimate | None]:
        return [self.target.figure(by_period[name], self.fault) if name in by_period else None for name in self.periods]

    @property
    def exhibit(self) -> Literal["over_time", "rates", "gains", "narrower", "errors", "levels", "bands"]:
        """The chart that shows the finding best."""
        if self.why == "narrower":
            return "narrower"
        onset = self.causes[0].onset if self.causes else self.onset
        is_dated = bool(self.causes) and all(condition.is_period for condition in self.causes[0].where)
        has_step = is_dated or (onset is not None and onset.before is not None and onset.period in self.periods)
        if has_step and len(self.causes) <= 1 and len(self.periods) >= FEWEST_DRAWN:
            return "over_time"
        if self.target.needs_baseline:
            return "errors" if self.causes else "levels"
        if not (self.causes and self.rest) or self.fault == "slope":
            return "bands"
        return "rates" if self.fault == "calibration" else "bands" if self.rest.lacking else "gains"
