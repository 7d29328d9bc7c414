"""What a reference in a user's Markdown points at: a table, a figure, a section or a computed value."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from reportgen.analysis.study import Study
from reportgen.config.explain import unknown
from reportgen.errors import ConfigError, Problem
from reportgen.metrics.estimate import Estimate
from reportgen.render.document import Document
from reportgen.render.tables import plain
from reportgen.tasks.performance import Performance

KINDS = ("table", "figure", "section", "value")
SHARES = ("event_rate", "break_even_point", "flag_rate", "precision", "recall")
SHARES_OF_CLASSES = ("accuracy", "accuracy_gain", "_recall", "macro_precision", "weighted_precision", "_confidence")
"""The endings of their names."""


@dataclass(frozen=True)
class Reference:
    """Such as <table:segments/channel>."""

    kind: str
    name: str
    where: str

    def broken(self, what: str, mend: str = "") -> ConfigError:
        return ConfigError(Problem(self.where, f"<{self.kind}:{self.name}> {what}.", mend))


@dataclass(frozen=True)
class Target:
    """A numbered part of the document."""

    kind: str
    name: str
    description: str
    """By whose words it is told from others of that name."""
    number: int | str
    anchor: str


def targets_in(document: Document) -> list[Target]:
    """A table goes by its id, and a section and its charts by the section's name."""
    page = "".join(part.html for part in document.parts)
    found = []
    for part in document.parts:
        if part.number:
            found.append(Target("section", part.name, plain(part.title), part.number, part.anchor))
        exhibits = [("table", each.id or part.name, each.title, each.number) for each in part.tables]
        exhibits += [("figure", part.name, each.description, each.number) for each in part.figures]
        for kind, name, description, number in exhibits:
            if number:
                anchor = f"{kind}-{number}" if f'id="{kind}-{number}"' in page else part.anchor
                found.append(Target(kind, name, plain(description), number, anchor))
    return found


def target_of(reference: Reference, targets: Sequence[Target]) -> Target:
    """The one that it names. None goes by its position, which would change with the data."""
    of_kind = [each for each in targets if each.kind == reference.kind]
    name, _, words = reference.name.partition("/")
    if whole := [each for each in of_kind if each.name == reference.name and words]:
        return whole[0]  # an image in a folder
    named = [each for each in of_kind if each.name == name]
    named = named or [each for each in of_kind if each.name.startswith(f"{name}.")]  # as segments.<column>
    if not named:
        names = ", ".join(dict.fromkeys(each.name for each in of_kind))
        mend = f"The names are: {names}." if names else "Remove the reference."
        raise reference.broken(f"names no numbered {reference.kind} of this report", mend)
    fitting = [each for each in named if _folded(words) in _folded(each.description)]
    if len(fitting) != 1:
        choices = "; ".join(f'"{each.description}"' for each in named)
        mend = f"Write <{reference.kind}:{name}/some-words>, with words that only one of these has: {choices}."
        raise reference.broken(f"fits {len(fitting) or 'none'} of the {reference.kind}s of that name", mend)
    return fitting[0]


def _folded(text: str) -> str:
    return text.casefold().replace("-", " ")


def value_of(reference: Reference, study: Study, filters: Mapping[str, Callable[..., Any]]) -> str:
    """A figure as the page prints it. Its name is `measure`, `dataset/measure` or `dataset/model/measure`."""
    *place, name = reference.name.split("/")
    performance = _performance(reference, place, study)
    values = {"rows": Estimate(performance.rows), "events": Estimate(performance.events)}
    values |= performance.metrics() | performance.cutoff_metrics
    if performance is study.focus and study.drift:
        values["psi"] = study.drift.estimate
    if name not in values:
        raise reference.broken("names no measure", unknown(name, list(values), "measures"))
    value = values[name]
    if value.value is None:
        raise reference.broken(f"does not exist for these data ({value.reason})", "Remove the reference.")
    if name.endswith("cutoff"):
        return str(filters["cutoff"](value, performance))
    if name == "oe_ratio":
        return str(filters["num"](value, 2, study.config.policy.calibration_level.edges))
    if name in ("mean_actual", "mean_predicted", "bias", "mae", "rmse"):
        return str(filters["amount"](value))
    if name.endswith(SHARES_OF_CLASSES):
        return str(filters["pct"](value))
    if name == "top_decile_lift":
        return str(filters["times"](value, 1))
    return str(filters["count" if name in ("rows", "events") else "pct" if name in SHARES else "num"](value))


def _performance(reference: Reference, place: list[str], study: Study) -> Performance:
    if not place:
        return study.focus
    known = {f"{each.dataset}/{each.model}": each for each in study.wholes}
    name = "/".join(place if place[1:] else [*place, study.config.champion])
    if name not in known:
        raise reference.broken("names no dataset and model of this report", unknown(name, list(known), "pairs"))
    return known[name]
