"""Printed numbers and words mean what the exact ones do."""

import numpy as np
import pytest
from babel.localedata import locale_identifiers
from babel.numbers import format_percent

from reportgen.config.presentation import Words
from reportgen.metrics.estimate import Estimate
from reportgen.render.numbers import NumberStyle, cutoff_number, filters
from reportgen.render.words import complete_words

STYLE = NumberStyle("en", "{low} to {high}")
FILTERS = filters(STYLE)


def read(number) -> float:
    return float(str(number).replace("−", "-").replace(",", ""))


@pytest.mark.parametrize(
    ("name", "value", "text"),
    [
        ("num", -0.25, "−0.250"),
        ("num", -0.0001, "0.000"),
        ("num", -0.0, "0.000"),
        ("num", 0.0625, "0.063"),
        ("num", None, "–"),
        ("count", 1234567, "1,234,567"),
        ("count", 12.34, "12.3"),
        ("pct", 0.706, "70.6%"),
        ("pct", -0.05, "−5.0%"),
        ("pct", 0.0005, "0.050%"),
        ("pct", 1e-12, "<0.00001%"),
        ("pct", 0.99999, ">99.9%"),
        ("pct", 1.0, "100.0%"),
        ("times", 2.826, "2.83×"),
        ("pvalue", 0.0, "<\u00a00.001"),
        ("pvalue", 0.00996, "0.00996"),
    ],
)
def test_formats(name, value, text):
    assert str(FILTERS[name](value)) == text


def test_a_p_value_keeps_clear_of_the_level_of_its_own_test():
    assert str(FILTERS["pvalue"](0.0504, 0.05)) == "0.0504"


def test_an_interval_has_true_minus_signs():
    assert str(FILTERS["num"](Estimate(-0.1, low=-0.3, high=0.1), 1).full) == "−0.1 (−0.3 to 0.1)"


@pytest.mark.parametrize("limit", [0.05, 0.01, 0.005, 0.001])
def test_a_p_value_never_rounds_onto_or_across_its_limit(limit):
    rng = np.random.default_rng(1)
    for p in (limit * (1 + rng.choice([-1, 1], 300) * 10 ** rng.uniform(-7, -0.5, 300))).tolist():
        text = str(FILTERS["pvalue"](p, limit))
        if text.startswith("<"):
            assert p < float(text[2:]) <= limit
        else:
            assert np.sign(float(text) - limit) == np.sign(p - limit), (p, text)


SCORES = {
    "probabilities": lambda rng: rng.random(60),
    "rounded": lambda rng: rng.random(60).round(2),
    "single precision": lambda rng: rng.random(60).astype(np.float32).astype(float),
    "neighbouring floats": lambda rng: 0.3 + np.spacing(0.3) * rng.integers(0, 90, 60),
    "next to 1": lambda rng: 1 - 10 ** rng.uniform(-16, -3, 60),
    "next to 0": lambda rng: 10 ** rng.uniform(-300, -3, 60),
    "points": lambda rng: rng.integers(300, 850, 60).astype(float),
    "log-odds": lambda rng: rng.normal(0, 3, 60),
    "huge": lambda rng: rng.normal(0, 1, 60) * 10 ** rng.uniform(12, 40, 60),
}


@pytest.mark.parametrize("higher_is_event", [True, False])
@pytest.mark.parametrize("kind", SCORES)
def test_a_printed_cutoff_flags_the_same_rows(kind, higher_is_event):
    sign = 1 if higher_is_event else -1
    for seed in range(5):
        scores = sign * np.unique(sign * SCORES[kind](np.random.default_rng(seed)))[::-1]
        for flagged, (cutoff, following) in enumerate(zip(scores.tolist(), [*scores[1:].tolist(), None], strict=True)):
            printed = cutoff_number(cutoff, following, higher_is_event, STYLE)
            assert (sign * scores >= sign * read(printed)).sum() == flagged + 1, (cutoff, str(printed))


def test_a_cutoff_is_no_longer_than_it_has_to_be():
    assert str(cutoff_number(0.123456789, 0.11, True, STYLE)) == "0.123"
    assert str(cutoff_number(0.123456789, 0.1234, True, STYLE)) == "0.12345"
    assert str(cutoff_number(1.23456789e-40, 1e-41, True, STYLE)) == "1.23e−40"


@pytest.mark.parametrize(
    ("given", "key", "expected"),
    [
        ({"subject": "policy"}, "subjects", "policies"),
        ({"event": "loss"}, "Events", "Losses"),
        ({"events": "responses"}, "event", "response"),
        ({"subjects": "mailboxes"}, "subject", "mailbox"),
        ({"subject": "person", "subjects": "people"}, "subjects", "people"),
        ({"subject": "客户"}, "subjects", "客户"),
        ({"action": "flag"}, "acting", "flagging"),
        ({"action": "decline"}, "Acting", "Declining"),
        ({"action": "refer"}, "acting", "referring"),
        ({"action": "write to"}, "acting", "writing to"),
        ({"action": "Open"}, "acting", "Opening"),
        ({"action": "cancel"}, "acting", "cancelling"),
    ],
)
def test_words_are_completed(given, key, expected):
    assert complete_words(Words(**given), {})[key] == expected


@pytest.mark.parametrize(
    ("estimate", "text"),
    [
        (Estimate(274_095, 230_400, 316_100), "270,000 (230,000 to 320,000)"),
        (Estimate(274_095, 270_400, 278_100), "274,000 (270,000 to 278,000)"),
        (Estimate(3_200, 210, 64_000), "3,000 (200 to 60,000)"),
        (Estimate(183_067), "183,000"),
        (Estimate(12.5), "12.50"),
        (Estimate(0.0), "0"),
    ],
)
def test_money_is_rounded_to_what_is_known_and_never_onto_zero(estimate, text):
    number = FILTERS["roughly"](FILTERS["money"](estimate))
    assert (str(number.full), number.value) == (text, estimate.value)


@pytest.mark.parametrize(
    ("locale", "text"), [("tr", "−%12,5"), ("eu", "−%\u00a012,5"), ("de", "−12,5\u00a0%"), ("de_CH", "−12.5%")]
)
def test_the_percent_sign_stands_where_the_locale_puts_it(locale, text):
    assert str(filters(NumberStyle(locale, ""))["pct"](-0.125)) == text


def test_a_whole_percentage_is_babels_in_every_language():
    languages = [name for name in locale_identifiers() if "_" not in name]
    ours = {name: str(filters(NumberStyle(name, ""))["pct"](0.5, 0)) for name in languages}
    assert ours == {name: format_percent(0.5, locale=name) for name in languages}
