"""A fault over time: when it began, and whether its group has grown."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from reportgen.checks.diagnosis import Growth, Onset
from reportgen.diagnosis.search import MATERIAL, critical_z
from reportgen.metrics.estimate import Z95, rate
from reportgen.metrics.groups import BandSums
from reportgen.metrics.ranking import null_variance
from reportgen.metrics.tally import Tally, Total
from reportgen.sources.counts import Slice
from reportgen.tasks.performance import Performance
from reportgen.tasks.target import Fault, Target, figure_of

CELLS = 200  # the most scores that a period brings
MOST_STARTS = 36  # periods that are tried, counting back


def find_onset(
    by_period: Mapping[str, Performance], whole: Performance, target: Target, fault: Fault, first: str
) -> Onset | None:
    """The clearest step for the worse in a group's periods; None where they are too thin to date the fault.

    `whole` gives the direction of the fault and the design effect. The data begin with the period `first`.
    """
    periods = list(by_period)
    whole = target.view(whole)
    viewed = [target.view(each) for each in by_period.values()]
    slices = [Slice(each.counts.tally.coarsened(CELLS), sums=each.counts.sums) for each in viewed]
    sign = 1 if fault != "ranking" and (figure_of(whole, fault).value or 0.0) > 1 else -1

    def split(start: int) -> tuple[Performance, Performance]:
        return pooled(whole, slices[:start]), pooled(whole, slices[start:])

    starts = range(1, len(periods))[-MOST_STARTS:]
    if whole.counts.sums is None:
        rises = [_tally_step(*split(start), fault) for start in starts]
    elif fault == "calibration":
        rises = _level_steps(list(filter(None, map(target.sums_of, viewed))), starts, whole.design_effect.calibration)
    else:
        rises = [_mean_step(viewed[:start], viewed[start:], whole, fault) for start in starts]
    steps = {start: sign * rise for start, rise in zip(starts, rises, strict=True)}
    if steps and steps[start := max(steps, key=steps.__getitem__)] > critical_z(len(steps), 0.02):
        sides = split(start)
        before, after = (figure_of(side, fault) for side in sides)
        was_off = fault == "calibration" and _is_off(sides[0], sign)
        return Onset("widened" if was_off else "opened", periods[start], before, after)
    if periods and periods[0] != first:
        return Onset("arrived", periods[0])
    if fault == "calibration" and steps and _is_off(pooled(whole, slices[: max(len(slices) // 3, 1)]), sign):
        return Onset("throughout", first)
    return None


def pooled(like: Performance, parts: Sequence[Slice]) -> Performance:
    """The figures of the parts' usable rows together."""
    sums = [part.sums for part in parts if part.sums is not None]
    tally = Tally.pool([part.tally for part in parts])
    return replace(like, counts=Slice(tally, sums=sums[0].pool(sums) if sums else None))


def _level_steps(periods: Sequence[BandSums], starts: range, design_effect: float) -> list[float]:
    """The z of the periods from each start on, against the earlier ones."""
    if not starts:
        return []
    since = replace(periods[0], values=np.cumsum(np.concatenate([each.values for each in periods])[::-1], axis=0)[::-1])
    return list(since.level_contrast(since[0]).z[starts.start :] / math.sqrt(design_effect))


def _mean_step(before: Sequence[Performance], after: Sequence[Performance], whole: Performance, fault: Fault) -> float:
    """The rise in the mean of the periods' figures, over the whole's standard error at the size of each side."""
    means = []
    variance = 0.0
    for side in (before, after):
        known = [(value, each.rows) for each in side if (value := figure_of(each, fault).value) is not None]
        rows = sum(size for _, size in known)
        if not rows:
            return 0.0
        means.append(sum(value * size for value, size in known) / rows)
        variance += (figure_of(whole, fault).se or 0.0) ** 2 * whole.rows / rows
    return (means[1] - means[0]) / math.sqrt(variance) if variance else 0.0


def _is_off(performance: Performance, sign: int) -> bool:
    ratio = performance.oe_ratio
    if sign > 0:
        return ratio.above(1) and (ratio.value or 0.0) > MATERIAL
    return ratio.below(1) and (ratio.value or 0.0) < 1 / MATERIAL


def _tally_step(before: Performance, after: Performance, fault: Fault) -> float:
    """The rise in standard errors, on a scale whose variance does not shrink when a thin side is lucky."""
    earlier, later = (figure_of(side, fault).value for side in (before, after))
    if earlier is None or later is None:
        return 0.0
    if fault == "ranking":
        return (later - earlier) / 2 / math.sqrt(null_variance(before.tally) + null_variance(after.tally))
    events = before.rate_tally.events.total + after.rate_tally.events.total
    if not events.weight:
        return 0.0
    sizes = [(side.mean_predicted.value or 0.0) * side.tally.total.weight for side in (before, after)]
    variance = events.squares / events.weight * sum(1 / size for size in sizes) / 4
    return (math.sqrt(later) - math.sqrt(earlier)) / math.sqrt(variance)


def measure_growth(before: tuple[Total, Total], now: tuple[Total, Total]) -> Growth | None:
    """From a group's rows and the other rows, at two dates. It has grown if the rise is material and significant."""
    earlier = rate(*before)
    later = rate(*now)
    if earlier.value is None or later.value is None:
        return None
    is_clear = later.value - earlier.value > Z95 * math.hypot(earlier.se or 0.0, later.se or 0.0)
    return Growth(earlier.value, later.value, is_clear and later.value > earlier.value * MATERIAL)
