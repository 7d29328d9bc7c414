"""Stream a dataset as batches of checked rows."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from reportgen.config.data import Dataset
from reportgen.config.schema import Config
from reportgen.errors import DataError, Problem, quoted
from reportgen.sources.cleaning import Cleaner
from reportgen.sources.columns import Wanted
from reportgen.sources.files import find_files, fingerprint, unreadable
from reportgen.sources.formats import format_of
from reportgen.sources.levels import Levels, Spellings
from reportgen.sources.outcomes import Outcomes
from reportgen.sources.rows import Detail, Reading, Receipt, Rows


def read_dataset(
    config: Config,
    name: str,
    consume: Callable[[Rows], None],
    frame: object | None = None,
    spellings: Spellings | None = None,
) -> Receipt:
    """Pass every data row to `consume` in exactly one batch.

    Some faults, such as a third label, show only at the end: what was consumed is void if `DataError` is raised.
    Datasets that are given the same `spellings` spell each level alike.
    """
    dataset, wanted = config.datasets[name], Wanted.by(config, name)
    outcomes = Outcomes(config.outcome, dataset)
    cleaner = Cleaner(config, wanted, dataset, outcomes, Levels(dataset, spellings or Spellings()), consume)
    if frame is not None:
        readings = [_read_frame(frame, name, wanted, cleaner)]
    elif dataset.path:
        readings = [_read_file(file, dataset, wanted, cleaner) for file in find_files(dataset.path)]
    else:
        raise DataError(Problem(f"dataset {quoted(name)}", "has no path and no DataFrame.", "Give it one of them."))
    if not any(reading.records for reading in readings):
        where = str(dataset.path) if frame is None else f"DataFrame {quoted(name)}"
        raise DataError(Problem(where, "has column names but no rows.", "Check the query or export that made it."))
    if problems := outcomes.problems():
        raise DataError(*problems)
    events, non_events = outcomes.spellings(of_event=True), outcomes.spellings(of_event=False)
    return Receipt(tuple(_with_copies_noted(readings)), events, non_events)


def _read_file(file: Path, dataset: Dataset, wanted: Wanted, cleaner: Cleaner) -> Reading:
    try:
        kind = format_of(file)
        with fingerprint(file) as sha256:
            records, details = cleaner.clean(kind.open(file, dataset, wanted))
        return Reading(file, kind.name, sha256.result(), records, details)
    except OSError as error:
        raise unreadable(file, error) from None


def _read_frame(frame: object, name: str, wanted: Wanted, cleaner: Cleaner) -> Reading:
    from reportgen.sources.frame import FrameTable  # imports pandas

    table = FrameTable(frame, name, wanted)
    records, details = cleaner.clean(table)
    return Reading(None, "dataframe", table.sha256(), records, details)


def _with_copies_noted(readings: list[Reading]) -> Iterator[Reading]:
    """A glob that catches a backup counts its rows twice."""
    first: dict[str, Reading] = {}
    for reading in readings:
        original = first.setdefault(reading.sha256, reading)
        if original is not reading and original.path and reading.records:
            yield replace(reading, details=(*reading.details, Detail("copy_of", original.path.name, True)))
        else:
            yield reading
