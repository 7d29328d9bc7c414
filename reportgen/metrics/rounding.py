"""Rounding that bounds the number of distinct scores, and the most that it can do to AUC."""

from dataclasses import dataclass

import numpy as np

from reportgen.metrics.mass import Floats
from reportgen.metrics.tally import PIECE, Tally

DIGITS = 6
PAIR_DIGITS = 3  # two scores together have as many distinct values as the product of their own
_POWERS: Floats = np.array([float(f"1e{power}") for power in range(301)])


@dataclass(frozen=True)
class Rounding:
    significant_digits: int
    auc_error_bound: float

    @classmethod
    def of(cls, tally: Tally, digits: int | None) -> "Rounding | None":
        """Rounding can only tie pairs, and each tied pair counts one half where it might have counted 0 or 1."""
        if digits is None:
            return None
        pairs = tally.events.total.weight * tally.non_events.total.weight
        return cls(digits, float(tally.events.weight @ tally.non_events.weight) / 2 / pairs if pairs else 0.0)


def rounded(values: Floats, digits: int, is_probability: bool) -> Floats:
    """To significant digits, which suits very small values too. A probability near 1 keeps those of 1 - p."""
    result = np.empty_like(values)
    for start in range(0, len(values), PIECE):
        part = values[start : start + PIECE]
        size = np.minimum(part, 1 - part) if is_probability else np.abs(part)
        places = digits - 1 - np.floor(np.log10(np.where(size > 0, size, 1.0))).astype(np.int64)
        scale = _POWERS[np.minimum(np.abs(places), 300)]
        fine = np.rint(part * scale) / scale if places.min(initial=0) >= 0 else _either_way(part, places, scale)
        result[start : start + PIECE] = np.where(
            (places > 300) | (is_probability & (part > 0.5) & (places > 15)), part, fine
        )
    return result


def _either_way(values: Floats, places: np.ndarray, scale: Floats) -> Floats:
    """Dividing by a whole power of ten, and not multiplying by its inverse, gives the nearest double to the decimal."""
    up, down = np.where(places >= 0, scale, 1.0), np.where(places >= 0, 1.0, scale)
    return np.asarray(np.rint(values * up / down) / up * down)
