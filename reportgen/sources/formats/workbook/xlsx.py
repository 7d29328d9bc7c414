"""What calamine does not tell of an xlsx sheet: its size before it is loaded, and the cells that only look blank."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree
from zipfile import ZipFile

from reportgen.sources.formats.packing import open_zip

WORKBOOK = "xl/workbook.xml"
BLOCK = 1 << 22
_PLACE = rb'c [^>]*?\br="([A-Z]{1,3})(\d{1,8})"'
_FILLED = re.compile(_PLACE + rb"[^>]*(?<!/)><(?!/)")
_CELL = re.compile(rb"<(?:\w+:)?(?=" + _PLACE + rb")c ([^>]*)(?<!/)>(.*?)</(?:\w+:)?c>", re.DOTALL)
_VALUE = re.compile(rb"<(?:\w+:)?v(?: [^>]*)?>([^<]*)<")
_FORMULA = re.compile(rb"[<:]f[ >/]")

Place = tuple[int, int]
"""Row and column, from 0."""


@dataclass
class Survey:
    rows: int = 0
    columns: int = 0
    errors: dict[Place, str] = field(default_factory=dict)
    uncalculated: set[Place] = field(default_factory=set)


def survey(path: Path, sheet: str) -> Survey:
    found = Survey()
    with open_zip(path) as archive:
        # A program that writes formulas without working them out stores 0 for each, and sets this flag.
        zero_is_unknown = bool(re.search(rb'fullCalcOnLoad="(1|true)"', archive.read(WORKBOOK)))
        for block in _blocks(archive, _member(archive, sheet)):
            if places := _FILLED.findall(block):
                found.rows = max(found.rows, *map(int, {row for _, row in places}))
                found.columns = max(found.columns, *map(_column_number, {letters for letters, _ in places}))
            if b't="e"' in block or _FORMULA.search(block):
                _note_cells(block, found, zero_is_unknown)
    return found


def _note_cells(block: bytes, found: Survey, zero_is_unknown: bool) -> None:
    for letters, row, attributes, content in _CELL.findall(block):
        is_error = b't="e"' in attributes
        if not is_error and not _FORMULA.search(content):
            continue
        place = int(row) - 1, _column_number(letters) - 1
        value = match[1] if (match := _VALUE.search(content)) else b""
        if is_error:
            found.errors[place] = value.decode(errors="replace") or "#ERROR!"
        elif (not value and b't="str"' not in attributes) or (value == b"0" and zero_is_unknown):
            found.uncalculated.add(place)


def _member(archive: ZipFile, sheet: str) -> str:
    sheets = ElementTree.fromstring(archive.read(WORKBOOK)).iterfind(".//{*}sheet")
    links = {each.get("name"): value for each in sheets for key, value in each.items() if key.endswith("}id")}
    relations = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = {each.get("Id"): each.get("Target", "") for each in relations}[links[sheet]]
    name = target[1:] if target.startswith("/") else f"xl/{target}"
    return {each.lower(): each for each in archive.namelist()}[name.lower()]


def _blocks(archive: ZipFile, member: str) -> Iterator[bytes]:
    """Each ends with a whole row."""
    rest = b""
    with archive.open(member) as stream:
        while block := stream.read(BLOCK):
            whole, end, rest = (rest + block).rpartition(b"row>")
            if len(rest) > 8 * BLOCK:
                raise ValueError("a row has no end")
            yield whole + end


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters)))
