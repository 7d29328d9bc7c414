"""The user's own Markdown."""

from functools import cached_property
from typing import Self

from pydantic import model_validator

from reportgen.config.fields import File, Name, Prose, Settings
from reportgen.config.tree import read_text
from reportgen.sections.base import Section

MAX_BYTES = 200 * 1024


class TextOptions(Settings):
    title: Name
    """The section's heading."""
    file: File | None = None
    """A Markdown file."""
    body: Prose | None = None
    """Markdown written in the config, instead of `file`."""

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.file is None) == (self.body is None):
            raise ValueError("needs either file: or body:, and not both")
        return self


class Text(Section[TextOptions]):
    name = "text"
    Options = TextOptions

    @cached_property
    def markdown(self) -> str:
        return read_text(self.options.file, MAX_BYTES) if self.options.file else self.options.body or ""
