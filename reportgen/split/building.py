"""`build`: one report or, for a config with `split`, every level's and then the overview."""

import gc
import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from reportgen import memory, pipeline, worker
from reportgen.bundle.folder import check_target
from reportgen.bundle.levels import ListedLevel
from reportgen.bundle.manifest import MANIFEST
from reportgen.config.load import ConfigSource
from reportgen.config.schema import Config
from reportgen.errors import Problem, ReportgenError, quoted
from reportgen.pipeline import Built, Frames, Progress
from reportgen.render.templates import TEMPLATE_CACHE, blaming_overrides
from reportgen.split.levels import Level, read_levels
from reportgen.split.overview import FILES, line_of, write_overview
from reportgen.writers.pdf import weasyprint
from reportgen.writers.registry import USUAL_FORMATS, warm_up_jobs

T = TypeVar("T")
NAMES_SHOWN = 3


@dataclass(frozen=True)
class BuiltSplit:
    """What `build` wrote for a config with `split`."""

    folder: Path
    files: dict[str, Path]
    """The overview's, by name."""
    results: dict[str, Any]
    """The overview's results.json."""
    levels: Sequence[ListedLevel]
    warnings: Sequence[str]
    error: ReportgenError | None
    """What stopped any of the levels."""

    @property
    def status(self) -> str:
        """The worst of any level."""
        return str(self.results["status"])


def build(
    config: ConfigSource,
    datasets: Frames = None,
    out: str | os.PathLike[str] | None = None,
    formats: str | Iterable[str] = USUAL_FORMATS,
    progress: Progress = lambda stage: None,
    period: str | None = None,
) -> Built | BuiltSplit:
    """Build the report into `out`, by default `<output>/<name>/`. `period` is the one to report: the latest.

    With `split`, a level's error is raised once the other levels and the overview are written.
    """
    TEMPLATE_CACHE.keep_between_runs()
    with memory.seldom_collecting():
        built = build_what_can_be(config, datasets, out, formats, progress, period)
    if isinstance(built, BuiltSplit) and built.error:
        raise built.error
    return built


def build_what_can_be(
    config: ConfigSource,
    datasets: Frames,
    out: str | os.PathLike[str] | None,
    formats: str | Iterable[str],
    progress: Progress,
    period: str | None,
) -> Built | BuiltSplit:
    """As `build`, but the error of some levels is returned."""
    progress("config")
    names = pipeline.chosen_formats(formats)
    settings = pipeline.read_config(config, datasets)
    folder = Path(out) if out is not None else settings.output / settings.name
    if not settings.is_split:
        return pipeline.build_report(settings, datasets, folder, names, progress, period)
    check_target(folder, FILES)
    if "pdf" in names and not worker.is_open():
        weasyprint()
    progress("sources")
    levels = read_levels(settings, datasets or {})
    progress("levels")
    prepare = partial(_prepare_process, names)
    build_level = partial(_build_level, folder, names, period)
    if levels.are_in_memory:
        outcomes = worker.map_on_all_cores(build_level, levels.every, prepare)
    else:  # a session of Spark, or its DataFrame, belongs to one process
        outcomes = list(map(build_level, levels.every))
    pairs = list(zip(levels.every, outcomes, strict=True))
    errors = {level.name: each for level, each in pairs if isinstance(each, ReportgenError)}
    error = _merge(errors, len(pairs))
    if error and len(errors) == len(pairs):
        raise error
    progress("overview")
    lines = [line_of(level, folder, errors.get(level.name, folder / level.folder)) for level in levels.every]
    with blaming_overrides(settings.brand.templates):
        results, files = write_overview(settings, lines, levels, folder, names)
    told = {level.name: each for level, each in pairs if not isinstance(each, ReportgenError)}
    warnings = [f"{_name(names, len(told))}{text}" for text, names in _by_message(told).items()]
    warnings += map(str, warnings_of(settings, levels.every, levels.unassigned))
    warnings += map(str, _left_over(folder, levels.every))
    return BuiltSplit(folder, {name: folder / name for name in files}, results, lines, warnings, error)


def warnings_of(config: Config, levels: Sequence[Level], unassigned: int) -> list[Problem]:
    """Rows that are in no report, and reports that go to nobody."""
    assert config.split
    found = []
    if unassigned:
        what = f"is blank in {unassigned:,} of the assessed rows, which are in no report."
        found.append(Problem(quoted(config.split.by), what, "Give them a level in the data."))
    if config.email and (unsent := [level.name for level in levels if level.config.email is None]):
        found.append(Problem("split.to", f"names nobody for {_list(unsent)}.", "Those reports are not sent."))
    return found


def _left_over(overview: Path, levels: Sequence[Level]) -> list[Problem]:
    """The warning about the folders of levels that an earlier build had, and this one has not."""
    current = {level.folder.casefold() for level in levels}
    found = sorted(file.parent.name for file in overview.glob(f"[!.]*/{MANIFEST}"))
    old = [name for name in found if name.casefold() not in current]
    what = f"still holds an earlier report for {_list(old)}, which the overview does not list."
    return [Problem(str(overview), what, "It is not sent. Remove it if the level is gone for good.")] if old else []


def _prepare_process(formats: Sequence[str]) -> None:
    TEMPLATE_CACHE.keep_between_runs()
    for name in warm_up_jobs(",".join(formats)):
        with suppress(ReportgenError):  # it shows again, and is reported, in each level
            worker.call(name)


def _build_level(
    overview: Path, formats: Sequence[str], period: str | None, level: Level
) -> list[str] | ReportgenError:
    """Its warnings, or what stopped it."""
    if level.error:
        return level.error
    gc.collect()  # the last level's pages
    try:
        built = pipeline.build_report(level.config, level.frames, overview / level.folder, formats, period=period)
    except ReportgenError as error:
        return error
    return [each["reason"] for each in built.results["warnings"]]


def _merge(errors: dict[str, ReportgenError], count: int) -> ReportgenError | None:
    """One error, in which a problem that several levels have stands once."""
    found = _by_message({name: error.problems for name, error in errors.items()})
    problems = [Problem(_name(names, count) + each.where, each.what, each.mend) for each, names in found.items()]
    return type(next(iter(errors.values())))(*problems) if errors else None


def _by_message(messages: Mapping[str, Sequence[T]]) -> dict[T, list[str]]:
    levels = defaultdict(list)
    for name, own in messages.items():
        for message in own:
            levels[message].append(name)
    return levels


def _name(levels: Sequence[str], count: int) -> str:
    """What to put before a message about these of so many levels."""
    return "" if len(levels) == count else f"for {_list(levels)}, "


def _list(levels: Sequence[str]) -> str:
    more = len(levels) - NAMES_SHOWN
    return ", ".join(map(quoted, levels[:NAMES_SHOWN])) + (f" and {more} more" if more > 0 else "")
