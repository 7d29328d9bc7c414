"""Two ways from rows with the columns p and y to figures: straight to the metrics, or through the whole pipeline."""

import pandas as pd

import reportgen
from reportgen.metrics.tally import Tally
from reportgen.sources.counts import Slice
from reportgen.tasks.performance import Performance

CONFIG = {"title": "Test", "outcome": "y", "models": {"m": "p"}}


def tally_of(frame: pd.DataFrame, weight: str | None = None) -> Tally:
    weights = frame[weight].to_numpy(float) if weight else None
    return Tally.from_rows(frame["p"].to_numpy(), frame["y"].to_numpy() == 1, weight=weights)


def measured(frame: pd.DataFrame, weight: str | None = None, is_probability: bool = True) -> Performance:
    return Performance("data", "m", Slice(tally_of(frame, weight)), is_probability)


def evaluated(frame: pd.DataFrame, **settings) -> reportgen.Results:
    return reportgen.evaluate(CONFIG | settings, {"data": frame})


def model_results(frame: pd.DataFrame, **settings) -> dict:
    return evaluated(frame, **settings)["datasets"]["data"]["models"]["m"]


def score(higher_means: str = "event") -> dict:
    """The `models` of a config whose column p is not a probability."""
    return {"m": {"column": "p", "kind": "score", "higher_means": higher_means}}


def leaves(node, path: str = "") -> dict[str, object]:
    """Every value in a tree of results, by its dotted path."""
    if not isinstance(node, dict | list):
        return {path.lstrip("."): node}
    items = node.items() if isinstance(node, dict) else enumerate(node)
    return {name: leaf for key, item in items for name, leaf in leaves(item, f"{path}.{key}").items()}
