"""The score's PSI by period, on bins frozen at the baseline."""

from reportgen.sections.base import NoOptions, Section


class ScoreDrift(Section[NoOptions]):
    name = "drift"
    checks = ("score_psi",)

    @property
    def belongs(self) -> bool:
        return self.study.reference is not None
