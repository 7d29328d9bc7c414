"""The calibration intercept and slope (Cox 1958): logistic fits of the outcome on logit(p)."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from reportgen.metrics.estimate import Estimate, Undefined, lacking
from reportgen.metrics.tally import Floats, Tally

STEPS = 200
LONGEST_STEP = 10.0  # in log-odds, at any row
WARM_START_CELLS = 2000


@dataclass(frozen=True)
class Line:
    """logit(true rate) = intercept + slope * logit(p)."""

    intercept: Estimate
    slope: Estimate

    def __call__(self, p: Floats) -> Floats:
        if self.intercept.value is None or self.slope.value is None:
            raise ArithmeticError("an undefined line has no values")
        tiny = np.finfo(np.float64).eps
        return np.asarray(expit(self.intercept.value + self.slope.value * logit(np.clip(p, tiny, 1 - tiny))))


def interior(tally: Tally) -> Tally:
    """Rows at exactly 0 or 1 have no logit, and are left out of these fits only."""
    inside = (tally.scores > 0) & (tally.scores < 1)
    return tally if inside.all() else tally[inside]


def calibration_intercept(tally: Tally) -> Estimate:
    """The intercept with logit(p) as an offset: 0 when the level is right."""
    tally = interior(tally)
    if reason := lacking(tally):
        return Estimate.undefined(reason)
    return _fit(tally, free_slope=False)[0]


def calibration_line(tally: Tally) -> Line:
    """The slope is 1 when the spread is right. It is undefined where the classes do not overlap."""
    tally = interior(tally)
    if reason := lacking(tally) or _unfittable(tally):
        return Line(Estimate.undefined(reason), Estimate.undefined(reason))
    return Line(*_fit(tally, free_slope=True))


def _unfittable(tally: Tally) -> Undefined | None:
    if logit(tally.scores[0]) == logit(tally.scores[-1]):
        return Undefined.CONSTANT_SCORE
    events, others = np.flatnonzero(tally.events.weight), np.flatnonzero(tally.non_events.weight)
    return Undefined.SEPARATED if events[-1] <= others[0] or others[-1] <= events[0] else None


def _fit(tally: Tally, free_slope: bool) -> list[Estimate]:
    """Maximum likelihood with sandwich variances. A coarse tally gives the start, so a large one needs few steps."""
    coefficients: Floats | None = np.array([logit(tally.base_rate), 0.0] if free_slope else [0.0])
    # Measured from the middle, since the equations of nearly constant probabilities are otherwise all rounding error.
    centre = float(logit(tally.scores[np.searchsorted(tally.flagged, tally.total.weight / 2)])) if free_slope else 0.0
    if len(tally) > 10 * WARM_START_CELLS and not _unfittable(coarse := tally.coarsened(WARM_START_CELLS)):
        warm = _Likelihood(coarse, free_slope, centre).maximum(coefficients)
        coefficients = coefficients if warm is None else warm
    likelihood = _Likelihood(tally, free_slope, centre)
    if (coefficients := likelihood.maximum(coefficients)) is None:
        return [Estimate.undefined(Undefined.NO_FIT)] * 2
    back = np.array([[1.0, -centre], [0.0, 1.0]]) if free_slope else np.eye(1)
    values, variances = back @ coefficients, (back @ likelihood.sandwich(coefficients) @ back.T).diagonal()
    return [Estimate.normal(value, variance) for value, variance in zip(values, variances, strict=True)]


class _Likelihood:
    def __init__(self, tally: Tally, free_slope: bool, centre: float) -> None:
        self.tally, self.x, self.free_slope = tally, logit(tally.scores) - centre, free_slope

    def maximum(self, start: Floats | None) -> Floats | None:
        """Newton's method; a step that would lower the likelihood is halved."""
        at = np.array(start)
        for _ in range(STEPS):
            fitted = expit(self.log_odds(at))
            residuals = self.tally.events.weight - self.tally.everyone.weight * fitted
            gradient = np.array([residuals.sum(), residuals @ self.x])[: len(at)]
            try:
                step = np.linalg.solve(self.information(fitted), gradient)
            except np.linalg.LinAlgError:
                return None
            size = np.abs(step[0] + (step[1] * self.x[[0, -1]] if self.free_slope else 0)).max()
            if not np.isfinite(size):
                return None
            if size < 1e-7:
                return np.asarray(at + step)
            if size > 0.5:
                step = self.damped(at, step * min(1.0, max(LONGEST_STEP, 2 * np.abs(self.log_odds(at)).max()) / size))
            at = at + step
        return None

    def damped(self, at: Floats, step: Floats) -> Floats:
        before = self.deviance(at)
        for _ in range(40):
            if self.deviance(at + step) <= before:
                break
            step = step / 2
        return step

    def log_odds(self, at: Floats) -> Floats:
        return np.asarray(at[0] + (at[1] * self.x if self.free_slope else self.x))

    def deviance(self, at: Floats) -> float:
        odds = self.log_odds(at)
        return float(self.tally.everyone.weight @ np.logaddexp(0, odds) - self.tally.events.weight @ odds)

    def information(self, fitted: Floats) -> Floats:
        return self.moments(self.tally.everyone.weight * fitted * (1 - fitted))

    def sandwich(self, at: Floats) -> Floats:
        fitted = expit(self.log_odds(at))
        bread = np.linalg.inv(self.information(fitted))
        meat = self.moments(self.tally.events.squares * (1 - fitted) ** 2 + self.tally.non_events.squares * fitted**2)
        return np.asarray(bread @ meat @ bread)

    def moments(self, weights: Floats) -> Floats:
        if not self.free_slope:
            return np.array([[weights.sum()]])
        first = weights * self.x
        return np.array([[weights.sum(), first.sum()], [first.sum(), first @ self.x]])
