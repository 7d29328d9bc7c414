"""The words and the chart of an email. They hold no address, so they can be sent to anyone later."""

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from markupsafe import Markup

from reportgen.config.schema import Config
from reportgen.errors import Problem
from reportgen.figures.theme import STATUS
from reportgen.render.document import Figure
from reportgen.render.environment import environment
from reportgen.render.report import Report, as_json
from reportgen.worker import job
from reportgen.writers.assets import font_faces
from reportgen.writers.overview import Overview
from reportgen.writers.registry import draw_png
from reportgen.writers.report import theme_of

EMAIL = "email.json"
PICTURE = "email.png"
CHART_ID = "chart@reportgen"
VERSION = 1
CHART_WIDTH = 90.0  # millimetres: narrow, so that its labels can be read on a phone


@dataclass(frozen=True)
class EmailContent:
    subject: str
    text: str
    html: str | None = None


def write_email(report: Report) -> dict[str, bytes]:
    """The files that hold the report's email. A revision also keeps the wording for those who had an earlier one."""
    config = report.study.config
    results = report.results
    theme = theme_of(config, font_faces(config.brand), CHART_WIDTH)
    given = {"results": results, "located": _located_figure(report)}
    content: Any = report.env.get_template("email/content.html").make_module(given)
    values = {"content": content, "results": results, "theme": theme, "colours": STATUS, "chart_id": CHART_ID}
    stored = {
        "email_version": VERSION,
        "first": asdict(_render_email(report, values | {"is_correction": False})),
        "correction": asdict(_render_email(report, values | {"is_correction": True})) if "archive" in results else None,
    }
    picture = {PICTURE: job(draw_png, content.chart, theme)()} if content.chart else {}
    return {EMAIL: as_json(stored), **picture}


def failure_email(config: Config, name: str, period: str | None, problems: Sequence[Problem]) -> EmailContent:
    """The notice that a run has failed."""
    template = environment(config).get_template("email/failure.txt")
    return plain_email(template.render(name=name, period=period, problems=problems))


def plain_email(rendered: str) -> EmailContent:
    """A message of text alone, whose first line is its subject."""
    subject, _, text = _as_text(rendered).partition("\n")
    return EmailContent(_one_line(subject), text.lstrip())


def _located_figure(report: Report) -> Figure | None:
    """The report's chart of where its worst breach is concentrated."""
    if not report.verdict.is_located:
        return None
    parts = map(report.document.part, ("diagnosis", "status", "summary"))
    return next((part.figures[0] for part in parts if part and part.figures), None)


def digest_email(overview: Overview) -> EmailContent:
    """The overview as a message."""
    env = environment(overview.house)
    theme = theme_of(overview.config, (), CHART_WIDTH)
    values = {"overview": overview, "lines": overview.lines, "theme": theme, "colours": STATUS}
    text = plain_email(env.get_template("email/digest.txt").render(values))
    return replace(text, html=env.get_template("email/digest.html").render(values).strip())


def _render_email(report: Report, values: dict[str, Any]) -> EmailContent:
    names = ("subject.txt", "body.txt", "body.html")
    subject, text, html = (report.env.get_template(f"email/{name}").render(values) for name in names)
    return EmailContent(_one_line(_as_text(subject)), _as_text(text), html.strip() + "\n")


def _as_text(rendered: str) -> str:
    """Undo what escaping did and no more, so that an address or a link written in a template survives."""
    text = re.sub(r"</?(b|i|em|strong|span|sub|sup)( [^<>]*)?>", "", rendered)
    text = re.sub(r"&(amp|lt|gt|#34|#39);", lambda entity: Markup(entity[0]).unescape(), text)
    return re.sub(r"\n{3,}", "\n\n", re.sub(r"(?m) +$", "", text)).strip() + "\n"


def _one_line(text: str) -> str:
    return " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text).split())
