"""The shape that every section has."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar, Generic, TypeAlias, TypeVar

from reportgen.analysis.performance import METRICS, Performance
from reportgen.analysis.study import Study
from reportgen.checks.verdict import Verdict
from reportgen.config.fields import Settings

Entry: TypeAlias = tuple[tuple[str, ...], object]
"""A path of keys in results.json, and the value to put there."""

Chosen = TypeVar("Chosen", bound=Settings)


class NoOptions(Settings):
    """The section takes no options."""


@dataclass(frozen=True, eq=False)
class Section(Generic[Chosen]):
    """A subclass computes in cached properties, which its template, sections/<name>.html, reads as `section`."""

    name: ClassVar[str]
    Options: ClassVar[type[Settings]] = NoOptions
    is_numbered: ClassVar[bool] = True
    prominence: ClassVar[int] = 0
    """Where the summary has no room for every takeaway, the higher go first."""
    checks: ClassVar[tuple[str, ...]] = ()
    """The checks whose evidence this section shows; the scorecard links to it."""

    study: Study
    verdict: Verdict
    options: Chosen

    @property
    def belongs(self) -> bool:
        """Whether a preset includes it for this config and data. A section named in `sections` always appears."""
        return True

    def results(self) -> Iterator[Entry]:
        """What the section adds to results.json."""
        yield from ()


def under(one: Performance, *keys: str) -> tuple[str, ...]:
    """A path below one model's entry in results.json."""
    return ("datasets", one.dataset, "models", one.model, *keys)


def slice_entries(path: tuple[str, ...], one: Performance, metrics: tuple[str, ...] = METRICS) -> Iterator[Entry]:
    """A Slice of results.json."""
    yield (*path, "scored"), one.counts.scored
    yield (*path, "rows"), one.rows
    yield (*path, "events"), one.events
    for name, estimate in one.metrics(metrics).items():
        yield (*path, "metrics", name), estimate
