"""The overview of a split, for head office: one line for each level, as a page and as an email."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from reportgen.config.fields import Condition
from reportgen.config.schema import Config
from reportgen.metrics.estimate import Estimate
from reportgen.render.document import BuildInfo
from reportgen.render.environment import environment
from reportgen.writers.email import EmailContent, plain_email
from reportgen.writers.overview import Listing
from reportgen.writers.report import page_without_report


@dataclass(frozen=True)
class LevelsPage(Listing):
    """What levels.html and email/levels.txt know as `page`."""

    config: Config
    lines: Sequence[Any]
    """Each a `ListedLevel`, worst first."""
    unassigned: int
    row_filter: Sequence[tuple[str, Condition | None]]
    edition: BuildInfo
    linked_file: str | None
    """The file in each level's folder that the HTML links to."""

    @property
    def is_all_green(self) -> bool:
        return set(self.counts) == {"green"}

    @property
    def period(self) -> str | None:
        """The latest that any level reports."""
        return max((line.period for line in self.lines if line.period), default=None)

    def total(self, figure: str) -> float | None:
        """The sum of the levels' rows or budget. None where no level has that figure."""
        values = [value for line in self.lines if (value := getattr(line, figure)) is not None]
        return sum(values) if values else None

    @property
    def profit(self) -> Estimate | None:
        """The sum of the levels' profits, whose errors are independent."""
        parts = [line.profit for line in self.lines if line.profit]
        value = sum(part.value for part in parts)
        margin = math.hypot(*((part.high - part.low) / 2 for part in parts if part.low is not None))
        return Estimate(value, value - margin, value + margin) if parts else None

    def html(self) -> str:
        return page_without_report(self.config, "levels.html", page=self)

    def email(self) -> EmailContent:
        return plain_email(environment(self.config).get_template("email/levels.txt").render(page=self))
