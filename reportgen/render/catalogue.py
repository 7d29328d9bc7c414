"""Translations: gettext catalogues in locales/, in the built-in templates or in a user's own."""

import gettext
import io
import string
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from babel.messages import Message, pofile

from reportgen.errors import ConfigError, Problem, quoted
from reportgen.render.overrides import TEMPLATES

WORDS = ("subject", "subjects", "event", "events", "compound", "action", "acting")
ALWAYS_FILLED = {*WORDS, *(word.capitalize() for word in WORDS)}


@dataclass(frozen=True)
class Translations:
    """A message without a translation stays in English."""

    texts: dict[str, tuple[str, ...]] = field(default_factory=dict)
    plural_form: Callable[[int], int] = lambda number: number != 1

    def text(self, message: str) -> str:
        return self.texts.get(message, (message,))[0]

    def counted(self, singular: str, plural: str, number: float) -> str:
        """The English singular may spell out "one", so it is for that number alone."""
        if forms := self.texts.get(f"{singular}\0{plural}"):
            return forms[min(self.plural_form(round(number)), len(forms) - 1)]
        return singular if number == 1 else plural


def translations(language: str, own: Path | None) -> Translations:
    """de_CH builds on de, and a user's catalogue on the built-in one."""
    base = language.partition("_")[0]
    folders = [folder / "locales" for folder in (TEMPLATES, own) if folder]
    files = [
        file
        for folder in folders
        for code in dict.fromkeys((base, language))
        if (file := folder / f"{code}.po").is_file()
    ]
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
    return Translations({"\0".join(forms_of(each.id)): forms_of(each.string or "") for each in done}, plural_form)


def forms_of(text: str | tuple[str, ...] | list[str]) -> tuple[str, ...]:
    return (text,) if isinstance(text, str) else tuple(text)


def placeholders(text: str) -> set[str]:
    return {name for _, name, _, _ in string.Formatter().parse(text) if name is not None}


def _faults(file: Path, message: Message) -> Iterator[Problem]:
    """A translation may use the config's words as its grammar needs, but may not drop or invent a figure."""
    where, english = f"{file}, line {message.lineno}", [placeholders(text) for text in forms_of(message.id)]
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
