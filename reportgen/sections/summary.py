"""The summary: which findings it lists, and how much of the rest fits on its one page."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from reportgen.checks.check import Check, Status
from reportgen.checks.rating import level_fails_at
from reportgen.sections.base import EVERY_KIND, NoOptions, Section

# Heights in millimetres, as css/base.css sets them, with a little to spare.
PAGE = {"A4": 251.0, "Letter": 233.0}
TITLE = 10.0
HEADING = 11.0
KEY_FIGURES = 22.0
CHARTS = 62.0
CHART_BESIDE = 70.0
ROW = 2.1


def height(breadths: Sequence[float], letters: int, line: float) -> float:
    """Of some paragraphs, at so many letters to a line of this height. A breadth is a text's width in letters."""
    return sum(math.ceil(breadth / letters) * line for breadth in breadths)


@dataclass(frozen=True)
class Contents:
    """What the page has room for."""

    findings: int
    has_key_figures: bool
    has_diagnosis_chart: bool
    has_charts: bool


class Summary(Section[NoOptions]):
    name = "summary"
    kinds = EVERY_KIND
    is_numbered = False
    most_findings = 6
    most_in_rating = 4
    """Results beyond these give way to a rating report's charts. Open findings do not."""

    @property
    def other_checks(self) -> list[Check]:
        """The checks with something to report that the diagnosis has not told, worst first."""
        found = self.verdict.diagnosis
        told = found.accounts_for if found.causes else [found.check.id] if found.check else []
        checks = [check for check in self.verdict.worst_first if check.is_finding and check.id not in told]
        is_rating = self.study.config.report == "rating"  # where the scorecard is enough for what is not assessed
        return [check for check in checks if not (is_rating and check.status == Status.NOT_ASSESSED)]

    @property
    def level_fails_at(self) -> int | None:
        return level_fails_at(self.study.now)

    def contents(
        self,
        verdict: Sequence[float],
        warnings: float,
        answer: Sequence[float],
        findings: Sequence[float],
        scorecard: Sequence[Sequence[float]],
        assessment: float = 0,
        pressing: int = 0,
    ) -> Contents:
        """Each argument gives the breadths of some texts; the scorecard's are of each name and limit.

        `assessment` is the height of the validator's own box. Beside it, the first `pressing` findings, which are
        the open ones, come before the key figures.
        The verdict, the diagnosis's words and the scorecard are always there. The rest gives way, from the last of:
        the diagnosis's chart, the key figures, the findings and the two general charts.
        """
        room = PAGE[self.study.config.brand.page] - TITLE - self._fixed(verdict, warnings, scorecard)
        room -= assessment + HEADING if assessment else 0
        room -= HEADING + ROW + 2 * 4.7 if findings else 0
        beside = max(2 * HEADING + height(answer, 50, 4.9), CHART_BESIDE)
        has_chart = bool(answer) and beside <= room
        room -= beside if has_chart else 2 * HEADING + height(answer, 106, 4.9) if answer else 0
        needed = sum(height([breadth], 90, 4.7) + ROW for breadth in findings[: self.most_findings][:pressing])
        has_key_figures = not answer and (not assessment or room >= KEY_FIGURES + max(needed - 2 * 4.7 - ROW, 0))
        room -= KEY_FIGURES if has_key_figures else 0
        room += 2 * 4.7  # the two lines kept for the first finding
        shown = 0
        for breadth in findings[: self.most_findings]:
            room -= height([breadth], 90, 4.7) + (ROW if shown else 0)
            if room < 0 and shown:
                break
            shown += 1
        return Contents(shown, has_key_figures, has_chart, not answer and room >= CHARTS)

    def _fixed(self, verdict: Sequence[float], warnings: float, scorecard: Sequence[Sequence[float]]) -> float:
        box = 16 + height(verdict, 78, 6.0) + (11 if self.study.config.review.opinion else 0)
        rows = sum(max(height([name], 27, 3.9), height([limit], 48, 3.6)) + 1.2 for name, limit in scorecard)
        return box + height([warnings], 112, 4.2) + HEADING + 10 + rows + 12
