"""What would help a model of an amount: a factor on the predictions, a straight line, or a challenger."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from reportgen.checks.check import Check, Status
from reportgen.checks.diagnosis import AmountRemedy, Remedy
from reportgen.diagnosis.course import pooled
from reportgen.diagnosis.remedies import Options
from reportgen.metrics.joint import JointCounts
from reportgen.metrics.recalibration import cross_lined, cross_scaled
from reportgen.sources.counts import Slice
from reportgen.tasks.amount import AmountPerformance
from reportgen.tasks.lgd import LgdPerformance
from reportgen.tasks.performance import Performance
from reportgen.tasks.target import figure_of


@dataclass(frozen=True, eq=False)
class AmountOptions(Options):
    def _own_options(self) -> Iterator[Remedy]:
        *own, rest = self._own
        faults = {self.diagnosis.fault, *(cause.fault for cause in self.diagnosis.causes)}
        if self.study.config.use != "probability" or faults == {"ranking"}:
            return
        adjusted = (
            [each for part in own for each in _refitted([part], cross_scaled)] if faults == {"calibration"} else []
        )
        if own and len(adjusted) == len(own):
            factors = tuple(part.oe_ratio.value or 0.0 for part in own)
            remedy = AmountRemedy("adjust", not self.diagnosis.remains, factors=factors)
            yield replace(self._outcome(remedy, [*adjusted, rest]), spoils_rest=False)
        found = []
        if scaled := _refitted(self._own, cross_scaled):
            factor = self.whole.oe_ratio.value or 0.0
            found.append(self._outcome(AmountRemedy("recalibrate", True, factors=(factor,)), scaled))
        if not (found and found[0].mends) and (line := self._line()):
            is_of_level = self.diagnosis.check and self.diagnosis.check.id not in ("calibration_slope", "lgd_backtest")
            found.insert(len(found) if is_of_level and not line.mends else 0, line)
        yield from found[:1]

    def _line(self) -> AmountRemedy | None:
        assert isinstance(self.whole, AmountPerformance)
        floor = 0.0 if self.whole.is_never_negative else -math.inf
        slope = self.whole.calibration_slope.value
        if slope is None or not (parts := _refitted(self._own, lambda sums: cross_lined(sums, floor))):
            return None
        intercept = self.whole.amounts.mean_actual.value - slope * self.whole.amounts.mean_predicted.value
        return self._outcome(AmountRemedy("recalibrate", True, factors=(slope,), intercept=intercept), parts)

    def _switch(self, model: str, parts: Sequence[Performance]) -> Remedy | None:
        is_fit = parts[0].is_forecast or self.study.config.use != "probability"
        return self._outcome(AmountRemedy("challenger", True, model=model), parts) if is_fit else None

    def credited(self, remedies: Sequence[Remedy], breaches: Sequence[Check]) -> tuple[str, ...]:
        """Also those that adjusting the causes ends, unless the rest has them too."""
        found = self.diagnosis
        adjustments = (each for each in remedies if isinstance(each, AmountRemedy) and each.kind == "adjust")
        ended = {name for each in adjustments for name in each.settles} - set(found.remains)
        return tuple(check.id for check in breaches if check.id in (*found.accounts_for, *ended))

    def _rank_only(self) -> Iterator[Remedy]:
        yield from ()

    def _outcome(self, remedy: AmountRemedy, parts: Sequence[Performance]) -> AmountRemedy:
        """Intervals are wide where tails are heavy, so to mend the fault, its O/E itself must be within the limits."""
        *own, rest = parts
        after = pooled(rest, [part.counts for part in parts])
        saved = self._deviance_saved(after)
        limits = self.study.config.policy.calibration_level
        causes = self.diagnosis.causes
        faults = {cause.fault for cause in causes} or {self.diagnosis.fault}
        mends = remedy.mends and self._meets_bound(after)
        is_within = all(part.oe_ratio.value and not limits.breached(part.oe_ratio.value) for part in (*own, after))
        missed = {"calibration_level": not is_within, "lgd_backtest": self._fails_backtest(after)}
        met = {name: not is_missed for name, is_missed in missed.items()}
        met["calibration_slope"] = not self.study.config.policy.calibration_slope.breached(
            after.calibration_slope.value or 0.0
        )
        if faults != {"ranking"}:
            mends = mends and is_within and (saved or 0.0) > 0 and not self._is_miscalibrated(after, parts)
            mends = mends and not missed["lgd_backtest"]
        if "slope" in faults:
            mends = mends and not any(self._is_miscalibrated(part, ()) for part in parts)
        if "ranking" in faults:
            mends = mends and self._ranks_like_rest(parts) and after.gini.above(self.whole.gini.value or 0.0)
        return replace(
            remedy,
            mends=mends,
            leaves=tuple(dict.fromkeys([*self._leaves(after, parts), *filter(missed.get, missed)])),
            settles=tuple(name for name, is_met in met.items() if is_met),
            gini=after.gini if remedy.model else None,
            deviance_saved=saved,
            in_causes=tuple(figure_of(part, cause.fault) for part, cause in zip(own, causes, strict=True)),
            in_rest=rest.oe_ratio,
            spoils_rest=bool(own) and self.diagnosis.rest_status == Status.GREEN and self._has_level_off(rest),
        )

    def _fails_backtest(self, after: Performance) -> bool:
        """Whether a segment of an LGD's estimate is still too low, at the policy's level over all the segments."""
        config = self.study.config
        segments = after.lgd_segments if isinstance(after, LgdPerformance) else []
        return any(
            config.policy.lgd_backtest.breached(math.inf if each.oe_ratio.value is None else each.oe_ratio.value)
            and max((each.t_p.value or 0.0) * len(segments), each.likelihood_p or 0.0) < config.significance
            for each in segments
            if each.rows >= config.policy.min_events
        )

    def _deviance_saved(self, after: Performance) -> float | None:
        """Tweedie's where both have one, and else the squared error."""
        assert isinstance(self.whole, AmountPerformance) and isinstance(after, AmountPerformance)
        for power in (self.whole.power, 0):
            before, now = (each.deviance(power).value for each in (self.whole, after))
            if before and now is not None:
                return 1 - now / before
        return None


def _refitted(parts: Sequence[Performance], fit: Callable[[list[JointCounts]], list[JointCounts]]) -> list[Performance]:
    """The parts after one map for them all. Empty where none fits."""
    found = zip(parts, fit([part.sums for part in parts if isinstance(part, AmountPerformance)]), strict=False)
    return [replace(part, counts=Slice(part.counts.tally, sums=sums)) for part, sums in found]
