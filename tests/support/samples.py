"""Rows to measure: published examples with known answers, and seeded random ones."""

import numpy as np
import pandas as pd
from scipy.special import expit


def rows(scores, outcomes, **columns) -> pd.DataFrame:
    return pd.DataFrame({"p": np.asarray(scores, float), "y": np.asarray(outcomes, int), **columns})


def grouped(*cells: tuple[float, int, int]) -> pd.DataFrame:
    """A row for each member of each (score, events, non-events)."""
    counts = [count for _, *sides in cells for count in sides]
    scores = np.repeat([score for score, *_ in cells], 2)
    return rows(np.repeat(scores, counts), np.repeat([1, 0] * len(cells), counts))


def fawcett() -> pd.DataFrame:
    """The 20 instances of Fawcett (2006), An introduction to ROC analysis."""
    marked = ".9* .8* .7 .6* .55* .54* .53 .52 .51* .505 .4* .39 .38* .37 .36 .35 .34* .33 .3* .1"
    return rows([float(one.rstrip("*")) for one in marked.split()], [one.endswith("*") for one in marked.split()])


def mailing() -> pd.DataFrame:
    """10,000 customers with distinct scores, and 506 responders."""
    responders = [143, 118, 96, 51, 32, 19, 17, 14, 11, 5]
    outcomes = np.concatenate([np.random.default_rng(count).permutation(1000) < count for count in responders])
    return rows(np.linspace(0.3, 0.001, 10_000), outcomes)


def simulated(seed: int, size: int = 600, digits: int = 2, slope: float = 1.0, shift: float = 0.0) -> pd.DataFrame:
    """Probabilities that are right unless `slope` or `shift` says otherwise. Few `digits` make many ties."""
    rng = np.random.default_rng(seed)
    log_odds = rng.normal(-1.2, 1.1, size)
    scores = np.clip(expit(log_odds).round(digits), 10.0**-digits, 1 - 10.0**-digits)
    outcomes = rng.random(size) < expit(shift + slope * log_odds)
    return rows(scores, outcomes, w=rng.uniform(0.2, 5, size), k=rng.integers(1, 5, size))
