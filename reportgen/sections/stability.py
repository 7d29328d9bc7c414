"""The assessed rows against the baseline: their ranking, their scores, their features and their ids."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from reportgen.analysis.baseline import Drift
from reportgen.analysis.cohort import best_first, tally_by_grade
from reportgen.analysis.names import reading_order
from reportgen.analysis.power import Power, power_of
from reportgen.analysis.timeline import PeriodRecord
from reportgen.checks.check import Check
from reportgen.metrics.estimate import Estimate
from reportgen.metrics.ranking import auc, ecb_p
from reportgen.sections.base import EVERY_KIND, Entry, NoOptions, Section, under
from reportgen.sources.counting.slicing import NO_LEVEL

BINS_DRAWN = 11
FEATURES_DRAWN = 2
PERIODS_DRAWN = 60


@dataclass(frozen=True)
class EcbTest:
    on_grades: bool
    auc_before: Estimate
    auc_now: Estimate
    p: float | None


class Stability(Section[NoOptions]):
    name = "stability"
    kinds = EVERY_KIND
    prominence = 2
    checks = ("gini_fall", "score_psi")

    @property
    def belongs(self) -> bool:
        return self.study.reference is not None

    @cached_property
    def ecb(self) -> EcbTest | None:
        """The ECB's test of AUC: on grades where both sides have them, otherwise on the scores."""
        study = self.study
        cohorts = (study.baseline_cohort, study.now.compared)
        if study.reference is None or "auc" not in study.reference.metrics:
            return None
        order = (study.config.scale.order or best_first(*(each.counts.grades for each in cohorts if each)))[::-1]
        ranked = [sorted(each.grades, key=lambda grade: order.index(grade.name)) for each in cohorts if each]
        tallies = [
            tally_by_grade(grades, [-index for index in range(len(grades))], for_ranking=True) for grades in ranked
        ]
        on_grades = len(tallies) == 2 and all(tally.has_both_classes for tally in tallies)
        before, now = map(auc, tallies) if on_grades else (study.reference.metrics["auc"], study.now.compared.whole.auc)
        return EcbTest(on_grades, before, now, ecb_p(before, now))

    @property
    def shared_ids(self) -> float:
        """The share of the assessed ids that are also in the baseline."""
        ids = self.study.aggregates.overlap
        return ids.in_both / ids.in_assessed if ids and ids.in_both else 0.0

    def results(self) -> Iterator[Entry]:
        study = self.study
        focus = study.focus
        if study.reference and study.fall and study.drift:
            yield under(focus, "stability", "gini_fall"), study.fall
            yield under(focus, "stability", "ecb"), self.ecb
            edges = {"edges": study.reference.score_bins.edges}
            yield under(focus, "stability", "score_bins"), edges | vars(study.drift)
            yield under(focus, "stability", "ids"), study.aggregates.overlap


class ScoreDrift(Section[NoOptions]):
    name = "drift"
    kinds = EVERY_KIND
    checks = ("score_psi",)

    @property
    def belongs(self) -> bool:
        return self.study.reference is not None

    @cached_property
    def shown(self) -> dict[str, PeriodRecord | None]:
        return dict(list(self.verdict.calendar(self.study.period).items())[-PERIODS_DRAWN:])

    @property
    def psi_by_period(self) -> list[Estimate | None]:
        """Each shown period's PSI, or None where it has none."""
        found = (record.metrics.get("psi") if record else None for record in self.shown.values())
        return [Estimate(psi.value) if psi and psi.value is not None else None for psi in found]

    @property
    def is_quiet(self) -> bool:
        """Whether a line will do: in the monitoring preset, while PSI is within its limit."""
        if self.study.config.sections is not None:
            return False
        check = self.verdict.find("score_psi")
        return bool(self.study.period and check and check.status in ("green", "not_assessed"))

    @property
    def periods_in_breach(self) -> int:
        return sum(record.statuses.get("score_psi") in ("amber", "red") for record in self.shown.values() if record)


@dataclass(frozen=True)
class Powers:
    """A feature's power to rank. A side is None without both outcomes, or if a stored baseline did not keep it."""

    before: Power | None
    now: Power | None

    @property
    def ranking(self) -> Power | None:
        """The later side on which the feature ranks."""
        return next((each for each in (self.now, self.before) if each and each.ranks), None)

    @property
    def strength(self) -> float:
        return (self.ranking and self.ranking.gini.value) or 0.0

    @property
    def is_weak(self) -> bool:
        sides = [each for each in (self.now, self.before) if each]
        return any(each.is_weak for each in sides) and not self.ranking


class Features(Section[NoOptions]):
    name = "features"
    kinds = EVERY_KIND
    checks = ("feature_psi",)

    @property
    def belongs(self) -> bool:
        return bool(self.study.config.features and self.study.reference)

    @staticmethod
    def drawn(drift: Drift) -> list[int]:
        """The bins that hold any rows; of many categories, those that moved most."""
        psi = drift.psi
        bins = sorted(sorted(psi.used_bins, key=lambda index: -psi.moves[index])[:BINS_DRAWN])
        if drift.edges is not None:
            return bins
        return sorted(bins, key=lambda index: reading_order((*drift.levels, NO_LEVEL)[index]))

    @property
    def in_breach(self) -> list[Drift]:
        """The features that are amber or red, worst first."""
        return [test.drift for test in self._evidence("feature_psi", list) or () if test.status.is_breach]

    @property
    def weighed(self) -> list[Drift]:
        """The breaches whose power the finding states: the worst, and of the others the one that ranks best."""
        others = sorted(self.in_breach[1:], key=lambda drift: -self.powers[drift.column].strength)
        return [*self.in_breach[:1], *others[:1]]

    @property
    def largest(self) -> list[Drift]:
        """The features that moved most, which get a chart each. In monitoring, only a breach gets one."""
        if self.study.period:
            return self.in_breach[:FEATURES_DRAWN]
        return [drift for drift in self.study.now.feature_drifts if drift.psi.estimate.value][:FEATURES_DRAWN]

    @property
    def chart_height(self) -> float:
        """The height in millimetres that suits the chart with most bins."""
        return 18 + 3.9 * max(len(self.drawn(drift)) for drift in self.largest)

    @property
    def earlier(self) -> PeriodRecord | None:
        """The period with data before the reported one."""
        records = [record for period, record in self.verdict.records.items() if period < (self.study.period or "")]
        return records[-1] if records else None

    @cached_property
    def powers(self) -> dict[str, Powers]:
        """Each feature's own Gini in the baseline, and in the rows whose performance is judged."""
        study = self.study
        cohort = study.now.compared
        features = study.timeline.features(cohort.periods) if cohort.periods else study.now.features
        stored = study.reference.feature_powers if study.reference else {}
        effect = cohort.whole.design_effect.ranking
        return {
            column: Powers(stored.get(column), power_of(parts, effect, stored.get(column)))
            for column, parts in features.items()
        }

    def results(self) -> Iterator[Entry]:
        name = self.study.config.assessed
        for column, each in self.powers.items() if self.study.reference else ():
            ginis = {"baseline": each.before and each.before.gini, "now": each.now and each.now.gini}
            yield ("datasets", name, "features", column, "power"), ginis
        for drift in self.study.by_dataset[name].feature_drifts:
            yield from _entries(("datasets", name, "features", drift.column), drift)
        for period, record in self.verdict.records.items():
            for column, psi in record.features.items():
                yield ("datasets", name, "features", column, "periods", period, "metrics", "psi"), psi
        for drift in self.study.now.feature_drifts if self.study.period else ():
            yield from _entries(("datasets", name, "features", drift.column, "periods", str(self.study.period)), drift)


def bins_within(drift: Drift, height: float) -> list[int]:
    """The bins that a chart of this height can name, with those that moved least left out."""
    most = max(int((height - 18) / 3.9), 5)
    return sorted(sorted(Features.drawn(drift), key=lambda index: -drift.psi.moves[index])[:most])


def worst_drift(check: Check) -> Drift:
    """The drift of the feature that the check of features is about."""
    assert isinstance(check.evidence, list)
    drifts: list[Drift] = [test.drift for test in check.evidence]
    return next(drift for drift in drifts if drift.column == check.slice)


def _entries(path: tuple[str, ...], drift: Drift) -> Iterator[Entry]:
    yield (*path, "metrics", "psi"), drift.psi.estimate
    for key in ("edges", "levels", "new", "vanished", "missing_before", "missing_now"):
        yield (*path, key), getattr(drift, key)
    for key in ("expected", "actual", "p"):
        yield (*path, key), getattr(drift.psi, key)
