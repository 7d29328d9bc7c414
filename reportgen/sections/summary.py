"""One page: the verdict, the findings and the scorecard."""

from reportgen.sections.base import NoOptions, Section


class Summary(Section[NoOptions]):
    name = "summary"
    is_numbered = False
