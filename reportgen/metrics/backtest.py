"""Tests of rating grades. A small p-value means that the PD is too low. Counts may be effective sizes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import betainc, ndtr, ndtri

from reportgen.metrics.mass import Floats

REACH = 9.0  # standard deviations of the common factor, beyond which nothing is left to integrate


def jeffreys_p(rows: float, events: float, pd: float) -> float:
    """BetaCDF(PD; D + ½, N - D + ½) (ECB 2019, Instructions for reporting the validation results).

    At a PD of 0 the formula gives 0 whatever happened, so a grade that had no events is given 1.
    """
    if pd == 0 and events <= 0:
        return 1.0
    return float(betainc(events + 0.5, max(rows - events, 0.0) + 0.5, pd))


def binomial_p(rows: float, events: float, pd: float, correlation: float = 0.0) -> float:
    """P(X ≥ D). With an asset correlation, its mean over the one-factor model (Basel Committee, Working Paper 14)."""
    if events <= 0:
        return 1.0
    others = max(rows - events, 0.0) + 1
    if not correlation or pd in (0, 1):
        return float(betainc(events, others, pd))
    # The tail falls from 1 to 0 about the factor at which PD(x) = D/N, so the grid is made fine there.
    loading, rest = math.sqrt(correlation), math.sqrt(1 - correlation)
    step = np.clip((ndtri(pd) - rest * ndtri(events / (events + others))) / loading, -REACH, REACH)
    near = step + np.sinh(np.linspace(-12, 12, 8001)) * 1e-4
    x = np.union1d(np.linspace(-REACH, REACH, 8001), near[np.abs(near) < REACH])
    tail = betainc(events, others, ndtr((ndtri(pd) - loading * x) / rest))
    return min(float(np.trapezoid(tail * np.exp(-(x**2) / 2), x)) / math.sqrt(2 * math.pi), 1.0)


@dataclass(frozen=True)
class Concentration:
    """The ECB's measures: 0 for an even spread over the grades. The index is 1 when all are in one."""

    coefficient_of_variation: float
    herfindahl_index: float


def concentration(sizes: Sequence[float]) -> Concentration:
    """Needs at least two grades."""
    grades, shares = len(sizes), np.array(sizes) / sum(sizes)
    variation = math.sqrt(grades * float(((shares - 1 / grades) ** 2).sum()))
    return Concentration(variation, 1 + math.log((variation**2 + 1) / grades) / math.log(grades))


def bandwidths(matrix: Floats) -> tuple[float | None, float | None]:
    """The ECB's upper and lower matrix weighted bandwidth: the distance moved, as a share of the furthest possible.

    Rows are the earlier grades and columns the later ones, best first. None where nobody moved that way.
    """
    start, end = np.indices(matrix.shape)
    furthest = np.maximum(len(matrix) - 1 - start, start)

    def one_way(moved: Floats) -> float | None:
        return float((np.abs(end - start) * moved).sum() / (furthest * moved).sum()) if moved.any() else None

    return one_way(np.triu(matrix, 1)), one_way(np.tril(matrix, -1))
