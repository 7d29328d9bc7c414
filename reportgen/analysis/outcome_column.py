"""A monitored file may lack its outcome column. That must not hide a name that is misspelt."""

from collections.abc import Mapping
from dataclasses import replace

from reportgen.analysis.study import Study
from reportgen.errors import DataError
from reportgen.sources.census import take_census
from reportgen.sources.counted import Counted
from reportgen.sources.counting.maturity import is_due
from reportgen.sources.rows import Reading

NONE_YET = "If no outcome is due yet, say so with outcome.horizon_months and as_of."


def without_outcomes(counted: Counted) -> list[Reading]:
    """The files that have rows and no outcome column."""
    return [
        reading
        for reading in counted.receipt.readings
        if any(detail.key == "absent_column" and detail.value.endswith("(outcome)") for detail in reading.details)
    ]


def never_has_outcomes(counted: Counted) -> bool:
    return len(without_outcomes(counted)) == sum(bool(reading.records) for reading in counted.receipt.readings)


def refuse_unknown_outcome(study: Study, frames: Mapping[str, object]) -> None:
    """Where outcomes may be due, and neither a file nor an earlier build vouches for the column's name."""
    config, history = study.config, study.history
    if history.reference or history.periods or not all(map(never_has_outcomes, study.datasets.values())):
        return
    if any(is_due(period, config) for period in study.timeline.periods):
        try:  # a validation needs the column, so its reading stops at the first header, and lists what is there
            take_census(config.model_copy(update={"report": "validation"}), frames)
        except DataError as error:
            raise DataError(*(replace(each, mend=f"{each.mend} {NONE_YET}") for each in error.problems)) from None
