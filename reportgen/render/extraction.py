"""Collect the templates' messages into a catalogue for a translator."""

import io
import re
from pathlib import Path

from babel import UnknownLocaleError
from babel.messages import Catalog, pofile
from babel.messages.extract import extract

from reportgen.errors import ConfigError, Problem, quoted
from reportgen.render.catalogue import forms_of, read_catalogue
from reportgen.render.overrides import SUFFIXES, TEMPLATES


def extracted(language: str) -> Catalog:
    """Every message of the built-in templates, untranslated."""
    catalog = Catalog(language, project="reportgen", fuzzy=False, header_comment=f"# reportgen: {language}")
    options, keywords = {"extensions": "jinja2.ext.do", "silent": "false"}, {"_": None, "ngettext": (1, 2)}
    for file in sorted(path for path in TEMPLATES.glob("**/*") if _is_for_readers(path)):
        with file.open("rb") as stream:
            for _, message, _, _ in extract("jinja2.ext:babel_extract", stream, keywords, options=options):
                catalog.add(message, locations=[(file.relative_to(TEMPLATES).as_posix(), 0)])
    return catalog


def _is_for_readers(path: Path) -> bool:
    """Scheduler entries are code."""
    return path.suffix in SUFFIXES and path.parent.name != "schedulers"


def as_po(language: str, existing: Path | None) -> bytes:
    """A catalogue with today's messages, keeping the translations that `existing` has for them."""
    catalog, out = extracted(language), io.BytesIO()
    if existing:
        kept = read_catalogue(existing, existing.read_bytes()).texts
        for message in catalog:
            if message.id and (forms := kept.get("\0".join(forms_of(message.id)))):
                message.string = forms if message.pluralizable else forms[0]
    for message in catalog:
        message.flags = {"python-brace-format"} & message.flags  # a percent sign in prose is no format
    pofile.write_po(out, catalog, width=0, include_lineno=False)
    needless = rb'(?m)^"(Report-Msgid-Bugs-To|POT?-\w+-Date|Last-Translator|Language-Team|Generated-By):.*\n'
    return re.sub(needless, b"", out.getvalue())


def write_catalogue(language: str, update: Path | None) -> bytes | None:
    """Returns the catalogue, unless it has replaced the file `update`."""
    try:
        text = as_po(language.replace("-", "_"), update)
        if update is None:
            return text
        update.with_suffix(".new").write_bytes(text)
        update.with_suffix(".new").replace(update)
    except OSError as error:
        raise ConfigError(Problem(str(update), f"cannot be updated: {error.strerror}.", "Check the path.")) from None
    except (ValueError, UnknownLocaleError):
        raise ConfigError(
            Problem(quoted(language), "is not a language's code.", "Write one like fr or pt_BR.")
        ) from None
    return None
