"""One report, in each of its forms."""

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import jinja2
from markupsafe import Markup

from reportgen.analysis.study import Study
from reportgen.checks.verdict import Verdict
from reportgen.render.document import Document
from reportgen.render.edition import Edition
from reportgen.render.environment import environment, load_libraries
from reportgen.render.results import Prose, results_tree
from reportgen.render.tables import plain
from reportgen.sections.base import Section

if TYPE_CHECKING:
    from reportgen.render.html import Page


class Report:
    def __init__(self, study: Study, verdict: Verdict, sections: tuple[Section[Any], ...], edition: Edition) -> None:
        self.study, self.verdict, self.sections, self.edition = study, verdict, sections, edition
        self._document = Document(sections)
        self.env: jinja2.Environment = environment(study.config)
        load_libraries(self.env, study=study, verdict=verdict, document=self._document, edition=edition)

    def words(self, library: str, macro: str, *arguments: object) -> str:
        """What a macro says, as plain text."""
        return plain(Markup(getattr(self.env.globals[library], macro)(*arguments)))

    @cached_property
    def results(self) -> dict[str, Any]:
        prose = Prose(lambda check: self.words("say", "check", check), lambda code: self.words("names", "why", code))
        return results_tree(self.study, self.verdict, self.sections, prose)

    @cached_property
    def document(self) -> Document:
        self._document.render(self.env)
        return self._document

    @cached_property
    def page(self) -> "Page":
        from reportgen.render.html import Page  # matplotlib is slow to load, and JSON does not need it

        return Page(self.env, self.study.config, self.document)

    def html(self) -> bytes:
        return self.page.for_screen().encode()

    def pdf(self, attachments: Mapping[str, bytes], fields: Mapping[str, str]) -> bytes:
        from reportgen.render.pdf import export

        brand = self.study.config.brand
        customised = bool(brand.templates or brand.logo)
        return export(self.page.for_print(), self.edition.created, attachments, customised, fields)

    def xlsx(self) -> bytes:
        from reportgen.render.workbook import workbook

        ends = [self.words("names", "interval_end", end) for end in ("low", "high")]
        return workbook(self.document.tables, ends, self.study.config.title, self.edition.created)
