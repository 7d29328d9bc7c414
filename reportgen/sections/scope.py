"""What this validation covers, and what a prediction file cannot show."""

from reportgen.sections.base import NoOptions, Section


class Scope(Section[NoOptions]):
    name = "scope"
