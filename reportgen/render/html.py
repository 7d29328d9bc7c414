"""Assemble the page: draw the charts, embed the fonts, and fill the layout."""

import html
import re
from dataclasses import dataclass
from functools import cached_property

import jinja2

from reportgen.config.schema import Config
from reportgen.figures.drawing import svg
from reportgen.figures.theme import Theme
from reportgen.render import fonts
from reportgen.render.document import CHART_SLOT, Document
from reportgen.render.logo import data_uri, logo_uri

TEXT_WIDTH = {"A4": 174.0, "Letter": 179.9}  # millimetres between the margins of css/print.css
FONT_SLOT = "\ue000fonts\ue001"
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


@dataclass(frozen=True)
class Page:
    """The report as one self-contained file."""

    env: jinja2.Environment
    config: Config
    document: Document

    @cached_property
    def _faces(self) -> tuple[fonts.Face, ...]:
        return fonts.faces(self.config.brand)

    @cached_property
    def theme(self) -> Theme:
        brand, files = self.config.brand, tuple(face.file for face in self._regular)
        return Theme(brand.primary, brand.accent, files, TEXT_WIDTH[brand.page], self.config.language)

    @property
    def _regular(self) -> list[fonts.Face]:
        return [face for face in self._faces if (face.weight, face.style) == (400, "normal")]

    @cached_property
    def _charts(self) -> list[str]:
        return [svg(chart, self.theme, fonts.stack(self._faces)) for chart in self.document.charts]

    @cached_property
    def _chart_text(self) -> str:
        return html.unescape("".join(re.findall(r">([^<]+)</text>", "".join(self._charts))))

    @cached_property
    def _with_fonts(self) -> str:
        logo = self.config.brand.logo
        values = {"theme": self.theme, "font_stack": fonts.stack(self._faces), "font_slot": FONT_SLOT}
        page = self.env.get_template("layout.html").render(values, logo=logo and logo_uri(logo))
        page = _CONTROLS.sub(" ", page)
        text = "".join(set(html.unescape(page) + self._chart_text + fonts.ALWAYS))
        used = [face for face in self._faces if face.style == "normal" or re.search("<em>|<i>|italic", page)]
        return page.replace(FONT_SLOT, self._font_rules(used, text + text.upper()), 1)

    def for_print(self) -> str:
        """WeasyPrint sets the text of an SVG image in the page's fonts."""
        return self._filled(self._charts)

    def for_screen(self) -> str:
        """A browser does not, so each chart carries the few characters that it needs."""
        rules = self._font_rules(self._regular, self._chart_text, kerned=False) if self._charts else ""
        return self._filled([chart.replace("</style>", rules + "</style>", 1) for chart in self._charts])

    def _filled(self, charts: list[str]) -> str:
        slots = 'src="' + CHART_SLOT.format(r"(\d+)")
        return re.sub(
            slots, lambda n: 'src="' + data_uri("image/svg+xml", charts[int(n[1])].encode()), self._with_fonts
        )

    def _font_rules(self, faces: list[fonts.Face], text: str, kerned: bool = True) -> str:
        embedded = [fonts.embedded(face, text, kerned) for face in faces]
        return self.env.get_template("css/fonts.css").render(fonts=embedded)
