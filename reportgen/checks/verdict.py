"""Run the checks and derive the overall status. They do not depend on which sections are shown."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from reportgen import memory
from reportgen.analysis.cohort import Cohort
from reportgen.analysis.reported import Reported
from reportgen.analysis.study import Study
from reportgen.analysis.timeline import Assessment, PeriodRecord
from reportgen.checks.check import OWN_OUTCOMES, Check, Status, held_back, lasted
from reportgen.checks.diagnosis import Diagnosis
from reportgen.checks.registry import run_checks
from reportgen.checks.waivers import WaiverState, apply_waivers
from reportgen.checks.warnings import StudyWarning, find_warnings, select_untold
from reportgen.metrics.periods import Period

MOST_NAMED = 3  # breaches in the verdict's sentence
BESIDE_A_WAIVER = {"waiting": "waiting_waived", "otherwise_holds": "ranking"}
"""The cases of the verdict's sentence that a waived breach would make untrue, each with the one to use."""
BESIDE_A_WAIVER |= dict.fromkeys(("holds", "probability", "ranking_only"), "waived")
DRIFT = ("score_psi", "feature_psi")
MAY_EXPLAIN_BREACH = (
    "copied_rows", "events_cease", "outcomes_left_out", "possible_sentinels", "predicted_label", "mistaken_units",
    "not_shares", "mismatched_classes",
)  # fmt: skip


@dataclass(frozen=True)
class Headline:
    """What the verdict's sentence says beside the ranking."""

    case: str
    """Its key in macros/say.html."""
    named: Sequence[Check] = ()
    """The breaches that it names."""
    more: int = 0
    """How many it only counts."""
    topics: Sequence[Check] = ()
    """Where there is no breach, the inconclusive checks, or else those not assessed."""
    judged: Cohort | None = None
    """In monitoring, the periods whose outcomes it speaks of."""
    feature: Check | None = None
    """In monitoring, a feature's breach that it opens with."""
    located: Check | None = None
    """The named breach in whose place it names the diagnosis's causes, for all the breaches that they explain."""


@dataclass(frozen=True)
class Verdict:
    """The overall status, and the checks behind it."""

    status: Status
    checks: tuple[Check, ...]
    """Those that set the status, and those that are waived."""
    informative: tuple[Check, ...]
    """Calibration checks of a model that is used only to rank."""
    records: Mapping[str, PeriodRecord] = field(default_factory=dict)
    """In monitoring, every period, with the status that each check has in it."""
    warnings: tuple[StudyWarning, ...] = ()
    """They do not change the status."""
    diagnosis: Diagnosis = field(default_factory=Diagnosis)
    waivers: tuple[WaiverState, ...] = ()
    reported: Reported = field(default_factory=Reported)
    """What earlier reports said."""

    @property
    def caveats(self) -> list[StudyWarning]:
        """The warnings that the page shows."""
        return select_untold(self.warnings, self.checks)

    @property
    def suspects_data(self) -> bool:
        """Whether a warning about the data could explain a breach, so that mending the model may be the wrong step."""
        return any(warning.code in MAY_EXPLAIN_BREACH for warning in self.caveats)

    def find(self, name: str) -> Check | None:
        return next((check for check in self.checks + self.informative if check.id == name), None)

    @property
    def is_wholly_explained(self) -> bool:
        """Whether there are breaches, and the diagnosis's causes account for them all."""
        breaches = {check.id for check in self.checks + self.informative if (check.held or check).status.is_breach}
        return bool(breaches) and breaches <= set(self.diagnosis.accounts_for)

    @property
    def is_stale(self) -> bool:
        """Whether outcomes have stopped arriving, or have never begun."""
        quality = self.find("data_quality")
        return quality is not None and bool(getattr((quality.held or quality).evidence, "stale", None))

    def calendar(self, up_to: str | None) -> dict[str, PeriodRecord | None]:
        """Every period from the first to `up_to`, with None for one that has no data."""
        if up_to is None or not self.records:
            return {}
        periods = [Period.parse(next(iter(self.records)))]
        while str(periods[-1]) < up_to:
            periods.append(periods[-1].next())
        return {str(period): self.records.get(str(period)) for period in periods}

    @property
    def worst_first(self) -> tuple[Check, ...]:
        """Among equals, the checks of the whole come before those of its details. What is waived is left out."""
        return tuple(sorted(counted(self.checks), key=lambda check: (check.status.rank, check.is_detail)))

    @property
    def waived(self) -> list[Check]:
        return [check for check in self.checks if check.waived]

    @property
    def all_clear(self) -> list[Check]:
        """The checks whose reported breach has ended, once no other is open that is not waived."""
        watched = [check for check in self.checks if check.id in self.reported.in_breach and not check.waived]
        is_clear = not self.status.is_breach and all(check.status == Status.GREEN for check in watched)
        return watched if is_clear and not any(check.held for check in self.checks) else []

    @property
    def leading(self) -> Check | None:
        """The worst breach, which an alert shows. Where only the population has changed, a feature says best how."""
        breaches = [check for check in self.worst_first if check.status.is_breach and check.is_finding]
        if all(check.id in DRIFT for check in breaches):
            breaches.sort(key=lambda check: (check.status.rank, check.id != "feature_psi"))
        return next(iter(breaches), None)

    @property
    def is_located(self) -> bool:
        """Whether the diagnosis has located a breach that is as bad as any."""
        found = self.diagnosis
        return bool(found.causes and found.check and found.check.status == self.status)

    @cached_property
    def explained(self) -> list[Check]:
        """The breaches that come down to the diagnosis's causes; none unless the other rows are clear of them all."""
        found = self.diagnosis
        if not (found.causes and found.check) or found.remains or found.rest_status == Status.NOT_ASSESSED:
            return []
        return [check for check in self.worst_first if check.id in (found.check.id, *found.accounts_for)]

    @property
    def is_fit_for_ranking(self) -> bool:
        """Whether the outcomes fault only the probabilities, and nothing casts doubt on the data or the decisions."""
        option = self.diagnosis.remedy("rank_only")
        doubts = (
            check for check in self.checks if check.id in ("data_quality", "leakage", "fairness") and check.is_finding
        )
        is_unranked = any(cause.own.lacking for cause in self.diagnosis.causes)
        return option is not None and option.mends and not (is_unranked or any(doubts))

    @cached_property
    def headline(self) -> Headline:
        ranking = self.checks[0]
        others = [check for check in self.worst_first if check is not ranking and check.is_finding]
        doubts = [each for each in others if each.status != Status.GREEN and each.code in ("only_between", "weaker")]
        breaches = [check for check in others if check.status.is_breach or check in doubts]
        # Leakage, and a score that only tells levels apart, qualify the opening and so come first.
        breaches.sort(key=lambda check: check.id != "leakage" and check.code != "only_between")
        has_level = any(check.id == "calibration_level" for check in breaches)  # its clause covers deciles and years
        covered = [check for check in breaches if has_level and check.template in ("decile_backtest", "multi_year")]
        breaches = [check for check in breaches if check not in covered]
        feature = self.leading if self.records and self.leading and self.leading.id == "feature_psi" else None
        breaches = [check for check in breaches if check is not feature]
        located = next((check for check in breaches if check in self.explained and check.needs_outcomes), None)
        breaches = [check for check in breaches if not located or check is located or check not in self.explained]
        unsure = [check for check in others if check.status == Status.INCONCLUSIVE]
        unassessed = [check for check in others if check.status == Status.NOT_ASSESSED and check.code != OWN_OUTCOMES]
        found = "breach" if breaches else "inconclusive" if unsure else "not_assessed"
        if ranking.code == "awaiting_outcomes" and self.is_stale and breaches:
            case = "unknown"
        elif ranking.code == "awaiting_outcomes" and feature and not breaches:
            case = "waiting_only"
        elif ranking.code == "awaiting_outcomes":
            case = "waiting" if self.status == Status.GREEN else f"waiting_{found}"
        elif ranking.status != Status.GREEN:
            case = "ranking_and_breach" if breaches and ranking.code != "inverted" else "ranking"
        elif breaches or unsure or unassessed:
            case = found
        elif ranking.is_finding:
            case = "ranking"
        elif self.records:
            case = "otherwise_holds" if feature else "holds"
        else:
            case = "probability" if any(check.is_calibration for check in self.checks) else "ranking_only"
        case = BESIDE_A_WAIVER.get(case, case) if self.waived else case
        named = breaches if len(breaches) <= MOST_NAMED else breaches[: MOST_NAMED - 1]
        quoted = [ranking, *(check for check in named or unsure if check.needs_outcomes)]
        widest = max(quoted, key=lambda check: len(check.periods))
        judged = widest.cohort if self.records and ranking.code != "awaiting_outcomes" else None
        more = len(breaches) - len(named)
        more += sum(not located or check not in self.explained for check in covered) if more else 0
        return Headline(case, named, more, unsure or unassessed, judged, feature, located)

    @property
    def has_pooled(self) -> bool:
        """Whether the checks of a monitoring report rest on windows of different lengths."""
        return len({check.periods for check in self.checks if check.needs_outcomes}) > 1


def assess(study: Study) -> Verdict:
    found = list(_dated_checks(study.now))
    memory.release()
    by_period = _checks_by_period(study)
    memory.release()
    records = _with_statuses(study, by_period, found) if study.period else {}
    start = study.versions.start(study.period)
    this_version = {name: record for name, record in records.items() if name >= start}
    found = [replace(check, lasted=lasted(check, this_version)) for check in found]
    informative = tuple(check for check in found if check.is_calibration and study.config.use == "ranking")
    found, waivers = apply_waivers(study, [check for check in found if check not in informative], by_period)
    checks = tuple(held_back(check, study.config.policy) for check in found)
    verdict = Verdict(overall(checks), checks, informative, records, find_warnings(study))
    return replace(verdict, waivers=waivers, reported=study.history.reported)


def _checks_by_period(study: Study) -> dict[str, dict[str, Check]]:
    """Each period's checks, without the rows behind them unless a waiver may ask."""
    named = {waiver.check for waiver in study.config.waivers}
    found = {}
    for name, assessment in (study.by_period if study.period else {}).items():
        with assessment.cohort.keeping_nothing_new():
            found[name] = {
                check.id: replace(check, cohort=None, evidence=check.evidence if check.id in named else None)
                for check in run_checks(replace(assessment))  # a copy, which takes its pooled windows with it
            }
    return found


def _with_statuses(
    study: Study, by_period: Mapping[str, Mapping[str, Check]], now: Sequence[Check]
) -> dict[str, PeriodRecord]:
    """Each period with the statuses that it was reported with, unless this report judges it."""
    records = {}
    for name, record in study.records.items():
        statuses = record.statuses | {each: check.status.value for each, check in by_period.get(name, {}).items()}
        statuses |= study.history.reported.statuses.get(name, {}) if name != study.period else {}
        statuses |= {check.id: check.status.value for check in now if check.period == name}
        records[name] = replace(record, statuses=statuses)
    return records


def counted(checks: Sequence[Check]) -> list[Check]:
    """The checks that set the status: not one that is waived, nor a part that only follows a waived breach."""
    kept = [check for check in checks if not check.waived]
    is_waived = any(check.waived and check.needs_outcomes for check in checks)
    if is_waived and not any((check.held or check).status.is_breach and check.needs_outcomes for check in kept):
        return [check for check in kept if check.code != "follows_whole"]
    return kept


def _dated_checks(assessment: Assessment) -> Iterator[Check]:
    for check in run_checks(assessment):
        cohort = assessment.cohort if check.needs_outcomes else assessment.current
        yield replace(check, period=cohort.whole.period, cohort=check.cohort or cohort)


def overall(checks: tuple[Check, ...]) -> Status:
    """The worst amber, red or inconclusive. Green needs the ranking, and the level where it counts, assessed.

    While every period still awaits its outcomes, stable scores alone give green.
    """
    worst = min((check.status for check in counted(checks)), key=lambda status: status.rank, default=Status.GREEN)
    if worst.rank < Status.NOT_ASSESSED.rank:
        return worst
    is_waiting = any(check.id == "ranking" and check.code == "awaiting_outcomes" for check in checks)
    names = ("score_psi",) if is_waiting else ("ranking", "calibration_level", "effect")
    needed = [Status.GREEN if check.waived else check.status for check in checks if check.id in names]
    return Status.GREEN if needed and set(needed) == {Status.GREEN} else Status.NOT_ASSESSED
