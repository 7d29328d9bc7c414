"""Read all that a config names, and make a study of it."""

from collections.abc import Mapping
from dataclasses import replace

from reportgen.analysis.outcome_column import refuse_unknown_outcome
from reportgen.analysis.stored import feature_kinds, stored_reference
from reportgen.analysis.study import History, Study
from reportgen.config.monitoring import OtherBaseline
from reportgen.config.schema import Config
from reportgen.errors import ConfigError, Problem, quoted
from reportgen.metrics.periods import Period
from reportgen.sources.census import take_census


def open_study(
    config: Config, frames: Mapping[str, object], period: str | None = None, history: History | None = None
) -> Study:
    """`period` is the one to report, by default the latest. A folder that the config names adds to `history`."""
    _check_periods(config, period)
    history = history or History()
    if isinstance(config.baseline, OtherBaseline) and config.baseline.folder:
        history = replace(history, reference=stored_reference(config.baseline.folder, config))
    kinds = feature_kinds(history.reference) if history.reference else {}
    study = Study(config, take_census(config, frames, kinds), period, history)
    refuse_unknown_outcome(study, frames)
    return study


def _check_periods(config: Config, period: str | None) -> None:
    problems = []
    if config.outcome.horizon_months is not None and config.as_of is None:
        mend = "Add the date on which they were observed, such as as_of: 2026-11-30. Only `reportgen run` needs none."
        problems.append(Problem("as_of", "is needed with horizon_months, to tell which outcomes are complete.", mend))
    if period is not None and config.report == "validation":
        problems.append(Problem("--period", "has no meaning in a validation report.", "Write report: monitoring."))
    given = config.baseline if isinstance(config.baseline, OtherBaseline) else None
    named = {"--period": period, "baseline.from": given and given.first, "baseline.to": given and given.last}
    for key, name in named.items():
        if config.period and isinstance(name, str) and not _is_period(name, config.period.frequency):
            example = Period.containing(Period.parse("2026-01-15").start, config.period.frequency)
            what = f"got {quoted(name)}, which is not a {config.period.frequency} period."
            problems.append(Problem(key, what, f"Write it like {example}."))
    if problems:
        raise ConfigError(*problems)


def _is_period(name: str, frequency: str) -> bool:
    try:
        return Period.parse(name).frequency == frequency
    except ValueError:
        return False
