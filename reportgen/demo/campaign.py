"""The synthetic data of the examples about a mailing."""

import numpy as np
import pandas as pd
from scipy.special import expit

SEED = 11
ROWS = 12_000
MONTHS = [f"2026-{month:02}" for month in range(1, 7)]
BLUR = {"Under a year": 0.85, "1 to 4 years": 0.3, "5 years or more": 0.0}  # the model knows little of new customers


def simulate_campaign() -> pd.DataFrame:
    """A mailing, scored in points: a model that ranks and gives no probabilities."""
    rng = np.random.default_rng(SEED)
    interest = rng.standard_normal(ROWS)
    responded = rng.random(ROWS) < expit(-3.3 + 1.1 * interest)
    tenure = rng.choice(list(BLUR), ROWS, p=[0.25, 0.35, 0.4])
    blur = np.array([BLUR[each] for each in tenure])
    seen = np.sqrt(1 - blur**2) * interest + blur * rng.standard_normal(ROWS)
    columns = {
        "customer_id": np.arange(500_001, 500_001 + ROWS),
        "month": rng.choice(MONTHS, ROWS),
        "tenure": tenure,
        "response_score": np.clip(500 + 120 * seen, 1, 999).round().astype(int),
        "responded": np.where(responded, "yes", "no"),
    }
    return pd.DataFrame(columns)
