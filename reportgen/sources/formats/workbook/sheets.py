"""Load the sheets of a workbook, within limits."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from xml.etree.ElementTree import ParseError

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, PasswordError, SheetTypeEnum

from reportgen.errors import DataError, Problem, did_you_mean, quoted
from reportgen.sources.columns import folded
from reportgen.sources.formats.files import damaged
from reportgen.sources.formats.packing import check_size, open_zip, packing_of
from reportgen.sources.formats.workbook.xlsx import WORKBOOK, Survey, survey

MAX_CELLS = 50_000_000
MAX_UNPACKED = 2_000_000_000


@dataclass(frozen=True)
class Row:
    number: int
    cells: list[object]
    """From column A on."""

    @property
    def is_empty(self) -> bool:
        return all(isinstance(cell, str) and not cell.strip() for cell in self.cells)


@dataclass(frozen=True, eq=False)
class Sheet:
    name: str
    grid: CalamineSheet
    survey: Survey | None
    """Only an xlsx sheet has one."""

    def rows(self) -> Iterator[Row]:
        """From row 1 on. An error cell holds its text, as it would in a CSV file."""
        if not self.grid.end:
            return
        errors: dict[int, dict[int, str]] = {}
        for (row, column), text in self.survey.errors.items() if self.survey else ():
            errors.setdefault(row, {})[column] = text
        width = self.grid.end[1] + 1
        for index, stored in enumerate(self.grid.iter_rows()):
            cells: list[object] = [*[""] * (width - len(stored)), *stored]
            if index in errors:
                cells = [errors[index].get(column, cell) for column, cell in enumerate(cells)]
            yield Row(index + 1, cells)


def load_sheets(path: Path, named: str | None) -> Iterator[Sheet]:
    """The named sheet, or each in turn."""
    is_xlsx = packing_of(path) == "zip" and WORKBOOK in _checked_members(path)
    with _explained(path), path.open("rb") as stream, CalamineWorkbook.from_filelike(stream) as book:
        names = [each.name for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
        for name in [_named(path, named, names)] if named else names:
            found = survey(path, name) if is_xlsx else None
            if found and found.rows * found.columns > MAX_CELLS:
                what = f"spans {found.rows:,} rows and {found.columns:,} columns; the limit is {MAX_CELLS:,} cells."
                mend = "Delete any stray cells beyond the table, name another sheet with sheet:, or save it as CSV."
                raise DataError(Problem(f"{path}, sheet {quoted(name)}", what, mend))
            yield Sheet(name, book.get_sheet_by_name(name), found)


def _checked_members(path: Path) -> list[str]:
    with open_zip(path) as archive:
        size = sum(member.file_size for member in archive.infolist())
        if size > MAX_UNPACKED:
            what = f"unpacks to {size:,} bytes; the limit for a workbook is {MAX_UNPACKED:,}."
            raise DataError(Problem(str(path), what, "Save the sheet as CSV."))
        check_size(path, size, path.stat().st_size, "Save the sheet as CSV.")
        return archive.namelist()


def _named(path: Path, named: str, names: list[str]) -> str:
    for name in sorted(names, key=lambda name: name != named):
        if folded(name) == folded(named):
            return name
    mend = f"{did_you_mean(named, names)} The sheets are: {', '.join(map(quoted, names[:30]))}.".strip()
    raise DataError(Problem(str(path), f"has no sheet {quoted(named)} (config key sheet).", mend))


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except PasswordError:
        raise DataError(Problem(str(path), "needs a password.", "Save a copy without one.")) from None
    except BaseException as error:
        # A panic in calamine arrives as a BaseException whose class cannot be imported.
        is_panic = type(error).__name__ == "PanicException"
        if is_panic or isinstance(error, CalamineError | ParseError | KeyError | ValueError):
            raise damaged(path, "a workbook", error) from None
        raise
