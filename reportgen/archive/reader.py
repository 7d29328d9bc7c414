"""Read a config's data for a run, with the versions and the baselines that only its archive still knows."""

from dataclasses import replace
from datetime import date
from functools import cached_property
from typing import TypeAlias

from reportgen import pipeline
from reportgen.analysis.reported import Reported
from reportgen.analysis.study import History, Study
from reportgen.analysis.versions import Setting
from reportgen.archive.baselines import (
    BaselineRange,
    baseline_range,
    settings_in_use,
)
from reportgen.archive.history import ModelArchive
from reportgen.config.baselines import name_of
from reportgen.config.schema import Config
from reportgen.errors import ConfigError, DataError, Problem
from reportgen.metrics.periods import Period
from reportgen.sources.aggregate import newest_period

Ranges: TypeAlias = dict[Setting, BaselineRange]


class StudyReader:
    """Reads a config's data once for all the periods of a run."""

    def __init__(
        self, config: Config, archive: ModelArchive, progress: pipeline.Progress, frames: pipeline.Frames = None
    ) -> None:
        latest = archive.current[max(archive.current)] if archive.current else None
        self.config = latest.manifest.counting_alike(config) if latest else config  # or growth would restate figures
        self.frames = frames
        self.archive = archive
        self.progress = progress
        self.derives_as_of = config.outcome.horizon_months is not None and config.as_of is None
        self._last: tuple[date | None, Study, Ranges] | None = None

    @cached_property
    def newest(self) -> str:
        config = self.config
        if config.report == "monitoring" and not self.derives_as_of:
            return self._read(config.as_of)[0].timeline.reported(None)
        if newest := newest_period(config, self.frames):
            return newest
        raise DataError(Problem(f"dataset {config.assessed}", "has no row with a period.", "Check the period key."))

    def default_period(self) -> str:
        if self.config.period:
            return self.newest
        if self.config.as_of:
            return self.config.as_of.isoformat()
        mend = "Give --period, such as --period previous, or add period: or as_of: to the config."
        raise ConfigError(Problem(self.config.name, "has no period to name its folder in the archive.", mend))

    def study(self, period: str) -> tuple[Study, BaselineRange]:
        if self.config.report != "monitoring" and self.config.period and self.newest < period:
            what = f"has no rows for {period}; its newest period is {self.newest}."
            raise DataError(Problem(f"dataset {self.config.assessed}", what, "Check that the file has arrived."))
        return _as_of_period(*self._read(self._as_of(period)), period)

    def _as_of(self, period: str) -> date | None:
        """The date of observation. A period keeps that of its first report, or every later file would restate it."""
        if not (self.derives_as_of and self.config.period):
            return self.config.as_of
        if (revision := self.archive.current.get(period)) and revision.entry.archive.as_of_is_derived:
            return date.fromisoformat(revision.results["as_of"])
        return Period.parse(self.newest).end

    def _read(self, as_of: date | None) -> tuple[Study, Ranges]:
        if self._last is None or self._last[0] != as_of:
            config = self.config.model_copy(update={"as_of": as_of})
            known = History(reported=Reported(versions=self.archive.versions if config.has_versions else {}))
            study = pipeline.count_rows(config, self.frames, history=known, progress=self.progress)
            spans = {each: baseline_range(study, self.archive, each) for each in settings_in_use(study)}
            if gone := {
                name_of(each) or "": span.archived for each, span in spans.items() if span.archived or span.lack
            }:
                known = replace(study.history, reported=replace(known.reported, baselines=gone))
                study = replace(study, history=known)
                if config.features:  # a stored baseline settles each feature's kind, so features are read again
                    study = pipeline.count_rows(config, self.frames, history=known)
            self._last = as_of, study, spans
        return self._last[1:]


def _as_of_period(study: Study, spans: Ranges, period: str) -> tuple[Study, BaselineRange]:
    """The study with what the report of this period stores of the versions and of the baselines that are gone."""
    given = study.versions.baseline_at(period)
    span = spans.get(given, BaselineRange())
    if span.lack:
        raise DataError(span.lack)
    known = study.history
    reported = known.reported
    if study.config.has_versions:
        versions = reported.versions | dict.fromkeys(study.timeline.periods, "") | dict(study.versions.scored_by)
        reported = replace(reported, versions=dict(sorted(versions.items())))
    if span.archived and given == study.config.baseline:  # baseline.json holds this one
        known = replace(known, reference=span.archived)
        others = {name: each for name, each in reported.baselines.items() if each is not span.archived}
        reported = replace(reported, baselines=others)
    return replace(study, history=replace(known, reported=reported)), span
