"""The templates' filters for cut-offs, scores, periods, dates and lists."""

import math
from dataclasses import replace
from functools import partial, reduce
from typing import Any

from babel.dates import format_date, format_skeleton
from babel.lists import format_list
from markupsafe import Markup, escape

from reportgen.analysis.business import Plan
from reportgen.analysis.names import reading_order
from reportgen.metrics.estimate import Estimate
from reportgen.metrics.periods import Period
from reportgen.render import numbers
from reportgen.render.markdown import markdown
from reportgen.render.tables import ems, plain, wrapping
from reportgen.tasks.performance import Performance

AVERAGE_LETTER = 0.425  # ems, in English prose


def template_filters(style: numbers.NumberStyle, language: str, clause_pattern: Markup | None) -> dict[str, Any]:
    """The filters by name. Words, such as "and" or a month, are in `language`, whatever the locale."""
    in_words = style.locale if style.locale.split("_")[0] == language.split("_")[0] else language
    british = "en_GB" if in_words == "en" else in_words  # the English text is British

    def cutoff(value: Any, one: Performance, places: int = 0) -> numbers.Number:
        """A cut-off that flags the same rows as printed. Users' templates may pass `one` by name."""
        value = getattr(value, "value", value)
        tally = one.tally
        edge = len(tally) if value is None else tally.cells_flagged_at(value)
        following = float(tally.scores[edge]) if edge < len(tally) else None
        number = numbers.cutoff_number(value, following, tally.higher_is_event, style)
        return replace(number, places=places or number.places)

    def cutoff_places(plan: Plan) -> int:
        """The places at which every cut-off of a brief is printed."""
        return max((cutoff(step.cutoff, plan.performance).places for step in plan.steps if step.depth < 1), default=0)

    def score(value: float) -> numbers.Number:
        places = min(numbers.places_for(value, 3, 0, 8), numbers.exact_places(value))
        return numbers.Number(Estimate(value), "score", places, style)

    def distinctly(values: Any) -> list[numbers.Number]:
        """With the fewest places, the same for all, at which neighbours differ.

        An edge that lies just below the next, to give that one a bin of its own, is shown as the next.
        """
        given = set(values)
        values = [above if (above := math.nextafter(value, math.inf)) in given else value for value in values]
        count = len(set(values))
        least = max((score(value).places for value in values), default=0)
        distinct = (each for each in range(least, 10) if len({round(value, each) for value in values}) == count)
        places = next(distinct, least)
        return [numbers.Number(Estimate(value), "score", places, style) for value in values]

    def period(name: str, short: bool = False) -> str:
        found = Period.parse(name)
        if found.frequency == "weekly":
            return name[2:] if short else name
        if found.frequency == "yearly":
            return name
        skeleton = {"monthly": "yMMM", "quarterly": "yQQQ", "daily": "MMMd" if short else "yMMMd"}[found.frequency]
        return format_skeleton(skeleton, found.start, locale=british if found.frequency == "daily" else in_words)

    def span(name: str) -> str:
        """A baseline's name, which may be a period or a range of them."""
        try:
            return " – ".join(map(period, name.split(" – ")))
        except ValueError:
            return name

    def period_parts(name: str) -> tuple[str, str]:
        """A name short enough for a narrow column, and the longer span that it lies in."""
        found = Period.parse(name)
        if found.frequency == "daily":
            return str(found.start.day), format_date(found.start, "LLL", locale=in_words)
        short = format_date(found.start, "LLL", locale=in_words) if found.frequency == "monthly" else name[5:]
        return short, name[:4]

    def listed(items: Any) -> Markup:
        return Markup(format_list([escape(item).strip() for item in items], locale=british))

    def clauses(items: Any) -> Markup:
        """Clauses joined by the catalogue's own pattern, or else listed as the locale lists nouns."""
        parts = [escape(item).strip() for item in items]
        return reduce(clause_pattern.format, parts) if clause_pattern and parts else listed(parts)

    return numbers.filters(style) | {
        "cutoff": cutoff,
        "cutoff_places": cutoff_places,
        "score": score,
        "listed": listed,
        "naturally": lambda levels: sorted(levels, key=reading_order),
        "clauses": clauses,
        "markdown": markdown,
        "plain": plain,
        "wrapping": wrapping,
        "breadth": lambda text: ems(plain(text)) / AVERAGE_LETTER,
        "date": partial(format_date, format="long", locale=british),
        "day": partial(format_date, format="medium", locale=british),
        "period": period,
        "span": span,
        "period_parts": period_parts,
        "signed": lambda number: number.with_sign,
        "value": lambda estimate: estimate and estimate.value,
        "distinctly": distinctly,
    }
