"""What the checks look at: one set of rows for performance, and one, perhaps later, for drift."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from reportgen.analysis.cohort import Cohort
from reportgen.analysis.drift import Drift, feature_drift
from reportgen.analysis.performance import Performance
from reportgen.analysis.reference import Reference, score_totals
from reportgen.config.schema import Config
from reportgen.metrics.decay import Fall, gini_fall
from reportgen.metrics.distribution import Distribution
from reportgen.metrics.psi import Psi, psi


@dataclass(frozen=True, eq=False)
class Moment:
    config: Config
    reference: Reference | None
    cohort: Cohort
    """The rows whose performance is judged."""
    current: Cohort
    """The rows whose scores, features and quality are judged."""
    features: Mapping[str, Sequence[Distribution]]
    outside_baseline: Cohort | None = None
    """Where these rows include the baseline's own, the rest of them."""

    @property
    def compared(self) -> Cohort:
        """The rows whose ranking is set against the baseline's."""
        return self.outside_baseline or self.cohort

    @property
    def focus(self) -> Performance:
        return self.cohort.whole

    @cached_property
    def fall(self) -> Fall | None:
        return gini_fall(self.reference.metrics["auc"], self.compared.whole.auc) if self.reference else None

    @cached_property
    def drift(self) -> Psi | None:
        """The PSI of the champion's scores."""
        if self.reference is None:
            return None
        bins = self.reference.score_bins
        return psi(bins.totals, score_totals((self.outside_baseline or self.current).whole.counts, bins.edges))

    @cached_property
    def feature_drifts(self) -> list[Drift]:
        """Worst first."""
        if self.reference is None:
            return []
        found = (feature_drift(column, self.reference, parts) for column, parts in self.features.items())
        return sorted(found, key=lambda each: -(each.psi.estimate.value or 0.0))
