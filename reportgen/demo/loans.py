"""The synthetic data of the monitoring example: monthly loan applications."""

import numpy as np
import pandas as pd
from scipy.special import expit

SEED = 5
MONTHS = [str(month) for month in pd.period_range("2025-09", "2026-11", freq="M")]
AWAITED = 3  # the newest files have no outcome column
PARTNER_SHARES = {"2026-06": 0.12, "2026-07": 0.2, "2026-08": 0.27, "2026-09": 0.3, "2026-10": 0.33, "2026-11": 0.36}
USUAL_SHARE = 0.05
HIDDEN_RISK = 0.7  # in log-odds, which the model does not see


def simulate_loans() -> dict[str, pd.DataFrame]:
    """Monthly loan applications. A partner channel grows, and its loans go bad more often than scored."""
    rng = np.random.default_rng(SEED)
    months = {month: _month(rng, month) for month in MONTHS}
    return months | {month: months[month].drop(columns="arrears") for month in MONTHS[-AWAITED:]}


def _month(rng: np.random.Generator, month: str) -> pd.DataFrame:
    rows = int(rng.integers(5500, 6500))
    share = PARTNER_SHARES.get(month, USUAL_SHARE)
    channel = rng.choice(["Partner", "Online", "Branch"], rows, p=[share, 0.6 * (1 - share), 0.4 * (1 - share)])
    is_partner = channel == "Partner"
    means, debts, rest = rng.standard_normal((3, rows))
    means -= 0.4 * is_partner
    log_odds = -3.0 - 0.5 * means + 0.7 * debts + 0.7 * rest
    hidden = HIDDEN_RISK * is_partner * (month in PARTNER_SHARES)
    columns = {
        "pd": expit(log_odds).round(5),
        "channel": channel,
        "income": np.where(rng.random(rows) < 0.02, np.nan, np.exp(10.5 + 0.4 * means).round(-2)),
        "debt_to_income": expit(-0.9 + 0.6 * debts).round(3),
        "term_months": rng.choice([24, 36, 48, 60], rows),
        "arrears": (rng.random(rows) < expit(log_odds + hidden)).astype(int),
    }
    return pd.DataFrame(columns)
