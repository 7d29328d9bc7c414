"""The period that a file's name gives."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date

from reportgen.errors import DataError, Problem
from reportgen.metrics.periods import Frequency, Period
from reportgen.sources.cleaning.date_forms import MONTHS

YEAR, SEPARATOR = r"(?<!\d)(?P<year>(?:19|20)\d\d)", r"[-_. ]?"
NAMED = rf"(?<![a-z])(?P<month>{'|'.join(sorted(MONTHS, key=len, reverse=True))})(?![a-z])"
# The year comes first, or the month is a word, so that no name can be read in two ways.
FORMS = (
    rf"{YEAR}(?P<gap>{SEPARATOR})(?P<month>\d\d)(?P=gap)(?P<day>\d\d)(?:\d{{6}})?(?!\d)",
    rf"{YEAR}{SEPARATOR}w(?P<week>\d\d)(?!\d)",
    rf"{YEAR}{SEPARATOR}q(?P<quarter>\d)(?!\d)",
    rf"(?:(?<!\d)(?P<day>\d\d))?{NAMED}{SEPARATOR}{YEAR}(?!\d)",
    rf"{YEAR}{SEPARATOR}{NAMED}",
    rf"{YEAR}{SEPARATOR}m?(?P<month>\d\d)(?!\d)",
)
MEND = "Put one period in its name, year first, as in scores_2026-01.csv; or take the period from a column."


def period_in_name(name: str, frequency: Frequency, where: str, required: bool) -> str | None:
    spans = list(_spans(name.casefold()))
    starts, ends = ({Period.containing(getattr(span, end), frequency) for span in spans} for end in ("start", "end"))
    if len(starts | ends) == 1:
        return str(starts.pop())
    if not required:
        return None
    what = f"has a name that spans several {frequency} periods." if spans else "has no period in its name."
    raise DataError(Problem(where, what, MEND))


def _spans(name: str) -> Iterator[Period]:
    """Every date in the name, in whichever form: one may be the period and another the day of the export."""
    for form in FORMS:
        for match in re.finditer(form, name):
            with suppress(ValueError):  # such as a thirteenth month
                yield _span(match.groupdict())
                name = name[: match.start()] + "#" * len(match[0]) + name[match.end() :]


def _span(parts: dict[str, str]) -> Period:
    if "week" in parts:
        return Period.parse(f"{parts['year']}-W{parts['week']}")
    if "quarter" in parts:
        return Period.parse(f"{parts['year']}-Q{parts['quarter']}")
    day = date(int(parts["year"]), MONTHS.get(parts["month"]) or int(parts["month"]), int(parts.get("day") or 1))
    return Period(day, "daily" if parts.get("day") else "monthly")
