"""Numbers as a reader sees them. Each keeps its full value, so that a table can go to the workbook too."""

import math
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_UP, Context, Decimal
from typing import Any, Literal, Self

from babel import Locale
from babel.numbers import format_currency, format_decimal, format_percent

from reportgen.metrics.estimate import Estimate

DASH = "–"
MOST_PLACES = 12
_WIDE = Context(prec=400)

Kind = Literal["count", "number", "percent", "times", "p", "score", "money"]


@dataclass(frozen=True)
class NumberStyle:
    """What a language decides about numbers."""

    locale: str
    to: str
    """The pattern of a range, such as "{low} to {high}"."""
    currency: str | None = None


@dataclass(frozen=True)
class Number:
    """A figure that prints as its value. `.interval` prints its interval, and `.full` both."""

    estimate: Estimate
    kind: Kind
    places: int
    """Below 0, it is rounded to tens, hundreds and so on."""
    style: NumberStyle
    show: Literal["value", "interval", "full"] = "value"
    limits: tuple[float, ...] = ()
    """Values that it must not round onto or across."""
    rounding: str = ROUND_HALF_UP
    signed: bool = False
    is_share: bool = True
    """Whether a percentage ends at 100, so that it must not round up to that."""

    @property
    def value(self) -> float | None:
        return self.estimate.value

    @property
    def interval(self) -> Self:
        return replace(self, show="interval")

    @property
    def full(self) -> Self:
        return replace(self, show="full")

    @property
    def with_sign(self) -> Self:
        return replace(self, signed=True)

    @property
    def value_text(self) -> str:
        return DASH if self.value is None else self._text(self.value, self._safe_places(self.value))

    @property
    def interval_text(self) -> str:
        """The interval as text, or empty where there is none."""
        low, high = self.estimate.low, self.estimate.high
        if low is None or high is None:
            return ""
        low_text, high_text = (self._text(end, self._safe_places(end)) for end in (low, high))
        return self.style.to.format(low=low_text, high=high_text)

    def __str__(self) -> str:
        if self.show == "interval":
            return self.interval_text or DASH
        with_interval = self.show == "full" and self.interval_text
        return f"{self.value_text} ({self.interval_text})" if with_interval else self.value_text

    def __format__(self, spec: str) -> str:
        return str(self)

    def _safe_places(self, value: float) -> int:
        for places in range(self.places, MOST_PLACES):
            shown = float(self._rounded(value, places))
            if all(_side(shown, limit) == _side(value, limit) for limit in self.limits):
                return places
        return max(self.places, MOST_PLACES)

    def _rounded(self, value: float, places: int) -> Decimal:
        unit = Decimal(1).scaleb(-places - (2 if self.kind == "percent" else 0))
        exact = repr(value) if self.kind == "score" else f"{value:.14g}"
        return Decimal(exact).quantize(unit, self.rounding, _WIDE) + 0

    def _text(self, value: float, places: int) -> str:
        rounded = self._rounded(value, places)
        least = 10.0 ** -(places + (2 if self.kind == "percent" else 0))
        if self.kind == "p" and value < least:
            return "<\u00a0" + self._text(least, places)
        is_nearly_all = self.is_share and value < 1 - 1e-12 < rounded <= 1
        if self.kind == "percent" and value > 0 and (rounded == 0 or is_nearly_all):
            return "<" + self._text(least, places) if rounded == 0 else ">" + self._text(1 - least, places)
        if abs(value) >= (1e9 if self.kind == "number" else 1e15) or places > 2 * MOST_PLACES:
            short = f"{rounded.normalize(_WIDE):e}" if self.kind == "score" and rounded else f"{value:.4g}"
            return short.replace("-", "−")  # a cut-off keeps every digit that decides which rows it flags
        digits = "#,##0" + ("." + "0" * places if places > 0 else "")
        if self.kind == "percent":
            pattern = Locale.parse(self.style.locale).percent_formats[None].pattern.split(";")[0]
            text = format_percent(abs(rounded), re.sub(r"[#,]*0", digits, pattern), self.style.locale)
        elif self.kind == "money" and self.style.currency:
            pattern = Locale.parse(self.style.locale).currency_formats["standard"].pattern.split(";")[0]
            pattern = re.sub(r"[#,]*0\.00", digits, pattern)
            text = format_currency(abs(rounded), self.style.currency, pattern, self.style.locale, currency_digits=False)
        else:
            text = format_decimal(abs(rounded), digits, locale=self.style.locale)
        sign = "−" if rounded < 0 else "+" if self.signed and rounded > 0 else ""
        return sign + text + ("×" if self.kind == "times" else "")


def _side(value: float, limit: float) -> int:
    return 0 if math.isclose(value, limit, rel_tol=1e-12) else 1 if value > limit else -1


def places_for(value: float | None, digits: int, least: int = 0, most: int = 6) -> int:
    """The decimal places that show this many significant digits."""
    if not value:
        return least
    return min(max(digits - 1 - math.floor(math.log10(abs(float(f"{value:.{digits}g}"))) + 1e-9), least), most)


def exact_places(value: float) -> int:
    return max(-int(Decimal(repr(float(value))).normalize().as_tuple().exponent), 0)


def filters(style: NumberStyle) -> dict[str, Callable[..., Any]]:
    """The template filters. Each takes a float, an `Estimate` or None."""

    def make(given: Any, kind: Kind, places: Callable[[float | None], int], limits: Iterable[float] = ()) -> Number:
        estimate = given if isinstance(given, Estimate) else Estimate(given)
        number = Number(estimate, kind, places(estimate.value), style, limits=tuple(limits))
        if kind == "p":
            return number
        figures = (each for each in (estimate.value, estimate.low, estimate.high) if each is not None)
        return replace(number, places=max(map(number._safe_places, figures), default=number.places))

    def percent(given: Any, least: int = 1, limits: Iterable[float] = ()) -> Number:
        """With `least` places, or more where a small share needs them."""

        def places(share: float | None) -> int:
            is_whole = share and least == 0 and float(f"{share * 100:.2g}") % 1 == 0
            return 0 if is_whole else places_for(share and share * 100, 2, least, 5)

        return make(given, "percent", places, limits)

    def stated(given: float, kind: Kind = "number") -> Number:
        """A value that the user chose, with just the places that it has."""
        scale = 100 if kind == "percent" else 1
        return make(given, kind, lambda _: min(exact_places(round(given * scale, 10)), 8))

    def count(given: Any) -> Number:
        return make(given, "count", lambda v: 0 if v is None or v >= 1000 or math.isclose(v, round(v)) else 1)

    def num(given: Any, places: int = 3, limits: Iterable[float] = ()) -> Number:
        return make(given, "number", lambda _: places, limits)

    def money(given: Any) -> Number:
        return make(given, "money", lambda v: 0 if not v or abs(v) >= 100 or v == round(v) else places_for(v, 2, 2))

    def price(given: float) -> Number:
        """An amount that the user stated, never rounded."""
        return make(given, "money", lambda _: 0 if given == round(given) else max(exact_places(given), 2))

    def roughly(number: Number) -> Number:
        """A forecast, to three significant digits at most. Money keeps only those that its interval supports."""
        estimate = number.estimate
        if number.kind not in ("money", "count"):
            figures = (estimate.value, estimate.low, estimate.high)
            value, low, high = (None if each is None else float(f"{each:.3g}") for each in figures)
            return replace(number, estimate=Estimate(value, low, high))
        places = min(0 if number.kind == "count" else number.places, places_for(estimate.value, 3, -MOST_PLACES))
        places = places if estimate.value else 0
        if number.kind == "count":
            return replace(number, places=places)
        if estimate.low is not None and estimate.high is not None and estimate.high > estimate.low:
            places = min(places, places_for((estimate.high - estimate.low) / 4, 1, -MOST_PLACES))
        return replace(number, places=2 if places == 1 else places, limits=(0.0,))

    def about(given: Any) -> Number:
        """An estimated count, with only the digits that its interval supports."""
        rounded = roughly(money(given))
        return replace(rounded, kind="count", places=min(rounded.places, 0))

    def sig(given: Any, digits: int = 3, least: int = 0) -> Number:
        return make(given, "number", lambda v: places_for(v, digits, least, 8))

    def times(given: Any, places: int = 2) -> Number:
        return make(given, "times", lambda _: places)

    def points(given: Any, limits: Iterable[float] = ()) -> Number:
        """A difference of two shares, in percentage points. Its limits hold either way."""
        estimate = given if isinstance(given, Estimate) else Estimate(given)
        return num(estimate.rescaled(100), 1, [sign * 100 * limit for limit in limits for sign in (1, -1)])

    def pvalue(given: Any, limit: float = 0.01) -> Number:
        return make(given, "p", lambda _: max(3, exact_places(limit)), (limit,))

    return {
        "count": count,
        "num": num,
        "two": lambda given: num(given, 2),
        "money": money,
        "price": price,
        "roughly": roughly,
        "about": about,
        "pct_ratio": lambda given: replace(percent(given, 0), is_share=False),
        "sig": sig,
        "times": times,
        "pvalue": pvalue,
        "pct": percent,
        "points": points,
        "stated": stated,
    }


def cutoff_number(cutoff: float | None, next_score: float | None, higher_is_event: bool, style: NumberStyle) -> Number:
    """A cut-off with the fewest places at which it still flags exactly the same rows.

    It is rounded away from the top, and not so far as to reach `next_score`, the first one that it leaves unflagged.
    """
    rounding = ROUND_FLOOR if higher_is_event else ROUND_CEILING
    number = Number(Estimate(cutoff), "score", 0, style, rounding=rounding)
    if cutoff is None:
        return number
    most = exact_places(cutoff)
    for places in range(min(places_for(cutoff, 3, 0, 300), most), most):
        shown = float(number._rounded(float(cutoff), places))
        if next_score is None or (shown > next_score if higher_is_event else shown < next_score):
            return replace(number, places=places)
    return replace(number, places=most)
