"""How often a month of monitoring is amber or red for an amount or an LGD: python simulations/amounts.py [RUNS]

Each run has a baseline and twelve synthetic months, with a segment of three levels. Every month is judged as its own
report would judge it. In the faulty worlds, the actual is 30% above the prediction from the first month.
"""

import sys
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from months import BASELINE_MONTHS, MONTHS, Year, monitor, month_column, print_alarms

Draw = Callable[[np.random.Generator, int], pd.DataFrame]


def claims(random: np.random.Generator, size: int, severity: Callable[..., np.ndarray]) -> pd.DataFrame:
    """Policies with about 0.1 claims a year. `severity` has a mean of 1."""
    years = random.uniform(0.2, 1, size)
    rate = 0.1 * np.exp(random.normal(0, 0.45, size))
    policies = np.repeat(np.arange(size), random.poisson(rate * years))
    cost = np.bincount(policies, severity(random, len(policies)), size)
    return pd.DataFrame({"y": cost, "p": rate.round(3), "years": years})


def lognormal(random: np.random.Generator, size: int) -> np.ndarray:
    return random.lognormal(-(1.5**2) / 2, 1.5, size)


def pareto(random: np.random.Generator, size: int) -> np.ndarray:
    """With an index of 1.7, so that the variance is infinite."""
    return random.pareto(1.7, size) * 0.7


def spend(random: np.random.Generator, size: int) -> pd.DataFrame:
    mean = np.exp(random.normal(4, 0.7, size))
    return pd.DataFrame({"y": random.gamma(1.5, mean / 1.5), "p": mean})


def losses(random: np.random.Generator, size: int) -> pd.DataFrame:
    """Loss rates that are mostly near 0 or near 1."""
    mean = random.beta(2, 3, size).clip(0.02, 0.98)
    return pd.DataFrame({"y": random.beta(mean, 1 - mean), "p": mean})


def cures(random: np.random.Generator, size: int) -> pd.DataFrame:
    """Loss rates near their estimate, but for one facility in ten that loses nothing."""
    mean = random.uniform(0.2, 0.88, size)
    loss = random.beta(20 * mean / 0.9, 20 - 20 * mean / 0.9)
    return pd.DataFrame({"y": loss * (random.random(size) < 0.9), "p": mean})


PER_YEAR = {"outcome": {"column": "y", "kind": "amount"}, "exposure": "years"}
WORLDS: dict[str, tuple[Draw, int, dict]] = {
    "Claim counts": (partial(claims, severity=lambda _, size: np.ones(size)), 3000, PER_YEAR),
    "Lognormal claim costs": (partial(claims, severity=lognormal), 3000, PER_YEAR),
    "Pareto claim costs": (partial(claims, severity=pareto), 3000, PER_YEAR),
    "Spend": (spend, 500, {"outcome": {"column": "y", "kind": "amount"}}),
    "LGD": (losses, 100, {"outcome": {"column": "y", "kind": "lgd"}}),
    "LGD with rare cures": (cures, 200, {"outcome": {"column": "y", "kind": "lgd"}}),
}


def year(world: str, seed: int, factor: float = 1.0) -> Year:
    draw, size, settings = WORLDS[world]
    random = np.random.default_rng(seed)
    live = draw(random, size * MONTHS)
    live = live.assign(y=live.y * factor, month=month_column(size))
    frames = {"before": draw(random, size * BASELINE_MONTHS), "live": live}
    frames = {name: rows.assign(level=random.choice(list("aabbc"), len(rows))) for name, rows in frames.items()}
    return monitor(frames, {"title": world, "models": {"m": "p"}} | settings)


def main(runs: int, worlds: list[str]) -> None:
    print_alarms({world: WORLDS[world][1] for world in worlds or WORLDS}, year, 1.3, "calibration_level", runs)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100, sys.argv[2:])
