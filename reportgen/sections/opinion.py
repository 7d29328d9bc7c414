"""The opinion that people gave, and the page on which they sign. The product never gives one."""

from collections.abc import Iterator

from reportgen.checks.check import Check, Status
from reportgen.sections.base import Entry, NoOptions, Section


class Opinion(Section[NoOptions]):
    name = "opinion"

    @property
    def overridden(self) -> list[Check]:
        """The red checks that an approval was given over."""
        is_approved = self.study.config.review.opinion in ("approved", "approved_with_conditions")
        return [check for check in self.verdict.checks if is_approved and check.status == Status.RED]

    def results(self) -> Iterator[Entry]:
        yield ("review", "opinion"), self.study.config.review.opinion
        yield ("review", "conditions"), self.study.config.review.conditions
        yield ("review", "approved_over"), [check.id for check in self.overridden]
