"""The report's language, and the locale of its numbers and dates."""

from typing import Annotated

from babel import Locale, UnknownLocaleError
from pydantic import AfterValidator


def _known(code: str) -> str:
    code = code.replace("-", "_")
    try:
        Locale.parse(code)
    except (ValueError, UnknownLocaleError):
        raise ValueError("expected a code such as en, zh, de or de_CH") from None
    language, *rest = code.split("_")
    return "_".join([language.lower(), *(part.upper() if len(part) == 2 else part.title() for part in rest)])


LocaleCode = Annotated[str, AfterValidator(_known)]
