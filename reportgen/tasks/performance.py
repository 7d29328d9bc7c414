"""One model's figures on one set of rows."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar, Literal

from reportgen import memory
from reportgen.config.data import Outcome
from reportgen.config.schema import Config
from reportgen.metrics import gains, logistic, probability, ranking, recalibration
from reportgen.metrics.bands import Band, band_starts, band_table
from reportgen.metrics.bootstrap import CELLS, CELLS_IN_A_PERIOD, Resamples
from reportgen.metrics.confusion import Confusion, confusion
from reportgen.metrics.curves import Curves, Histogram, LiftCurve, curves, histogram, lift_curve
from reportgen.metrics.distribution import Rounding, ValueCounts
from reportgen.metrics.estimate import INDEPENDENT, DesignEffect, Estimate, Undefined, lacking, rate, two_sided, z_score
from reportgen.metrics.psi import frozen_edges
from reportgen.metrics.tally import Integers, Tally, Total, with_odds_times
from reportgen.sources.counts import Slice

RANKING_METRICS = (
    "event_rate",
    "auc",
    "gini",
    "ks",
    "ks_cutoff",
    "average_precision",
    "break_even_point",
    "top_decile_lift",
)
PROBABILITY_METRICS = (
    "log_loss",
    "brier",
    "mean_predicted",
    "oe_ratio",
    "calibration_intercept",
    "calibration_slope",
    "spiegelhalter_z",
    "miscalibration",
    "discrimination",
    "uncertainty",
)
METRICS = RANKING_METRICS + PROBABILITY_METRICS
OUTCOME_METRICS = ("event_rate", "auc", "gini", "ks", "top_decile_lift", "brier", "oe_ratio", "calibration_slope")
COMPARED_METRICS = ("event_rate", "auc", "gini", "ks", "brier", "oe_ratio", "calibration_slope")
HUGE = 2_000_000  # scores, beyond which the working arrays of each metric are worth giving back
RARE = 0.1  # below this event rate, accuracy and ROC mislead
LEAST_MEAN_WEIGHT = 0.1  # below which weights are taken for shares

Skill = Literal["none", "constant", "unproven", "inverted", "real"]


@dataclass(frozen=True)
class Precedent:
    """The figures of other rows, such as a baseline's, which show a test how far such figures scatter."""

    smaller_class: int
    estimates: Mapping[str, Estimate]


@dataclass(frozen=True)
class Doubt:
    """A warning that belongs to one kind of outcome. macros/caveats.html words it for the page."""

    code: str
    what: str
    mend: str
    facts: Mapping[str, object] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Performance:
    """One model's figures on one set of rows, each computed on first use.

    These are those of a binary outcome. Another kind's class, under `tasks/`, replaces the figures and the tests.
    """

    mean_name: ClassVar[str] = "event_rate"
    """The metric that says what happened."""
    all_metrics: ClassVar[tuple[str, ...]] = METRICS
    period_metrics: ClassVar[tuple[str, ...]] = OUTCOME_METRICS
    """Those that need outcomes and are kept for each period."""
    level_metrics: ClassVar[tuple[str, ...]] = ("event_rate", "auc", "gini", "brier", "mean_predicted", "oe_ratio")
    """Those that are kept for each segment level."""
    compared_metrics: ClassVar[tuple[str, ...]] = COMPARED_METRICS
    """Those that are set beside the previous report's."""
    is_noisy: ClassVar[bool] = False
    """Whether a few rows can swing a period's figures, so that a fault, like the ranking, may show only over a year."""
    levels_must_rank: ClassVar[bool] = True
    """Whether a level whose O/E holds must also beat chance within itself to be green."""
    levels_are_compared: ClassVar[bool] = False
    """Whether a level's Gini is also held against that of its column's other levels."""

    dataset: str
    model: str
    counts: Slice
    is_probability: bool
    odds_factor: float = 1.0
    """What the probabilities' odds are multiplied by, where they were calibrated to an oversampled file."""
    rate_is_stated: bool = False
    period: str | None = None
    """For pooled periods, the last."""
    is_waiting: bool = False
    design_effect: DesignEffect = INDEPENDENT
    cutoff: float | None = None
    """The one in use."""
    outcome: Outcome | None = None
    """The config's settings for the outcome."""
    predicts_outcome: bool = True
    """False for an uplift model."""
    dataset_counts: Slice | None = None
    """The model's counts on all of the dataset, of which these rows may be a part."""

    @property
    def mean_outcome(self) -> Estimate:
        return self.metrics((self.mean_name,))[self.mean_name]

    @property
    def is_forecast(self) -> bool:
        """Whether the scores predict the outcome's level, and not only its order."""
        return self.is_probability

    @property
    def forecast(self) -> "Performance":
        """The same rows, with the probabilities that calibration judges as their scores, and its design effect."""
        return self._other_forecast or self

    @cached_property
    def _other_forecast(self) -> "Performance | None":
        """Never the object itself, which would then keep its arrays until the next search for garbage."""
        effect = replace(self.design_effect, ranking=self.design_effect.calibration)
        if self.odds_factor == 1:
            return None if effect == self.design_effect else replace(self, design_effect=effect)
        unlabelled = replace(
            self.counts.unlabelled, values=with_odds_times(self.counts.unlabelled.values, self.odds_factor)
        )
        tally = replace(self.counts.tally, scores=with_odds_times(self.counts.tally.scores, self.odds_factor))
        return replace(self, counts=Slice(tally, unlabelled), odds_factor=1.0, design_effect=effect)

    @cached_property
    def tally(self) -> Tally:
        """The tally for measures of ranking, whose squared weights carry their design effect."""
        return self.counts.tally.inflated(self.design_effect.ranking)

    @cached_property
    def rate_tally(self) -> Tally:
        """The tally for event rates, which take the design effect of calibration."""
        if self.odds_factor == 1:
            return self.forecast.tally
        return self.counts.tally.inflated(self.design_effect.calibration)

    @property
    def rows(self) -> int:
        return round(self.tally.total.rows)

    @property
    def size(self) -> float:
        """How many subjects the rows stand for: their weight or, where the weights are shares, their number."""
        total = self.tally.total
        return total.rows if total.weight < total.rows * LEAST_MEAN_WEIGHT else total.weight

    @property
    def events(self) -> int:
        return round(self.tally.events.total.rows)

    @property
    def excess(self) -> float:
        """The observed total less the predicted one."""
        return self.tally.events.total.weight - (self.mean_predicted.value or 0.0) * self.tally.total.weight

    @property
    def smaller_class(self) -> int:
        """What the policy's `min_events` is held against."""
        return self.evidence(self.events, self.rows - self.events)

    @staticmethod
    def evidence(events: int, others: int) -> int:
        return min(events, others)

    @property
    def lacking(self) -> Undefined | None:
        """Why the ranking cannot be measured."""
        return Undefined.AWAITING_OUTCOMES if self.is_waiting else lacking(self.tally)

    @property
    def lacking_probabilities(self) -> Undefined | None:
        if not self.is_probability:
            return Undefined.NOT_A_PROBABILITY
        return None if len(self.tally) else self.lacking

    @property
    def is_all_or_nothing(self) -> bool:
        """Whether there are probabilities, and each is exactly 0 or 1."""
        return self.is_probability and 0 < len(self.tally) <= 2 and set(self.tally.scores.tolist()) <= {0.0, 1.0}

    @property
    def is_rare(self) -> bool:
        return not self.lacking and self.tally.base_rate < RARE

    @property
    def skill(self) -> Skill:
        """What AUC's interval shows about the ranking."""
        if self.lacking:
            return "none"
        if len(self.tally) == 1:
            return "constant"
        return "real" if self.auc.above(0.5) else "inverted" if self.auc.below(0.5) else "unproven"

    @property
    def hangs_on_one_row(self) -> bool:
        """Whether a single row holds so much of the outcome that it sets the width of Gini's interval."""
        return False

    def metrics(self, names: tuple[str, ...] | None = None) -> dict[str, Estimate]:
        found = {}
        for name in self.all_metrics if names is None else names:
            is_new = name not in vars(self)
            found[name] = getattr(self, name)
            if is_new:
                self._release_working_arrays()
        return found

    def _release_working_arrays(self) -> None:
        if len(self.counts.tally) > HUGE:
            memory.release()

    def rounding(self, digits: int | None) -> Rounding | None:
        """What it did to the figures that the scores were rounded to so many digits."""
        return Rounding.of(self.tally, digits)

    @property
    def drifting(self) -> Slice:
        """The values whose PSI is watched."""
        return self.counts

    @property
    def drift_edges(self) -> tuple[float, ...]:
        """The edges of their bins, where these rows are the baseline."""
        return frozen_edges(self.counts.population)

    def coincidence(self, with_outcomes: bool) -> float:
        """The chance that another period of as many rows has the very same scores, or the same outcomes too."""
        return 0.0

    def doubts(self, config: Config) -> Iterator[Doubt]:
        yield from ()

    @cached_property
    def precedent(self) -> Precedent:
        return Precedent(self.smaller_class, self.metrics(("gini", "oe_ratio")))

    def tested_auc(self, is_thin: bool, like: Sequence[Precedent] = ()) -> Estimate:
        """AUC for a test. With few events DeLong's variance can vanish, so that of a random order is its floor."""
        auc = self.auc
        if auc.value is None or not is_thin:
            return auc
        return Estimate.normal(auc.value, max((auc.se or 0.0) ** 2, ranking.null_variance(self.tally)), 0.0, 1.0)

    def variance_without_rise(self, before: float, like: Sequence[Precedent]) -> float:
        """AUC's variance, had it stayed as before: its own shrinks as it nears 1."""
        return max((self.auc.se or 0.0) ** 2, ranking.null_variance(self.tally) * 4 * before * (1 - before))

    @property
    def implied_auc(self) -> Estimate | None:
        """The AUC that the probabilities would have if they were true."""
        return ranking.implied_auc(self.forecast.tally)

    def level_p(self, is_thin: bool, correlation: float = 0.0, like: Sequence[Precedent] = ()) -> float | None:
        """The two-sided p-value of O/E. `correlation` is the share of the variance that a common shock makes."""
        tally = self.forecast.tally
        return probability.correlated_level_p(tally, correlation) if correlation else probability.level_p(tally)

    def level_error(self, like: Sequence[Precedent]) -> float | None:
        """The standard error of log O/E, for a kind whose count of events does not show what a test could miss."""
        return None

    def slope_p(self, like: Sequence[Precedent] = ()) -> float:
        slope = self.calibration_slope
        return two_sided(z_score((slope.value or 0.0) - 1, slope.se or 0.0))

    def stands_out_p(self, whole: "Performance") -> float:
        """The p-value that these rows are off by more than the rest of the whole, in the direction that they are."""
        return probability.stands_out_p(self.forecast.tally, whole.forecast.tally, (self.oe_ratio.value or 0.0) > 1)

    def _ranked(self, compute: Callable[[], Estimate]) -> Estimate:
        return Estimate.undefined(self.lacking) if self.lacking else compute()

    def _forecast(self, compute: Callable[[Tally], Estimate]) -> Estimate:
        return (
            Estimate.undefined(self.lacking_probabilities)
            if self.lacking_probabilities
            else compute(self.forecast.tally)
        )

    @cached_property
    def resamples(self) -> Resamples:
        return Resamples.of(self.tally, CELLS_IN_A_PERIOD if self.period else CELLS)

    def release_resamples(self) -> None:
        """Free the replicates, which take megabytes. They are seeded, so any later use draws the same again."""
        vars(self).pop("resamples", None)

    @cached_property
    def event_rate(self) -> Estimate:
        tally = self.rate_tally
        measured = rate(tally.events.total, tally.non_events.total, self.lacking or Undefined.NO_ROWS)
        return Estimate(measured.value) if self.rate_is_stated else measured

    @property
    def population(self) -> ValueCounts:
        """The scores of all rows, with or without an outcome, and with the design effect of rates."""
        population = self.counts.population
        return replace(population, mass=population.mass.inflated(self.design_effect.calibration))

    @cached_property
    def mean_score(self) -> Estimate:
        """The mean over all rows with a score, whether or not they have an outcome."""
        return self.population.mean

    @cached_property
    def auc(self) -> Estimate:
        return self._ranked(lambda: ranking.auc(self.tally))

    @property
    def gini(self) -> Estimate:
        return self.auc.rescaled(2, -1)

    @cached_property
    def ks(self) -> Estimate:
        return self._ranked(lambda: ranking.ks(self.tally, self.resamples))

    @cached_property
    def ks_cutoff(self) -> Estimate:
        return self._ranked(lambda: Estimate(ranking.ks_cutoff(self.tally)))

    @cached_property
    def average_precision(self) -> Estimate:
        return self._ranked(lambda: ranking.average_precision(self.tally, self.resamples))

    @cached_property
    def break_even_point(self) -> Estimate:
        return self._ranked(lambda: gains.break_even_point(self.tally, self.resamples))

    @cached_property
    def top_decile_lift(self) -> Estimate:
        return self.gain_at(0.1).rescaled(10)

    def gain_at(self, depth: float) -> Estimate:
        return self._ranked(lambda: gains.gain_at(self.tally, self.resamples, depth))

    @cached_property
    def curves(self) -> Curves:
        return curves(self.tally)

    @cached_property
    def lift_curve(self) -> LiftCurve:
        return lift_curve(self.tally, self.resamples)

    @cached_property
    def histogram(self) -> Histogram:
        return histogram(self.tally)

    @cached_property
    def _band_tables(self) -> dict[int, tuple[Band, ...]]:
        return {}

    def bands(self, count: int = 10) -> tuple[Band, ...]:
        if count not in self._band_tables:
            starts = band_starts(self.tally, count)
            self._band_tables[count] = band_table(self.rate_tally, starts, None if self.lacking else self.resamples)
        return self._band_tables[count]

    def at_cutoff(self, cutoff: float, beta: float = 1.0) -> Confusion:
        return confusion(self.rate_tally, cutoff, beta)

    @cached_property
    def cutoff_metrics(self) -> dict[str, Estimate]:
        """The cut-off in use with its figures; nothing without one. The flag rate is that of all rows with a score."""
        if self.cutoff is None:
            return {}
        rates = self.rates_at(self.cutoff, self.lacking)
        return {
            "cutoff": Estimate(self.cutoff),
            "flag_rate": rate(*self.flagged_at(self.cutoff)),
            "precision": rates["precision"],
            "recall": rates["recall"],
        }

    def flagged_at(self, cutoff: float) -> tuple[Total, Total]:
        """Of all rows with a score, those that a cut-off flags and the others."""
        scores = self.population
        is_flagged = scores.values >= cutoff if self.tally.higher_is_event else scores.values <= cutoff
        return scores.mass[is_flagged].total, scores.mass[~is_flagged].total

    def rates_at(self, cutoff: float, without_rows: Undefined | None) -> dict[str, Estimate]:
        """The recall, false positive rate and precision of a cut-off. `without_rows` is why none may exist."""
        tally = self.rate_tally
        edge = tally.cells_flagged_at(cutoff)
        caught = tally.events[:edge].total
        false_alarms = tally.non_events[:edge].total
        no_rows = None if len(tally) else without_rows
        return {
            "recall": rate(caught, tally.events[edge:].total, no_rows or Undefined.NO_EVENTS),
            "fpr": rate(false_alarms, tally.non_events[edge:].total, no_rows or Undefined.NO_NON_EVENTS),
            "precision": rate(caught, false_alarms, no_rows or Undefined.NOBODY_FLAGGED),
        }

    @cached_property
    def at_ks_cutoff(self) -> Confusion | None:
        return None if self.ks_cutoff.value is None else self.at_cutoff(self.ks_cutoff.value)

    @cached_property
    def log_loss(self) -> Estimate:
        return self._forecast(probability.log_loss)

    @cached_property
    def brier(self) -> Estimate:
        return self._forecast(probability.brier)

    @cached_property
    def mean_predicted(self) -> Estimate:
        return self._forecast(probability.mean_predicted)

    @cached_property
    def oe_ratio(self) -> Estimate:
        return self._forecast(probability.oe_ratio)

    @cached_property
    def calibration_intercept(self) -> Estimate:
        return self._forecast(logistic.calibration_intercept)

    @cached_property
    def calibration_line(self) -> logistic.LogisticLine:
        """The logistic fit of the outcomes on the log-odds. It needs probabilities."""
        return logistic.calibration_line(self.forecast.counts.tally.inflated(self.design_effect.slope))

    @cached_property
    def calibration_slope(self) -> Estimate:
        return self._forecast(lambda _: self.calibration_line.slope)

    @cached_property
    def expected_events(self) -> float:
        """How many of the rows would be events if the probabilities were true; 0 for a score."""
        if self.lacking_probabilities:
            return 0.0
        tally = self.forecast.tally
        sample = tally.events.total if self.events else tally.total
        return probability.expected_weight(tally) * sample.rows / sample.weight

    @cached_property
    def spiegelhalter(self) -> probability.Test:
        reason = self.lacking_probabilities
        return probability.Test.undefined(reason) if reason else probability.spiegelhalter(self.forecast.tally)

    @property
    def spiegelhalter_z(self) -> Estimate:
        return self.spiegelhalter.statistic

    @cached_property
    def _blocks(self) -> Integers:
        blocks = recalibration.isotonic_blocks(self.tally)
        self._release_working_arrays()
        return blocks

    @cached_property
    def isotonic_map(self) -> recalibration.IsotonicMap:
        return recalibration.isotonic_map(self.tally, self._blocks)

    def _parts(self, loss: Estimate, measure: recalibration.Measure) -> recalibration.Decomposition:
        if loss.value is None:
            return recalibration.Decomposition(loss, loss, loss)
        return recalibration.decompose(loss, measure, self.rate_tally.pooled(self._blocks))

    @cached_property
    def brier_parts(self) -> recalibration.Decomposition:
        return self._parts(self.brier, probability.brier)

    @cached_property
    def log_loss_parts(self) -> recalibration.Decomposition:
        return self._parts(self.log_loss, probability.log_loss)

    @property
    def miscalibration(self) -> Estimate:
        return self.brier_parts.miscalibration

    @property
    def discrimination(self) -> Estimate:
        return self.brier_parts.discrimination

    @property
    def uncertainty(self) -> Estimate:
        return self.brier_parts.uncertainty
