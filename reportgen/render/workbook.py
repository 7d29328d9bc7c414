"""Every table of the report as real numbers with formats, a sheet each."""

import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import xlsxwriter

from reportgen.render.numbers import Number
from reportgen.render.tables import Table, plain

FIRST_ROW = 2


@dataclass(frozen=True)
class Column:
    """An interval on the page becomes two columns here."""

    heading: str
    cells: list[tuple[float | str | None, str]]
    """Each value, with its number format."""


def columns(table: Table, ends: Sequence[str]) -> Iterator[Column]:
    """`ends` names the two ends of an interval, which take their heading from the value that they belong to."""
    rows, owner = table.evened, ""
    above = [plain(name) for name, span in table.groups for _ in range(span)] or [""] * len(table.headings)
    for index, (group, heading) in enumerate(zip(above, table.headings, strict=True)):
        if index in table.page_only:
            continue
        cells = [row.cells[index] if index < len(row.cells) else None for row in rows]
        shown = {cell.show for cell in cells if isinstance(cell, Number)}
        name = ": ".join(part for part in (group, plain(heading)) if part)
        if shown != {"interval"}:
            owner = name
            yield Column(name, [_cell(cell, "value") for cell in cells])
        if shown - {"value"}:
            for end, label in zip(("low", "high"), ends, strict=True):
                yield Column(f"{owner or name}, {label}", [_cell(cell, end) for cell in cells])


def _cell(cell: object, part: str) -> tuple[float | str | None, str]:
    if not isinstance(cell, Number):
        return (plain(cell) or None if cell is not None and part == "value" else None), "General"
    digits = "#,##0" + ("." + "0" * min(cell.places, 20) if cell.places else "")
    return getattr(cell.estimate, part), digits + {"percent": "%", "times": '"×"'}.get(cell.kind, "")


def workbook(tables: Sequence[Table], ends: Sequence[str], title: str, created: datetime) -> bytes:
    out = io.BytesIO()
    with xlsxwriter.Workbook(out, {"in_memory": True}) as book:
        book.set_properties({"title": title, "created": created.replace(tzinfo=None)})
        taken: set[str] = set()
        for table in tables:
            _fill(book, book.add_worksheet(_sheet_name(table, taken)), table, ends)
    return out.getvalue()


def _sheet_name(table: Table, taken: set[str]) -> str:
    title = re.sub(r"[\[\]:*?/\\\x00-\x1f']", " ", plain(table.title))
    name = stem = " ".join(f"{table.number or ''} {title}".split())[:31].strip() or "-"
    while name.casefold() in taken:
        name = f"{stem[:26]} ({len(taken)})"
    taken.add(name.casefold())
    return name


def _fill(book: Any, sheet: Any, table: Table, ends: Sequence[str]) -> None:
    """Text is always written as a string, so that a label that starts with = is no formula."""
    sheet.write_string(0, 0, plain(table.title), book.add_format({"bold": True, "font_size": 13}))
    sheet.freeze_panes(FIRST_ROW + 1, 1)
    for index, column in enumerate(columns(table, ends)):
        texts = [len(value) for value, _ in column.cells if isinstance(value, str)]
        heading = {"bold": True, "bottom": 1, "text_wrap": True, "align": "left" if texts else "right"}
        sheet.write_string(FIRST_ROW, index, column.heading, book.add_format(heading))
        sheet.set_column(index, index, min(max([14, *texts]) + 2, 70))
        for row, (value, pattern) in enumerate(column.cells, FIRST_ROW + 1):
            if isinstance(value, str):
                sheet.write_string(row, index, value)
            elif value is not None:
                sheet.write_number(row, index, value, book.add_format({"num_format": pattern}))
