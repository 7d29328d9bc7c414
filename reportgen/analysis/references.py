"""Each baseline that a study needs, made from its rows on first use or taken from where it was stored."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from reportgen.analysis.baseline import Baseline, freeze_baseline
from reportgen.analysis.cohort import Cohort
from reportgen.analysis.timeline import Timeline
from reportgen.analysis.versions import Setting
from reportgen.config.baselines import OtherBaseline, name_of
from reportgen.errors import DataError, Problem
from reportgen.metrics.distribution import Distribution


@dataclass(frozen=True, eq=False)
class References:
    """A study's baselines, by the setting that names each."""

    assessed: str
    stored: Mapping[Setting, Baseline | None]
    """Those that are not made from rows."""
    datasets: Mapping[str, Cohort]
    features_of: Callable[[str], Mapping[str, list[Distribution]]]
    timeline: Callable[[], Timeline]
    """A function, since `check` may have counted the other datasets and not the assessed one."""
    _rows: dict[Setting, Cohort] = field(default_factory=dict)
    _frozen: dict[Setting, Baseline] = field(default_factory=dict)

    def name(self, given: Setting) -> str | None:
        stored = self.stored.get(given)
        return stored.name if stored else name_of(given)

    def rows(self, given: Setting) -> Cohort | None:
        if given in self.stored or given in (None, self.assessed):
            return None
        if not isinstance(given, OtherBaseline):
            return self.datasets[str(given)]
        if given not in self._rows:
            self._rows[given] = self._pool(given)
        return self._rows[given]

    def frozen(self, given: Setting) -> Baseline | None:
        if (cohort := self.rows(given)) is None:
            return self.stored.get(given)
        if given not in self._frozen:
            name = cohort.whole.dataset
            features = self.timeline().features(cohort.periods) if cohort.periods else self.features_of(name)
            self._frozen[given] = freeze_baseline(name, cohort, features)
            if cohort.periods:
                cohort.counts.release()
        return self._frozen[given]

    def _pool(self, given: OtherBaseline) -> Cohort:
        if not (periods := list(filter(given.holds, self.timeline().periods))):
            what = f"dataset {self.assessed} has no rows from {given.first} to {given.last}."
            raise DataError(Problem("baseline", what, "Name periods that it has."))
        cohort = self.timeline().pooled(periods)
        return replace(cohort, whole=replace(cohort.whole, dataset=name_of(given) or "", period=None))


def find_stored(
    settings: Iterable[Setting], folders: Mapping[Path, Baseline], ranges: Mapping[str, Baseline | None]
) -> dict[Setting, Baseline | None]:
    """The baselines that come from a built folder, or from the archive by the name of their range."""
    found: dict[Setting, Baseline | None] = {}
    for given in (each for each in settings if isinstance(each, OtherBaseline)):
        if given.folder and given.folder in folders:
            found[given] = folders[given.folder]
        elif (name := name_of(given)) and name in ranges:
            found[given] = ranges[name]
    return found
