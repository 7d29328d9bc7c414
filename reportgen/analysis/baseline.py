"""The baseline, as baseline.json stores it, and each feature's drift from it."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, reduce
from operator import add
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from reportgen.analysis.cohort import Cohort
from reportgen.analysis.power import Power, power_of
from reportgen.config.schema import Config
from reportgen.config.stored import read_stored
from reportgen.errors import ConfigError, Problem, quoted
from reportgen.metrics.distribution import Distribution, ValueCounts, level_totals, together
from reportgen.metrics.estimate import Estimate
from reportgen.metrics.psi import Psi, binned, frozen_edges, psi
from reportgen.metrics.recalibration import IsotonicMap
from reportgen.metrics.tally import NOBODY, Mass, Total
from reportgen.metrics.vintage import Vintage
from reportgen.sources.cleaning.readers import level_key
from reportgen.sources.counting.slicing import natural_order
from reportgen.sources.counts import Slice
from reportgen.tasks.performance import Precedent
from reportgen.tasks.registry import BINARY, TASKS, task_of

BASELINE = "baseline.json"
VERSION = 1
KEY = "baseline.folder"
ANY_NUMBER = "(a number)"
_level_key = lru_cache(4096)(level_key)  # the same levels come back in every period
_natural_order = lru_cache(4096)(natural_order)


@dataclass(frozen=True)
class Bins:
    """Bins frozen on a baseline, with its rows in each."""

    edges: tuple[float, ...]
    totals: tuple[Total, ...]
    """One more than there are edges, and then one for missing values."""

    @property
    def has_top_bin(self) -> bool:
        """Whether a top-heavy value, other than a constant, has a bin of its own."""
        edges = self.edges
        return len(edges) > 1 and edges[-2] == math.nextafter(edges[-1], -math.inf) and bool(self.totals[0].rows)

    @property
    def hides_top(self) -> bool:
        """Whether the maximum shares a bin of over two deciles with lower values, as rules version 1 stored it."""
        rows = [each.rows for each in self.totals[:-1]]
        return len(rows) > 1 and bool(rows[0]) and not rows[-1] and not self.has_top_bin and rows[-2] > sum(rows) / 5

    def without_top_bin(self) -> "Bins":
        """The bins with a top-heavy value joined to those below it."""
        if not self.has_top_bin:
            return self
        *lower, below, own, above, missing = self.totals
        return Bins((*self.edges[:-2], self.edges[-1]), (*lower, below + own, above, missing))


@dataclass(frozen=True)
class Categories:
    """A categorical feature's rows in the baseline, by level."""

    levels: dict[str, Total]
    missing: Total


@dataclass(frozen=True)
class FrozenLevel:
    """A segment level in the baseline."""

    events: Total
    non_events: Total
    auc: Estimate
    """For another kind of outcome, its Gini on this scale."""


@dataclass(frozen=True)
class FrozenBand:
    """One of the baseline's deciles."""

    cutoff: float
    events: Total
    non_events: Total


@dataclass(frozen=True)
class Baseline:
    """All that a report needs to know of its baseline. Its fields are the format of baseline.json."""

    name: str
    is_probability: bool
    higher_is_event: bool
    scored: int
    events: Total
    non_events: Total
    metrics: dict[str, Estimate]
    score_bins: Bins
    bands: tuple[FrozenBand, ...]
    isotonic_scores: tuple[float, ...]
    isotonic_rates: tuple[float, ...]
    segments: dict[str, dict[str, FrozenLevel]]
    numeric_features: dict[str, Bins]
    categorical_features: dict[str, Categories]
    feature_powers: dict[str, Power] = field(default_factory=dict)
    """Absent, like `vintage`, from what the first release stored."""
    vintage: Vintage = field(default_factory=Vintage)
    kind: str = BINARY.name
    """That of the outcome. A binary one is not stored."""
    classes: tuple[str, ...] = ()
    """The outcome's, which are the bins of `score_bins`. Stored only where there are any."""

    def evidence_in(self, rows: "Baseline | FrozenLevel") -> int:
        """What the policy's `min_events` is held against, in the whole or in a level."""
        return TASKS[self.kind].performance.evidence(round(rows.events.rows), round(rows.non_events.rows))

    @property
    def smaller_class(self) -> int:
        return self.evidence_in(self)

    @property
    def auc(self) -> Estimate:
        """For another kind of outcome, its Gini on this scale."""
        return self.metrics.get("auc") or self.metrics["gini"].rescaled(0.5, 0.5)

    @property
    def precedent(self) -> Precedent:
        return Precedent(self.smaller_class, self.metrics)

    def binned_like(self, stored: "Baseline") -> "Baseline":
        """The same baseline without the top bins that a stored one lacks."""

        def like(bins: Bins, other: Bins) -> Bins:
            return bins if other.has_top_bin else bins.without_top_bin()

        features = {
            column: like(bins, stored.numeric_features.get(column, bins))
            for column, bins in self.numeric_features.items()
        }
        return replace(self, score_bins=like(self.score_bins, stored.score_bins), numeric_features=features)

    def levels(self, column: str, spelt_like: Iterable[str]) -> dict[str, FrozenLevel]:
        """A segment's levels, spelt as today's data spell them."""
        spelt = {level_key(level): level for level in spelt_like}
        return {spelt.get(level_key(level), level): each for level, each in self.segments.get(column, {}).items()}

    @property
    def isotonic_map(self) -> IsotonicMap | None:
        """From a score to the event rate that it had in the baseline."""
        if not self.isotonic_scores:
            return None
        return IsotonicMap(np.array(self.isotonic_scores), np.array(self.isotonic_rates))


def _binned_scores(counts: Slice, edges: tuple[float, ...]) -> Mass:
    tally = counts.tally
    rising = slice(None, None, -1 if tally.higher_is_event else 1)
    sides = [ValueCounts(tally.scores[rising], side[rising]) for side in (tally.events, tally.non_events)]
    return _with_missing([*sides, counts.unlabelled], counts.unscored.total, edges)


def _binned_feature(parts: Sequence[Distribution], edges: tuple[float, ...]) -> Mass:
    return _with_missing([part.numbers for part in parts], sum((part.missing for part in parts), NOBODY), edges)


def _with_missing(parts: Sequence[ValueCounts], missing: Total, edges: tuple[float, ...]) -> Mass:
    """The rows of all the parts in each bin, and then the missing ones."""
    filled = [binned(part, edges) for part in parts if len(part)] or [Mass.unweighted(np.zeros(len(edges) + 1))]
    return Mass.joined([reduce(add, filled), _mass([missing])])


def _mass(totals: Sequence[Total]) -> Mass:
    if all(each.rows == each.weight == each.squares for each in totals):
        return Mass.unweighted(np.array([each.rows for each in totals], dtype=float))
    return Mass.of_totals(totals)


def _totals(bins: Mass) -> tuple[Total, ...]:
    return tuple(map(Total, bins.rows.tolist(), bins.weight.tolist(), bins.squares.tolist()))


def score_drift(reference: Baseline, counts: Slice, design_effect: float) -> Psi:
    bins = reference.score_bins
    return psi(_mass(bins.totals), _binned_scores(counts, bins.edges).inflated(design_effect))


def freeze_baseline(name: str, cohort: Cohort, features: Mapping[str, Sequence[Distribution]]) -> Baseline:
    performance = cohort.whole
    spreads = {column: together(parts) for column, parts in features.items()}
    edges = performance.drift_edges
    powers = {column: power_of(parts, performance.design_effect.ranking) for column, parts in features.items()}
    is_tallied = performance.counts.sums is None  # else the tally's events say little about the outcome
    fitted = performance.isotonic_map if is_tallied and not performance.lacking else None
    bands = performance.bands() if is_tallied else ()
    effect = performance.design_effect.calibration
    return Baseline(
        name=name,
        is_probability=performance.is_probability,
        higher_is_event=performance.tally.higher_is_event,
        scored=performance.counts.scored,
        events=performance.rate_tally.events.total,
        non_events=performance.rate_tally.non_events.total,
        metrics=performance.metrics() | {"mean_score": performance.mean_score} | performance.cutoff_metrics,
        score_bins=Bins(edges, _totals(_binned_scores(performance.drifting, edges).inflated(effect))),
        bands=tuple(FrozenBand(band.cutoff, band.event_total, band.non_event_total) for band in bands),
        isotonic_scores=tuple(fitted.scores.tolist()) if fitted else (),
        isotonic_rates=tuple(fitted.rates.tolist()) if fitted else (),
        segments={
            column: {
                level: FrozenLevel(each.rate_tally.events.total, each.rate_tally.non_events.total, each.auc)
                for level, each in levels.items()
            }
            for column, levels in cohort.segments.items()
        },
        numeric_features={column: _bins(each, effect) for column, each in spreads.items() if len(each.numbers)},
        categorical_features={
            column: _categories(each, effect) for column, each in spreads.items() if not len(each.numbers)
        },
        feature_powers={column: power for column, power in powers.items() if power},
        vintage=cohort.counts.vintage.inflated(effect),
        kind=task_of(performance.outcome).name,
        classes=performance.outcome.classes if performance.outcome else (),
    )


def _categories(feature: Distribution, design_effect: float) -> Categories:
    levels = {level: total.inflated(design_effect) for level, total in feature.levels.items()}
    return Categories(levels, feature.missing.inflated(design_effect))


def _bins(feature: Distribution, design_effect: float) -> Bins:
    edges = frozen_edges(feature.numbers)
    return Bins(edges, _totals(_binned_feature([feature], edges).inflated(design_effect)))


def as_stored(reference: Baseline) -> dict[str, Any]:
    left_out = {key for key, default in (("kind", BINARY.name), ("classes", ())) if getattr(reference, key) == default}
    stored = TypeAdapter(Baseline).dump_python(reference, mode="json", exclude=left_out)
    return {"baseline_version": VERSION, "baseline": stored}


def from_stored(content: Any) -> Baseline:
    return TypeAdapter(Baseline).validate_python(content["baseline"])


def load_baseline(folder: Path, config: Config, key: str = KEY) -> Baseline:
    """The baseline that a built folder holds.

    Refuses a folder that was built for another kind of score, or without what this config compares.
    """
    reference = from_stored(read_stored(folder, BASELINE, "baseline_version", VERSION, key).content)
    champion = config.models[config.champion]
    problems = []
    wanted = task_of(config.outcome).name, champion.is_probability, champion.higher_is_event
    if (reference.kind, reference.is_probability, reference.higher_is_event) != wanted:
        what = f"{folder} was built for a model of another kind or direction than {quoted(config.champion)}."
        problems.append(Problem(key, what, "Name the folder of this model's validation."))
    elif reference.classes != config.outcome.classes:
        what = f"{folder} was built for the classes {', '.join(map(quoted, reference.classes))}."
        problems.append(Problem(key, what, "List the same under outcome.classes, in that order."))
    kinds = feature_kinds(reference)
    for feature in config.features:
        if feature.column not in kinds or feature.kind not in (None, kinds[feature.column]):
            what = f"{folder} holds no {feature.kind + ' ' if feature.kind else ''}feature {quoted(feature.column)}."
            problems.append(Problem(key, what, "Build that report with it under features:, or remove it here."))
    if problems:
        raise ConfigError(*problems)
    return reference


def feature_kinds(reference: Baseline) -> dict[str, str]:
    numeric = dict.fromkeys(reference.numeric_features, "numeric")
    return numeric | dict.fromkeys(reference.categorical_features, "categorical")


@dataclass(frozen=True)
class Drift:
    """One feature against the baseline. The last bin holds the missing values."""

    column: str
    psi: Psi
    edges: tuple[float, ...] | None = None
    levels: tuple[str, ...] = ()
    new: tuple[str, ...] = ()
    vanished: tuple[str, ...] = ()

    @property
    def missing_before(self) -> float | None:
        return self.psi.expected[-1] if self.psi.expected else None

    @property
    def missing_now(self) -> float | None:
        return self.psi.actual[-1] if self.psi.actual else None


def feature_drift(column: str, reference: Baseline, parts: Sequence[Distribution], design_effect: float) -> Drift:
    if column in reference.numeric_features:
        return _numeric(column, reference.numeric_features[column], parts, design_effect)
    return _categorical(
        column, reference.categorical_features.get(column, Categories({}, NOBODY)), parts, design_effect
    )


def _numeric(column: str, bins: Bins, parts: Sequence[Distribution], design_effect: float) -> Drift:
    now = _binned_feature(parts, bins.edges).inflated(design_effect)
    return Drift(column, psi(_mass(bins.totals), now), bins.edges)


def _categorical(column: str, before: Categories, parts: Sequence[Distribution], design_effect: float) -> Drift:
    """Drift over the union of both sides' levels. A stored baseline may spell them in another case."""
    spelt = {_level_key(level): level for level in before.levels}
    now = {spelt.get(_level_key(level), level): total for level, total in level_totals(parts).items()}
    if (numbers := sum((part.numbers.mass.total for part in parts), NOBODY)).rows:
        now[ANY_NUMBER] = numbers  # the baseline had no values at all, so nothing said how to read them
    levels = tuple(sorted({*before.levels, *now}, key=_natural_order))
    expected = [*(before.levels.get(level, NOBODY) for level in levels), before.missing]
    actual = [*(now.get(level, NOBODY) for level in levels), sum((part.missing for part in parts), NOBODY)]
    new, vanished = (tuple(level for level in levels if level not in side) for side in (before.levels, now))
    return Drift(column, psi(_mass(expected), _mass(actual).inflated(design_effect)), None, levels, new, vanished)
