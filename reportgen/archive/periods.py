"""The periods that `run --period` names."""

from datetime import date

from reportgen.config.schema import Config
from reportgen.errors import ConfigError, Problem, quoted
from reportgen.metrics.periods import Frequency, Period

PREVIOUS = "previous"
MOST_PERIODS = 1000


def frequency_of(config: Config) -> Frequency:
    return config.period.frequency if config.period else "monthly"


def parse_periods(given: str, config: Config, today: date) -> list[str]:
    """The periods that --period names: one, a range such as 2026-01..2026-06, or `previous`."""
    if given == PREVIOUS:
        return [str(Period.containing(today, frequency_of(config)).previous())]
    start, dots, end = given.partition("..")
    periods = [_parse_period(start, config)]
    last = _parse_period(end if dots else start, config)
    if dots and config.report != "monitoring":
        raise _period_error(f"is a range, but {config.name} is not a monitoring report.", "Name one period.")
    if last < periods[0]:
        raise _period_error(f"{quoted(given)} runs backwards.", "Put the earlier period first.")
    while periods[-1] < last:
        if len(periods) == MOST_PERIODS:
            raise _period_error(f"{quoted(given)} spans more than {MOST_PERIODS:,} periods.", "Name a shorter range.")
        periods.append(periods[-1].next())
    return list(map(str, periods))


def _parse_period(name: str, config: Config) -> Period:
    example = Period.containing(date(2026, 1, 15), frequency_of(config))
    mend = f"Write it like {example} or {example}..{example.next()}, or write {PREVIOUS}."
    try:
        period = Period.parse(name)
    except ValueError:
        raise _period_error(f"{quoted(name)} is not a period.", mend) from None
    if config.period and period.frequency != config.period.frequency:
        raise _period_error(f"{quoted(name)} is not a {config.period.frequency} period.", mend)
    return period


def _period_error(what: str, mend: str) -> ConfigError:
    return ConfigError(Problem("--period", what, mend))
