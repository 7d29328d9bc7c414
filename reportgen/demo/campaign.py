"""A synthetic mailing, scored in points: a model that ranks and gives no probabilities."""

import numpy as np
import pandas as pd
from scipy.special import expit

SEED = 11
ROWS = 12_000


def campaign() -> pd.DataFrame:
    rng = np.random.default_rng(SEED)
    interest = rng.standard_normal(ROWS)
    responded = rng.random(ROWS) < expit(-3.3 + 1.1 * interest)
    return pd.DataFrame(
        {
            "customer_id": np.arange(500_001, 500_001 + ROWS),
            "response_score": np.clip(500 + 120 * interest, 1, 999).round().astype(int),
            "responded": np.where(responded, "yes", "no"),
        }
    )
