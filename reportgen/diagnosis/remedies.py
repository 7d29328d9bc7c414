"""What would help, each option with its effect on rows that it was not fitted to."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from reportgen.analysis.study import Study
from reportgen.checks.check import Check, Status
from reportgen.checks.diagnosis import Diagnosis, Remedy
from reportgen.checks.registry import run_checks
from reportgen.checks.uplift import qini
from reportgen.checks.verdict import overall
from reportgen.config.policy import Ceiling, Floor, Limits
from reportgen.diagnosis.rest import judge_performance
from reportgen.diagnosis.search import MATERIAL
from reportgen.metrics import recalibration
from reportgen.metrics.estimate import Estimate
from reportgen.metrics.tally import Tally
from reportgen.sources.counts import Slice
from reportgen.tasks.performance import Performance
from reportgen.tasks.target import figure_of

CELLS = 2000  # the most scores that each part brings to a fit
LEAST_COVERED = 0.9  # the share of the rows that a challenger must score


@dataclass(frozen=True, eq=False)
class Options:
    """The options for one diagnosis. Its parts are each cause's rows, and last all the others."""

    study: Study
    diagnosis: Diagnosis
    whole: Performance

    def measure(self, challengers: dict[str, list[Slice]]) -> tuple[Remedy, ...]:
        """Those that mend the fault first, and the simplest of them before the others."""
        if self.whole.lacking or self.diagnosis.is_inverted:
            return ()
        found = [*self._own_options(), *self._challengers(challengers), *self._rank_only()]
        return tuple(sorted(found, key=lambda remedy: (not remedy.mends, remedy.kind in ("by_hand", "rank_only"))))

    @property
    def _own(self) -> list[Performance]:
        return [*(cause.own for cause in self.diagnosis.causes), self.diagnosis.rest or self.whole]

    def _tallies(self, parts: Sequence[Performance]) -> list[Tally]:
        return [self.diagnosis.target.view(part).forecast.counts.tally.coarsened(CELLS) for part in parts]

    @cached_property
    def _parts(self) -> list[Tally]:
        return self._tallies(self._own)

    @cached_property
    def _viewed(self) -> Performance:
        return self.diagnosis.target.view(self.whole)

    def _measured(self, parts: Sequence[Tally], model: str | None = None) -> Performance:
        is_probability = self.study.config.models[model or self.whole.model].is_probability
        return replace(self._viewed, counts=Slice(Tally.pool(parts)), is_probability=is_probability, odds_factor=1.0)

    @cached_property
    def _before(self) -> Performance:
        return self._measured(self._parts)

    def _has_level_off(self, part: Performance) -> bool:
        return _is_off(part.oe_ratio, self.study.config.policy.calibration_level)

    def _is_miscalibrated(self, whole: Performance, parts: Sequence[Performance]) -> bool:
        """Whether the whole's slope is off, or the level of any part."""
        slope_is_off = _is_off(whole.calibration_slope, self.study.config.policy.calibration_slope)
        return slope_is_off or any(map(self._has_level_off, parts))

    def _leaves(self, whole: Performance, parts: Sequence[Performance]) -> tuple[str, ...]:
        """The checks whose limits these figures miss, and those that are in breach without the causes."""
        check = self.diagnosis.check
        missed = {
            "calibration_level": any(map(self._has_level_off, parts)),
            "calibration_slope": self._is_miscalibrated(whole, ()),
        }
        unmet = [check.id] if check and not self._meets_bound(whole) else []
        return tuple(dict.fromkeys([*self.diagnosis.remains, *filter(missed.get, missed), *unmet]))

    def _effect(self, remedy: Remedy, tallies: Sequence[Tally]) -> Remedy:
        """The remedy with the figures of the parts as it leaves them."""
        causes = self.diagnosis.causes
        *own, rest = (self._measured([each], remedy.model) for each in tallies)
        after = self._measured(tallies, remedy.model)
        before, loss = self._before.log_loss.value, after.log_loss.value
        saved = 1 - loss / before if before and loss is not None else None
        in_causes = tuple(figure_of(part, cause.fault) for part, cause in zip(own, causes, strict=True))
        faults = [cause.fault for cause in causes] or [self.diagnosis.fault]
        mends = remedy.mends
        if "calibration" in faults:
            mends = mends and (saved or 0.0) > 0 and not self._is_miscalibrated(after, (*own, rest))
        if "ranking" in faults:
            mends = mends and self._ranks_like_rest([*own, rest]) and after.gini.above(self.whole.gini.value or 0.0)
        mends = mends and self._meets_bound(after)
        spoils = bool(causes) and self.diagnosis.rest_status == Status.GREEN and self._has_level_off(rest)
        remedy = replace(remedy, leaves=self._leaves(after, (*own, rest)))
        figures = replace(remedy, gini=after.gini, log_loss_saved=saved, in_causes=in_causes, in_rest=rest.oe_ratio)
        return replace(figures, mends=mends, spoils_rest=spoils)

    def _ranks_like_rest(self, parts: Sequence[Performance]) -> bool:
        """Whether each group that had lost its ranking has clearly gained, and is now near the rest."""
        return all(
            (part.gini.value or 0.0) * MATERIAL**2 > (parts[-1].gini.value or 0.0)
            and part.gini.above(cause.figure.value or 0.0)
            for part, cause in zip(parts, self.diagnosis.causes, strict=False)
            if cause.fault == "ranking"
        )

    def _meets_bound(self, after: Performance) -> bool:
        """Whether a policy's own floor or ceiling is met, if that is the breach."""
        check = self.diagnosis.check
        if not (check and check.metric and isinstance(check.limits, Floor | Ceiling)):
            return True
        figure = getattr(after, check.metric, None)
        return figure is not None and figure.value is not None and not check.limits.breached(figure.value)

    def _own_options(self) -> Iterator[Remedy]:
        """Those that keep the champion: an adjustment of the groups, and a recalibration of all rows."""
        causes = self.diagnosis.causes
        if self.study.config.use != "probability":
            return
        if causes and all(cause.fault == "calibration" for cause in causes):
            adjusted = [recalibration.cross_fitted(recalibration.shift, part) for part in self._parts[:-1]]
            if all(each is not None for each in adjusted):
                factors = tuple(math.exp(cause.viewed.calibration_intercept.value or 0.0) for cause in causes)
                remedy = Remedy("adjust", not self.diagnosis.remains, odds_factors=factors)
                yield replace(self._effect(remedy, [*filter(None, adjusted), self._parts[-1]]), spoils_rest=False)
        if self._is_miscalibrated(self._before, [self._measured([part]) for part in self._parts]):
            method = recalibration.logistic if self._before.calibration_slope.above(0) else recalibration.shift
            if refitted := recalibration.cross_fitted_together(method, self._parts):
                yield self._effect(Remedy("recalibrate", True), refitted)

    def _challengers(self, challengers: dict[str, list[Slice]]) -> Iterator[Remedy]:
        """The one that mends the fault, or else ranks best."""
        found = []
        for model, parts in challengers.items():
            measured = [self.study.measured(self.whole.dataset, model, part) for part in parts]
            if (
                all(each.rows for each in measured)
                and sum(each.rows for each in measured) >= LEAST_COVERED * self.whole.rows
            ):
                found.append(self._switch(model, measured))
        if any(found):
            yield max(filter(None, found), key=lambda each: (each.mends, (each.gini and each.gini.value) or 0.0))

    def _switch(self, model: str, parts: Sequence[Performance]) -> Remedy | None:
        return self._effect(Remedy("challenger", True, model=model), self._tallies(parts))

    @property
    def _may_leak(self) -> bool:
        """Whether the ranking is too good to be offered as a way out."""
        return any(
            check.id == "leakage" and check.status.is_breach for check in run_checks(self.study.now, ("leakage",))
        )

    def credited(self, remedies: Sequence[Remedy], breaches: Sequence[Check]) -> tuple[str, ...]:
        """The breaches that the causes account for."""
        return self.diagnosis.accounts_for

    def _rank_only(self) -> Iterator[Remedy]:
        config = self.study.config
        if config.use == "probability" and self.diagnosis.fault == "calibration" and not self._may_leak:
            now = self.study.now
            checks = judge_performance(replace(now, config=config.model_copy(update={"use": "ranking"})))
            status = overall((*checks, qini(now)) if config.treatment else checks)
            ranks = all(cause.fault == "calibration" for cause in self.diagnosis.causes)
            yield Remedy("rank_only", ranks and status == Status.GREEN, gini=self.whole.gini, status=status)


def _is_off(figure: Estimate, limits: Limits) -> bool:
    """Whether a figure whose ideal is 1 is outside its limits, and its interval excludes 1."""
    return bool(limits.breached(figure.value or 0.0)) and (figure.above(1) or figure.below(1))


def waiting(events: int, z: float, needed: float) -> Remedy:
    """The further events at which a z that keeps its pace would reach the one needed, rounded up to two digits."""
    more = max(events * ((needed / z) ** 2 - 1), 1.0)
    unit = 10 ** max(math.floor(math.log10(more)) - 1, 0)
    return Remedy("wait", False, events=math.ceil(more / unit) * unit)
