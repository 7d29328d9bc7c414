"""A report in each of its formats, from one self-contained page."""

import gc
import html
import re
from collections.abc import Callable, Mapping
from functools import cached_property, partial

from reportgen import memory
from reportgen.config.schema import Config
from reportgen.figures.chart import Chart
from reportgen.figures.theme import Face, Theme
from reportgen.figures.values import Drawing
from reportgen.render.document import CHART_SLOT, IMAGE_SLOT
from reportgen.render.environment import environment
from reportgen.render.report import Report
from reportgen.render.screen import Screen, script_hash
from reportgen.worker import job
from reportgen.writers.assets import data_uri, font_faces, font_stack_of, image_uri, logo_uri, subset_font, with_common
from reportgen.writers.filling import Charts
from reportgen.writers.pdf import export, prepare_layout
from reportgen.writers.registry import draw_address, draw_svg
from reportgen.writers.workbook import write_workbook

TEXT_WIDTH = {"A4": 174.0, "Letter": 179.9}  # millimetres between the margins of css/print.css
FONT_SLOT = "\ue000fonts\ue001"
_AFTER_WIDE_STOP = re.compile(r"(?<=[。；：，、！？])[ \n]+")  # Chinese puts no space between sentences
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_LINE_SEPARATORS = re.compile("[\u2028\u2029]")  # word processors write them, and few fonts have them
_MARKUP = re.compile(r"<(style|title|script)\b.*?</\1>|<[^>]*>", re.DOTALL)


class Page:
    """The report as one self-contained file."""

    def __init__(self, report: Report) -> None:
        self._report = report
        self.env = report.env
        self.config = config = report.study.config
        self._faces = font_faces(config.brand)
        self._theme = theme_of(config, self._faces, TEXT_WIDTH[config.brand.page])
        self._stack = font_stack_of(self._faces, config.language)
        self._font_rules = report.env.get_template("css/fonts.css")
        self._drawings: list[Callable[[], Drawing]] = []
        report.watch_charts(self._draw)
        self._document = report.document

    def _draw(self, chart: Chart) -> None:
        self._drawings.append(job(draw_svg, chart, self._theme, self._stack))
        memory.release()

    @cached_property
    def _charts(self) -> list[str]:
        return [drawing().svg for drawing in self._drawings]

    @cached_property
    def _chart_text(self) -> str:
        return html.unescape("".join(re.findall(r">([^<]+)</text>", "".join(self._charts))))

    @cached_property
    def _with_fonts(self) -> str:
        page = bare_page(self._report, self._faces)
        text = with_common(re.sub("[\ue000\ue001]", "", html.unescape(page)) + self._chart_text)
        used = [face for face in self._faces if face.style == "normal" or re.search("<em>|<i>|italic", page)]
        subsets = [job(subset_font, face, text) for face in used]
        return page.replace(FONT_SLOT, self._font_rules.render(fonts=[subset() for subset in subsets]), 1)

    @cached_property
    def for_print(self) -> str:
        """The page for WeasyPrint, which sets the text of an SVG image in the page's fonts."""
        return self._with_charts(self._charts, [""] * len(self._charts))

    @cached_property
    def charts_to_fill(self) -> Charts:
        """What the PDF needs to draw a chart of `for_print` again."""
        addresses = (data_uri("image/svg+xml", chart.encode()) for chart in self._charts)
        charts = dict(zip(addresses, self._document.charts, strict=True))
        return Charts(charts, partial(draw_address, self._theme, self._stack))

    @property
    def for_screen(self) -> str:
        """The page for a browser, in which each chart carries the few characters that it needs, and its values."""
        faces = _regular_faces(self._faces) if self._charts else []
        text = "".join(sorted(set(self._chart_text)))
        rules = self._font_rules.render(fonts=[subset_font(face, text, kerned=False) for face in faces])
        screen = Screen(self._report, self._theme)
        drawn = zip(self._report.document.charts, self._drawings, strict=False)
        values = [" " + screen.attribute(chart, drawing()) for chart, drawing in drawn]
        charts = [chart.replace("</style>", rules + "</style>", 1) for chart in self._charts]
        return screen.fill(self._with_charts(charts, values))

    def _with_charts(self, charts: list[str], attributes: list[str]) -> str:
        def image(slot: re.Match[str]) -> str:
            index = int(slot[1])
            return f'src="{data_uri("image/svg+xml", charts[index].encode())}"{attributes[index]}'

        return re.sub('src="' + CHART_SLOT.format(r"(\d+)") + '"', image, self._with_fonts)


def bare_page(report: Report, faces: tuple[Face, ...]) -> str:
    """The report's HTML with its images, and with slots for its fonts and charts."""
    config = report.study.config
    render = report.env.get_template("layout.html").render
    _ = report.document
    page = _AFTER_WIDE_STOP.sub("", _render_page(render, config, faces, script_hash=script_hash(report.env)))
    for index, file in enumerate(config.images.values()):
        page = page.replace(f'src="{IMAGE_SLOT.format(index)}"', f'src="{image_uri(file)}"')
    return page


def page_without_report(config: Config, template: str, **values: object) -> str:
    """A self-contained page in the config's brand and language."""
    env = environment(config)
    faces = font_faces(config.brand)
    page = _render_page(env.get_template(template).render, config, faces, **values)
    text = with_common(html.unescape(page).replace(FONT_SLOT, ""))
    embedded = [subset_font(face, text) for face in faces if face.style == "normal"]
    return page.replace(FONT_SLOT, env.get_template("css/fonts.css").render(fonts=embedded), 1)


def _regular_faces(faces: tuple[Face, ...]) -> list[Face]:
    return [face for face in faces if (face.weight, face.style) == (400, "normal")]


def theme_of(config: Config, faces: tuple[Face, ...], width: float) -> Theme:
    """The brand's colours and fonts, for text of this width in millimetres."""
    files = tuple(face.file for face in _regular_faces(faces))
    return Theme(config.brand.primary, config.brand.accent, files, width, config.number_locale)


def _render_page(render: Callable[..., str], config: Config, faces: tuple[Face, ...], **values: object) -> str:
    """A page in the brand's look, with `FONT_SLOT` where its fonts go."""
    theme = theme_of(config, faces, TEXT_WIDTH[config.brand.page])
    logo = config.brand.logo and logo_uri(config.brand.logo)
    look = {"theme": theme, "font_stack": font_stack_of(faces, config.language), "font_slot": FONT_SLOT, "logo": logo}
    return _with_line_breaks(_CONTROLS.sub(" ", render(look | values)))


def _with_line_breaks(page: str) -> str:
    """Unicode's line separators as line breaks in text, and as spaces where no element may stand."""
    if not _LINE_SEPARATORS.search(page):
        return page
    return _LINE_SEPARATORS.sub(" <br>", _MARKUP.sub(lambda found: _LINE_SEPARATORS.sub(" ", found[0]), page))


class ReportWriter:
    """Writes a report's files. The HTML and the PDF share one page, so each chart is drawn once."""

    def __init__(self, report: Report) -> None:
        self.report = report
        self._brand = report.study.config.brand

    @cached_property
    def _page(self) -> Page:
        return Page(self.report)

    def html(self) -> bytes:
        return self._page.for_screen.encode()

    def xlsx(self) -> bytes:
        return write_workbook(self.report)

    def docx(self) -> bytes:
        from reportgen.writers.word.writer import write_word  # only this format needs its libraries

        return write_word(self.report)

    def start_pdf(self) -> None:
        """Have the worker lay out the pages, while the files that the PDF vouches for are made here."""
        job(prepare_layout, self._page.for_print, self._brand, self._page.charts_to_fill)

    def pdf(self, attachments: Mapping[str, bytes], fields: Mapping[str, str]) -> bytes:
        page = self._page
        created = self.report.edition.created
        exported = job(export, page.for_print, created, attachments, self._brand, fields, page.charts_to_fill)
        job(gc.collect)  # the worker frees these pages before another report's come
        return exported()
