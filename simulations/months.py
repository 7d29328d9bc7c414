"""What the simulations of amounts and of classes share: a year of monitoring, and the table of its alarms."""

import sys
from collections import Counter
from collections.abc import Callable

import numpy as np
import pandas as pd

from reportgen.checks.check import Status
from reportgen.checks.registry import run_checks
from reportgen.pipeline import count_rows, read_config

FIRST_SEED = 20_000  # the rules were tuned on seeds below this
MONTHS = 12
BASELINE_MONTHS = 6
Year = list[dict[str, Status]]
"""For each month, each check's status."""


def month_column(size: int) -> np.ndarray:
    return np.repeat([f"2026-{month + 1:02}" for month in range(MONTHS)], size)


def monitor(frames: dict[str, pd.DataFrame], settings: dict[str, object]) -> Year:
    config = {"report": "monitoring", "period": "month", "segments": ["level"]} | settings
    study = count_rows(read_config(config, frames), frames)
    return [{check.id: check.status for check in run_checks(each)} for each in study.by_period.values()]


def in_breach(month: dict[str, Status]) -> list[str]:
    return [name for name, status in month.items() if status.is_breach]


def print_alarms(sizes: dict[str, int], year: Callable[..., Year], fault: float, check: str, runs: int) -> None:
    """`sizes` are each world's rows a month. `year` takes a world, a seed and, for a faulty one, `fault`.

    `check` is the one that should see the fault.
    """
    print(f"| World | Rows a month | Sound: in breach | Faulty: in breach | In the last quarter | {check} green |")
    print("|---|--:|--:|--:|--:|--:|")
    for world, size in sizes.items():
        seeds = range(FIRST_SEED, FIRST_SEED + runs)
        sound = [in_breach(month) for seed in seeds for month in year(world, seed)]
        faulty = [year(world, seed, fault) for seed in seeds[::4]]
        caught = np.array([[bool(in_breach(month)) for month in each] for each in faulty])
        green = np.mean([month[check] == Status.GREEN for each in faulty for month in each])
        shares = f"{np.mean(list(map(bool, sound))):.1%} | {caught.mean():.0%} | {caught[:, -3:].mean():.0%}"
        print(f"| {world} | {size:,} | {shares} | {green:.0%} |", flush=True)
        print(" ", dict(Counter(name for month in sound for name in month)), file=sys.stderr)
