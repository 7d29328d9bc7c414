"""What a kind of outcome supplies, so that periods, drift, segments, findings and the archive need not know it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from reportgen.config.schema import Config
from reportgen.sources.counting.sums import Counting
from reportgen.tasks.performance import Performance
from reportgen.tasks.target import Breach, Target, binary_targets


@dataclass(frozen=True)
class Task:
    """One kind of outcome. The defaults are those of a binary one."""

    name: str
    performance: type[Performance] = Performance
    counting: Callable[[Config], Counting | None] = lambda config: None
    """What is counted beside the tally."""
    checks: tuple[str, ...] | None = None
    """The ids of its checks, where they are not the binary ones."""
    presets: Mapping[str, str] = field(default_factory=dict)
    """For a report, the names of its sections, where they are not the binary ones."""
    templates: tuple[str, ...] = ()
    """Folders under templates/kinds/, which are searched in this order before the others."""
    number_format: Literal["pct", "sig"] = "pct"
    """How the template filter `amount` prints a mean outcome or a prediction."""
    omitted_warnings: tuple[str, ...] = ()
    """The codes of warnings that would mislead. `Performance.doubts` gives the kind's own."""
    ranking_figure: str = "gini"
    """What an overview of several models calls the value of its check of ranking."""
    targets: Callable[[Performance, Sequence[Breach], bool], list[Target]] = binary_targets
    """What a diagnosis searches these rows for, in order, given the breaches and whether the level is in use."""
