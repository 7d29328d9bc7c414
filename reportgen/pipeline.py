"""The one sequence of stages from a config to a built folder, and `evaluate`, which stops at the results."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias

from reportgen import memory, worker
from reportgen.analysis.baseline import BASELINE, as_stored
from reportgen.analysis.opening import open_study
from reportgen.analysis.study import History, Study
from reportgen.bundle.evidence import collect_build_info, with_evidence
from reportgen.bundle.folder import check_target, write_folder
from reportgen.bundle.manifest import MANIFEST
from reportgen.bundle.resolved import RESOLVED, resolve_config
from reportgen.checks.verdict import assess
from reportgen.checks.warnings import DOUBTFUL_SETTING, StudyWarning
from reportgen.config.explain import unknown
from reportgen.config.load import ConfigSource, load_config
from reportgen.config.schema import Config
from reportgen.diagnosis.finding import diagnose
from reportgen.errors import ConfigError, Problem, quoted
from reportgen.render.catalogues import find_untranslated
from reportgen.render.report import Report, as_json
from reportgen.render.templates import blaming_overrides, find_hidden_overrides
from reportgen.sections.registry import check_sections, chosen_sections, section_options
from reportgen.writers.email import write_email
from reportgen.writers.pdf import weasyprint
from reportgen.writers.registry import FORMATS, RESULTS
from reportgen.writers.report import ReportWriter
from reportgen.writers.workbook import Tables, table_frames

Frames: TypeAlias = Mapping[str, Any] | None
Progress: TypeAlias = Callable[[str], None]
"""Told the name of each stage as it starts."""


class Results(dict[str, Any]):
    """The contents of results.json, with the verdict in words."""

    def __init__(self, report: Report) -> None:
        super().__init__(report.results)
        self.status: str = self["status"]
        self.verdict = report.headline
        self.explanation = report.explanation
        self._report = report

    @cached_property
    def tables(self) -> Tables:
        """Every table of the report, by title or by id."""
        with blaming_overrides(self._report.study.config.brand.templates):
            return table_frames(self._report)

    def __repr__(self) -> str:
        return f"<Results, {self.status}: {self.verdict}>"

    def _repr_html_(self) -> str:
        """The summary for a notebook. It is styled inline, since a notebook's cells share one page."""
        return self._report.env.get_template("notebook.html").render(headline=self.verdict)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy or a pickle is the plain dict, since the report behind it holds live templates."""
        return dict, (dict(self),)


@dataclass(frozen=True)
class Built:
    """What `build` wrote, and its results."""

    folder: Path
    files: dict[str, Path]
    """Each file that was written, by name."""
    results: Results
    study: Study = field(repr=False, compare=False)

    @property
    def status(self) -> str:
        return self.results.status


def evaluate(config: ConfigSource, datasets: Frames = None, period: str | None = None) -> Results:
    """Compute the results and write nothing. `config` is a path or a dict; `datasets` maps names to DataFrames."""
    with memory.seldom_collecting():
        report, _ = run_stages(read_config(config, datasets), datasets, period)
        return Results(report)


def build_report(
    settings: Config,
    datasets: Frames,
    folder: Path,
    names: Sequence[str],
    progress: Progress = lambda stage: None,
    period: str | None = None,
) -> Built:
    """Build one report into a folder, in the formats with these names."""
    check_target(folder, [*(FORMATS[name].file for name in names), RESULTS, RESOLVED, BASELINE, MANIFEST])
    if "pdf" in names and not worker.is_open():
        weasyprint()  # say that Pango is missing before the data are read, unless another process is loading it
    report, files = run_stages(settings, datasets, period, formats=names, folder=folder, progress=progress)
    return Built(folder, {name: folder / name for name in files}, Results(report), report.study)


def run_stages(
    start: Config | Study,
    frames: Frames = None,
    period: str | None = None,
    *,
    history: History | None = None,
    amend: Callable[[Report], Report | None] | None = None,
    formats: Sequence[str] = (),
    folder: Path | None = None,
    progress: Progress = lambda stage: None,
) -> tuple[Report, dict[str, bytes]]:
    """The report and its files: count the rows, assess them, render the `formats` and write the `folder`.

    Every command goes through here. One that has counted the rows already starts from its study.
    `amend` gives the report to go on with, or None to stop before anything is rendered.
    """
    study = start if isinstance(start, Study) else count_rows(start, frames, period, history, progress)
    with blaming_overrides(study.config.brand.templates):
        progress("metrics")
        verdict = assess(study)
        verdict = replace(verdict, warnings=verdict.warnings + _template_warnings(study))
        memory.release()
        verdict = replace(verdict, diagnosis=diagnose(study, verdict))
        if study.period and verdict.diagnosis.cohort:
            verdict.diagnosis.cohort.counts.release()
        memory.release()
        assessed = Report(study, verdict, chosen_sections(study, verdict), collect_build_info(study))
        report = amend(assessed) if amend else assessed
        if report is None:
            return assessed, {}
        files = render(report, formats, progress) if formats or folder else {}
        _ = report.results, report.headline, report.explanation  # an override may break these; then nothing is written
    if folder:
        progress("archive")
        write_folder(folder, files)
    return report, files


def _template_warnings(study: Study) -> tuple[StudyWarning, ...]:
    folder = study.config.brand.templates
    hidden = find_hidden_overrides(folder, study.task.templates) if folder else ()
    return (*find_untranslated(study.config), *(StudyWarning(DOUBTFUL_SETTING, str(each)) for each in hidden))


def read_config(config: ConfigSource, datasets: Frames = None) -> Config:
    if datasets is not None and not (isinstance(datasets, Mapping) and all(isinstance(key, str) for key in datasets)):
        raise ConfigError(Problem("datasets", "expected a dict of names to DataFrames.", 'Pass {"holdout": frame}.'))
    settings = load_config(config, section_options(), list(datasets or ()))
    check_sections(settings)
    return settings


def count_rows(
    config: Config,
    frames: Frames = None,
    period: str | None = None,
    history: History | None = None,
    progress: Progress = lambda stage: None,
) -> Study:
    """The first stage by itself, for a command that needs the study before it knows what to build."""
    progress("sources")
    return open_study(config, frames or {}, period, history)


def computed_files(report: Report) -> dict[str, bytes]:
    """The files that hold what was computed, which `verify --recompute` compares."""
    return {RESULTS: as_json(report.results), BASELINE: as_json(as_stored(report.study.for_later_reports))}


def render(report: Report, formats: Iterable[str], progress: Progress) -> dict[str, bytes]:
    """Every file of the folder, in memory."""
    writer = ReportWriter(report)
    if "pdf" in formats:
        progress("render pages")
        writer.start_pdf()
    for counted in report.study.datasets.values():
        for counts in counted.models.values():
            counts.whole.tally.release_sums()
            for period in counts.periods.values():
                period.release()
    memory.release()
    files = computed_files(report) | {RESOLVED: as_json(resolve_config(report.study.config))}
    for name, output in FORMATS.items():
        if output.write and name in formats:
            progress(f"render {name}")
            files[output.file] = output.write(writer)
    if "png" in formats:
        from reportgen.writers.slides import write_slides  # imports matplotlib

        progress("render png")
        files |= write_slides(report)
    if report.study.config.email:
        progress("render email")
        files |= write_email(report)
    if "pdf" in formats:
        progress("render pdf")
    return with_evidence(writer, files, "pdf" in formats)


def chosen_formats(given: str | Iterable[str]) -> list[str]:
    names = [name.strip().lower() for name in (given.split(",") if isinstance(given, str) else given)]
    if wrong := [name for name in names if name not in FORMATS]:
        mend = unknown(wrong[0], list(FORMATS), "formats")
        raise ConfigError(Problem("--format", f"{quoted(wrong[0])} is not a format.", mend))
    return names
