"""The report's language: gettext catalogues, built in or a user's own."""

import gettext
import io
import re
import string
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from babel import UnknownLocaleError
from babel.messages import Catalog, Message, pofile
from babel.messages.extract import extract

from reportgen.checks.warnings import UNTRANSLATED, StudyWarning
from reportgen.config.schema import Config
from reportgen.errors import ConfigError, Problem, quoted
from reportgen.render.reworded import REWORDED
from reportgen.render.templates import SUFFIXES, TEMPLATES

WORDS = ("subject", "subjects", "event", "events", "compound", "action", "acting", "amount")
ALWAYS_FILLED = {*WORDS, *(word.capitalize() for word in WORDS)}


@dataclass(frozen=True)
class Translations:
    """The messages of one language. A message without a translation stays in English."""

    texts: dict[str, tuple[str, ...]] = field(default_factory=dict)
    plural_form: Callable[[int], int] = lambda number: number != 1

    def text(self, message: str) -> str:
        return self.texts.get(message, (message,))[0]

    def counted(self, singular: str, plural: str, number: float) -> str:
        """The form of a message for this number. The English singular may spell out "one", so it is for 1 alone."""
        if forms := self.texts.get(f"{singular}\0{plural}"):
            return forms[min(self.plural_form(round(number)), len(forms) - 1)]
        return singular if number == 1 else plural


def load_translations(language: str, own: Path | None) -> Translations:
    """The translations for a language: de_CH builds on de, and a user's catalogue on the built-in one."""
    base = language.partition("_")[0]
    folders = [folder / "locales" for folder in (TEMPLATES, own) if folder]
    names = dict.fromkeys((f"{base}.po", f"{language}.po"))
    files = [folder / name for folder in folders for name in names if (folder / name).is_file()]
    if not files and base != "en":
        known = ", ".join(["en", *sorted({file.stem for folder in folders for file in folder.glob("*.po")})])
        mend = f"The languages are: {known}. To add this one, start with: reportgen catalogue {language}."
        raise ConfigError(Problem("language", f"there is no catalogue for {quoted(language)}.", mend))
    found = [read_catalogue(file, file.read_bytes()) for file in files]
    texts = {key: forms for each in found for key, forms in each.texts.items()}
    return Translations(texts, found[-1].plural_form) if found else Translations()


@lru_cache(8)
def read_catalogue(file: Path, data: bytes) -> Translations:
    try:
        catalog = pofile.read_po(io.BytesIO(data.removeprefix(b"\xef\xbb\xbf")), locale=file.stem, abort_invalid=True)
        plural_form = gettext.c2py(catalog.plural_expr)
    except (pofile.PoFileError, ValueError, LookupError) as error:
        raise ConfigError(Problem(str(file), f"is not a valid gettext catalogue: {quoted(error, 120)}.")) from None
    done = [message for message in catalog if message.id and not message.fuzzy and all(forms_of(message.string or ""))]
    if problems := [problem for message in done for problem in _faults(file, message)]:
        raise ConfigError(*problems[:20])
    texts = {"\0".join(forms_of(each.id)): forms_of(each.string or "") for each in done}
    for old, new in REWORDED.items():
        if forms := texts.get(old) or texts.get(new):
            texts = {old: forms, new: forms} | texts
    return Translations(texts, plural_form)


def find_untranslated(config: Config) -> tuple[StudyWarning, ...]:
    """The warning that a user's catalogue lacks messages, for a language with no built-in one to fall back on."""
    language = config.language
    base = language.partition("_")[0]
    if base == "en" or (TEMPLATES / "locales" / f"{base}.po").is_file() or not config.brand.templates:
        return ()
    missing = _message_keys() - load_translations(language, config.brand.templates).texts.keys()
    if not missing:
        return ()
    code = language if (config.brand.templates / "locales" / f"{language}.po").is_file() else base
    what = f"lacks {len(missing):,} of the {len(_message_keys()):,} messages, and those stay in English."
    mend = f"Add them with: reportgen catalogue {code} --update FILE, and translate the empty ones."
    return (StudyWarning(UNTRANSLATED, str(Problem(f"locales/{code}.po", what, mend))),)


@lru_cache(1)
def _message_keys() -> frozenset[str]:
    return frozenset("\0".join(forms_of(message.id)) for message in extract_messages("en") if message.id)


def forms_of(text: str | tuple[str, ...] | list[str]) -> tuple[str, ...]:
    return (text,) if isinstance(text, str) else tuple(text)


def placeholders(text: str) -> set[str]:
    return {name for _, name, _, _ in string.Formatter().parse(text) if name is not None}


def _faults(file: Path, message: Message) -> Iterator[Problem]:
    """A translation may use the config's words as its grammar needs, but may not drop or invent a figure."""
    where = f"{file}, line {message.lineno}"
    english = [placeholders(text) for text in forms_of(message.id)]
    allowed = set().union(*english, ALWAYS_FILLED, {"n"} if message.pluralizable else ())
    forms = forms_of(message.string or "")
    for index, text in enumerate(forms):
        needed = (english[-1] if index == len(forms) - 1 else set.intersection(*english)) - ALWAYS_FILLED
        try:
            used = placeholders(text)
        except ValueError:
            yield Problem(where, "has a brace that is not closed.", "Write a placeholder as {name}.")
            continue
        for name in sorted(used - allowed):
            yield Problem(where, f"uses {{{name}}}, which this message does not have.", "Keep the English names.")
        for name in sorted(needed - used):
            yield Problem(where, f"leaves out {{{name}}}.", "Put it back.")


def extract_messages(language: str) -> Catalog:
    """Every message of the built-in templates, untranslated."""
    catalog = Catalog(language, project="reportgen", fuzzy=False, header_comment=f"# reportgen: {language}")
    options = {"extensions": "jinja2.ext.do", "silent": "false"}
    keywords = {"_": None, "ngettext": (1, 2)}
    files = (path for path in TEMPLATES.glob("**/*") if path.suffix in SUFFIXES)
    for file in sorted(path for path in files if path.parent.name != "schedulers"):  # their entries are code
        with file.open("rb") as stream:
            for _, message, _, _ in extract("jinja2.ext:babel_extract", stream, keywords, options=options):
                catalog.add(message, locations=[(file.relative_to(TEMPLATES).as_posix(), 0)])
    return catalog


def as_po(language: str, existing: Path | None) -> bytes:
    """A catalogue with today's messages, keeping the translations that `existing` has for them."""
    catalog = extract_messages(language)
    kept = read_catalogue(existing, existing.read_bytes()).texts if existing else {}
    for message in catalog:
        if message.id and (forms := kept.get("\0".join(forms_of(message.id)))):
            message.string = forms if message.pluralizable else forms[0]
        message.flags = {"python-brace-format"} & message.flags  # a percent sign in prose is no format
    out = io.BytesIO()
    pofile.write_po(out, catalog, width=0, include_lineno=False)
    needless = rb'(?m)^"(Report-Msgid-Bugs-To|POT?-\w+-Date|Last-Translator|Language-Team|Generated-By):.*\n'
    return re.sub(needless, b"", out.getvalue())


def write_catalogue(language: str, update: Path | None) -> bytes | None:
    """Replace the file `update` with today's catalogue, or return the catalogue if there is no such file."""
    try:
        text = as_po(language.replace("-", "_"), update)
        if update is None:
            return text
        update.with_suffix(".new").write_bytes(text)
        update.with_suffix(".new").replace(update)
    except OSError as error:
        raise ConfigError(Problem(str(update), f"cannot be updated: {error.strerror}.", "Check the path.")) from None
    except (ValueError, UnknownLocaleError):
        mend = "Write one like fr or pt_BR."
        raise ConfigError(Problem(quoted(language), "is not a language's code.", mend)) from None
    return None
