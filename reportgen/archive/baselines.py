"""The baselines that only the archive still holds, and whether a revision's is the one in use today."""

from dataclasses import dataclass

from reportgen.analysis.baseline import Baseline, feature_kinds, from_stored
from reportgen.analysis.study import Study
from reportgen.analysis.versions import Setting
from reportgen.archive.history import ModelArchive, Revision, basis_of
from reportgen.bundle.comparison import differences
from reportgen.config.baselines import OtherBaseline, name_of
from reportgen.errors import Problem, quoted


@dataclass(frozen=True)
class BaselineRange:
    """The periods of a baseline that is a range."""

    periods: tuple[str, ...] = ()
    archived: Baseline | None = None
    """Given where the data no longer hold them all."""
    lack: Problem | None = None
    """Given where the archive does not hold them either."""


def baseline_range(study: Study, archive: ModelArchive, given: Setting) -> BaselineRange:
    config = study.config
    if not isinstance(given, OtherBaseline) or given.folder:
        return BaselineRange()
    present = set(filter(given.holds, study.timeline.periods))
    known = {name for each in archive.oldest_first for name in (*each.periods, *each.entry.archive.baseline_periods)}
    if not (gone := set(filter(given.holds, known)) - present):
        return BaselineRange(tuple(sorted(present)))
    for revision in reversed(archive.oldest_first):
        lineage = revision.entry.archive
        if gone | present <= set(lineage.baseline_periods) and lineage.basis == basis_of(config):
            reference = from_stored(revision.baseline)
            kinds = feature_kinds(reference)
            covers = all(each.column in kinds and each.kind in (None, kinds[each.column]) for each in config.features)
            if reference.name == name_of(given) and covers and set(config.segments) <= set(reference.segments):
                return BaselineRange(lineage.baseline_periods, reference)
    what = (
        f"{quoted(name_of(given))} needs {', '.join(sorted(gone))}, which the data no longer hold, and "
        f"{archive.folder} has no such baseline for this champion, these features and these segments."
    )
    return BaselineRange(lack=Problem("baseline", what, "Restore the files, or name periods that the data hold."))


def settings_in_use(study: Study) -> list[Setting]:
    """The baselines of the periods that the data hold."""
    return list(dict.fromkeys(map(study.versions.baseline_at, study.timeline.periods))) or [study.config.baseline]


def _can_tell(study: Study, revision: Revision) -> bool:
    """Whether the study has the baseline of the revision's period, which may belong to a version that is long gone."""
    given = study.versions.baseline_at(revision.period)
    return given in settings_in_use(study) or not isinstance(given, OtherBaseline) or given.folder is not None


def has_same_baseline(study: Study, revision: Revision) -> bool:
    """Whether the revision's baseline is the one that its period has today."""
    given = study.versions.baseline_at(revision.period)
    if not _can_tell(study, revision):
        return bool(revision.results["baseline"] == name_of(given))

    def identify(reference: Baseline) -> list[object]:
        """What tells baselines apart under any rules. A range's outcomes may mature without making it another."""
        bins = reference.score_bins.without_top_bin()
        totals = bins.totals if isinstance(given, OtherBaseline) else (*bins.totals, reference.events)
        return [reference.name, reference.scored, list(bins.edges), [[each.rows, each.weight] for each in totals]]

    now = study.reference_at(revision.period)
    if now is None or revision.results["baseline"] is None:
        return now is None and revision.results["baseline"] is None
    return not differences(identify(from_stored(revision.baseline)), identify(now))


def has_other_bins(study: Study, revision: Revision) -> bool:
    """Whether today's baseline has a top bin that the revision's lacks, so that their PSIs cannot be compared."""
    if not _can_tell(study, revision) or not (reference := study.reference_at(revision.period)):
        return False
    now = reference if study.period else study.for_later_reports
    return now.binned_like(from_stored(revision.baseline)) != now


def comparable_revisions(study: Study, archive: ModelArchive) -> list[Revision]:
    """The reports under this champion and their periods' baselines, oldest first."""
    basis = basis_of(study.config)
    return [
        each for each in archive.oldest_first if each.entry.archive.basis == basis and has_same_baseline(study, each)
    ]
