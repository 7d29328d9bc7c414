"""Each way of writing a period gives the periods of the clean file."""

from datetime import date, datetime

import pandas as pd
import pytest

from reportgen.metrics.periods import Period


def table(*values):
    return "y;s;p\n" + "".join(f"{index % 2};0.5;{value}\n" for index, value in enumerate(values))


def periods(result):
    return [rows.period.levels[code] if code >= 0 else None for rows in result.batches for code in rows.period.codes]


def every(frequency):
    return {"column": "p", "frequency": frequency}


DAYS = (
    *("2026-01-31", "2026/1/31", "20260131", "31JAN2026", "31-Jan-26", "31 January 2026", "Jan 31, 2026", "31.01.2026"),
    *("1/31/2026", "1/31/26 11:59 PM", "2026-01-31T23:59:59.123-05:00", "31JAN2026:08:00:00", "2026年1月31日"),
)
MONTHS = ("2026-01", "202601", "202601.0", "Jan 2026", "JAN2026", "january 2026", "Jan-26", "2026M01", "01/2026")


@pytest.mark.parametrize("text", DAYS + MONTHS)
def test_forms_of_a_month(read, text):
    assert periods(read(table(text, "", "NA"), period="p")) == ["2026-01", None, None]


@pytest.mark.parametrize("text", DAYS)
def test_forms_of_a_day(read, text):
    assert periods(read(table(text), period=every("daily"))) == ["2026-01-31"]


@pytest.mark.parametrize(
    ("frequency", "texts", "expected"),
    [
        ("quarterly", ["2026-Q1", "2026Q1", "Q1 2026", "2026-03", "2026-04-01"], ["2026-Q1"] * 4 + ["2026-Q2"]),
        ("weekly", ["2026-W05", "2026W5", "2026-02-01", "2027-01-03"], ["2026-W05"] * 3 + ["2026-W53"]),
    ],
)
def test_quarters_and_weeks(read, frequency, texts, expected):
    assert periods(read(table(*texts), period=every(frequency))) == expected


@pytest.mark.parametrize(
    "value",
    [
        date(2026, 1, 31),
        datetime(2026, 1, 31, 23, 59),
        pd.Timestamp("2026-01-31 23:30", tz="America/New_York"),
        pd.Period("2026-01", "M"),
        202601,
    ],
)
def test_typed_periods(read, value):
    frame = pd.DataFrame({"y": [0, 1], "s": 0.5, "p": pd.Series([value, None])})
    assert periods(read(frame, period="p")) == ["2026-01", None]


@pytest.mark.parametrize(
    ("last", "order", "month"), [("13/03/2026", "dmy", "2026-02"), ("03/13/2026", "mdy", "2026-01")]
)
def test_the_last_row_can_settle_the_order(read, small_chunks, last, order, month):
    result = read(table(*["01/02/2026"] * 30, last), period="p")
    assert periods(result) == [month] * 30 + ["2026-03"]
    assert result.details["date_order"] == f'{order} in "p"'


def test_an_order_that_nothing_shows_is_asked_for(read):
    text = table("01/02/2026", "01/03/2026")
    assert "add date_order: dmy or date_order: mdy" in read.error(text, period="p")
    assert periods(read(text, {"date_order": "dmy"}, period="p")) == ["2026-02", "2026-03"]


@pytest.mark.parametrize(
    ("serial", "epoch", "day"),
    [(46053, "excel", "2026-01-31"), (46053.75, "excel_1904", "2030-02-01"), (21915, "sas", "2020-01-01")],
)
def test_a_count_of_days_needs_its_epoch(read, serial, epoch, day):
    assert "add date_epoch:" in read.error(table(serial), period="p")
    assert periods(read(table(serial), {"date_epoch": epoch}, period=every("daily"))) == [day]


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ("2026-Q1", "is a quarter, but periods are monthly"),
        ("2026-W05", "is a week, but periods are monthly"),
        ("01/13/2026", "does not fit the column's order of day, month, year"),
        *((text, "is not a date or a period") for text in ("2026-02-30", "202613", "2026.1", "2026", "soon")),
    ],
)
def test_wrong_periods(read, wrong, message):
    assert f'line 3: "p" holds "{wrong}", which {message}' in read.error(table("13/01/2026", wrong), period="p")


@pytest.mark.parametrize(
    ("name", "start", "end", "before", "after"),
    [
        ("2024-02", "2024-02-01", "2024-02-29", "2024-01", "2024-03"),
        ("2026-Q4", "2026-10-01", "2026-12-31", "2026-Q3", "2027-Q1"),
        ("2026-W01", "2025-12-29", "2026-01-04", "2025-W52", "2026-W02"),
        ("2026-01-01", "2026-01-01", "2026-01-01", "2025-12-31", "2026-01-02"),
    ],
)
def test_a_period_knows_its_days_and_neighbours(name, start, end, before, after):
    period = Period.parse(name)
    found = (period, period.start, period.end, period.previous(), period.next())
    assert tuple(map(str, found)) == (name, start, end, before, after)
    assert period.previous() < period < period.next()
