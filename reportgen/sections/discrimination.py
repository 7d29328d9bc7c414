"""ROC, KS and precision-recall."""

from reportgen.sections.base import NoOptions, Section


class Discrimination(Section[NoOptions]):
    name = "discrimination"
    checks = ("ranking",)
