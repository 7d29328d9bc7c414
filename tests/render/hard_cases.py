"""Reports that strain the page: each is its datasets and its settings. All the rows are synthetic."""

import numpy as np
import pandas as pd
from scipy.special import expit

TITLE = (
    "Probability of default within twelve months for unsecured revolving retail exposures, challenger review of 2026 "
    "(final)."
)
LOGO = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {0} {1}"><rect width="{0}" height="{1}" fill="#7A9"/></svg>'
)
MODELS = {"incumbent_logistic_v3": "p"} | {f"gradient_boosting_candidate_{n}": f"q{n}" for n in range(1, 5)}
SCALE = {f"BB{n:02}": float(f"{bound:.3g}") for n, bound in enumerate(np.geomspace(0.003, 1, 25), 1)}
MONEY = {"currency": "EUR", "cost_per_action": 40, "value_per_event": 900, "population": 25_000_000}
REVIEW = {
    "opinion": "approved_with_conditions",
    "conditions": ["Recalibrate within six months."],
    "findings": [{"title": "The sampling window is not documented", "owner": "Retail Risk", "due": "2027-03-31"}],
    "signers": [{"role": "validator"}, {"role": "approver"}],
}


def portfolio(seed: int, size: int, mean: float = -2.5, shift: float = 0.0, months: int = 1) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    risk = rng.normal(mean, 1.2, size)
    periods = pd.period_range(end="2026-10", periods=months, freq="M").astype(str)
    columns = {
        "id": np.arange(size),
        "y": (rng.random(size) < expit(risk + shift)).astype(int),
        "p": expit(risk).round(7),
        "month": rng.choice(periods, size),
        "branch": rng.choice([f"North-western regional branch {n}" for n in range(1, 31)], size),
        "income": np.exp(rng.normal(10 + shift, 0.5, size)).round(),
    }
    return pd.DataFrame(columns | {f"q{n}": expit(risk + rng.normal(0, 0.2 * n, size)).round(7) for n in range(1, 5)})


def awkward_brand(folder, width: int, height: int) -> dict:
    (folder / "logo.svg").write_text(LOGO.format(width, height))
    colours = {"primary": "#FFE9A8", "accent": "#CFF5E7"}
    return {"name": "Example Bank", "logo": str(folder / "logo.svg"), "page": "Letter"} | colours


def crowded(folder):
    """A 120-character title, a wide logo, pale colours, Letter, five models, 30 levels and 25 grades."""
    datasets = {"development_2019_to_2023": portfolio(1, 20_000), "out_of_time_2026": portfolio(2, 20_000, -2.1, 0.5)}
    settings = {"title": TITLE, "brand": awkward_brand(folder, 1200, 40), "models": MODELS, "master_scale": SCALE}
    return datasets, settings | {"id": "id", "segments": ["branch"], "features": ["income"], "review": REVIEW}


def long_history(folder):
    """60 months, the last of them waiting, with a tall logo."""
    datasets = {
        "development": portfolio(1, 8000).drop(columns="month"),
        "live": portfolio(2, 60_000, -2.0, 0.6, months=60),
    }
    settings = {"title": TITLE, "brand": awkward_brand(folder, 40, 400), "report": "monitoring", "period": "month"}
    late = {"outcome": {"column": "y", "horizon_months": 3}, "as_of": "2026-10-31"}
    return datasets, settings | late | {"segments": ["branch"], "features": ["income", "branch"]}


def crowded_brief(folder):
    datasets, settings = long_history(folder)
    return datasets, settings | {"report": "business", "economics": MONEY}


def rare(folder):
    """One event in 2,000."""
    return {"holdout": portfolio(3, 120_000, -8.3)}, {"brand": awkward_brand(folder, 40, 400), "economics": MONEY}


def tiny(folder):
    return {"holdout": portfolio(4, 40, -0.8)}, {}


def perfect(folder):
    rows = portfolio(5, 2000)
    return {"holdout": rows.assign(y=(rows.p > 0.2).astype(int))}, {}


def inverted(folder):
    rows = portfolio(6, 3000)
    return {"holdout": rows.assign(p=1 - rows.p)}, {}


CASES = {case.__name__: case for case in (crowded, long_history, crowded_brief, rare, tiny, perfect, inverted)}
