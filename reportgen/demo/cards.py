"""The synthetic data of the validation example: credit-card accounts."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr

from reportgen.metrics.tally import Floats

SEED = 7
REGIONS = {"North": 0.22, "South": 0.27, "East": 0.17, "West": 0.19, "Central": 0.15}
GRADES = np.array(list("ABCDEFGH"))
GRADE_EDGES = (0.0025, 0.005, 0.01, 0.02, 0.04, 0.08, 0.16)
SEEN_BY_CHALLENGER = 0.28  # the spread, in probits, of the risk that the champion cannot see


@dataclass(frozen=True)
class CardCohort:
    """Accounts opened over twelve months. Each pair gives the first month's value and the last's."""

    rows: int
    year: int
    first_id: int
    broker_share: tuple[float, float] = (0.10, 0.10)
    broker_excess: tuple[float, float] = (0.0, 0.0)
    """Risk in probits that no model knows of."""


COHORTS = {
    "development": CardCohort(40_000, 2022, 1_000_001),
    "test": CardCohort(20_000, 2022, 2_000_001),
    "out_of_time": CardCohort(30_000, 2024, 3_000_001, broker_share=(0.12, 0.28), broker_excess=(0.15, 0.55)),
}


def simulate_cards() -> dict[str, pd.DataFrame]:
    """A credit-card portfolio, by dataset.

    Defaults follow a probit model, so both models' probabilities are exactly right where they were developed. Out of
    time, the broker channel grows and defaults more often than either model knows: the ranking holds, the level not.
    """
    return {name: _accounts(cohort, np.random.default_rng([SEED, cohort.first_id])) for name, cohort in COHORTS.items()}


def _accounts(cohort: CardCohort, rng: np.random.Generator) -> pd.DataFrame:
    rows = cohort.rows
    month = np.sort(rng.integers(1, 13, rows))
    is_broker = rng.random(rows) < np.interp(month, (1, 12), cohort.broker_share)
    age = np.minimum(19 + rng.gamma(3.2, 6.5, rows), 85).astype(int)
    wealth, conduct, spending, habits, unseen, luck = rng.standard_normal((6, rows))
    wealth = 0.9 * wealth + 0.02 * (np.minimum(age, 55) - 38)
    utilisation = expit(-0.7 + 1.2 * spending - 0.5 * conduct)
    risk = -2.13 - 0.38 * conduct + 0.85 * (utilisation - 0.38) - 0.13 * wealth - 0.006 * (age - 40) + 0.25 * habits
    champion = np.clip(ndtr(risk / np.hypot(1, SEEN_BY_CHALLENGER)), 0.0003, 0.99).round(5)
    risk = risk + SEEN_BY_CHALLENGER * unseen
    defaulted = risk + is_broker * np.interp(month, (1, 12), cohort.broker_excess) > luck
    columns = {
        "account_id": [f"C{number}" for number in range(cohort.first_id, cohort.first_id + rows)],
        "month": [f"{cohort.year}-{number:02}" for number in month],
        "default": _with_blanks(defaulted.astype(float), 0.002, rng).astype("Int64"),
        "pd": (scored := _with_blanks(champion, 0.003, rng)),
        "rating": pd.Series(GRADES[np.searchsorted(GRADE_EDGES, champion, side="right")]).where(scored.notna()),
        "pd_challenger": np.clip(ndtr(risk), 0.0003, 0.99).round(5),
        "bureau_points": _with_blanks(np.clip(680 + 55 * conduct, 300, 850).round(), 0.008, rng).astype("Int64"),
        "region": rng.choice(list(REGIONS), rows, p=list(REGIONS.values())),
        "channel": np.where(is_broker, "Broker", rng.choice(["Branch", "Online", "Phone"], rows, p=[0.4, 0.5, 0.1])),
        "age": age,
        "income": _with_blanks((38_000 * np.exp(0.45 * wealth)).round(-2), 0.03, rng).astype("Int64"),
        "utilisation": utilisation.round(3),
    }
    return pd.DataFrame(columns)


def _with_blanks(values: Floats, share: float, rng: np.random.Generator) -> "pd.Series[float]":
    return pd.Series(np.where(rng.random(len(values)) < share, np.nan, values))
