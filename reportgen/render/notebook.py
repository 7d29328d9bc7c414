"""A report in a notebook: its summary as HTML, and its tables as DataFrames."""

from typing import TYPE_CHECKING

from reportgen.render.report import Report
from reportgen.render.tables import plain

if TYPE_CHECKING:
    import pandas as pd


def summary(report: Report) -> str:
    """Styled inline, since a notebook's cells share one page."""
    return report.env.get_template("notebook.html").render(headline=report.headline)


def frames(report: Report) -> "dict[str, pd.DataFrame]":
    """By title, with the same columns as the workbook's sheets."""
    import pandas as pd

    from reportgen.render.workbook import columns

    found: dict[str, pd.DataFrame] = {}
    for table in report.document.tables:
        parts = list(columns(table, report.interval_ends))
        series = [pd.Series([value for value, _ in part.cells], name=part.heading) for part in parts]
        title = plain(table.title)
        found[f"{title} ({len(found) + 1})" if title in found else title] = pd.concat(series, axis=1)
    return found
