"""A predicted amount, such as a claim cost or a customer's spend. Its events are the rows whose outcome is not 0."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import ClassVar

import numpy as np

from reportgen.config.schema import Config
from reportgen.metrics.amount_groups import AmountSums, amount_terms
from reportgen.metrics.amount_pairs import AmountPair
from reportgen.metrics.amounts import (
    AmountBand,
    Amounts,
    Figure,
    Lorenz,
    band_table,
    estimate_of,
    mean_estimate,
    ratio_estimate,
)
from reportgen.metrics.dependence import TERMS, terms_of
from reportgen.metrics.distribution import Rounding
from reportgen.metrics.estimate import Estimate, Undefined
from reportgen.metrics.influence import Linearised, t_test
from reportgen.metrics.joint import JointCounts
from reportgen.metrics.tally import Floats, Mass
from reportgen.sources.counting.sums import JointCounter, Terms, UsableRows
from reportgen.sources.rows import Exclusion, Rows
from reportgen.tasks.figures import COPIES_OUTCOME, KindPerformance
from reportgen.tasks.performance import Doubt, Performance, Precedent, Skill
from reportgen.tasks.target import Breach, Target, faults_behind
from reportgen.tasks.task import Task

LARGE_ROW = 0.1  # the share of the total from which one row is worth a warning
LEAST_ROWS = 100  # with fewer, a row holds that share as a matter of course
COPY = 0.9999  # the R² from which a prediction is taken for a copy of the outcome
SAME_EXPOSURE = 0.001  # a gain in log-likelihood, for each unit of the actual, that tells nothing


@dataclass(frozen=True)
class AmountCounting:
    """Counts each combination of the predictions and the actual for one unit of exposure, weighted by exposure."""

    power: float
    """That of the deviance by which two models are compared."""

    def prepare(self, rows: Rows) -> Rows:
        outcome = np.zeros(len(rows.exclusions)) if rows.outcome is None else np.nan_to_num(rows.outcome)
        rows = replace(rows, outcome=outcome, is_event=outcome != 0)
        return rows if rows.exposure is None else self._per_unit(rows, outcome, rows.exposure)

    def _per_unit(self, rows: Rows, outcome: Floats, exposure: Floats) -> Rows:
        has_units = exposure > 0
        is_lacking = ~has_units & (rows.outcome_exclusions == Exclusion.NONE)
        exclusions = np.where(is_lacking, np.uint8(Exclusion.NO_EXPOSURE), rows.outcome_exclusions)
        return replace(rows, outcome=outcome / np.where(has_units, exposure, 1.0), outcome_exclusions=exclusions)

    def units(self, rows: UsableRows) -> Floats | None:
        """What each row's weight is multiplied by."""
        return rows.exposure

    def cells_of(self, rows: UsableRows) -> tuple[list[Floats], Mass]:
        units = self.units(rows)
        return [*rows.scores, rows.outcome], rows.mass if units is None else rows.mass.reweighted(units)

    def counter(self, models: int) -> JointCounter:
        return JointCounter(self.cells_of, models + 1)

    def for_levels(self) -> "AmountCounting":
        return self

    def influence(self, sums: JointCounts, models: int, is_summary: bool) -> Callable[[UsableRows], Floats]:
        if not len(sums):
            return lambda rows: np.zeros((TERMS, len(rows.index)))
        scale = float(np.abs(sums.keys[models]).mean()) or 1.0
        if not is_summary:
            return partial(self._terms, sums, self._cell_terms(sums, models, scale))

        def among_the_cells(rows: UsableRows) -> Floats:
            """With no weight, the rows change no figure."""
            added = JointCounts(tuple(self.cells_of(rows)[0]), Mass.unweighted(np.zeros(len(rows.index))))
            both = JointCounts.pool([sums, added])
            return self._terms(both, self._cell_terms(both, models, scale), rows)

        return among_the_cells

    def _cell_terms(self, sums: JointCounts, models: int, scale: float) -> Floats:
        """For a pair, the ordered Gini stands for the ranking, and the deviance saved for the slope."""
        if models == 1:
            amounts = Amounts.of(sums)
            figures = self.ranking(amounts), amounts.slope
        else:
            pair = AmountPair(sums, self.power)
            figures = pair.ordered_gini, pair.loss_saved
        ranking, slope = (np.zeros(len(sums)) if isinstance(each, Undefined) else each.influence for each in figures)
        return terms_of(sums.keys[models] / scale, sums.keys[0] / scale, ranking, slope)

    def ranking(self, amounts: Amounts) -> Figure:
        return amounts.normalised_gini

    def _terms(self, sums: JointCounts, terms: Floats, rows: UsableRows) -> Floats:
        own = terms[:, sums.find(self.cells_of(rows)[0])]
        units = self.units(rows)
        return own if units is None else own * units


class AmountPerformance(KindPerformance):
    """One model's figures for an amount. Its Gini is the normalised one."""

    mean_name = "mean_actual"
    all_metrics: ClassVar[tuple[str, ...]] = (
        "mean_actual", "mean_predicted", "bias", "oe_ratio", "calibration_slope", "gini", "normalised_gini",
        "lorenz_gini", "spearman", "top_decile_lift", "mae", "rmse", "r2", "poisson_deviance", "poisson_d2",
        "tweedie_deviance", "tweedie_d2", "gamma_deviance", "gamma_d2",
    )  # fmt: skip
    period_metrics = ("mean_actual", "gini", "oe_ratio", "calibration_slope", "mae", "rmse")
    level_metrics = ("mean_actual", "mean_predicted", "gini", "oe_ratio")
    compared_metrics = ("mean_actual", "gini", "rmse", "oe_ratio", "calibration_slope")
    is_noisy = True
    levels_must_rank = False
    may_have_heavy_tail: ClassVar[bool] = True

    @property
    def sums(self) -> JointCounts:
        assert isinstance(self.counts.sums, JointCounts)
        return self.counts.sums

    @cached_property
    def amounts(self) -> Amounts:
        """It needs rows."""
        return Amounts.of(self.sums)

    def release_resamples(self) -> None:
        """Free the cells' influences, which take as much room as the counts do."""
        for name in ("amounts", "lorenz"):
            vars(self).pop(name, None)

    @property
    def is_forecast(self) -> bool:
        return self.predicts_outcome

    @staticmethod
    def evidence(events: int, others: int) -> int:
        return events

    @property
    def lacking(self) -> Undefined | None:
        return self.gini.reason

    @property
    def skill(self) -> Skill:
        return "constant" if len(self.tally) == 1 and not self.lacking else super().skill

    @property
    def hangs_on_one_row(self) -> bool:
        return self.amounts.largest_share > LARGE_ROW

    @property
    def expected_events(self) -> float:
        return 0.0

    @property
    def excess(self) -> float:
        return -self.amounts.bias.value * self.amounts.mass.total.weight if self.rows else 0.0

    def rounding(self, digits: int | None) -> Rounding | None:
        digits = self.sums.digits or digits
        return Rounding(digits, None) if digits else None

    def measure(self, compute: Callable[[Amounts], Estimate]) -> Estimate:
        return Estimate.undefined(self._without_rows) if self._without_rows else compute(self.amounts)

    def _of_forecast(self, compute: Callable[[Amounts], Estimate]) -> Estimate:
        return self.measure(compute) if self.is_forecast else Estimate.undefined(Undefined.NOT_A_FORECAST)

    def _of_level(self, figure: Callable[[Amounts], Figure], *limits: float) -> Estimate:
        return self._of_forecast(lambda amounts: estimate_of(figure(amounts), self.design_effect.calibration, *limits))

    def _of_ranking(self, figure: Callable[[Amounts], Figure], *limits: float) -> Estimate:
        return self.measure(lambda amounts: estimate_of(figure(amounts), self.design_effect.ranking, *limits))

    @cached_property
    def mean_actual(self) -> Estimate:
        return self.measure(lambda own: mean_estimate(own.mean_actual, own.actual, self.design_effect.calibration))

    @cached_property
    def mean_predicted(self) -> Estimate:
        return self._of_level(lambda amounts: amounts.mean_predicted)

    @cached_property
    def bias(self) -> Estimate:
        return self._of_level(lambda amounts: amounts.bias)

    @cached_property
    def oe_ratio(self) -> Estimate:
        return self._of_forecast(lambda amounts: ratio_estimate(amounts.oe_ratio, self.design_effect.calibration))

    @cached_property
    def calibration_slope(self) -> Estimate:
        return self._of_forecast(lambda amounts: estimate_of(amounts.slope, self.design_effect.slope))

    @cached_property
    def normalised_gini(self) -> Estimate:
        return self._with_large_row(self._of_ranking(lambda amounts: amounts.normalised_gini, -1.0, 1.0), 1.0)

    def _with_large_row(self, gini: Estimate, limit: float = math.inf) -> Estimate:
        """A row that makes most of a Gini leaves no residual. So the error is at least that of placing it at random."""
        if gini.value is None or gini.se is None or not self.hangs_on_one_row:
            return gini
        return Estimate.normal(gini.value, max(gini.se**2, self.amounts.largest_share**2 / 3), -limit, limit)

    @property
    def gini(self) -> Estimate:
        return self.normalised_gini

    @cached_property
    def lorenz_gini(self) -> Estimate:
        return self._with_large_row(self._of_ranking(lambda amounts: amounts.lorenz_gini))

    @cached_property
    def spearman(self) -> Estimate:
        return self._of_ranking(lambda amounts: amounts.spearman, -1.0, 1.0)

    @cached_property
    def mae(self) -> Estimate:
        return self._of_level(lambda amounts: amounts.mae, 0.0)

    @cached_property
    def rmse(self) -> Estimate:
        return self._of_level(lambda amounts: amounts.mean((amounts.actual - amounts.predicted) ** 2).root(), 0.0)

    def deviance(self, power: float) -> Estimate:
        return self._of_level(lambda amounts: amounts.deviance(power), 0.0)

    def explained(self, power: float) -> Estimate:
        return self._of_level(lambda amounts: amounts.explained(power), -math.inf, 1.0)

    @property
    def power(self) -> float:
        """That of the Tweedie deviance."""
        assert self.outcome
        return self.outcome.tweedie_power

    @property
    def is_never_negative(self) -> bool:
        return bool(self.amounts.actual.min() >= 0 and (self.amounts.predicted.min() >= 0 or not self.is_forecast))

    r2 = cached_property(lambda self: self.explained(0))
    poisson_deviance = cached_property(lambda self: self.deviance(1))
    poisson_d2 = cached_property(lambda self: self.explained(1))
    tweedie_deviance = cached_property(lambda self: self.deviance(self.power))
    tweedie_d2 = cached_property(lambda self: self.explained(self.power))
    gamma_deviance = cached_property(lambda self: self.deviance(2))
    gamma_d2 = cached_property(lambda self: self.explained(2))

    @cached_property
    def lorenz(self) -> Lorenz:
        """It needs a total above 0."""
        return Lorenz(self.amounts, self.amounts.by_prediction, self.design_effect.ranking)

    @property
    def best_lorenz(self) -> Lorenz:
        """That of ordering the rows by their actual amounts."""
        return Lorenz(self.amounts, self.amounts.by_actual)

    def gain_at(self, depth: float) -> Estimate:
        reason = self.lorenz_gini.reason
        return Estimate.undefined(reason) if reason else self.lorenz.gain_at(depth)

    @cached_property
    def _amount_bands(self) -> dict[int, tuple[AmountBand, ...]]:
        return {}

    def amount_bands(self, count: int = 10) -> tuple[AmountBand, ...]:
        if count not in self._amount_bands and self.rows:
            self._amount_bands[count] = band_table(self.amounts, count, self.design_effect.calibration)
        return self._amount_bands.get(count, ())

    def _error(self, name: str, like: Sequence[Precedent]) -> float:
        """A standard error for a test: at least what other rows' would be, with as few outcomes that are not 0.

        Rows that happen to hold no large amount show too small an error, just when their figure is off.
        """
        own: Estimate = getattr(self, name)
        is_relative = name == "oe_ratio"
        errors = [own.se or 0.0]
        for other in like:
            found = other.estimates.get(name)
            if found and found.se and found.value:
                scale = abs((own.value or 0.0) / found.value) if is_relative else 1.0
                errors.append(found.se * scale * math.sqrt(other.smaller_class / self.smaller_class))
        return max(errors)

    @property
    def _most_freedom(self) -> float:
        return (self.design_effect.subjects or math.inf) - 1 or 1

    @cached_property
    def _freedoms(self) -> dict[str, float]:
        figures = {"oe_ratio": self.amounts.oe_ratio, "calibration_slope": self.amounts.slope}
        most = self._most_freedom
        return {name: min(each.freedom, most) for name, each in figures.items() if isinstance(each, Linearised)}

    def _ratio_p(self, expected: float, like: Sequence[Precedent]) -> float:
        """On the log scale, where there is one."""
        ratio = self.oe_ratio.value or 0.0
        gap = ratio * math.log(ratio / expected) if min(ratio, expected) > 0 else ratio - expected
        return t_test(gap, self._error("oe_ratio", like), self._freedoms["oe_ratio"])

    def level_p(self, is_thin: bool, correlation: float = 0.0, like: Sequence[Precedent] = ()) -> float | None:
        """A t-test is slow to see a rise under a heavy tail, so a rise is also tested by empirical likelihood."""
        if is_thin:
            return None
        p = self._ratio_p(1.0, like)
        is_rise = self.may_have_heavy_tail and (self.oe_ratio.value or 0.0) > 1 and self.is_never_negative
        return min(p, 2 * self._excess_p) if is_rise else p

    @cached_property
    def _excess_p(self) -> float:
        return self.amounts.excess_p(self.design_effect.calibration, min(self._most_freedom, max(self.events - 1, 1)))

    def level_error(self, like: Sequence[Precedent]) -> float | None:
        ratio = self.oe_ratio.value or 0.0
        return self._error("oe_ratio", like) / ratio if ratio > 0 else None

    def slope_p(self, like: Sequence[Precedent] = ()) -> float:
        gap = (self.calibration_slope.value or 0.0) - 1
        return t_test(gap, self._error("calibration_slope", like), self._freedoms["calibration_slope"])

    def stands_out_p(self, whole: Performance) -> float:
        ratio, overall = self.oe_ratio.value or 0.0, whole.oe_ratio.value or 0.0
        is_further = (ratio > overall) == (ratio > 1)
        return self._ratio_p(overall, [whole.precedent]) if is_further and self.rows < whole.rows else 1.0

    def tested_auc(self, is_thin: bool, like: Sequence[Precedent] = ()) -> Estimate:
        """With too few outcomes, the interval is so wide that it shows nothing."""
        if self.auc.value is None:
            return self.auc
        return Estimate.normal(self.auc.value, 1.0 if is_thin else (self._error("gini", like) / 2) ** 2, 0.0, 1.0)

    def doubts(self, config: Config) -> Iterator[Doubt]:
        if not self.rows:
            return
        if self.is_forecast and self.skill == "inverted" and self.smaller_class >= config.policy.min_events:
            what = "seems inverted: its Gini is clearly below 0."
            yield Doubt("reversed", what, "Check the signs of the outcome and of the prediction.")
        if self.rows >= LEAST_ROWS and (self.r2.value or 0.0) > COPY:
            yield COPIES_OUTCOME
        if self.rows >= LEAST_ROWS and self.model == config.champion and self.hangs_on_one_row:
            what = f"has one row that holds {self.amounts.largest_share:.0%} of the actual total."
            mend = "Every figure hangs on it. Check that it is no error; if large amounts are capped, cap it."
            yield Doubt("large_row", what, mend, {"share": self.amounts.largest_share})
        yield from self._mistaken_units(config)

    def _mistaken_units(self, config: Config) -> Iterator[Doubt]:
        """O/E is far off, and would be near 1 if the prediction were a row's total, or the outcome a rate."""
        ratio = self.oe_ratio
        if not config.exposure or not (ratio.above(1.25) or ratio.below(0.8)):
            return
        amounts = self.amounts
        mass = amounts.mass
        totals = self.tally.everyone.weight @ self.tally.scores
        as_totals = amounts.mean_actual.value * mass.total.weight / totals if totals > 0 else 0.0
        would_fit = as_totals > 0 and abs(math.log(as_totals)) < abs(math.log(max(ratio.value or 0.0, 1e-9))) / 4
        if would_fit and (config.weight or not self._follows_exposure(float(totals))):
            what = f"has an O/E of {ratio.value:.3g}, which would be {as_totals:.2f} without the exposure."
            mend = "With exposure, the outcome is the row's total, and the prediction is for one unit. Check both."
            yield Doubt("mistaken_units", what, mend, {"ratio": as_totals})

    def _follows_exposure(self, totals: float) -> bool:
        """Whether the rows' totals are likelier (Poisson) in proportion to wm than to m, whose sum is `totals`."""
        amounts = self.amounts
        if not self.is_never_negative:
            return False
        mass = amounts.mass
        usual = mass.weight @ amounts.predicted / totals
        shares = mass.weight * amounts.actual / (mass.weight @ amounts.actual)
        return bool(shares @ np.log(mass.weight / mass.rows / usual) > SAME_EXPOSURE)


@dataclass(frozen=True)
class AmountTarget(Target):
    """The actual amounts against the predicted ones."""

    is_per_unit: bool = True
    """Whether a row weighs as much as its exposure."""

    name = "amount"
    sums_type = AmountSums

    def concerns(self, breach: Breach) -> bool:
        return breach.metric in (None, "gini", "normalised_gini", "somers_d", "gauc", "oe_ratio")

    def terms(self, rows: UsableRows) -> Terms:
        [predicted] = rows.scores
        mass = rows.mass.reweighted(rows.exposure) if self.is_per_unit and rows.exposure is not None else rows.mass
        return Terms(predicted, rows.rows.is_event[rows.index], mass, amount_terms(predicted, rows.outcome, mass))

    def sums_of(self, own: Performance) -> AmountSums:
        assert isinstance(own, AmountPerformance)
        return AmountSums.of(own.amounts) if own.rows else AmountSums(np.zeros((1, 1, 1, AmountSums.quantities)))


def amount_targets(
    whole: Performance, breaches: Sequence[Breach], is_forecast: bool, is_per_unit: bool = True
) -> list[Target]:
    """A model that seems inverted is not searched."""
    if any(each.is_inverted for each in breaches):
        return []
    faults = faults_behind(breaches, is_forecast)
    names = {each.id for each in breaches}
    has_slope = "calibration_slope" in names
    is_level_off = "calibration_level" in names or any("oe_ratio" in (each.code, each.metric) for each in breaches)
    is_level_off = is_level_off or ("lgd_backtest" in names and not has_slope)
    target = AmountTarget((*faults, "slope") if has_slope else faults, is_per_unit=is_per_unit)
    return [target if is_level_off else replace(target, incidental=("calibration",))]


AMOUNT = Task(
    name="amount",
    performance=AmountPerformance,
    counting=lambda config: AmountCounting(config.outcome.tweedie_power),
    checks=(
        "ranking", "gini_fall", "leakage", "calibration_level", "calibration_slope", "segments", "score_psi",
        "feature_psi", "data_quality", "assignment", "effect", "qini",
    ),
    presets={
        "validation": "summary diagnosis data uplift deciles lift calibration errors stability features "
        "comparison segments scope findings opinion methods provenance",
        "monitoring": "status diagnosis uplift trends drift features deciles segments comparison findings methods "
        "provenance",
    },
    templates=("amount",),
    number_format="sig",
    omitted_warnings=("predicted_label", "single_class", "inverted", "few_events", "copied_rows", "outcomes_left_out"),
    targets=amount_targets,
)  # fmt: skip
