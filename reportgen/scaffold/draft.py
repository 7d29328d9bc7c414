"""A proposed config, and its text."""

import re
import textwrap
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from reportgen.errors import quoted

PLAIN = re.compile(r"[^\W\d][\w./-]*( [\w./-]+)*|0|[1-9]\d{0,8}")
WIDTH = 100
RESERVED = ("null", "true", "false", "yes", "no", "on", "off")
NAMED = 5
WORDS = """
# What the report calls a row, an event and what you do about one. Fill in and switch on.
# words: {subject: customer, event: responder, action: contact}"""
ECONOMICS = """
# With these, the report says whom to act on and what that earns. Fill in and switch on.
# economics:
#   currency: EUR
#   cost_per_action: 4     # what acting on one row costs
#   value_per_event: 70    # what is gained, or saved, for each event acted on"""
EMAIL = """
# Who is sent the report. Fill in and switch on. Without smtp, reportgen send only writes message.eml.
# email:
#   from: Model reports <reports@example.com>
#   to: [team@example.com]
#   smtp: {host: smtp.example.com, user: reports, password_env: SMTP_PASSWORD}"""
MONITORING = """
# To read every period's file, write the path as a pattern, such as scores_*.csv. If outcomes take
# time to be known, add horizon_months to the outcome, so that early ones are not judged. To
# choose the periods that later ones are compared with, add baseline: {from: 2026-01, to: 2026-03}."""
TO_FILL_IN = {"business": (WORDS, ECONOMICS, EMAIL), "monitoring": (MONITORING, WORDS, ECONOMICS, EMAIL)}

Ask = Callable[[str, Sequence[str]], int | None]
"""Puts a question whose first answer is the guess. Gives the position of the user's answer, or None without one."""


@dataclass(frozen=True)
class Entry:
    """One key of the config."""

    key: str
    value: Any
    guesses: tuple[str, ...] = ()
    off_because: str = ""
    """If there is a reason, the key is written as a comment."""

    @property
    def line(self) -> str:
        return f"{scalar(self.key)}: {flow(self.value)}"

    def summary(self, is_binary: bool) -> str:
        """A model in a few words."""
        direction = self.value.get("higher_means") if isinstance(self.value, Mapping) else None
        kind = f"score, higher for {direction.replace('_', '-')}s" if direction else "probability"
        stated = self.value.get("kind") if isinstance(self.value, Mapping) and not direction else None
        kind = kind if is_binary or isinstance(self.value, Mapping) else "predicted label"
        return f"{quoted(self.key)[1:-1]} ({stated or kind})"

    def lines(self, indent: str = "") -> Iterator[str]:
        first = f"{indent}# GUESS: "
        later = f"{indent}#        "
        wrapper = textwrap.TextWrapper(WIDTH, first, later, break_long_words=False, break_on_hyphens=False)
        yield from map(wrapper.fill, self.guesses)
        yield f"# {self.line}   # {self.off_because}" if self.off_because else indent + self.line


@dataclass(frozen=True)
class Draft:
    title: str
    report: str
    dataset: Entry
    outcome: Entry
    models: tuple[Entry, ...]
    """The champion first."""
    extras: tuple[Entry, ...] = ()
    is_binary: bool = True

    @property
    def guesses(self) -> list[str]:
        return [guess for entry in (self.dataset, self.outcome, *self.models, *self.extras) for guess in entry.guesses]

    @property
    def text(self) -> str:
        return "\n".join(self._lines()) + "\n"

    def _lines(self) -> Iterator[str]:
        yield "# Written by reportgen init." + " Confirm each line that follows a GUESS." * bool(self.guesses)
        yield f"\ntitle: {scalar(self.title)}"
        if self.report != "validation":
            yield f"report: {self.report}"
        yield "\n# Paths start from this file's folder. With several datasets, the verdict is about the last."
        yield "datasets:"
        yield from self.dataset.lines("  ")
        yield "\n# What happened."
        yield from self.outcome.lines()
        bare = " A bare column is a probability of the event." * self.is_binary
        yield f"\n# What was predicted. The verdict is about the first.{bare}"
        yield "models:"
        for model in self.models:
            yield from model.lines("  ")
        if self.extras:
            yield "\n# What the other columns hold."
        for extra in self.extras:
            yield from extra.lines()
        yield from (
            each for each in TO_FILL_IN.get(self.report, ()) if self.is_binary or each not in (WORDS, ECONOMICS)
        )


def either(found: Sequence[str]) -> str:
    more = " or another" * (len(found) > NAMED)
    return " or ".join(map(quoted, found[:NAMED])) + more


def flow(value: Any) -> str:
    """A value as YAML on one line."""
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{scalar(key)}: {flow(each)}" for key, each in value.items()) + "}"
    if isinstance(value, bool):
        return str(value).lower()
    return f"[{', '.join(map(flow, value))}]" if isinstance(value, list | tuple) else scalar(str(value))


def scalar(text: str) -> str:
    """Text as YAML that any reader gives back unchanged, also inside brackets."""
    if PLAIN.fullmatch(text) and text.casefold() not in RESERVED:
        return text
    escaped = text.replace("\\", "\\\\").replace('"', '\\"')
    return quoted(escaped, len(escaped))
