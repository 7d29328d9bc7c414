"""A config together with its counted datasets: all that checks and sections may look at."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

from reportgen.analysis.cohort import Cohort
from reportgen.analysis.performance import Performance
from reportgen.analysis.reference import Reference, reference_of, score_totals
from reportgen.config.schema import Config
from reportgen.metrics.decay import Fall, gini_fall
from reportgen.metrics.psi import Psi, psi
from reportgen.sources.counted import Census, Counted, Slice


@dataclass(frozen=True, eq=False)
class Study:
    config: Config
    census: Census

    @property
    def datasets(self) -> dict[str, Counted]:
        return self.census.datasets

    @cached_property
    def everything(self) -> tuple[Performance, ...]:
        """Every model on every dataset."""
        return tuple(
            replace(self.measured(dataset, model, counts.whole), rate_is_stated=counted.correction is not None)
            for dataset, counted in self.datasets.items()
            for model, counts in counted.models.items()
        )

    def measured(self, dataset: str, model: str, counts: Slice) -> Performance:
        """The figures of any slice of a dataset."""
        spec, correction = self.config.models[model], self.datasets[dataset].correction
        shifts = correction is not None and spec.is_probability and spec.calibrated_to == "sample"
        factor = correction.for_events / correction.for_others if correction and shifts else 1.0
        return Performance(dataset, model, counts, spec.is_probability, factor)

    def performance(self, dataset: str, model: str) -> Performance:
        return next(one for one in self.everything if (one.dataset, one.model) == (dataset, model))

    @property
    def focus(self) -> Performance:
        """The champion on the assessed dataset: what the verdict is about."""
        return self.performance(self.config.assessed, self.config.champion)

    @property
    def baseline(self) -> Performance | None:
        name = self.config.baseline
        return None if name in (None, self.config.assessed) else self.performance(str(name), self.config.champion)

    def _cohort_of(self, one: Performance) -> Cohort:
        counts = self.datasets[one.dataset].models[one.model]
        return Cohort(one, counts, partial(self.measured, one.dataset, one.model))

    @cached_property
    def cohort(self) -> Cohort:
        """The rows of `focus`, with their segments and grades."""
        return self._cohort_of(self.focus)

    @cached_property
    def baseline_cohort(self) -> Cohort | None:
        return self._cohort_of(self.baseline) if self.baseline else None

    @cached_property
    def reference(self) -> Reference | None:
        cohort = self.baseline_cohort
        return reference_of(cohort.whole.dataset, cohort.whole, cohort.segments) if cohort else None

    @cached_property
    def fall(self) -> Fall | None:
        return gini_fall(self.reference.metrics["auc"], self.focus.auc) if self.reference else None

    @cached_property
    def drift(self) -> Psi | None:
        return self.drift_of(self.focus)

    def drift_of(self, one: Performance) -> Psi | None:
        """The PSI of the champion's scores against the baseline."""
        bins = self.reference.score_bins if self.reference else None
        return psi(bins.totals, score_totals(one.counts, bins.edges)) if bins else None

    @property
    def side_by_side(self) -> tuple[Performance, ...]:
        """The champion on each dataset, in the config's order."""
        return tuple(one for one in self.everything if one.model == self.config.champion)

    @property
    def focus_first(self) -> tuple[Performance, ...]:
        """The same, in the order of a chart's series: the assessed dataset, the baseline, then the rest."""
        return tuple(sorted(self.side_by_side, key=lambda one: (one is not self.focus, one is not self.baseline)))

    @property
    def models_champion_first(self) -> list[str]:
        return sorted(self.config.models, key=lambda model: model != self.config.champion)

    @property
    def is_weighted(self) -> bool:
        return any(one.tally.everyone.is_weighted for one in self.everything)
