"""How often a month of monitoring is amber or red for several classes: python simulations/classes.py [RUNS]

Each run has a baseline and twelve synthetic months, with a segment of three levels. Every month is judged as its own
report would judge it. In the faulty worlds, a fifth of the outcomes are shuffled from the first month.
"""

import sys

import numpy as np
import pandas as pd
from months import BASELINE_MONTHS, MONTHS, Year, monitor, month_column, print_alarms
from scipy.special import softmax

WORLDS = {
    "Four classes": (500, (0.4, 0.3, 0.2, 0.1), 1.5, True),
    "Ten classes, some rare": (2000, (0.3, 0.2, 0.15, 0.12, 0.1, 0.06, 0.04, 0.02, 0.007, 0.003), 2.0, True),
    "One class of 90%": (500, (0.9, 0.07, 0.03), 1.5, True),
    "A label alone": (200, (0.5, 0.3, 0.2), 1.2, False),
}
"""Rows a month, the classes' shares, how far the inputs point to the actual class, and if there are probabilities."""


def draw(random: np.random.Generator, world: str, size: int) -> pd.DataFrame:
    _, shares, clarity, _ = WORLDS[world]
    actual = random.choice(len(shares), size, p=shares)
    inputs = random.standard_normal((size, len(shares))) + clarity * np.eye(len(shares))[actual]
    true = softmax(clarity * inputs + np.log(shares), axis=1)
    rows = pd.DataFrame(true).add_prefix("p")
    return rows.assign(y=actual, label=true.argmax(axis=1), level=random.choice(list("aabbc"), size))


def year(world: str, seed: int, shuffled: float = 0.0) -> Year:
    size, shares, _, has_probabilities = WORLDS[world]
    random = np.random.default_rng(seed)
    live = draw(random, world, size * MONTHS)
    live["y"] = live.y.mask(random.random(len(live)) < shuffled, random.permutation(live.y))
    live["month"] = month_column(size)
    frames = {"before": draw(random, world, size * BASELINE_MONTHS), "live": live}
    classes = [str(position) for position in range(len(shares))]
    model = {"columns": {label: f"p{label}" for label in classes}} if has_probabilities else "label"
    outcome = {"column": "y", "kind": "class", "classes": classes}
    return monitor(frames, {"title": world, "models": {"m": model}, "outcome": outcome})


def main(runs: int, worlds: list[str]) -> None:
    print_alarms({world: WORLDS[world][0] for world in worlds or WORLDS}, year, 0.2, "gini_fall", runs)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 40, sys.argv[2:])
