"""These programs store a date as a number, and only its display format says from when and in what it counts."""

import re
from collections.abc import Callable
from datetime import date, datetime, timedelta
from functools import partial

_1960, _1582 = datetime(1960, 1, 1), datetime(1582, 10, 14)
Clock = Callable[[float], date]


def _after(epoch: datetime, seconds: float, number: float) -> date:
    return epoch + timedelta(seconds=round(number * seconds))


def _months(each: int, number: float) -> date:
    years, month = divmod(int(number) * each, 12)
    return date(1960 + years, month + 1, 1)


def _weeks(number: float) -> date:
    years, week = divmod(int(number), 52)
    return date(1960 + years, 1, 1) + timedelta(weeks=week)


_SAS_TIMES = r"DATETIME|DATEAMPM|DT(DATE|MONYY|WKDATX|YEAR|YYQC)|MDYAMPM|NLDATM[A-Z]*|([BE]|IS)8601D[NTXZ]|EURDFDT"
_SAS_DAYS = (
    r"DATE|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|MONYY|YYMON|WEEKDAT[EX]|WORDDAT[EX]|JULIAN|YEAR|MONTH|"
    r"MONNAME|QTRR?|WEEK[UVW]|NLDATE[A-Z]*|([BE]|IS)8601DA|EURDF(DD|DE|MY|WDX|WKX)"
)
CLOCKS: dict[str, dict[str, Clock]] = {
    "SAS": {
        rf"(?i)({_SAS_TIMES})[\d.]*": partial(_after, _1960, 1),
        rf"(?i)({_SAS_DAYS})[\d.]*": partial(_after, _1960, 86_400),
    },
    "SPSS": {r"([AEJS]?DATE|DATETIME|YMDHMS|MOYR|QYR|WKYR)[\d.]*": partial(_after, _1582, 1)},
    "Stata": {
        r"%-?t?d.*": partial(_after, _1960, 86_400),
        r"%-?t[cC].*": partial(_after, _1960, 0.001),
        r"%-?tw.*": _weeks,
        r"%-?tm.*": partial(_months, 1),
        r"%-?tq.*": partial(_months, 3),
        r"%-?th.*": partial(_months, 6),
    },
}


def clock_of(program: str, display: str | None) -> Clock | None:
    return next((clock for pattern, clock in CLOCKS[program].items() if re.fullmatch(pattern, display or "")), None)
