"""Warnings: what would not stop a build, but often means that the config or a file is not what was meant."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import takewhile

import numpy as np

from reportgen.analysis.cohort import Cohort
from reportgen.analysis.names import label_keys
from reportgen.analysis.opening import never_has_outcomes, without_outcomes
from reportgen.analysis.study import Study
from reportgen.analysis.vintages import young_cohorts
from reportgen.checks.check import Check
from reportgen.checks.quality import Quality
from reportgen.checks.unmatched import unmatched_names
from reportgen.config.data import Model
from reportgen.config.schema import Config
from reportgen.errors import DataError, Problem, did_you_mean, quoted
from reportgen.metrics.dependence import ties_share_outcomes
from reportgen.metrics.tally import Flags, Floats, Tally
from reportgen.sources.counting.maturity import AWAITING, fixed_date, is_observed_before
from reportgen.sources.rows import Reading
from reportgen.tasks.performance import Performance
from reportgen.tasks.registry import BINARY

FIXED_AS_OF = "fixed_as_of"
UNTRANSLATED = "untranslated"
UNUSED_LABEL = "unused_label"
DOUBTFUL_SETTING = "doubtful_setting"
GUESSED_ENCODING = "guessed_encoding"

TOLD_BY = {
    FIXED_AS_OF: {"stale_outcomes"},
    "identical_files": {"repeated_file", "repeated_period"},
    "copied_rows": {"repeated_period"},
    "repeated_ids": {"duplicate_ids"},
    "no_usable_rows": {"no_rows"},
    "awaiting_outcomes": {"no_rows", "awaiting_outcomes"},
    "single_class": {"no_events", "no_non_events"},
    "constant_score": {"constant_score"},
    "inverted": {"inverted"},
    "reversed": {"inverted"},
    "few_events": {"too_few"},
    "copies_outcome": {"nearly_perfect"},
}
"""For a warning's code, the codes of the checks and data gates that say the same."""
NO_OUTCOME = ("missing_outcome", "unmatched_outcome", "conflicting_outcome", "excluded_outcome")
LABELS_SHOWN = 3
MANY_EVENTS = 10  # none of which come by chance once in 20,000 times
LEFT_OUT_SHARE = 0.1  # of the events, from which rows without a usable outcome could change the figures

CODE = re.compile(r"0|-\d|-?9{2,}\d?|-?8{3,}|-10+")
ENDS = 5000  # the scores looked at, at each end
MAX_CODES = 12  # at each end
MIN_ROWS = 5
MIN_SHARE = 0.001
SPIKE = 10  # times the rows of a typical value
FAR_SHARE = 0.2  # of the range of the other scores
FAR_STEPS = 4  # times the mean step between them


@dataclass(frozen=True)
class StudyWarning:
    """An entry of `warnings` in results.json. macros/caveats.html words it for the report's reader."""

    code: str
    """Stays the same from release to release."""
    reason: str
    """Where, what and the mend, in English. It may name a file but never a folder, since results.json travels."""
    dataset: str | None = None
    model: str | None = None
    facts: Mapping[str, object] = field(default_factory=dict, compare=False)
    """What its sentence on the page quotes."""

    def __str__(self) -> str:
        return self.reason


def find_warnings(study: Study) -> tuple[StudyWarning, ...]:
    """Those of the config and the files, then those of each model. The study may lack some of its datasets."""
    found = [*_stale_as_of(study), *_identical_files(study), *_repeated_ids(study), *_absent_outcomes(study)]
    found += (StudyWarning(DOUBTFUL_SETTING, str(doubt)) for doubt in study.config.context.doubts)
    found += (StudyWarning(DOUBTFUL_SETTING, str(doubt)) for doubt in unmatched_names(study))
    found += _doubtful_readings(study)
    found += _coarse_baseline(study)
    found += _events_cease(study)
    found += (*_unmatched_events(study), *_periods_without_events(study), *_early_signs(study))
    found += _pooled_controls(study)
    for performance in study.wholes:
        if not study.config.models[performance.model].is_uplift:
            found += _about_model(study, performance)
        found += _outcomes_left_out(study, performance)
        found += _copied_rows(study, performance)
        for each in performance.doubts(study.config):
            found.append(
                _warning(each.code, performance.dataset, performance.model, each.what, each.mend, **each.facts)
            )
    return (*(each for each in found if each.code not in study.task.omitted_warnings), *_unused_labels(study))


def select_untold(warnings: Sequence[StudyWarning], checks: Sequence[Check]) -> list[StudyWarning]:
    """The warnings for the page: those that no check repeats, with those about the assessed rows first.

    An untranslated message or an unused label needs no warning there, since it changes no figure.
    A doubtful setting is for the config's writer, and so is a guessed encoding on which no label depends.
    """
    ranking = checks[0]
    gates = (gate for check in checks if isinstance(check.evidence, Quality) for gate in check.evidence.gates)
    told = {(ranking.held or ranking).code, *(gate.code for gate in gates)}
    told |= {check.code for check in checks if isinstance(check.evidence, Quality) or check.code == "nearly_perfect"}

    def is_assessed(warning: StudyWarning) -> bool:
        return warning.dataset in (None, ranking.dataset) and warning.model in (None, ranking.model)

    found = (each for each in warnings if not (is_assessed(each) and told & TOLD_BY.get(each.code, set())))
    found = (each for each in found if each.code not in (UNTRANSLATED, UNUSED_LABEL, DOUBTFUL_SETTING))
    shown = (each for each in found if each.code != GUESSED_ENCODING or each.facts["labels"])
    return sorted(shown, key=lambda each: not is_assessed(each))


def fixed_as_of(config: Config) -> StudyWarning:
    """The warning that later periods will be judged as of a date before they began."""
    what = f"as_of is fixed at {config.as_of}, so no outcome that falls due later is checked."
    mend = "Remove as_of, and each run takes the end of its newest period. For a build, give a later date."
    return StudyWarning(FIXED_AS_OF, str(Problem(f"config {quoted(config.name)}", what, mend)))


def _warning(code: str, dataset: str, model: str | None, what: str, mend: str, **facts: object) -> StudyWarning:
    where = f"model {quoted(model)} on dataset {quoted(dataset)}" if model else f"dataset {quoted(dataset)}"
    return StudyWarning(code, str(Problem(where, what, mend)), dataset, model, facts)


def _stale_as_of(study: Study) -> Iterator[StudyWarning]:
    config = study.config
    if fixed_date(config) and config.assessed in study.datasets:
        period = study.history.archived_as or study.wanted_period or max(study.timeline.periods, default=None)
        if period and is_observed_before(period, config):
            yield fixed_as_of(config)


def _unused_labels(study: Study) -> Iterator[StudyWarning]:
    config = study.config
    if config.labels and len(study.datasets) == len(config.datasets):
        known = label_keys(study)
        for key in (key for key in config.labels if key not in known):
            what = f"{quoted(key)} is no dataset, model, column, level or grade of this report."
            mend = did_you_mean(key, sorted(known)) or "Spell it as the data do, or remove it."
            yield StudyWarning(UNUSED_LABEL, str(Problem("labels", what, mend.strip())))


def _doubtful_readings(study: Study) -> Iterator[StudyWarning]:
    """Each guessed encoding, and each column of times that may lie in the wrong month, once for a dataset."""
    for name, counted in study.datasets.items():
        details = {detail: reading for reading in counted.read_log.readings[::-1] for detail in reading.details}
        for detail, reading in details.items():
            if detail.code == "guess":
                labels = [level for level in dict.fromkeys(_labels(study, name)) if not level.isascii()][:LABELS_SHOWN]
                shown = f", which gives {', '.join(map(quoted, labels))}" if labels else ""
                what = f"{reading.name} is not Unicode, and was read as {detail.text}{shown}."
                mend = f"If that is right, add encoding: {detail.text} under the dataset. If not, name its encoding."
                yield _warning(GUESSED_ENCODING, name, None, what, mend, encoding=detail.text, labels=labels)
            elif detail.code == "month_end":
                what = f"every time in {quoted(detail.column)} lies in a month's last hours in UTC."
                mend = "Each may mean the next month. Under the dataset, add their zone, as in time_zone: Asia/Tokyo."
                yield _warning("month_end_times", name, None, what, mend, column=detail.column)


def _labels(study: Study, dataset: str) -> Iterator[str]:
    """The text that a report shows of a dataset. Any other cell may be a name, and so is never quoted."""
    counted = study.datasets[dataset]
    counts = counted.models[study.config.champion]
    for levels in (*counts.segments.values(), *counts.groups.values(), counts.grades):
        yield from levels
    for by_period in counted.features.values():
        for distribution in by_period.values():
            yield from distribution.levels
    yield from (*counted.read_log.event_labels, *counted.read_log.non_event_labels, *counts.segments, *counts.groups)


def _identical_files(study: Study) -> Iterator[StudyWarning]:
    """Files with the same contents, unless the datasets join them or each takes its own part."""
    first: dict[tuple[str, str], tuple[str, Reading]] = {}
    for name, counted in study.datasets.items():
        spec = study.config.datasets[name]
        settings = spec.model_dump_json(include={"sheet", "where", "columns"})
        joined = {reading.path for reading in counted.read_log.readings if reading.keys}
        for reading in counted.read_log.readings:
            key = (reading.sha256, name if reading.path in joined else settings)
            dataset, earlier = first.setdefault(key, (name, reading))
            if (dataset, earlier.path, earlier.origin) != (name, reading.path, reading.origin):
                twice = "An old file may have come again" if reading.period else "Its rows count twice"
                harm = twice if dataset == name else "Comparing the two shows nothing"
                what = f"is identical to {_locate(earlier, dataset)}."
                reason = str(Problem(_locate(reading, name), what, f"{harm}: check the paths."))
                facts = {"file": reading.name, "other_file": earlier.name, "other_dataset": dataset}
                facts["period"] = reading.period
                yield StudyWarning("identical_files", reason, name, facts=facts)


def _locate(reading: Reading, dataset: str) -> str:
    return f"{reading.name or 'the DataFrame'} in dataset {quoted(dataset)}"


def _repeated_ids(study: Study) -> Iterator[StudyWarning]:
    for name, counted in study.datasets.items():
        if (repeats := sum(counted.duplicates.values())) and not study.config.cluster:
            rows = "1 row that repeats" if repeats == 1 else f"{repeats:,} rows that repeat"
            what = f"has {rows} an earlier row's id" + (" in the same period." if study.config.period else ".")
            mend = "Every copy counts. Remove the copies, check id and period, or name the id under cluster: too."
            yield _warning("repeated_ids", name, None, what, mend, rows=repeats)


def _absent_outcomes(study: Study) -> Iterator[StudyWarning]:
    """Files without the outcome column, which is normal for the newest and for those within a stated horizon."""
    outcome = study.config.outcome
    for name, counted in study.datasets.items():
        files = len(without_outcomes(counted))
        everywhere = never_has_outcomes(counted)
        if everywhere or (files > 1 and outcome.horizon_months is None):
            what = f"has no column {quoted(outcome.column)} in {'any' if everywhere else files} of its files."
            mend = "Their performance is not assessed. If they hold outcomes, check the column's name."
            yield _warning("no_outcome_column", name, None, what, mend, files=files)


def _unmatched_events(study: Study) -> Iterator[StudyWarning]:
    """Events or corrections that reach no row. Nothing else would show it, since every row has an outcome."""
    for name, counted in study.datasets.items():
        for join in counted.read_log.joins:
            if join.unused_file:
                what = f"has no row for most lines of {quoted(join.unused_file, 200)}, so those lines change nothing."
                mend = "Check that the ids are written alike."
                if join.on_period:
                    mend += " If that file's period is not the one of scoring, add match: id under join.outcome."
                yield _warning("unused_outcomes", name, None, what, mend, file=join.unused_file)


def _silence_is_no_event(config: Config) -> bool:
    file = config.datasets[config.assessed].join.outcome
    return config.outcome.blank == "non_event" or bool(file and file.lists_events)


def _periods_without_events(study: Study) -> Iterator[StudyWarning]:
    """Where silence means no event, outcomes that are late look like good news."""
    config = study.config
    if config.assessed not in study.datasets or not _silence_is_no_event(config):
        return
    line = study.timeline
    judged = [period for period in line.with_outcomes if period <= (study.wanted_period or period)]
    if judged and not line.cohorts[judged[-1]].whole.events:
        what = f"has no event in {judged[-1]}, so all its rows count as non-events."
        mend = "Check that its events have arrived, and that outcome.horizon_months says how long they take."
        yield _warning("no_events_listed", config.assessed, None, what, mend, period=judged[-1])
    elif judged and config.outcome.horizon_months is None and config.report == "monitoring":
        what = "takes a row with no event so far as a non-event, and no horizon says how long events take."
        mend = "Add outcome.horizon_months, which is 0 if they are known at once."
        yield _warning("no_horizon", config.assessed, None, what, mend)


def _early_signs(study: Study) -> Iterator[StudyWarning]:
    """Waiting cohorts whose events come faster than the baseline's did, and than their scores explain."""
    config = study.config
    if not (config.outcome.date and config.report == "monitoring" and study.datasets.keys() == config.datasets.keys()):
        return
    try:
        ahead = [each for each in young_cohorts(study) if each.course == "above"]
    except DataError:  # `check` has already noted that the baseline or the period is not in the data
        return
    if ahead:
        periods = ", ".join(each.period for each in ahead)
        what = f"has had more events so far in {periods} than the baseline had at the same age."
        mend = "It is an early sign, and sets no status."
        yield _warning("early_sign", config.assessed, None, what, mend, cohort=ahead[0])


def _coarse_baseline(study: Study) -> Iterator[StudyWarning]:
    """A stored baseline whose bins cannot show rows leaving a top-heavy value."""
    if not (stored := study.history.reference):
        return
    config = study.config
    features = [(each.column, stored.numeric_features.get(each.column)) for each in config.features]
    if names := [name for name, bins in [(config.champion, stored.score_bins), *features] if bins and bins.hides_top]:
        what = f"was stored with no bin for the top value of {', '.join(map(quoted, names))}, so PSI may miss a fall."
        mend = "Build the baseline again from its rows."
        yield StudyWarning("coarse_baseline", str(Problem("baseline", what, mend)), facts={"names": names})


def _pooled_controls(study: Study) -> Iterator[StudyWarning]:
    """Several labels beside the treated one, of which some may be another offer and no control group."""
    treatment = study.config.treatment
    for name, counted in study.datasets.items():
        arms = counted.arms.get(study.config.champion)
        if treatment and arms and not treatment.control and len(arms.control_labels) > 1:
            labels = arms.control_labels[:LABELS_SHOWN]
            what = (
                f"has {len(arms.control_labels)} labels in its control group, such as {', '.join(map(quoted, labels))}."
            )
            mend = "If some were acted on, every effect is wrong. Name those left alone under treatment.control."
            yield _warning("pooled_controls", name, None, what, mend, labels=labels)


def _about_model(study: Study, performance: Performance) -> Iterator[StudyWarning]:
    config = study.config
    model = performance.model
    warn = partial(_warning, dataset=performance.dataset, model=model)
    score = "score" if study.task is BINARY else "prediction"
    if found := find_sentinels(performance.tally):
        mend = found.mend(model, tuple(config.models[model].sentinels))
        yield warn("possible_sentinels", what=found.finding, mend=mend, **vars(found))
    if performance.is_all_or_nothing:
        mend = "It may be a predicted label: check that it names the column of probabilities."
        yield warn("only_0_and_1", what="gives every row a probability of 0 or 1.", mend=mend)
    if may_be_confidence(config.models[model], performance.tally):
        what = "gives no row less than 0.5, as the probability of each row's predicted label would."
        mend = f"If it is that, every figure is wrong: add predicted: with the column of labels under models.{model}."
        yield warn("predicted_label", what=what, mend=mend)
    if not performance.rows:
        if AWAITING not in study.datasets[performance.dataset].models[model].excluded:
            what = f"has no row with both a {score} and an outcome."
            yield warn("no_usable_rows", what=what, mend="Check the reasons for exclusion.")
        elif config.report != "monitoring":
            mend = f"Check outcome.horizon_months and as_of, or watch the {score}s with report: monitoring."
            yield warn("awaiting_outcomes", what="has no outcome that is due yet.", mend=mend)
    elif not performance.tally.has_both_classes:
        what = f"has a single class: {'every' if performance.events else 'no'} row is an event."
        yield warn("single_class", what=what, mend="Ranking cannot be assessed. Check outcome.event and the export.")
    elif len(performance.tally) == 1:
        what = f"gives every row the same {score}."
        yield warn("constant_score", what=what, mend="Check that it names the right column.")
    elif performance.skill == "inverted":
        what = f"seems inverted: its AUC is {performance.auc.value:.3f}, where chance gives 0.5."
        yield warn("inverted", what=what, mend=f"Check outcome.event, and kind and higher_means under models.{model}.")
    elif performance.smaller_class < config.policy.min_events:
        what = f"has only {performance.smaller_class:,} in its smaller class."
        mend = f"A check of performance needs {config.policy.min_events:,} (policy.min_events) to be green."
        yield warn("few_events", what=what, mend=f"{mend} A clear breach still shows.")


def _outcomes_left_out(study: Study, performance: Performance) -> Iterator[StudyWarning]:
    """Rows without a usable outcome, held against the events: few rows can be many events."""
    config = study.config
    dataset = performance.dataset
    if performance.model != config.champion:
        return
    cohort = Cohort(performance, study.datasets[dataset].models[config.champion])
    if config.report == "monitoring" and dataset == config.assessed and (periods := study.timeline.periods):
        cohort = study.timeline.latest_mature(study.wanted_period if study.wanted_period in periods else periods[-1])
    rows = sum(cohort.counts.excluded.get(reason, 0) for reason in NO_OUTCOME)
    events = cohort.whole.events
    if events and rows >= max(MIN_ROWS, LEFT_OUT_SHARE * events):
        when = f" in {' to '.join(dict.fromkeys((cohort.periods[0], cohort.periods[-1])))}" if cohort.periods else ""
        what = f"leaves out {rows:,} rows{when} whose outcome is missing or excluded, against {events:,} events."
        mend = "If many of them are events, the figures are off. Check the outcomes and outcome.exclude."
        yield _warning("outcomes_left_out", dataset, None, what, mend, rows=rows, events=events, cohort=cohort)


def _events_cease(study: Study) -> Iterator[StudyWarning]:
    """The latest periods have no event where the earlier rate gives many, as when 0 stands for "not yet known"."""
    config = study.config
    if config.assessed not in study.datasets or _silence_is_no_event(config):
        return
    line = study.timeline
    judged = [period for period in line.with_outcomes if period <= (study.wanted_period or period)]
    silent = [*takewhile(lambda period: not line.cohorts[period].whole.events, reversed(judged))]
    if not 0 < len(silent) < len(judged):
        return
    wholes = [line.cohorts[period].whole for period in judged]
    rate = sum(each.events for each in wholes) / sum(each.rows for each in wholes[: -len(silent)])
    if (expected := round(rate * sum(each.rows for each in wholes[-len(silent) :]))) >= MANY_EVENTS:
        event = "event" if study.task is BINARY else "non-zero outcome"
        what = f"has no {event} from {silent[-1]} on, where the earlier rate gives about {expected:,}."
        mend = "If 0 stands for an outcome that is not yet known, set outcome.horizon_months. If not, check the feed."
        yield _warning("events_cease", config.assessed, None, what, mend, period=silent[-1])


def _copied_rows(study: Study, performance: Performance) -> Iterator[StudyWarning]:
    """Rows that seem to repeat, where nothing else tells of it or allows for it."""
    config = study.config
    counted = study.datasets[performance.dataset]
    has_copied_file = any(each.key == "copy_of" for reading in counted.read_log.readings for each in reading.details)
    is_known = config.count or config.cluster or counted.dependence or has_copied_file
    if performance.model == config.champion and not is_known and ties_share_outcomes(performance.tally):
        what = "seems to repeat its rows: those with the same score mostly have the same outcome."
        mend = "Intervals are then too narrow, and chance looks like a breach. Remove copies, or name the subject's id."
        yield _warning("copied_rows", performance.dataset, None, what, mend)


def may_be_confidence(model: Model, tally: Tally) -> bool:
    """Whether scores from 0.5 to 1 stop short at 0.5, or as probabilities are far above the event rate."""
    if model.predicted or model.element or len(tally) < 2 or not tally.has_both_classes:
        return False
    if model.probability_of != "event" or tally.scores.min() < 0.5 or tally.scores.max() > 1:
        return False
    excess = np.average(tally.scores, weights=tally.everyone.weight) - tally.base_rate
    is_too_high = model.is_probability and excess > 1.5 / np.sqrt(tally.total.rows)  # by 3 standard errors or more
    return bool(is_too_high or (tally.scores.min() < 0.51 and len(tally) > 2))


@dataclass(frozen=True)
class Sentinels:
    """Values that look like codes for "no score"."""

    values: tuple[float, ...]
    rows: int
    low: float
    high: float
    """The range of the other scores."""

    @property
    def finding(self) -> str:
        values = " or ".join(map(_plain, self.values))
        return f"has {self.rows:,} rows at {values}, far outside its other scores ({self.low:g} to {self.high:g})."

    def mend(self, model: str, listed: tuple[float, ...] = ()) -> str:
        codes = ", ".join(map(_plain, sorted({*listed, *self.values})))
        return f"They count as real scores. If they stand for no score, write sentinels: [{codes}] in models.{model}."


def find_sentinels(tally: Tally) -> Sentinels | None:
    """Many rows at a value that a wide gap parts from the rest, at either end of the scale."""
    if len(tally) < 3:
        return None
    ends = np.union1d(np.arange(min(ENDS, len(tally))), np.arange(max(len(tally) - ENDS, 0), len(tally)))
    order = ends[:: -1 if tally.higher_is_event else 1]
    values = tally.scores[order]
    rows = (tally.events[order] + tally.non_events[order]).rows
    spikes = rows >= SPIKE * np.median(rows)
    first = _count_codes(values, spikes)
    last = len(values) - 1 - _count_codes(values[::-1], spikes[::-1])
    if last <= first:
        return None
    span = values[last] - values[first]
    gaps = np.flatnonzero(np.diff(values) > span * max(FAR_SHARE, FAR_STEPS / (last - first)))
    low = values[max(gaps[gaps < first] + 1, default=0)]
    high = values[min(gaps[gaps >= last], default=-1)]
    found = ((values < low) | (values > high)) & (rows >= max(MIN_ROWS, MIN_SHARE * tally.total.rows))
    if not found.any():
        return None
    return Sentinels(tuple(values[found].tolist()), round(rows[found].sum()), float(low), float(high))


def _count_codes(values: Floats, spikes: Flags) -> int:
    """How many of the first values could be codes. A probability, such as the 1 of a default grade, is none."""
    for index, value in enumerate(values[:MAX_CODES]):
        if not (CODE.fullmatch(_plain(value)) or (spikes[index] and not 0 < value <= 1)):
            return index
    return min(len(values), MAX_CODES)


def _plain(value: float) -> str:
    return np.format_float_positional(value + 0.0, trim="-")
