"""What each element of the page means: its role, its marks, and the little of its CSS that survives."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import cssselect2
import tinycss2

STATUSES = ("green", "amber", "red", "inconclusive", "not_assessed")
ROLES = {
    "td, th": "cell",
    "thead th, th[scope=col]": "column_heading",
    "h1": "title",
    ".banner h1": "cover_title",
    ".banner .kind": "cover_subtitle",
    "h2": "heading_1",
    "h3": "heading_2",
    "h4, h5, h6, dt": "heading_3",
    ".contents h2": "contents_heading",
    ".contents li": "entry",
    ".contents .divider": "divider",
    ".appendix-opening": "appendix",
    ".finding": "finding",
    ".lead": "lead",
    ".headline": "headline",
    ".verdict > p:not(.detail)": "verdict",
    ".warnings": "warning",
    ".notice": "notice",
    ".note, p.change": "note",
    ".definitions": "definition",
    ".comment .source": "source",
    ".keys > div": "key",
    ".keys b": "key_figure",
    ".keys b.long, .keys b.longer": "long_key_figure",
    ".masthead > div": "masthead",
    ".footnotes > li": "footnote",
    "figure": "figure",
    "caption, figcaption": "caption",
    "blockquote": "quote",
    "pre": "code",
    "hr": "rule",
    ".signature-box": "signature",
}
"""The role of the paragraphs in an element. The most specific selector wins."""
MARKS = {
    "b, strong, .total > td, .heading > td, .emphasised, .firm, tbody th:not(.facts th)": "strong",
    "em, i, cite": "emphasis",
    "u, ins": "underlined",
    "s, del": "struck",
    "sup": "superscript",
    "sub": "subscript",
    "code": "code",
    ".muted, .interval, .aside, .response, .year, .facts th": "muted",
    "h3 .aside": "aside",
    ".label": "label",
    ".draft": "red",
    ".waived": "pale",
    ".legend .status": "legend",
    ".unbroken, .status": "unbroken",
    **{f".status.{status}": status for status in STATUSES},
}
PROPERTIES = ("display", "text-align", "break-before", "break-after", "margin-left", "margin-right")
_DEFAULTS = """
address, article, aside, blockquote, body, caption, dd, details, div, dl, dt, figcaption, figure, footer, h1, h2, h3,
h4, h5, h6, header, hr, li, main, nav, ol, p, pre, section, summary, table, td, th, tr, ul { display: block }
[hidden], head, script, style, template { display: none }
"""
_ROLE = "role"
_MARK = "mark"


@dataclass(frozen=True)
class Meaning:
    role: str | None
    marks: frozenset[str]
    style: Mapping[str, str]
    """Those of `PROPERTIES` that are set."""


class Meanings:
    """Follows the page's style sheets for print, so what an override hides in the PDF is hidden here too."""

    def __init__(self, root: Any) -> None:
        self._matcher = cssselect2.Matcher()
        for selector, role in ROLES.items():
            self._add(selector, [(0, _ROLE, role)])
        for selector, mark in MARKS.items():
            self._add(selector, [(0, _MARK, mark)])
        self._add_rules(tinycss2.parse_stylesheet(_DEFAULTS, True, True), weight=0)
        for sheet in root.query_all("style"):
            if _is_for_print(sheet.etree_element.get("media", "all")):
                self._add_rules(tinycss2.parse_stylesheet(sheet.etree_element.text or "", True, True), weight=1)

    def of(self, element: Any) -> Meaning:
        found = [each for _, _, pseudo, settings in self._matcher.match(element) if not pseudo for each in settings]
        found += _inline(element.etree_element.get("style", ""))
        style = {name: value for _, name, value in sorted(found, key=lambda each: each[0])}
        return Meaning(style.get(_ROLE), frozenset(value for _, name, value in found if name == _MARK), style)

    def _add_rules(self, rules: list[Any], weight: int) -> None:
        for rule in rules:
            if rule.type == "qualified-rule" and (settings := list(_settings(rule.content, weight))):
                self._add(rule.prelude, settings)
            elif rule.type == "at-rule" and rule.lower_at_keyword == "media" and rule.content:
                inner = tinycss2.parse_rule_list(rule.content, True, True)
                self._add_rules(inner if _is_for_print(tinycss2.serialize(rule.prelude)) else [], weight)

    def _add(self, selectors: Any, settings: list[tuple[int, str, str]]) -> None:
        try:
            compiled = cssselect2.compile_selector_list(selectors)
        except cssselect2.SelectorError:  # CSS drops such a rule
            return
        for selector in compiled:
            self._matcher.add_selector(selector, settings)


def _is_for_print(media: str) -> bool:
    return any(each.strip().lower() in ("all", "print") for each in media.split(","))


@cache
def _inline(style: str) -> tuple[tuple[int, str, str], ...]:
    return tuple(_settings(style, weight=2))


def _settings(content: Any, weight: int) -> Iterator[tuple[int, str, str]]:
    for each in tinycss2.parse_blocks_contents(content):
        if each.type == "declaration" and (name := each.lower_name.removeprefix("page-")) in PROPERTIES:
            yield weight + 3 * each.important, name, tinycss2.serialize(each.value).strip().lower()
