"""What would help a model of several classes: other odds for one probability, a challenger, or people for one group."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from reportgen.checks.diagnosis import Remedy
from reportgen.diagnosis.course import pooled
from reportgen.diagnosis.remedies import Options
from reportgen.metrics.ranking import gini_fall
from reportgen.tasks.performance import Performance


@dataclass(frozen=True, eq=False)
class ClassOptions(Options):
    """A probability is mended as a binary one is, which changes no prediction and so no MCC."""

    def _own_options(self) -> Iterator[Remedy]:
        found = self.diagnosis
        if found.fault == "calibration":
            has_fallen = "gini_fall" in (*found.accounts_for, *found.remains)
            for each in super()._own_options():
                each = replace(each, leaves=tuple(dict.fromkeys(each.leaves + ("gini_fall",) * has_fallen)))
                yield replace(each, gini=None, log_loss_saved=None, mends=each.mends and not has_fallen)
        is_misclassified = found.fault != "calibration" or found.weaker
        if is_misclassified and found.rest and not any(cause.is_dated for cause in found.causes):
            yield Remedy("by_hand", not found.remains, gini=found.rest.gini, leaves=found.remains)

    def _rank_only(self) -> Iterator[Remedy]:
        """The predicted classes are no way out for a group that they serve badly."""
        if not self.diagnosis.weaker:
            yield from super()._rank_only()

    def _is_miscalibrated(self, whole: Performance, parts: Sequence[Performance]) -> bool:
        """No check of classes judges a slope."""
        return any(map(self._has_level_off, parts))

    def _switch(self, model: str, parts: Sequence[Performance]) -> Remedy | None:
        found = self.diagnosis
        after = pooled(parts[-1], [part.counts for part in parts])
        if found.fault == "calibration":
            has_forecast = all(part.is_probability and found.target.view(part).rows for part in parts)
            remedy = super()._switch(model, parts) if has_forecast else None
            is_worse = after.gini.below(self.whole.gini.value or 0.0)
            return remedy and replace(remedy, gini=after.gini, log_loss_saved=None, mends=remedy.mends and not is_worse)
        in_causes = tuple(part.gini for part in parts[:-1])
        pairs = [(after.gini, self.whole.gini), *zip(in_causes, (each.figure for each in found.causes), strict=True)]
        mends = all(new.above(old.value or 0.0) for new, old in pairs) and self._meets_bound(after)
        if self.study.reference:
            fall = gini_fall(self.study.reference.auc, after.auc).estimate.value
            mends = mends and not self.study.config.policy.gini_fall.breached(fall or 0.0)
        return Remedy(
            "challenger", mends and self._ranks_like_rest(parts), after.gini, in_causes=in_causes, model=model
        )
