"""`reportgen run`: each config in turn, and each of its periods, under a lock and with a log."""

import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime
from pathlib import Path

from reportgen import pipeline, worker
from reportgen.archive.history import ModelArchive, Revision
from reportgen.archive.periods import frequency_of, parse_periods
from reportgen.archive.reader import StudyReader
from reportgen.archive.updating import update_period
from reportgen.bundle.folder import hold_lock, replace_whole
from reportgen.checks.warnings import StudyWarning
from reportgen.config.schema import Config
from reportgen.errors import ConfigError, Fault, LockedError, Problem, ReportgenError, describe_fault, quoted
from reportgen.metrics.periods import Period
from reportgen.split.building import warnings_of
from reportgen.split.levels import read_levels
from reportgen.split.overview import line_of, write_overview
from reportgen.writers.pdf import weasyprint
from reportgen.writers.registry import USUAL_FORMATS

LOCK_WAIT = 60  # seconds, for the overview and the digest, which runs of different models share
GIT_ATTRIBUTES = b"# Reports are verified byte for byte, so Git must not convert their line endings.\n* -text\n"


@dataclass(frozen=True)
class RunResult:
    """How one period of one config ended; before the run, only the config and its source."""

    source: Path
    config: Config | None = None
    """None if it could not be loaded."""
    period: str | None = None
    revision: Revision | None = None
    """The report that stands for the period, new or not."""
    is_new: bool = False
    warnings: tuple[StudyWarning, ...] = ()
    error: ReportgenError | None = None
    is_backfill: bool = False
    """A later period is in the archive, or is still to come in this run."""
    notes: tuple[str, ...] = ()
    """What became of the email."""
    earlier: Revision | None = None
    """The report of the latest period before this one."""
    skipped: tuple[str, ...] = ()
    """The periods between the two, which have no report."""
    whole: Config | None = None
    """For a level of a split, the config of all the levels."""
    overview: Path | None = None
    """For a split, the folder of its overview. This result follows those of its levels."""

    @property
    def name(self) -> str:
        return self.config.name if self.config else self.source.stem

    @property
    def is_locked_out(self) -> bool:
        return isinstance(self.error, LockedError)


def as_error(error: Exception, source: Path) -> ReportgenError:
    if isinstance(error, ReportgenError):
        return error
    what, mend = describe_fault(error)
    return Fault(Problem(str(source), f"{what}.", mend))


def load_jobs(sources: Sequence[Path]) -> list[RunResult]:
    """A job for each file, with its config or its error. Two of one name would restate each other's reports."""
    jobs = []
    names = dict[str, Path]()
    for source in sources:
        try:
            config = pipeline.read_config(source)
        except Exception as error:
            jobs.append(RunResult(source, error=as_error(error, source)))
            continue
        if (key := config.name.casefold()) in names:
            what = f"has the name {quoted(config.name)}, and so has {names[key]}."
            raise ConfigError(Problem(str(source), what, "Give each its own name: key."))
        names[key] = source
        jobs.append(RunResult(source, config))
    return jobs


@dataclass(frozen=True)
class Run:
    """One call of `reportgen run`. No failure stops the other configs and periods."""

    jobs: Sequence[RunResult]
    """From `load_jobs`."""
    out: Path | None = None
    period: str | None = None
    formats: Sequence[str] = USUAL_FORMATS
    progress: pipeline.Progress = lambda stage: None
    afterwards: Callable[[RunResult], RunResult] = lambda result: result
    """Follows every build, no-op and failure; under the lock, wherever the job got as far as taking it."""
    today: date = field(default_factory=date.today)

    @property
    def root(self) -> Path:
        """Where the overview goes, and the log of a config that cannot be loaded."""
        archives = (self._archive(job.config) for job in self.jobs if job.config)
        return next(archives, self.out or self.jobs[0].source.parent / "outputs" / "archive")

    def results(self) -> Iterator[RunResult]:
        provide_caches(self.root)
        for job in self.jobs:
            if job.config is None:
                yield self._conclude(job, self.root)
            else:
                work = self._work_on_levels if job.config.is_split else self._work
                yield from work(job, job.config, self._archive(job.config) / job.config.name)

    def _archive(self, config: Config) -> Path:
        return self.out or config.output / "archive"

    def _work_on_levels(self, job: RunResult, config: Config, folder: Path) -> Iterator[RunResult]:
        """Each level as a job of its own, from one reading, and then their overview, unless the run is a backfill."""
        try:
            if self.period is not None:
                parse_periods(self.period, config, self.today)
            with locked(folder):
                log(folder, f"started: {job.source.absolute()}")
                levels = read_levels(config, {})
                lines = []
                is_backfill = False
                for level in levels.every:
                    own = replace(job, config=level.config, whole=config, error=level.error)
                    if level.error:
                        results: Iterable[RunResult] = [self._conclude(own, folder)]
                    else:
                        results = self._work(own, level.config, folder / level.folder, level.frames)
                    for last in results:
                        yield last
                    outcome = last.revision.folder if last.revision else last.error
                    assert outcome
                    lines.append(line_of(level, folder, outcome))
                    is_backfill |= last.is_backfill
                if not is_backfill and any(line.folder for line in lines):
                    write_overview(config, lines, levels, folder, self.formats)
                    found = warnings_of(config, levels.every, levels.unassigned)
                    warnings = tuple(StudyWarning("split", str(each)) for each in found)
                    yield self._conclude(replace(job, overview=folder, warnings=warnings), folder)
        except Exception as error:
            yield self._conclude(replace(job, error=as_error(error, job.source)), folder)

    def _work(
        self, job: RunResult, config: Config, folder: Path, frames: pipeline.Frames = None
    ) -> Iterator[RunResult]:
        def progress(stage: str) -> None:
            log(folder, f"stage: {stage}")
            self.progress(stage)

        try:
            periods = None if self.period is None else parse_periods(self.period, config, self.today)
            with locked(folder):
                log(folder, f"started: {job.source.absolute()}")
                for stage in folder.glob("[0-9]*/.building-*"):  # what a killed run was writing
                    shutil.rmtree(stage, ignore_errors=True)
                if not (folder / ".gitattributes").exists():
                    replace_whole(folder / ".gitattributes", GIT_ATTRIBUTES)
                if "pdf" in self.formats and not worker.is_open():
                    weasyprint()
                reader = StudyReader(config, ModelArchive(folder), progress, frames)
                periods = periods or [reader.default_period()]
                if len(periods) > 1:
                    reader.study(periods[0])  # data that cannot be read fail once, not once a period
                for period in periods:
                    is_backfill = period < max([*periods, *reader.archive.current])
                    result = replace(job, period=period, is_backfill=is_backfill)
                    try:
                        revision, is_new, warnings = update_period(reader, period, self.formats)
                        result = replace(result, revision=revision, is_new=is_new, warnings=warnings)
                    except Exception as error:
                        result = replace(result, error=as_error(error, job.source))
                    yield self._conclude(_with_earlier(result, config, reader.archive), folder)
        except Exception as error:
            yield self._conclude(replace(job, error=as_error(error, job.source)), folder)

    def _conclude(self, result: RunResult, folder: Path) -> RunResult:
        worker.leave_if_dead()
        try:
            result = self.afterwards(result)
        except Exception as error:
            problems = (*(result.error.problems if result.error else ()), *as_error(error, result.source).problems)
            result = replace(result, error=type(result.error or as_error(error, result.source))(*problems))
        if revision := result.revision:
            log(folder, f"{'built' if result.is_new else 'unchanged'}: {revision.folder}, {revision.status}")
        for warning in result.warnings:
            log(folder, f"warning: {warning}")
        for note in result.notes:
            log(folder, f"email: {note}")
        for problem in result.error.problems if result.error else ():
            log(folder, f"failed: {problem}")
        return result


def _with_earlier(result: RunResult, config: Config, archive: ModelArchive) -> RunResult:
    """The result with the report before it, and a warning if a monitored period between the two has none."""
    name = max((period for period in archive.current if period < (result.period or "")), default=None)
    if name is None or result.period is None:
        return result
    skipped = []
    period = Period.parse(name).next()
    while config.report == "monitoring" and period.frequency == frequency_of(config) and str(period) < result.period:
        skipped.append(str(period))
        period = period.next()
    result = replace(result, earlier=archive.current[name], skipped=tuple(skipped))
    if not skipped:
        return result
    span = "..".join(dict.fromkeys((skipped[0], skipped[-1])))
    problem = Problem(
        config.name, f"has no report for {span}, which was skipped.", f"To catch up, run with --period {span}."
    )
    return replace(result, warnings=(*result.warnings, StudyWarning("skipped_periods", str(problem))))


def locked(folder: Path, wait: float = 0) -> AbstractContextManager[None]:
    busy = Problem(str(folder), "is in use by another run.", "Run again when it has ended.")
    return hold_lock(folder / ".lock", busy, wait)


def log(folder: Path, text: str) -> None:
    """Add lines to run.log. A log that cannot be written must not hide the error that it was to record."""
    start = f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ} [{os.getpid()}]"
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / "run.log").open("a", encoding="utf-8", errors="backslashreplace") as stream:
            stream.write("".join(f"{start} {line}\n" for line in text.splitlines()))


def provide_caches(archive: Path) -> None:
    """Give matplotlib and fontconfig a cache where there is no home to write in, or they index fonts on every run."""
    if worker.has_home():
        return
    cache = archive.absolute() / ".cache"
    with suppress(OSError):
        cache.mkdir(parents=True, exist_ok=True)
        os.environ.setdefault("XDG_CACHE_HOME", str(cache))
        os.environ.setdefault("MPLCONFIGDIR", str(cache / "matplotlib"))
