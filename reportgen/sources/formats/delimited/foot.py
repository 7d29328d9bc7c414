"""Take a totals row, and a database client's row count, off the foot of a file."""

import re
from dataclasses import replace

from reportgen.sources.columns import folded
from reportgen.sources.formats.delimited.chunks import Chunk, Record, records
from reportgen.sources.rows import Detail

TOTAL = re.compile(
    r"((grand|overall) )?(totals?|totale|totaal|totalt|sum|summe|suma|somme|gesamt(summe|ergebnis)?)"
    r"( général| general)? ?:?|合计|总计|合計|總計|итого"
)
ROW_COUNT = re.compile(r"\(\d+ rows?(\(s\))?( affected)?\)|\d+ rows? selected\.?")


def without_foot(chunk: Chunk, delimiter: str, totals_row: bool | None) -> tuple[Chunk, list[Detail]]:
    details = []
    if chunk.data[-2:-1].strip():
        details.append(Detail("last_line", "has no line end, so a file cut short there would not be noticed", True))
    above, last = _split_last(chunk, delimiter)
    if last and is_row_count(last.cells):
        details.append(Detail("row_count", f"line {last.line} left out", True))
        chunk = above
        above, last = _split_last(chunk, delimiter)
    if last and (_is_totals(last, above, delimiter) if totals_row is None else totals_row):
        details.append(Detail("totals_row", f"line {last.line} left out", totals_row is None))
        chunk = above
    return chunk, details


def is_row_count(cells: list[str]) -> bool:
    return not "".join(cells[1:]).strip() and bool(ROW_COUNT.fullmatch(folded(cells[0])))


def totals_word(cells: list[str]) -> tuple[int, str] | None:
    """The position and text of a row's first filled cell, if that is a word such as Total."""
    position, word = next((position, cell.strip()) for position, cell in enumerate(cells) if cell.strip())
    return (position, word) if TOTAL.fullmatch(folded(word)) else None


def _split_last(chunk: Chunk, delimiter: str) -> tuple[Chunk, Record | None]:
    """The last line that is not empty, if it is a record by itself, and all that comes before it."""
    end = len(chunk.data.rstrip(b" \t\n" + delimiter.encode()))
    while end:
        start = chunk.data.rfind(b"\n", 0, end) + 1
        text = chunk.data[start:end].decode()
        if text.count('"') % 2:
            break
        record = next(records(text + "\n", delimiter))
        if not record.is_empty:
            line = chunk.first_line + chunk.data.count(b"\n", 0, start)
            return replace(chunk, data=chunk.data[:start]), Record(line, record.cells)
        end = max(start - 1, 0)
    return chunk, None


def _is_totals(last: Record, above: Chunk, delimiter: str) -> bool:
    """Not if rows above have the word in the same column, as they would for a kind of cover called Total."""
    if not (found := totals_word(last.cells)):
        return False
    position, word = found
    others = records(above.data.decode(), delimiter) if word.encode() in above.data else ()
    return not any(cell.strip() == word for row in others for cell in row.cells[position : position + 1])
