"""The Jinja environment: where templates are found, and what they can call."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import jinja2
from markupsafe import Markup

from reportgen.analysis.names import names_in_config
from reportgen.checks.series import Series, figure_of
from reportgen.config.presentation import Words, attitude
from reportgen.config.schema import Config
from reportgen.errors import quoted
from reportgen.figures.chart import Axis, Chart
from reportgen.metrics.estimate import Estimate
from reportgen.render import numbers
from reportgen.render.catalogues import load_translations
from reportgen.render.filters import template_filters
from reportgen.render.heights import height_of
from reportgen.render.labels import Labels, RawNames, as_dataset, as_model
from reportgen.render.tables import Table, fit, plain
from reportgen.render.templates import TEMPLATE_CACHE, TEMPLATES, Override, check_overrides
from reportgen.render.words import complete_words
from reportgen.sections.classes import mix_up_costs
from reportgen.sections.registry import load_plugins
from reportgen.sections.stability import bins_within, worst_drift
from reportgen.sections.trends import archived_values, limit_lines, waiting_spans
from reportgen.tasks.registry import task_of

# macros/<name>.html, each of which may use those before it
LIBRARIES: tuple[str, ...] = ("names", "clusters", "ui", "pages", "plots", "drifts", "series", "caveats", "say")
LIBRARIES += ("diagnosis", "advice", "filters")


def environment(
    config: Config, rows_repeat: bool = False, *, names: Mapping[str, set[str]] | None = None, raw: bool = False
) -> jinja2.Environment:
    """The Jinja environment for a config. A user's templates come first, and reach ours as `default/<name>`.

    Before either come those under `kinds/` for the outcome's kind, which reach the others as `shared/<name>`.
    Where `rows_repeat` their subjects, sentences say "rows" in place of the config's word, which is in `subject_words`.
    `names` are those that `label` must keep apart. With `raw`, that filter changes none.
    """
    built_in = jinja2.FileSystemLoader(TEMPLATES)
    folder = config.brand.templates
    own = [jinja2.FileSystemLoader(check_overrides(folder), "utf-8-sig")] if folder else []
    plugged_in = jinja2.FunctionLoader(_registered_template)
    task = task_of(config.outcome)
    of_kind = [
        jinja2.FileSystemLoader([root / "kinds" / name for root in (folder, TEMPLATES) if root], "utf-8-sig")
        for name in task.templates
    ]
    prefixed = jinja2.PrefixLoader({"default": built_in, "shared": jinja2.ChoiceLoader([*own, built_in])})
    env = jinja2.Environment(
        loader=jinja2.ChoiceLoader([*of_kind, *own, built_in, prefixed, plugged_in]),
        bytecode_cache=TEMPLATE_CACHE,
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        extensions=["jinja2.ext.do"],
        lstrip_blocks=True,
    )
    env.template_class = Override if folder else jinja2.Template
    words: dict[str, str] = {}
    catalogue = load_translations(config.language, folder)
    wording: Any = env.get_template("macros/wording.html").make_module({"_": str})

    def fill(message: str, values: dict[str, object]) -> Markup:
        """`{name}` takes a value given here, or one of the config's words. Values are escaped."""
        trimmed = {name: value.strip() if isinstance(value, Markup) else value for name, value in values.items()}
        return Markup(message).format(**words | trimmed)

    def sentence(message: str, /, **values: object) -> Markup:
        return fill(catalogue.text(wording.instead.get(message, message)), values)

    def counted(singular: str, plural: str, number: float, /, **values: object) -> Markup:
        return fill(catalogue.counted(singular, plural, number), {"n": env.filters["count"](number)} | values)

    env.globals |= {"_": sentence, "ngettext": counted, "config": config, "events_are": attitude(config.words)}
    env.globals |= {"Table": Table, "Chart": Chart, "Axis": Axis, "Estimate": Estimate, "Series": Series, "fit": fit}
    defaults: Any = env.get_template("macros/words.html").module
    fallback = {key: plain(word) for key, word in defaults.words.items()}
    words |= complete_words(config.words, fallback, inflect=config.language.startswith("en"))
    env.globals["subject_words"] = {key: word for key, word in words.items() if key.lower().startswith("subject")}
    if rows_repeat:
        clusters: Any = env.get_template("macros/clusters.html").make_module()  # `module` would be kept
        words |= complete_words(Words(), {key: plain(word) for key, word in clusters.row_words.items()})
    currency = config.economics.currency if config.economics else None
    style = numbers.NumberStyle(config.number_locale, plain(defaults.to), currency)
    joining: Any = env.get_template("macros/joining.html").module
    env.filters |= template_filters(style, config.language, joining.clause_pattern)
    env.filters |= {"waiting_spans": waiting_spans, "archived_values": archived_values, "limit_lines": limit_lines}
    missing = plain(sentence("(missing)"))
    label = RawNames(missing) if raw else Labels(config.labels, names or names_in_config(config), missing)
    is_english = config.language.startswith("en")
    env.filters |= {"label": label, "the_dataset": label, "the_model": label}
    if is_english and not raw:  # a translated sentence brings its own article and noun
        env.filters["the_dataset"] = lambda name: as_dataset(label(name))
        env.filters["the_model"] = lambda name: as_model(label(name))
    env.tests["translated"] = lambda message: is_english or message in catalogue.texts
    env.filters |= {"figure_of": figure_of, "drawn_bins": bins_within, "worst_drift": worst_drift}
    env.filters["mix_up_costs"] = mix_up_costs
    significant = env.filters["sig"]
    env.filters["quoted"] = quoted
    env.filters["amount"] = (
        env.filters["pct"] if task.number_format == "pct" else lambda given, least=1: significant(given)
    )
    env.filters["height"] = partial(height_of, font_width=1.15 if config.brand.font else 1.0)
    env.tests["figure"] = lambda value: isinstance(value, numbers.Number)
    return env


def _registered_template(name: str) -> tuple[str, str, None] | None:
    files = (each.template for each in load_plugins().values() if name == f"sections/{each.name}.html")
    return next(((file.read_text("utf-8"), str(file), None) for file in files if file), None)
