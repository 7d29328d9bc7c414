"""A config together with its counted datasets: all that checks and sections may look at."""

from dataclasses import dataclass, replace
from functools import cached_property

from reportgen.analysis.performance import Performance
from reportgen.config.schema import Config
from reportgen.sources.counted import Counted, Slice


@dataclass(frozen=True, eq=False)
class Study:
    config: Config
    datasets: dict[str, Counted]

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
