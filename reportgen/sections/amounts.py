"""The sections for a predicted amount: deciles, lift, calibration, errors, the comparison of models and the brief."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Literal, TypeVar

from reportgen.config.fields import Settings
from reportgen.metrics.amount_pairs import AmountPair, DoubleLiftBand
from reportgen.metrics.amounts import AmountBand, estimate_of
from reportgen.metrics.estimate import Estimate, clear_of_chance
from reportgen.metrics.joint import JointCounts
from reportgen.sections.base import BriefOptions, DepthOptions, Entry, NoOptions, PlainBrief, Section, under
from reportgen.tasks.amount import AmountPerformance

OptionsT = TypeVar("OptionsT", bound=Settings)
BRIEF_DEPTH = 0.2
BRIEF_STEPS = (0.05, 0.1, 0.2, 0.3, 0.5, 0.75, 1.0)
NEGLIGIBLE = 1e-9  # a share of the deviance that rounding could save


class AmountSection(Section[OptionsT]):
    kinds: ClassVar[tuple[str, ...]] = ("amount", "lgd")

    @property
    def focus(self) -> AmountPerformance:
        assert isinstance(self.study.focus, AmountPerformance)
        return self.study.focus

    @property
    def everything(self) -> list[AmountPerformance]:
        return [each for each in self.study.everything if isinstance(each, AmountPerformance)]


class BandOptions(Settings):
    bands: int = 10


class AmountDeciles(AmountSection[BandOptions]):
    name = "deciles"
    Options = BandOptions

    @property
    def belongs(self) -> bool:
        return not self.focus.is_waiting

    def shows(self, check: str) -> bool:
        """A monitoring report has no other section on the spread of the predictions."""
        return check == "calibration_slope" and bool(self.study.period)

    @property
    def bands(self) -> tuple[AmountBand, ...]:
        return self.focus.amount_bands(self.options.bands)

    @property
    def are_equal(self) -> bool:
        """Whether there are as many bands as were asked for, each within a tenth of its share."""
        count = self.options.bands
        return len(self.bands) == count and all(abs(band.share * count - 1) <= 0.1 for band in self.bands)

    def results(self) -> Iterator[Entry]:
        for performance in self.everything:
            yield under(performance, "deciles"), performance.amount_bands(self.options.bands)


class AmountLift(AmountSection[DepthOptions]):
    name = "lift"
    kinds = ("amount",)
    Options = DepthOptions
    prominence = 1
    checks = ("ranking", "leakage")

    @cached_property
    def gain(self) -> Estimate:
        return self.focus.gain_at(self.options.depth)

    @property
    def lift(self) -> Estimate:
        return self.gain.rescaled(1 / self.options.depth)

    @property
    def best_gain(self) -> Estimate:
        return self.focus.best_lorenz.gain_at(self.options.depth)

    @property
    def is_better(self) -> bool:
        """Whether both the top and the order as a whole beat chance."""
        return self.ranking_case == "real" and self.gain.above(self.options.depth)

    def results(self) -> Iterator[Entry]:
        yield under(self.focus, "lift"), {"depth": self.options.depth, "gain": self.gain, "lift": self.lift}


class AmountCalibration(AmountSection[BandOptions]):
    name = "calibration"
    Options = BandOptions
    prominence = 2
    checks = ("calibration_level", "calibration_slope")

    @property
    def bands(self) -> tuple[AmountBand, ...]:
        return self.focus.amount_bands(self.options.bands)

    @property
    def covered(self) -> int:
        """How many bands have the mean prediction within the interval of their mean actual."""
        pairs = ((band.mean_actual, band.mean_predicted) for band in self.bands)
        return sum(actual.low is not None and not (actual.above(at) or actual.below(at)) for actual, at in pairs)

    @property
    def extent(self) -> tuple[float, float]:
        """The lowest and the highest number that the chart holds."""
        ends = [end for band in self.bands for end in (band.mean_predicted, band.mean_actual.value or 0.0)]
        return min(ends), max(ends)


class Errors(AmountSection[NoOptions]):
    name = "errors"
    measures = ("mae", "rmse", "r2", "tweedie_deviance", "tweedie_d2", "poisson_deviance", "poisson_d2")
    measures += ("gamma_deviance", "gamma_d2")  # type: ignore[assignment]

    def shows(self, check: str) -> bool:
        return check.rpartition("_")[0] in self.measures

    @property
    def is_mostly_zero(self) -> bool:
        return self.focus.events < self.focus.rows / 2


@dataclass(frozen=True)
class Duel:
    """The champion against one challenger, on the rows that both scored."""

    challenger: str
    rows: int
    power: float
    """Of the deviance; 0 is the squared error."""
    loss_saved: Estimate
    ordered_gini: Estimate
    double_lift: list[DoubleLiftBand]
    conclusion: Literal["better", "worse", "unclear", "same", "too_few"]
    digits: int | None


class AmountComparison(AmountSection[NoOptions]):
    name = "comparison"
    prominence = 2

    @property
    def belongs(self) -> bool:
        return bool(self.duels) or (len(self.study.config.models) > 1 and not self.study.period)

    def duels_on(self, dataset: str) -> list[Duel]:
        config = self.study.config
        found = []
        for model, counted in self.study.datasets[dataset].pair_sums.items():
            sums = counted.sums
            assert isinstance(sums, JointCounts)
            if not len(sums):
                continue
            pair = AmountPair(sums, self.focus.power)
            effect = counted.design_effect
            saved = estimate_of(pair.loss_saved, effect.slope, ceiling=1.0)
            figures = saved, estimate_of(pair.ordered_gini, effect.ranking), pair.double_lift(10, effect.calibration)
            events = round(sums.mass.rows[pair.actual != 0].sum())
            rows = round(sums.mass.total.rows)
            duel = Duel(model, rows, pair.power, *figures, "unclear", sums.digits or counted.digits)
            if self.focus.evidence(events, rows - events) < config.policy.min_events:
                duel = replace(duel, conclusion="too_few")
            elif (sums.keys[0] == sums.keys[1]).all():
                duel = replace(duel, conclusion="same")
            elif saved.above(NEGLIGIBLE) or saved.below(-NEGLIGIBLE) or saved.value is None:
                duel = replace(duel, conclusion="better" if saved.above(0) else "worse")
            found.append(duel)
        tested = [
            duel for duel in found if duel.conclusion not in ("too_few", "same") and duel.loss_saved.value is not None
        ]
        are_clear = clear_of_chance([duel.loss_saved for duel in tested], NEGLIGIBLE)
        doubted = {duel.challenger for duel, is_clear in zip(tested, are_clear, strict=True) if not is_clear}
        return [replace(duel, conclusion="unclear") if duel.challenger in doubted else duel for duel in found]

    @cached_property
    def duels(self) -> list[Duel]:
        return self.duels_on(self.study.config.assessed)

    def results(self) -> Iterator[Entry]:
        for dataset in self.study.datasets:
            for duel in self.duels if dataset == self.study.config.assessed else self.duels_on(dataset):
                entry = {key: getattr(duel, key) for key in ("rows", "power", "conclusion", "double_lift", "digits")}
                metrics = {"ordered_gini": duel.ordered_gini, "deviance_saved": duel.loss_saved}
                yield ("datasets", dataset, "comparisons", duel.challenger), entry | {"metrics": metrics}


@dataclass(frozen=True)
class Step:
    """The top of the list, down to a cut-off that can be applied."""

    depth: float
    cutoff: float
    rows: int
    gain: Estimate
    lift: Estimate
    mean_actual: float


@dataclass(frozen=True)
class AmountPlan:
    """What a brief says of the order of the list."""

    answer: Literal["works", "no_better", "inverted", "too_few", "unknown"]
    steps: list[Step]
    step: Step | None
    """The one that the headline speaks of."""
    campaign = None

    @property
    def has_gains(self) -> bool:
        return self.step is not None


class AmountBrief(PlainBrief, AmountSection[BriefOptions]):
    def _step(self, depth: float) -> Step:
        focus = self.focus
        cutoff, depth = focus.lorenz.stop_near(depth)
        gain = focus.gain_at(depth)
        lift = gain.rescaled(1 / depth)
        rows = round(focus.amounts.mass.rows[focus.amounts.predicted >= cutoff].sum())
        return Step(depth, cutoff, rows, gain, lift, (lift.value or 0.0) * (focus.mean_actual.value or 0.0))

    @cached_property
    def plan(self) -> AmountPlan:
        case = self.ranking_case
        if case in ("none", "too_few"):
            return AmountPlan("unknown" if case == "none" else "too_few", [], None)
        if case == "constant" or self.focus.lorenz_gini.value is None:
            return AmountPlan("no_better", [], None)
        wanted = self.options.depth or BRIEF_DEPTH
        steps = {step.depth: step for step in map(self._step, sorted({*BRIEF_STEPS, wanted}))}
        step = min(
            (each for each in steps.values() if each.depth < 1), key=lambda each: abs(each.depth - wanted), default=None
        )
        if case != "real" or step is None:
            return AmountPlan("inverted" if case == "inverted" else "no_better", [], step)
        return AmountPlan("works", list(steps.values()), step)

    @property
    def answer(self) -> str:
        return self.plan.answer

    def results(self) -> Iterator[Entry]:
        yield under(self.focus, "brief"), {"answer": self.plan.answer, "top": self.plan.step, "steps": self.plan.steps}


AMOUNT_SECTIONS = (AmountDeciles, AmountLift, AmountCalibration, Errors, AmountComparison, AmountBrief)
