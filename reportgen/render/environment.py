"""The Jinja environment: where templates are found, and what they can call."""

import re
from dataclasses import replace
from datetime import date
from functools import partial
from typing import Any

import jinja2
from babel.dates import format_date, format_skeleton
from babel.lists import format_list
from markupsafe import Markup, escape

from reportgen.analysis.performance import Performance
from reportgen.config.schema import Config
from reportgen.figures.chart import Axis, Chart
from reportgen.metrics.estimate import Estimate
from reportgen.render import numbers
from reportgen.render.fitting import fit, is_breakable
from reportgen.render.markdown import markdown
from reportgen.render.overrides import TEMPLATES, checked
from reportgen.render.tables import Table, plain
from reportgen.render.words import completed

LIBRARIES = ("names", "ui", "plots", "drifts", "say")  # macros/<name>.html, each of which may use those before it


def environment(config: Config) -> jinja2.Environment:
    """A user's folder is searched first. Its templates reach the built-in ones as `default/<name>`."""
    built_in = jinja2.FileSystemLoader(TEMPLATES)
    own = [jinja2.FileSystemLoader(checked(folder), "utf-8-sig") for folder in (config.brand.templates,) if folder]
    env = jinja2.Environment(
        loader=jinja2.ChoiceLoader([*own, built_in, jinja2.PrefixLoader({"default": built_in})]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        extensions=["jinja2.ext.do"],
        lstrip_blocks=True,
    )
    words: dict[str, str] = {}

    def sentence(message: str, /, **values: object) -> Markup:
        """`{name}` takes a value given here, or one of the config's words. Values are escaped."""
        trimmed = {name: value.strip() if isinstance(value, Markup) else value for name, value in values.items()}
        return Markup(message).format(**words | trimmed)

    def counted(singular: str, plural: str, number: float, /, **values: object) -> Markup:
        return sentence(singular if number == 1 else plural, **{"n": env.filters["count"](number)} | values)

    env.globals |= {"_": sentence, "ngettext": counted, "config": config}
    env.globals |= {"Table": Table, "Chart": Chart, "Axis": Axis, "Estimate": Estimate, "fit": fit}
    defaults: Any = env.get_template("macros/words.html").module
    words |= completed(config.words, {key: plain(word) for key, word in defaults.words.items()})
    env.filters |= _filters(numbers.Style(config.language, plain(defaults.to)))
    env.tests["breakable"] = is_breakable
    env.tests["figure"] = lambda value: isinstance(value, numbers.Number)
    return env


def load_libraries(env: jinja2.Environment, **shared: object) -> None:
    """Give every template the shared objects, and the macros."""
    env.globals |= shared
    for name in LIBRARIES:
        env.globals[name] = env.get_template(f"macros/{name}.html").module


def _filters(style: numbers.Style) -> dict[str, Any]:
    british = "en_GB" if style.locale == "en" else style.locale  # the English text is British

    def cutoff(value: Any, one: Performance, places: int = 0) -> numbers.Number:
        value, tally = getattr(value, "value", value), one.tally
        edge = len(tally) if value is None else tally.cells_flagged_at(value)
        following = float(tally.scores[edge]) if edge < len(tally) else None
        number = numbers.cutoff_number(value, following, tally.higher_is_event, style)
        return replace(number, places=places or number.places)

    def score(value: float) -> numbers.Number:
        places = min(numbers.places_for(value, 3, 0, 8), numbers.exact_places(value))
        return numbers.Number(Estimate(value), "score", places, style)

    def distinctly(values: Any) -> list[numbers.Number]:
        """With the fewest places, the same for all, at which neighbours differ."""
        least = max((score(value).places for value in values), default=0)
        enough = (
            places for places in range(least, 10) if len({round(value, places) for value in values}) == len(values)
        )
        places = next(enough, least)
        return [numbers.Number(Estimate(value), "score", places, style) for value in values]

    def period(name: str) -> str:
        is_month = re.fullmatch(r"\d{4}-\d\d", name)
        return format_skeleton("yMMM", date.fromisoformat(f"{name}-01"), locale=style.locale) if is_month else name

    def listed(items: Any) -> Markup:
        return Markup(format_list([escape(item) for item in items], locale=british))

    return numbers.filters(style) | {
        "cutoff": cutoff,
        "score": score,
        "listed": listed,
        "markdown": markdown,
        "plain": plain,
        "date": partial(format_date, format="long", locale=british),
        "day": partial(format_date, format="medium", locale=british),
        "period": period,
        "distinctly": distinctly,
    }
