"""The parts of a summary: the few columns that each count needs together, where an engine groups a large dataset.

Every part covers all the rows, and has the outcome, the weight, the count and whatever else decides if a row is used.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from reportgen.config.fairness import Grouping
from reportgen.config.kinds import kind_for
from reportgen.config.schema import Config
from reportgen.sources.columns import ColumnSpec
from reportgen.sources.counting.binning import Binning

Purpose = Literal["tally", "levels", "pair", "feature", "details", "bands", "class", "usable"]


@dataclass(frozen=True)
class Part:
    """Some columns, and the counters that they are for. No counter is fed by two parts."""

    purpose: Purpose
    scores: tuple[str, ...] = ()
    """The models whose scores it holds. Of any other, it shows only whether a row has a score."""
    segments: tuple[str, ...] = ()
    grouping: Grouping | None = None
    features: tuple[str, ...] = ()
    binnings: tuple[Binning, ...] = ()
    """Columns of which only the bin matters."""
    cutoffs: tuple[float, ...] = ()
    """For bands: where they part. The scores in one may be replaced by their weighted mean."""
    by_period: bool = True
    other_cutoffs: tuple[float, ...] = ()
    """Those of a pair's challenger."""
    position: int = 0
    """For a class: which one's probability it holds."""
    subjects: Literal["blank", "bucket"] | None = None
    """For the design effect: what it shows of each row's cluster."""

    def cutoffs_of(self, model: str) -> tuple[float, ...]:
        return dict(zip(self.scores, (self.cutoffs, self.other_cutoffs), strict=False)).get(model, ())

    def narrow(self, spec: ColumnSpec, config: Config) -> ColumnSpec:
        """The spec of its columns."""
        binned = {(each.role, each.column) for each in self.binnings}
        segments = {*self.segments, *(column for role, column in binned if role == "segment")}
        features = {*self.features, *(column for role, column in binned if role == "feature")}
        is_main = self.purpose == "tally" and self.scores == (config.champion,)
        is_details = self.purpose == "details"
        has_shadows = is_main and config.report == "monitoring"
        is_dated = config.outcome.horizon_months is not None or bool(config.context.versions)
        has_period = self.by_period or is_dated or any(role == "period" for role, _ in binned)
        return replace(
            spec,
            scores={
                key: each for key, each in spec.scores.items() if has_shadows or key in (config.champion, *self.scores)
            },
            id=None,
            cluster=None,
            period=spec.period if has_period else None,
            version=spec.version if is_main or config.context.versions else None,
            grade=spec.grade if is_main or is_details else None,
            segments={name: each for name, each in spec.segments.items() if name in segments},
            features={name: each for name, each in spec.features.items() if name in features},
            fairness={name: spec.fairness[name] for name in self.grouping.column} if self.grouping else {},
            event_date=spec.event_date if is_details else None,
            exposure=spec.exposure if is_details or not _is_by_grade(config) else None,
            other_grades=spec.other_grades if is_details else {},
        )


def _is_by_grade(config: Config) -> bool:
    """Whether an exposure is only summed by grade. Any other is part of the outcome."""
    return kind_for(config).exposure == "by_grade"


def serves(part: Part | None, purpose: Purpose, *models: str) -> bool:
    """Whether a batch is for this purpose. With no part, it has every column, and is for all."""
    return part is None or (part.purpose == purpose and part.scores == models)


def parts_of(config: Config, spec: ColumnSpec) -> Iterator[Part]:
    """The parts for a dataset's first reading. The champion's tally comes first."""
    champion = config.champion
    levels_by_period = config.report != "validation"
    for model in sorted(config.models, key=lambda model: model != champion):
        tally = Part("tally", (model,), by_period=model == champion or config.report == "monitoring")
        yield tally
        yield from (replace(tally, purpose="class", position=at) for at in range(len(spec.scores[model].by_class)))
        for grouping in config.fairness if spec.fairness else ():
            yield Part("levels", (model,), grouping=grouping, by_period=model == champion and levels_by_period)
        if model != champion:
            yield Part("pair", (champion, model), by_period=False)
    yield from (Part("levels", (champion,), (name,), by_period=levels_by_period) for name in spec.segments)
    yield from (Part("feature", features=(name,)) for name in spec.features)
    if spec.event_date or (spec.exposure and _is_by_grade(config)) or spec.other_grades or config.report == "rating":
        yield Part("details")
