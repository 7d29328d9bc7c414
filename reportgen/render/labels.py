"""How a dataset, model, column, level or grade is printed: by the config's label, or else by its own name, tidied."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from typing import Self

from reportgen.sources.counting.slicing import NO_LEVEL

SHORT_WORDS = frozenset(
    re.findall(
        r"\w+",
        "age air all any app bad big bus buy car day end fee gas has hot in is job key law lay log low man max men mid "
        "min net new no non not off oil old on one out own pay raw red run sea sex six tax ten top two use van web yes",
    )
)
"""Any other word of up to three letters is taken for an abbreviation, which a capital would spoil."""
ABBREVIATIONS = frozenset({"apac", "dach", "dscr", "ebit", "ebitda", "emea", "fico", "ifrs", "latam", "nace", "naics"})
CAPITALS = re.compile(r"\b(?:lgd|ccf|ead)\b", re.IGNORECASE)
DATA_NOUNS = frozenset({"data", "dataset", "set", "sample", "file", "cohort", "portfolio", "baseline", "holdout"})
MODEL_NOUNS = frozenset({"model", "champion", "challenger", "score", "scorecard", "benchmark"})
RANGE = " – "  # between grades that are tested together
_NO_WORD = re.compile(r"[b-df-hj-np-tv-xz]+|[a-d]+")  # no vowel, or a rating such as baa


class Label(str):
    """A name as it reads in a sentence. Alone in a table's cell or on a chart, it is printed as its `heading`."""

    heading: str
    exact: str
    """The config's label, or else the name untouched: for saying which column of a file was read."""

    def __new__(cls, text: str, heading: str | None = None, exact: str | None = None) -> Self:
        label = super().__new__(cls, text)
        label.heading = heading or str(text)
        label.exact = exact or text
        return label

    def shortened(self, most: int) -> "Label":
        """With its middle left out if it is longer than `most`."""

        def cut(text: str) -> str:
            return text if len(text) <= most else text[: most // 2] + "…" + text[-(most // 2 - 1) :]

        return Label(cut(str(self)), cut(self.heading), cut(self.exact))


def tidy(name: str) -> Label:
    """`out_of_time` as "out of time" and "Out of time". A code, such as PD_v2, x17 or AAA, stays as it is."""
    words = re.split(r"[_ -]", name)
    if len(words) > 1 and words[-1].isdecimal():
        words.pop()
    if not all(word.isalpha() and len(word) > 1 and word[1:] == word[1:].lower() for word in words):
        return Label(name)
    text = CAPITALS.sub(lambda found: found[0].upper(), name.replace("_", " "))
    first = words[0]
    is_word = first in SHORT_WORDS or (len(first) > 3 and first not in ABBREVIATIONS and not _NO_WORD.fullmatch(first))
    return Label(text, text[0].upper() + text[1:] if is_word else text, name)


def as_dataset(label: Label) -> Label:
    """A dataset's name as an English noun phrase: "the out-of-time data", "the test set"."""
    words = re.sub(r"(?i)\b(out of|in) (time|sample)\b", lambda found: found[0].replace(" ", "-"), label)
    return _with_article(label, words, "data", DATA_NOUNS)


def as_model(label: Label) -> Label:
    """A model's name as an English noun phrase: "the champion", "the bureau model". XGBoost or v2 needs no more."""
    return _with_article(label, label, "model", MODEL_NOUNS) if re.fullmatch(r"[a-z ]+", label) else label


def _with_article(label: Label, words: str, noun: str, nouns: frozenset[str]) -> Label:
    if words.lower().startswith("the "):
        return label
    phrase = words if nouns & set(words.lower().split()) else f"{words} {noun}"
    return Label(f"the {phrase}", f"The {phrase}", label.exact)


class Labels:
    """The filter `label`. Each of `groups` holds names that are read side by side, and so must not print alike.

    A level's group is keyed by its column. `missing` is what the level of rows without a value is called.
    """

    def __init__(self, given: Mapping[str, str], groups: Mapping[str, Collection[str]], missing: str) -> None:
        self._given = given
        self._missing = missing
        self._known = {name for names in groups.values() for name in names}
        self._untidied: set[str] = set()
        self._ambiguous: set[str] = set()
        for column, names in groups.items():
            self._untidied |= self._alike(set(names), column)
        for column, names in groups.items():
            self._ambiguous |= {name for name in self._alike(set(names), column) if self._key(name, column)}

    def __call__(self, name: object, column: str | None = None) -> Label:
        """With its `column`, a level also finds a label given as `column=level`."""
        if isinstance(name, Label):
            return name
        name = str(name)
        if key := self._key(name, column):
            return Label(f"{self._given[key]} ({name})" if name in self._ambiguous else self._given[key])
        if name == NO_LEVEL:
            return Label(self._missing)
        if RANGE in name and name not in self._known:
            ends = [self(end, column) for end in name.split(RANGE)]
            return Label(RANGE.join(ends), RANGE.join(end.heading for end in ends))
        return Label(name) if name in self._untidied else tidy(name)

    def _key(self, name: str, column: str | None) -> str | None:
        return next((key for key in (f"{column}={name}", name) if key in self._given), None)

    def _alike(self, names: set[str], column: str) -> set[str]:
        printed = {name: self(name, column).heading for name in names}
        times = Counter(printed.values())
        return {name for name, text in printed.items() if times[text] > 1}


class RawNames(Labels):
    """The filter `label` for what programs read, which leaves every name as the config and the data have it."""

    def __init__(self, missing: str) -> None:
        super().__init__({}, {}, missing)

    def __call__(self, name: object, column: str | None = None) -> Label:
        return Label(self._missing if name == NO_LEVEL else str(name))
