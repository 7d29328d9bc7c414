"""Read YAML as a tree of text that remembers its lines.

YAML's own typing reads `NO` as false, `010` as 8 and `2026.10` as 2026.1, so every scalar stays text here and the
schema converts it.
"""

import codecs
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Self, TypeAlias

import yaml

from reportgen.errors import ConfigError, Problem, quoted

MAX_BYTES = 256 * 1024
MAX_DEPTH = 20
MAX_VALUES = 50_000  # after aliases are expanded
# Text copied from a web page has no-break spaces, which YAML does not take for indentation or for the gap after a mark.
PASTED_SPACES = re.compile(r"(?:^|(?<=[:,])|(?<=^-)|(?<=\s-))[ \xa0]+", re.MULTILINE)
TEXT_LIKE_COMMENT = re.compile(r" (#(?:[^\s#]| \d).*)")


class Scalar(str):
    """A scalar or key, with the place that it came from."""

    file: Path | None
    line: int
    comment = ""
    """What follows it on its line, where that starts like #3 and so may have been meant as text."""

    def __new__(cls, value: str, file: Path | None = None, line: int = 0) -> Self:
        text = super().__new__(cls, value)
        text.file = file
        text.line = line
        return text

    @property
    def place(self) -> str:
        return place(self.file, self.line)


Tree: TypeAlias = "dict[str, Tree] | list[Tree] | Scalar | None"
Keys: TypeAlias = tuple[str | int, ...]


def dotted(keys: Keys) -> str:
    """A key as messages write it, with lists counted from 1."""
    return "".join(f"[{key + 1}]" if isinstance(key, int) else f".{key}" for key in keys).lstrip(".")


def place(file: Path | None, line: int = 0) -> str:
    if file is None:
        return "config"
    return f"{file}, line {line}" if line else str(file)


def from_python(value: Any, depth: int = 0) -> Tree:
    """The tree that the same config would give if it were written in YAML."""
    if depth > MAX_DEPTH:
        raise ConfigError(Problem("config", f"is nested more than {MAX_DEPTH} levels deep."))
    if isinstance(value, Mapping):
        return {Scalar(str(key)): from_python(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [from_python(item, depth + 1) for item in value]
    return None if value is None else Scalar(str(value))


def read_tree(file: Path, problems: list[Problem]) -> Tree:
    """Parse one file. Repeated keys join `problems`, so that they are reported with all the other errors."""
    source = PASTED_SPACES.sub(lambda spaces: " " * len(spaces[0]), read_text(file, MAX_BYTES))
    try:
        return _Builder(file, source, problems).document()
    except yaml.MarkedYAMLError as error:
        raise ConfigError(_syntax_problem(file, source, error)) from None
    except yaml.reader.ReaderError as error:
        line = source.count("\n", 0, error.position) + 1
        raise ConfigError(Problem(place(file, line), "holds a control character.", "Save it as plain text.")) from None


def read_text(file: Path, limit: int) -> str:
    """A small text file as an editor saved it: UTF-8, or UTF-16 with a byte-order mark."""
    try:
        with file.open("rb") as stream:
            data = stream.read(limit + 1)
    except OSError as error:
        raise ConfigError(Problem(str(file), f"cannot be read: {error.strerror}.", "Check the path.")) from None
    if len(data) > limit:
        mend = "Check that this is the file you meant, and not a data file."
        raise ConfigError(Problem(str(file), f"is larger than the limit of {limit // 1024:,} KB.", mend))
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return data.decode("utf-16" if wide else "utf-8-sig")
    except UnicodeDecodeError as error:
        where = place(file, data.count(b"\n", 0, error.start) + 1)
        mend = "Save the file as UTF-8 (in Notepad: Save as, Encoding)."
        raise ConfigError(Problem(where, "is not UTF-8, so its special characters are ambiguous.", mend)) from None


def _syntax_problem(file: Path, source: str, error: yaml.MarkedYAMLError) -> Problem:
    line = error.problem_mark.line if error.problem_mark else 0
    text = "".join(source.splitlines()[line : line + 1])
    if "\t" in text:
        mend = "Use spaces, not tabs."
    elif text.startswith("```"):
        mend = "Remove the lines of backticks, which belong to Markdown."
    elif "\\" in text and "double-quoted" in (error.context or ""):
        mend = "Put a Windows path in single quotes, or write it with forward slashes."
    elif error.context_mark and error.context_mark.line != line:
        mend = f"Check the indentation, quotes and brackets from line {error.context_mark.line + 1} on."
    else:
        mend = "Check the indentation, and put quotes round text that holds a colon or starts with a symbol."
    return Problem(place(file, line + 1), f"is not valid YAML: {error.problem}.", mend)


class _Builder:
    """Builds the tree from parser events, which lets it stop at a limit before any large allocation."""

    def __init__(self, file: Path, source: str, problems: list[Problem]) -> None:
        self.file = file
        self.source = source
        self.events: Iterator[Any] = yaml.parse(source, Loader=yaml.SafeLoader)
        self.problems = problems
        self.anchors: dict[str, tuple[Tree, int]] = {}
        self.values = 0

    def document(self) -> Tree:
        tree = None
        for event in self.events:
            if isinstance(event, yaml.NodeEvent):
                found = self.node(event, 0)
                if tree is not None and found is not None:
                    raise self.refuse(event, "starts a second YAML document.", "Keep one report to a file.")
                tree = tree if found is None else found
        return tree

    def node(self, event: Any, depth: int) -> Tree:
        if depth > MAX_DEPTH:
            raise self.refuse(event, f"is nested more than {MAX_DEPTH} levels deep.", "Check the brackets.")
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                mend = "Put quotes round text that starts with *."
                raise self.refuse(event, f"*{event.anchor} names no anchor.", mend)
            tree, size = self.anchors[event.anchor]
            self.spend(event, size)
            return tree
        if event.tag:
            raise self.refuse(event, f"has the YAML tag {quoted(event.tag)}.", "Remove it, or put the text in quotes.")
        before = self.values
        self.spend(event, 1)
        if isinstance(event, yaml.ScalarEvent):
            empty = not event.style and event.value in ("", "~", "null")
            tree = None if empty else self.scalar(event)
        elif isinstance(event, yaml.SequenceStartEvent):
            tree = [self.node(item, depth + 1) for item in self.children()]
        else:
            tree = self.mapping(depth)
        if event.anchor:
            self.anchors[event.anchor] = (tree, self.values - before)
        return tree

    def scalar(self, event: Any) -> Scalar:
        text = Scalar(event.value, self.file, _line(event))
        if not event.style and (match := TEXT_LIKE_COMMENT.match(self.source, event.end_mark.index)):
            text.comment = match[1].strip()
        return text

    def mapping(self, depth: int) -> Tree:
        own: dict[str, Tree] = {}
        merged: dict[str, Tree] = {}
        lines: dict[str, int] = {}
        for event in self.children():
            key = self.node(event, depth + 1)
            value = self.node(next(self.events), depth + 1)
            if not isinstance(key, Scalar):
                raise self.refuse(event, "has a key that is not text.", "Put the key in quotes.")
            shared = value if isinstance(value, list) else [value]
            if key == "<<" and all(isinstance(part, dict) for part in shared):
                merged = {k: v for part in reversed(shared) if isinstance(part, dict) for k, v in part.items()} | merged
            elif key in own:
                what = f"the key {quoted(key)} is repeated; it first stands on line {lines[key]}."
                self.problems.append(Problem(key.place, what, "Keep one of the two."))
            else:
                own[key] = value
                lines[key] = key.line
        return {key: value for key, value in merged.items() if key not in own} | own

    def children(self) -> Iterator[Any]:
        while not isinstance(event := next(self.events), yaml.CollectionEndEvent):
            yield event

    def spend(self, event: Any, values: int) -> None:
        self.values += values
        if self.values > MAX_VALUES:
            raise self.refuse(event, f"expands to more than {MAX_VALUES:,} values.", "Use fewer aliases.")

    def refuse(self, event: Any, what: str, mend: str) -> ConfigError:
        return ConfigError(Problem(place(self.file, _line(event)), what, mend))


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1
