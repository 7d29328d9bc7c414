"""The visible part of a digital signature, set like the report so that its fonts are embedded."""

import html
from collections.abc import Mapping
from string import Template

import jinja2

from reportgen.config.presentation import Brand
from reportgen.render import fonts
from reportgen.render.overrides import TEMPLATES
from reportgen.render.pdf import plain_pdf


def stamp(template: str, words: Mapping[str, str], width: float, height: float) -> bytes:
    """A PDF of one page, of this size in points."""
    faces, text = fonts.faces(Brand()), html.unescape(template) + "".join(words.values())
    embedded = [fonts.embedded(face, text + fonts.COMMON) for face in faces if face.style == "normal"]
    rules = jinja2.Template((TEMPLATES / "css" / "fonts.css").read_text("utf-8")).render(fonts=embedded)
    style = f"{rules} @page {{ size: {width}pt {height}pt; margin: 0 }} html {{ font-family: {fonts.stack(faces)} }}"
    escaped = {slot: html.escape(word) for slot, word in words.items()}
    return plain_pdf(Template(template).safe_substitute(escaped, style=style))
