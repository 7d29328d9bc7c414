"""Declared row filters. Nothing in one is evaluated as code."""

import math
import re
from contextlib import suppress
from datetime import date
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, SerializerFunctionWrapHandler, model_serializer, model_validator

from reportgen.config.fields import Name, OneOrMore, Settings


def _is_number(text: str) -> bool:
    try:
        return math.isfinite(float(text))
    except ValueError:
        return False


def _bound(text: str) -> str:
    if _is_number(text) or re.fullmatch(r"[12][0-9]{3}-(0[1-9]|1[0-2]|Q[1-4])", text):
        return text
    with suppress(ValueError):
        if re.fullmatch(r"[12]\d{3}-(\d\d-|W)\d\d", text) and date.fromisoformat(text):
            return text
    raise ValueError("expected a number, or a date or period such as 2026-01-31, 2026-01 or 2026-Q1")


Bound = Annotated[Name, AfterValidator(_bound)]


class Condition(Settings):
    """What a column must hold for its row to be kept."""

    shorthand = "equals"

    equals: Name | None = None
    """The one value that is kept."""
    among: OneOrMore[Name] = Field((), alias="in")
    """The values that are kept."""
    not_in: OneOrMore[Name] = ()
    """The values that are left out."""
    min: Bound | None = None
    """The lowest number or earliest period that is kept."""
    max: Bound | None = None
    """The highest number or latest period that is kept."""
    above: Bound | None = None
    """Like `min`, but the bound itself is left out."""
    below: Bound | None = None
    """Like `max`, but the bound itself is left out."""

    @model_validator(mode="before")
    @classmethod
    def _from_list(cls, value: Any) -> Any:
        return {"in": value} if isinstance(value, list | tuple) else value

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if sum(map(bool, (self.equals, self.among, self.not_in, self.bounds))) != 1:
            raise ValueError("expected one of equals, in and not_in, or else bounds: min, max, above, below")
        if len(set(map(_is_number, self.bounds.values()))) > 1:
            raise ValueError("one bound is a number and another a date. Write them alike")
        return self

    @model_serializer(mode="wrap")
    def _as_written(self, handler: SerializerFunctionWrapHandler) -> dict[str, Any]:
        return {"in" if key == "among" else key: value for key, value in handler(self).items()}

    @property
    def values(self) -> tuple[str, ...]:
        return (self.equals,) if self.equals else self.among or self.not_in

    @property
    def bounds(self) -> dict[str, str]:
        given = {"min": self.min, "max": self.max, "above": self.above, "below": self.below}
        return {key: text for key, text in given.items() if text}

    @property
    def bounds_numbers(self) -> bool:
        return any(map(_is_number, self.bounds.values()))
