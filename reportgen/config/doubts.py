"""Values that are valid as written, but probably mean something else to their writer."""

import re
from collections.abc import Iterator
from dataclasses import replace

from reportgen.config.explain import ConfigTree
from reportgen.config.schema import Config, Context
from reportgen.config.tree import Keys, Scalar, Tree
from reportgen.errors import Problem, quoted

GROUPED = re.compile(r"[1-9]\d{0,2}\.\d{3}")
NEVER_IN_THOUSANDTHS = ("budget", "capacity", "population", "min_rows", "min_events")
SELDOM_IN_THOUSANDTHS = ("cost_per_action", "value_per_event", "min", "max", "above", "below")
BOTH_WAYS = "may be a decimal, or have a point between its thousands."


def ambiguous_numbers(source: ConfigTree) -> Iterator[Problem]:
    """Sizes such as 200.000, which is two hundred in one country and two hundred thousand in the next."""
    for keys, value in _written(source.tree):
        if keys[0] in ("economics", "policy") and keys[-1] in NEVER_IN_THOUSANDTHS and GROUPED.fullmatch(value):
            yield source.problem(keys, f"{quoted(value)} is ambiguous: it {BOTH_WAYS}", _plainly(value))


def with_doubts(config: Config, source: ConfigTree) -> Config:
    """The config with its doubts, and without any feature that is an id, whose values no report may show."""
    ids = {name.casefold() for name in (config.id, config.cluster) if name}
    features = tuple(each for each in config.features if each.column.casefold() not in ids)
    doubts = list(_doubtful_values(source))
    for each in config.features:
        if each not in features:
            what = f"{quoted(each.column)} holds ids, which a report never shows, so it is left out."
            doubts.append(source.problem(("features",), what, "Remove it from the list."))
    if features != config.features:
        config = config.model_copy(update={"features": features})
    return config.with_context(Context(tuple(map(_without_folder, doubts))))


def _without_folder(problem: Problem) -> Problem:
    """Only the line and key, since a warning is stored in results.json, which travels."""
    return replace(problem, where=re.sub(r"^.*, line ", "config, line ", problem.where))


def _doubtful_values(source: ConfigTree) -> Iterator[Problem]:
    for keys, value in _written(source.tree):
        if value.comment:
            what = "ends at the #, which starts a comment."  # the value may be private
            mend = "If the rest belongs to it, put all of it in quotes. If not, put two spaces before the #."
            yield source.problem(keys, what, mend)
        if keys[-1] in SELDOM_IN_THOUSANDTHS and GROUPED.fullmatch(value) and value.endswith("0"):
            yield source.problem(keys, f"is read as {float(value):g}, but {quoted(value)} {BOTH_WAYS}", _plainly(value))


def _plainly(value: str) -> str:
    return f"Write {value.replace('.', '')} or {float(value):g}."


def _written(tree: Tree, keys: Keys = ()) -> Iterator[tuple[Keys, Scalar]]:
    """Each value that was typed into a file. A number passed from Python is in no doubt."""
    if isinstance(tree, Scalar) and tree.file:
        yield keys, tree
    elif isinstance(tree, dict | list):
        for key, item in tree.items() if isinstance(tree, dict) else enumerate(tree):
            yield from _written(item, (*keys, key))
