"""Synthetic rows with a predicted amount, whose truth is known."""

import numpy as np
import pandas as pd

import reportgen

AMOUNT = {
    "title": "Claims",
    "outcome": {"column": "y", "kind": "amount"},
    "exposure": "years",
    "models": {"m": "p"},
}
LGD = AMOUNT | {"outcome": {"column": "y", "kind": "lgd"}, "exposure": "ead"}
VOUCHERS = {
    "title": "Vouchers",
    "outcome": {"column": "y", "kind": "amount"},
    "treatment": {"column": "group", "treated": "Voucher"},
    "models": {"m": {"column": "p", "kind": "uplift"}},
}
WITH_RIVAL = {"models": {"m": "p", "rival": "q"}}


def claims(seed: int, size: int = 3000, spread: float = 0.6, factor: float = 1.0) -> pd.DataFrame:
    """Policies whose cost for a year is `factor` times p on average. q is p with noise, and has ties."""
    random = np.random.default_rng(seed)
    years = random.choice([0.25, 0.5, 1.0], size)
    rate = (0.4 * np.exp(random.normal(0, 0.6, size))).round(3)
    number = random.poisson(rate * years)
    cost = number * 100 * factor * np.exp(random.normal(-(spread**2) / 2, spread, size))
    return pd.DataFrame(
        {
            "y": cost.round(2),
            "years": years,
            "p": 100 * rate,
            "q": np.ceil(100 * rate * np.exp(random.normal(0, 0.5, size))),
            "level": random.choice(["north", "south", "west"], size),
            "w": random.choice([1.0, 2.0, 5.0], size),
        }
    )


def losses(seed: int, size: int = 3000) -> pd.DataFrame:
    """Facilities whose loss rate is p on average. q is p with noise."""
    random = np.random.default_rng(seed)
    mean = random.beta(2, 3, size).clip(0.02, 0.98).round(3)
    return pd.DataFrame(
        {
            "y": random.beta(3 * mean, 3 - 3 * mean).round(3),
            "ead": random.lognormal(10, 1, size).round(),
            "p": mean,
            "q": (mean + random.normal(0, 0.1, size)).clip(0.01, 1),
            "level": random.choice(["north", "south", "west"], size),
            "w": random.choice([1.0, 2.0, 5.0], size),
        }
    )


def vouchers(seed: int, size: int = 6000) -> pd.DataFrame:
    """Customers whose spend is q on average, and p more with a voucher."""
    random = np.random.default_rng(seed)
    usual = np.exp(random.normal(3.5, 0.4, size)).round()
    effect = random.normal(4, 8, size).clip(-9).round()
    group = random.choice(["Voucher", "Control"], size, p=[0.6, 0.4])
    mean = (usual + effect * (group == "Voucher")).clip(0.1)
    spend = (random.random(size) < 0.5) * random.gamma(4, mean / 2)
    level = random.choice(["north", "south", "west"], size)
    return pd.DataFrame({"y": spend.round(2), "p": effect, "q": usual, "group": group, "level": level, "w": 1.0})


def evaluate(data: pd.DataFrame | dict[str, pd.DataFrame], **settings) -> reportgen.Results:
    """A setting of None is left out."""
    config = {key: value for key, value in (AMOUNT | settings).items() if value is not None}
    return reportgen.evaluate(config, data if isinstance(data, dict) else {"data": data})


def champion(results: dict) -> dict:
    return results["datasets"][results["assessed"]]["models"]["m"]


def statuses(results: dict) -> dict[str, str]:
    return {check["id"]: check["status"] for check in results["checks"]}


def reason_of(results: dict, name: str) -> str:
    return next(check["reason"] for check in results["checks"] if check["id"] == name)
