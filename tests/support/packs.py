"""Results of one or two datasets, for the analyses that need grades, segments, ids or a baseline."""

import pandas as pd

import reportgen
from tests.support.measuring import CONFIG


def results_of(now: pd.DataFrame, before: pd.DataFrame | None = None, **settings) -> reportgen.Results:
    """Without `sections`, only the checks are run."""
    frames = {"now": now} if before is None else {"before": before, "now": now}
    return reportgen.evaluate(CONFIG | {"sections": ["scope"]} | settings, frames)


def champion(results: reportgen.Results) -> dict:
    return results["datasets"]["now"]["models"]["m"]


def check(results: reportgen.Results, name: str) -> dict:
    return next(each for each in results["checks"] if each["id"] == name)


def labelled(column: str, **parts: pd.DataFrame) -> pd.DataFrame:
    """The parts one after another, each with its name in `column`."""
    return pd.concat([part.assign(**{column: name}) for name, part in parts.items()], ignore_index=True)
