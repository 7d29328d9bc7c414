"""A config together with its counted datasets: all that checks and sections may look at."""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import pairwise
from pathlib import Path
from typing import Any

from reportgen.analysis.baseline import Baseline, freeze_baseline
from reportgen.analysis.business import BusinessCase, Plan
from reportgen.analysis.cohort import Cohort
from reportgen.analysis.experiment import Experiment
from reportgen.analysis.recent import Change, find_change
from reportgen.analysis.references import References, find_stored
from reportgen.analysis.reported import Reported, SettingChange
from reportgen.analysis.timeline import Assessment, PeriodRecord, Timeline, record_of, restore_record
from reportgen.analysis.versions import Setting, Versions, find_versions
from reportgen.config.baselines import OtherBaseline
from reportgen.config.fields import Condition
from reportgen.config.schema import Config
from reportgen.metrics.distribution import Distribution, Rounding
from reportgen.metrics.psi import Psi
from reportgen.metrics.ranking import Fall
from reportgen.sources.counting.maturity import AWAITING, is_observed_before
from reportgen.sources.counts import Aggregates, DatasetCounts, RatingCounts, Slice
from reportgen.sources.reading import Frames
from reportgen.tasks.performance import Performance
from reportgen.tasks.registry import task_of
from reportgen.tasks.task import Task


@dataclass(frozen=True)
class History:
    """What earlier builds know and the data no longer show."""

    periods: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """Entries of `periods` in their results.json."""
    reference: Baseline | None = None
    """The baseline, from the folder that the config names, or from the archive once its periods' files are gone."""
    archived_as: str | None = None
    """The period under which `run` archives the report."""
    folders: Mapping[Path, Baseline] = field(default_factory=dict)
    """The baselines of the folders under `baselines`."""
    reported: Reported = field(default_factory=Reported)

    @property
    def stored_baselines(self) -> list[Baseline]:
        return list(filter(None, (*self.reported.baselines.values(), *self.folders.values(), self.reference)))


@dataclass(frozen=True, eq=False)
class Study:
    """A config with its counts. Each figure is computed once, on first use. Templates know it as `study`."""

    config: Config
    aggregates: Aggregates
    wanted_period: str | None = None
    history: History = field(default_factory=History)
    frames: Frames = field(default_factory=dict, repr=False)
    """The caller's DataFrames, which a diagnosis reads again."""

    @property
    def datasets(self) -> dict[str, DatasetCounts]:
        return self.aggregates.datasets

    @property
    def task(self) -> Task:
        return task_of(self.config.outcome)

    @property
    def census(self) -> Aggregates:
        """The released name of `aggregates`, which users' templates may use."""
        return self.aggregates

    @cached_property
    def row_filter(self) -> list[tuple[str, Condition | None]]:
        """Each column that chooses the assessed rows, with its condition, or None where that may list ids."""
        name = self.config.assessed
        details = (detail for reading in self.datasets[name].read_log.readings for detail in reading.details)
        private = {detail.column for detail in details if detail.code == "listed_ids"}
        split = self.config.split
        level = [(split.by, Condition(equals=split.level))] if split and split.level else []
        where = self.config.datasets[name].where.items()
        return [*level, *((column, None if column in private else condition) for column, condition in where)]

    def continuing(self, reported: Reported) -> "Study":
        """The study with the archive's record. No figure depends on that, so those already computed are kept."""
        again = copy(self)
        vars(again).pop("changes", None)
        object.__setattr__(again, "history", replace(self.history, reported=reported))
        return again

    def measured(self, dataset: str, model: str, counts: Slice) -> Performance:
        """The figures of any slice of a dataset, with the design effect of all its rows."""
        spec = self.config.models[model]
        counted = self.datasets[dataset]
        effect = counted.design_effect(model)
        odds = counted.odds_factor(spec)
        about = dataset, model, counts, spec.is_probability, odds
        own = self.task.performance(*about, design_effect=effect, cutoff=spec.cutoff)
        own = replace(own, predicts_outcome=not spec.is_uplift)
        return replace(own, outcome=self.config.outcome, dataset_counts=counted.models[model].whole)

    @cached_property
    def wholes(self) -> tuple[Performance, ...]:
        """Every model on all of every dataset."""
        return tuple(
            replace(self.measured(dataset, model, counts.whole), rate_is_stated=counted.correction is not None)
            for dataset, counted in self.datasets.items()
            for model, counts in counted.models.items()
        )

    def performance(self, dataset: str, model: str) -> Performance:
        return next(
            performance for performance in self.wholes if (performance.dataset, performance.model) == (dataset, model)
        )

    @property
    def summarised_datasets(self) -> dict[str, bool]:
        """Those that an engine counted in parts, and for each whether it averaged the outcomes."""
        plans = ((name, each.plan) for name, counts in self.datasets.items() for each in counts.read_log.readings)
        return {name: plan.averages_outcome for name, plan in plans if plan}

    def rounding(self, one: Performance) -> Rounding | None:
        return one.rounding(self.datasets[one.dataset].models[one.model].digits)

    @cached_property
    def timeline(self) -> Timeline:
        return self._timeline(self.config.assessed)

    def _timeline(self, dataset: str) -> Timeline:
        measure = partial(self.measured, dataset, self.config.champion)
        return Timeline(self.config, self.datasets[dataset], measure, self.versions)

    @cached_property
    def versions(self) -> Versions:
        return find_versions(self.config, self.datasets, self.history.reported.versions)

    @cached_property
    def changes(self) -> list[SettingChange]:
        """Each change of version that the data show, and each of a setting that the archive knows, in order."""
        found = []
        for before, term in pairwise(self.versions.terms):
            names = (before.version, term.version) if before.version != term.version else (None, None)
            found.append(SettingChange(term.first, "version", *names))
        return sorted([*found, *self.history.reported.changes], key=lambda change: change.period)

    @property
    def version(self) -> str | None:
        """The version of the model that is in use in the reported period, if it has a name."""
        term = self.versions.term_at(self.period)
        return term.version if term else None

    @property
    def is_later_version(self) -> bool:
        return bool(self.versions.start(self.period))

    @property
    def new_changes(self) -> list[SettingChange]:
        """Those that this report is the first to state: of its own period, and of any skipped just before it."""
        previous = self.history.reported.previous
        since = (each for each in self.changes if each.period == self.period or (previous and each.period > previous))
        return [each for each in since if each.period <= (self.period or "")]

    @property
    def rows_of_other_versions(self) -> int:
        return self.datasets[self.config.assessed].rows_of_other_versions(self.period)

    @property
    def baseline_setting(self) -> Setting:
        """The baseline of the reported period, as a config would name it."""
        return self.versions.baseline_at(self.period)

    @cached_property
    def period(self) -> str | None:
        """The period that is reported; None where the report is about the whole dataset."""
        return self.timeline.reported(self.wanted_period) if self.config.report == "monitoring" else None

    @property
    def latest_period(self) -> str | None:
        """The period that the report is dated by: that of a monitoring report, or a brief's last."""
        is_dated = self.config.period and not self.config.is_validation
        return self.timeline.reported(self.wanted_period) if is_dated else None

    @property
    def is_as_of_stale(self) -> bool:
        return bool(self.period and is_observed_before(self.period, self.config))

    @property
    def is_in_baseline(self) -> bool:
        """Whether the reported period is one of the baseline's own."""
        return self.baseline_cohort is not None and self.period in self.baseline_cohort.periods

    @property
    def is_judged_on_baseline(self) -> bool:
        """Whether all the monitored periods whose outcomes are judged are the baseline's own."""
        given = self.baseline_setting
        return bool(self.period) and isinstance(given, OtherBaseline) and all(map(given.holds, self.cohort.periods))

    @cached_property
    def business_case(self) -> BusinessCase | None:
        """None with a control group, which measures the profit without crediting every event to the action."""
        given = None if self.config.treatment else self.config.economics
        return BusinessCase(self.focus, given) if given and not self.focus.lacking else None

    @cached_property
    def experiments(self) -> dict[tuple[str, str], Experiment]:
        """Every model on all of each dataset that has the column of `treatment`."""
        return {
            (dataset, model): Experiment(self.config, counted, model)
            for dataset, counted in self.datasets.items()
            for model in counted.arms
        }

    def plan(self, depth: float | None = None) -> Plan:
        return Plan(self.focus, self.business_case, self.config.policy.min_events, depth)

    @cached_property
    def _cohorts(self) -> dict[str, Cohort]:
        champion = self.config.champion
        return {
            name: Cohort(self.performance(name, champion), each.models[champion], scale=self.config.scale)
            for name, each in self.datasets.items()
        }

    def _features(self, dataset: str) -> dict[str, list[Distribution]]:
        return {column: list(parts.values()) for column, parts in self.datasets[dataset].features.items()}

    @cached_property
    def references(self) -> References:
        history = self.history
        stored = find_stored(self.versions.settings, history.folders, history.reported.baselines)
        stored |= {self.config.baseline: history.reference} if history.reference else {}
        return References(self.config.assessed, stored, self._cohorts, self._features, lambda: self.timeline)

    @property
    def baseline_cohort(self) -> Cohort | None:
        """The baseline's rows; None without a baseline, or where only a built folder knows it."""
        return self.references.rows(self.baseline_setting)

    @property
    def reference(self) -> Baseline | None:
        return self.reference_at(self.period)

    def reference_at(self, period: str | None) -> Baseline | None:
        """The baseline of the version that scored this period."""
        return self.references.frozen(self.versions.baseline_at(period))

    @property
    def for_later_reports(self) -> Baseline:
        """What baseline.json stores.

        A monitoring report hands on the baseline that it used; any other, its assessed rows.
        """
        name = self.config.assessed
        return (self.period and self.reference) or freeze_baseline(name, self._cohorts[name], self._features(name))

    @cached_property
    def by_dataset(self) -> dict[str, Assessment]:
        return {name: self._whole_dataset(name, cohort) for name, cohort in self._cohorts.items()}

    def _assessment(self, dataset: str, cohort: Cohort, features: Mapping[str, list[Distribution]]) -> Assessment:
        line = self.timeline if dataset == self.config.assessed else self._timeline(dataset)
        return Assessment(self.config, line, self.reference, lambda: self.records, cohort, cohort, features)

    def _whole_dataset(self, dataset: str, cohort: Cohort) -> Assessment:
        """The assessment of a dataset. A brief's baseline periods are left out of the comparison with themselves."""
        is_pooled = dataset == self.config.assessed and not self.period
        inside = self.baseline_cohort.periods if is_pooled and self.baseline_cohort else ()
        line = self.timeline
        if inside and (others := [period for period in line.periods if period not in inside]):
            return replace(
                self._assessment(dataset, cohort, line.features(others)), outside_baseline=line.pooled(others)
            )
        return self._assessment(dataset, cohort, self._features(dataset))

    @cached_property
    def by_period(self) -> dict[str, Assessment]:
        """Each period as it stands by itself, with performance over the window that ends with it."""
        line = self.timeline
        found = {}
        for period, own in line.cohorts.items():
            alone = self._assessment(self.config.assessed, own, line.features([period]))
            found[period] = replace(
                alone,
                cohort=line.windows.get(period, own),
                reference=self.reference_at(period),
                is_own_baseline=self.versions.is_own_baseline(period),
            )
        return found

    @cached_property
    def records(self) -> dict[str, PeriodRecord]:
        """Each period in the data, and each that only the archive still knows, in order."""
        own = {name: record_of(each, self.timeline.is_mature(name)) for name, each in self.by_period.items()}
        gone = {name: restore_record(entry) for name, entry in self.history.periods.items() if name not in own}
        return dict(sorted((own | gone).items()))

    @cached_property
    def recent_change(self) -> Change | None:
        """For a brief, what sets its recent periods apart, so that it is judged on them alone."""
        is_sought = self.config.report == "business" and self.config.period and not self.config.treatment
        return find_change(self.timeline, self.task.performance is Performance) if is_sought else None

    @cached_property
    def now(self) -> Assessment:
        """What the verdict is about."""
        if self.period is None:
            whole = self.by_dataset[self.config.assessed]
            return self._since(self.recent_change, whole) if self.recent_change else whole
        own = self.by_period[self.period]
        latest = self.timeline.latest_mature(self.period)
        return own if own.cohort is latest else replace(own, cohort=latest)

    def _since(self, change: Change, whole: Assessment) -> Assessment:
        """A brief's recent periods. A new fault is not diluted by sound periods in the comparison with the baseline."""
        outside = whole.outside_baseline.periods if change.is_fault and whole.outside_baseline else ()
        if periods := [period for period in change.recent.periods if period in outside]:
            line = self.timeline
            whole = replace(whole, outside_baseline=line.pooled(periods), features=line.features(periods))
        return replace(whole, cohort=change.recent)

    @property
    def cohort(self) -> Cohort:
        return self.now.cohort

    @property
    def focus(self) -> Performance:
        """The champion on the assessed dataset or, in monitoring, on its latest mature period. See also `now`."""
        return self.now.focus

    @property
    def judged_level(self) -> Performance:
        """The rows and probabilities whose level is judged: `focus`, or in a rating report the assigned PDs."""
        return self.now.judged_level(self.cohort)

    @property
    def rating(self) -> RatingCounts:
        return self.datasets[self.config.assessed].rating

    @property
    def fall(self) -> Fall | None:
        return self.now.fall

    @property
    def drift(self) -> Psi | None:
        return self.now.drift

    @property
    def baseline(self) -> Performance | None:
        return self.baseline_cohort.whole if self.baseline_cohort else None

    @property
    def everything(self) -> tuple[Performance, ...]:
        return self.wholes if self.period is None else (*self.wholes, self.focus)

    @property
    def side_by_side(self) -> tuple[Performance, ...]:
        """The champion on each dataset, in the config's order, with `focus` for the assessed one."""
        champions = (cohort.whole for cohort in self._cohorts.values())
        return tuple(
            self.focus if performance.dataset == self.config.assessed else performance for performance in champions
        )

    @property
    def focus_first(self) -> tuple[Performance, ...]:
        """The same, in the order of a chart's series: the assessed dataset, the baseline, then the rest."""
        return tuple(
            sorted(
                self.side_by_side,
                key=lambda performance: (performance is not self.focus, performance is not self.baseline),
            )
        )

    @property
    def models_champion_first(self) -> list[str]:
        return sorted(self.config.models, key=lambda model: model != self.config.champion)

    @cached_property
    def why_no_rows(self) -> str:
        """Why a figure has no rows to rest on: no_scores, awaiting_outcomes, only_0_and_1, or else no_rows."""
        empty = [self.datasets[each.dataset].models[each.model] for each in self.wholes if not each.rows]
        if empty and all(counts.excluded and not counts.whole.scored for counts in empty):
            return "no_scores"
        if empty:
            return "awaiting_outcomes" if all(AWAITING in counts.excluded for counts in empty) else "no_rows"
        is_extreme = self.focus.rows and any(each.is_all_or_nothing for each in self.everything)
        return "only_0_and_1" if is_extreme else "no_rows"

    @cached_property
    def count_scale(self) -> float:
        """The factor for printed weighted counts: 1, unless the weights are shares, which it scales to the rows."""
        return self.focus.size / self.focus.tally.total.weight if self.focus.rows else 1

    @property
    def rows_repeat(self) -> bool:
        """Whether the rows that the report speaks of hold any subject more than once."""
        shown = [self.focus] if self.period else self.wholes
        return any(performance.design_effect.subjects for performance in shown)

    @property
    def is_weighted(self) -> bool:
        tallies = (performance.counts.tally for performance in self.wholes)
        return any(tally.events.is_weighted or tally.non_events.is_weighted for tally in tallies)
