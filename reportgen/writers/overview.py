"""The page that lists several models' reports."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, Literal

from reportgen.config.schema import Config
from reportgen.worker import job
from reportgen.writers.pdf import plain_pdf
from reportgen.writers.registry import FORMATS
from reportgen.writers.report import page_without_report


@dataclass(frozen=True)
class OverviewRow:
    name: str
    title: str
    period: str | None
    revision: int | None
    status: str
    """A report's status, or failed, or locked."""
    finding: str
    links: dict[str, str]
    """By format, relative to the overview."""
    file: str = ""
    """The name of the config's file."""
    previous_period: str | None = None
    """That of the report before."""
    previous_status: str | None = None
    figure: str | None = None
    """The name of the key figure: gini, oe_ratio or psi."""
    value: float | None = None
    previous_value: float | None = None
    cause: str = ""
    """The group of rows in which a breach is concentrated."""
    has_early_sign: bool = False
    """Whether its vintage curves give a warning."""
    skipped: tuple[str, ...] = ()
    """The periods since the report before that have none."""


class Listing:
    """A page with a line for each of several reports."""

    lines: Sequence[Any]

    @property
    def counts(self) -> Counter[str]:
        """How many have each status."""
        return Counter(line.status for line in self.lines)

    @property
    def urgent(self) -> int:
        return sum(self.counts[status] for status in ("failed", "red", "amber"))


@dataclass(frozen=True)
class Overview(Listing):
    """What overview.html and the digest know as `overview`."""

    config: Config
    """Gives the brand."""
    lines: Sequence[OverviewRow]
    day: date

    @property
    def house(self) -> Config:
        """The config without its kind of outcome, whose words would not suit the other models."""
        return self.config.model_copy(update={"outcome": self.config.outcome.model_copy(update={"kind": "label"})})

    @property
    def finding(self) -> Literal["urgent", "green", "unsure"]:
        if self.urgent:
            return "urgent"
        return "green" if self.lines[0].status == "green" else "unsure"

    @property
    def period(self) -> str | None:
        """The latest that any model reports."""
        return max((line.period for line in self.lines if line.period), default=None)

    @property
    def text_size(self) -> float:
        """The size of the table's type, in rem."""
        return 0.9 if len(self.lines) <= 14 else 0.8

    @property
    def has_room_for_details(self) -> bool:
        """Whether one page also holds each model's earlier status, key figure and cause."""
        return len(self.lines) <= 12

    @property
    def finding_length(self) -> int:
        """The most letters of a finding that keep the table on one page."""
        if len(self.lines) <= 8:
            return 320
        return 130 if len(self.lines) <= 18 else 55

    def html(self) -> bytes:
        return self._page(("html", *FORMATS)).encode()

    def pdf(self) -> bytes:
        return job(plain_pdf, self._page(("pdf", *FORMATS)), self.config.brand)()

    def _page(self, preferred: tuple[str, ...]) -> str:
        values = {"overview": self, "lines": self.lines, "day": self.day, "preferred": preferred}
        return page_without_report(self.house, "overview.html", **values)
