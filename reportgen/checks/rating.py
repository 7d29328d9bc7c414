"""A rating report's own checks, and how many defaults would have failed the usual ones."""

import math
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from reportgen.analysis.cohort import Grade
from reportgen.analysis.rating import cohorts_by_year, long_run_of_all
from reportgen.analysis.timeline import Assessment
from reportgen.checks.check import Check
from reportgen.checks.grades import Backtest, light_of
from reportgen.checks.judging import Trial, judge, too_little
from reportgen.checks.performance import as_check, level_correlation, level_trial
from reportgen.metrics.estimate import Estimate, Undefined
from reportgen.metrics.rating import FEWEST_YEARS
from reportgen.metrics.tally import Mass, Tally
from reportgen.sources.counts import Slice
from reportgen.tasks.performance import Performance

CELLS = 200  # the scores are pooled into so many, which keeps the events expected


def has_years(assessment: Assessment) -> bool:
    """Whether a rating report has enough years for the multi-year test."""
    years = {period[:4] for period in assessment.timeline.with_outcomes}
    return assessment.config.report == "rating" and len(years) >= FEWEST_YEARS


def multi_year(assessment: Assessment) -> Check:
    """The value is the long-run rate over the mean PD. Its test goes by how the years differ, so they may be shocks."""
    policy = assessment.config.policy
    whole = assessment.cohort.rated
    run = long_run_of_all(cohorts_by_year(assessment.timeline))
    tests = run.tests
    trial = Trial(Estimate.undefined(Undefined.NOTHING_ASSESSED), None, policy.multi_year, run)
    if tests and tests.t_p is not None and tests.mean_pd:
        ratio = Estimate(tests.long_run_rate / tests.mean_pd)
        trial = Trial(ratio, tests.t_p, policy.multi_year, run, too_little(whole, policy), whole.expected_events)
    return as_check("multi_year", judge(assessment, lambda _: trial))


def level_fails_at(assessment: Assessment) -> int | None:
    """The fewest events at which the PDs as a whole would have been in breach as too low."""
    config = assessment.config
    correlation = level_correlation(assessment, assessment.cohort)

    def fails(imagined: Performance) -> bool:
        trial = level_trial(imagined, config.policy.calibration_level, config.policy, correlation)
        return trial.is_breach_at(config.significance)

    return _fails_at(assessment.cohort.rated, fails)


def grade_fails_at(assessment: Assessment, backtest: Backtest, grade: Grade) -> int | None:
    """The fewest events at which a grade's test fails, whatever the others show.

    None where that depends on the others after all, as it does with an asset correlation.
    """
    policy = assessment.config.policy
    tests = len(backtest.tests) + len(backtest.others)
    if policy.asset_correlation and not policy.grade_p_values:
        return None

    def fails(own: Performance) -> bool:
        imagined = Grade(grade.name, own)
        if policy.grade_p_values:
            return light_of(imagined, policy.grade_p_values).is_breach
        trial = Trial(Estimate(imagined.ratio), (imagined.jeffreys_p or 0.0) * tests, policy.grade_backtest, None)
        return trial.is_breach_at(assessment.config.significance)

    return _fails_at(grade.own, fails)


def _fails_at(performance: Performance, fails: Callable[[Performance], bool]) -> int | None:
    """The first count above the expected one that fails. None with weights, or where no count would."""
    given = performance.counts.tally
    if not performance.expected_events or not given.total.rows == given.total.weight == given.total.squares:
        return None
    tally = given.coarsened(CELLS)
    rows = tally.everyone.rows
    expected = rows * tally.scores
    room = rows - expected

    def with_events(count: int) -> Performance:
        events = np.minimum(expected + room * (count - expected.sum()) / room.sum(), rows)
        imagined = Tally(tally.scores, Mass.unweighted(events), Mass.unweighted(rows - events))
        return replace(performance, counts=Slice(imagined))

    counts = range(math.floor(expected.sum()) + 1, performance.rows + 1)
    first = bisect_left(counts, True, key=lambda count: fails(with_events(count)))
    return counts[first] if first < len(counts) else None
