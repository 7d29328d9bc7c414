"""Rows that are followed through time."""

import pandas as pd

import reportgen
from tests.support.measuring import CONFIG
from tests.support.packs import champion, results_of
from tests.support.samples import grouped

MONITORING = {"report": "monitoring", "period": "month"}


def sound(extra: int = 0) -> pd.DataFrame:
    """Probabilities that are right. Periods with different `extra` rows do not repeat each other."""
    return grouped((0.4, 200, 300), (0.1, 50, 450 + extra))


def monthly(*frames: pd.DataFrame | None, start: str = "2025-01") -> pd.DataFrame:
    """One frame a month; None leaves a gap."""
    names = pd.period_range(start, periods=len(frames), freq="M").astype(str)
    parts = [frame.assign(month=name) for name, frame in zip(names, frames, strict=True) if frame is not None]
    return pd.concat(parts, ignore_index=True)


def monitored(now: pd.DataFrame, before: pd.DataFrame | None = None, **settings) -> reportgen.Results:
    return results_of(now, before, **MONITORING | settings)


def periods(results: reportgen.Results) -> dict:
    return champion(results)["periods"]


def in_files(folder, files: dict[str, pd.DataFrame], **settings) -> dict:
    """The config for these files, whose names give their periods."""
    (folder / "live").mkdir()
    for name, frame in files.items():
        frame.to_csv(folder / "live" / f"{name}.csv", index=False)
    datasets = {"now": folder / "live" / "*.csv"}
    return CONFIG | MONITORING | {"datasets": datasets, "period": {"from": "file_name"}} | settings
