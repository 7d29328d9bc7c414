"""A loss given default or a credit conversion factor: an amount that is a share, with each facility counted once."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from reportgen.config.schema import Config
from reportgen.metrics.amounts import Amounts, Figure, Lorenz, estimate_of
from reportgen.metrics.estimate import Estimate, Undefined
from reportgen.metrics.joint import JointCounts
from reportgen.metrics.lgd import Contingency, LgdSegment, Scale, TTest, back_test
from reportgen.metrics.tally import Floats, Mass
from reportgen.sources.counting.sums import JointCounter, UsableRows
from reportgen.sources.rows import Rows
from reportgen.tasks.amount import AMOUNT, AmountCounting, AmountPerformance, amount_targets
from reportgen.tasks.performance import Doubt, Skill

MOST_SHARE = 2.0  # a column with a quarter of its values above this is taken for percentages


@dataclass(frozen=True)
class LgdCounting(AmountCounting):
    """Every row is an event. The exposure, which weighs only two figures, is a further key of one model's counts."""

    def prepare(self, rows: Rows) -> Rows:
        outcome = np.zeros(len(rows.exclusions)) if rows.outcome is None else rows.outcome
        return replace(rows, outcome=outcome, is_event=np.ones(len(outcome), bool))

    def units(self, rows: UsableRows) -> None:
        return None

    def cells_of(self, rows: UsableRows) -> tuple[list[Floats], Mass]:
        keys, mass = super().cells_of(rows)
        exposure = np.zeros(len(rows.index)) if rows.exposure is None else rows.exposure
        return [*keys, exposure][:3], mass

    def counter(self, models: int) -> JointCounter:
        return JointCounter(self.cells_of, 3)

    def ranking(self, amounts: Amounts) -> Figure:
        return Contingency(amounts, Scale.of(amounts.by_prediction.values, amounts.mass.total.rows)).somers_d


class LgdPerformance(AmountPerformance):
    """One model's figures for an LGD or a CCF. Its Gini is Somers' D."""

    all_metrics = (
        *AmountPerformance.all_metrics,
        "t_statistic", "t_p", "somers_d", "gauc", "loss_capture_ratio", "loss_shortfall",
    )  # fmt: skip
    may_have_heavy_tail = False

    @cached_property
    def scale(self) -> Scale:
        """That of the whole dataset, so that every period and level has the same."""
        tally = (self.dataset_counts or self.counts).tally
        return Scale.of(tally.scores, tally.total.rows)

    @property
    def contingency(self) -> Contingency:
        return Contingency(self.amounts, self.scale)

    @property
    def lacking(self) -> Undefined | None:
        return self.mean_actual.reason

    @property
    def skill(self) -> Skill:
        return "constant" if self.somers_d.reason == Undefined.ONE_SEGMENT else super().skill

    @cached_property
    def somers_d(self) -> Estimate:
        return self._of_ranking(lambda _: self.contingency.somers_d, -1.0, 1.0)

    @property
    def gini(self) -> Estimate:
        """Estimates that all lie in one segment rank nothing."""
        return Estimate.normal(0.0, 0.0) if self.somers_d.reason == Undefined.ONE_SEGMENT else self.somers_d

    @property
    def gauc(self) -> Estimate:
        return self.somers_d.rescaled(0.5, 0.5)

    @property
    def t_statistic(self) -> Estimate:
        return self.measure(lambda amounts: TTest.of(amounts, self.design_effect.calibration).statistic)

    @property
    def t_p(self) -> Estimate:
        return self.measure(lambda amounts: TTest.of(amounts, self.design_effect.calibration).p)

    @cached_property
    def lgd_segments(self) -> list[LgdSegment]:
        return [] if self.lacking else back_test(self.amounts, self.scale, self.design_effect.calibration)

    @cached_property
    def by_exposure(self) -> Amounts | None:
        """The facilities with an exposure, weighted by it."""
        predicted, actual, exposure = self.sums.keys
        kept = exposure > 0
        if self.lacking or not kept.any():
            return None
        return Amounts.of(JointCounts((predicted[kept], actual[kept]), self.sums.mass[kept].reweighted(exposure[kept])))

    @property
    def _no_exposure(self) -> Estimate:
        return Estimate.undefined(self.lacking or Undefined.NO_EXPOSURE)

    @cached_property
    def loss_capture_ratio(self) -> Estimate:
        """The normalised Gini, weighted by exposure."""
        own = self.by_exposure
        return estimate_of(own.normalised_gini, self.design_effect.ranking, -1.0, 1.0) if own else self._no_exposure

    @cached_property
    def loss_shortfall(self) -> Estimate:
        """1 - the estimated loss over the realised one."""
        own = self.by_exposure
        if own is None or own.mean_actual.value <= 0:
            return Estimate.undefined(Undefined.NO_TOTAL) if own else self._no_exposure
        return own.mean_predicted.over(own.mean_actual).rescaled(-1, 1).estimate(self.design_effect.calibration)

    @property
    def capture_curves(self) -> tuple[Lorenz, Lorenz]:
        """The share of the loss against that of the exposure, by estimate and at best. It needs the ratio to exist."""
        own = self.by_exposure
        assert own
        return Lorenz(own, own.by_prediction, self.design_effect.ranking), Lorenz(own, own.by_actual)

    def doubts(self, config: Config) -> Iterator[Doubt]:
        yield from super().doubts(config)
        if self.rows and any(np.mean(each > MOST_SHARE) > 0.25 for each in self.sums.keys[:2]):
            what = "has many estimated or realised values above 2, which is 200%."
            yield Doubt("not_shares", what, "Both columns hold shares, with 0.45 for 45%. Divide percentages by 100.")

    def _mistaken_units(self, config: Config) -> Iterator[Doubt]:
        yield from ()


LGD = replace(
    AMOUNT,
    name="lgd",
    performance=LgdPerformance,
    counting=lambda config: LgdCounting(config.outcome.tweedie_power),
    checks=(*(AMOUNT.checks or ()), "lgd_backtest"),
    presets={
        "validation": "summary diagnosis data lgd_backtest gauc loss_capture deciles calibration errors stability "
        "features comparison segments scope findings opinion methods provenance",
        "monitoring": "status diagnosis trends drift features lgd_backtest segments comparison findings methods "
        "provenance",
    },
    templates=("lgd", "amount"),
    number_format="pct",
    targets=partial(amount_targets, is_per_unit=False),
    omitted_warnings=(*AMOUNT.omitted_warnings, "possible_sentinels"),
)
