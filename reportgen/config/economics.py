"""What acting costs, and what an event is worth."""

from typing import Annotated

from babel.numbers import is_currency
from pydantic import AfterValidator, Field

from reportgen.config.fields import Number, Settings

LARGEST = 1e15


def _currency(code: str) -> str:
    if not is_currency(code.upper()):
        raise ValueError("expected a currency's three-letter code, such as EUR or USD")
    return code.upper()


class Economics(Settings):
    """The figures from which profit is worked out."""

    currency: Annotated[str, AfterValidator(_currency)] | None = None
    """A three-letter code, such as EUR."""
    cost_per_action: float = Field(ge=0, le=LARGEST)
    """What it costs to act on one row."""
    value_per_event: float = Field(gt=0, le=LARGEST)
    """What is gained, or what loss is avoided, when acting on an event succeeds."""
    success_rate: Number = Field(1.0, gt=0, le=1)
    """The share of the events acted on for which the value is realised."""
    budget: float | None = Field(None, gt=0, le=LARGEST)
    """The most that may be spent."""
    capacity: int | None = Field(None, gt=0, le=int(LARGEST))
    """The most rows that can be acted on."""
    population: int | None = Field(None, gt=0, le=int(LARGEST))
    """The size of the list to scale to. Default: the rows assessed, or the sum of their weights."""
