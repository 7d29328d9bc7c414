"""Write a synthetic scored portfolio of any size, for benchmarks.

Usage: portfolio.py ROWS OUT.csv|OUT.parquet [branches|days|amount|lgd|class]    (needs numpy and pyarrow)

Columns: id, month (12 values), region (5), y (about 5% ones), score and
challenger (probabilities at full float precision, so nearly all distinct),
weight, income and utilisation. The same ROWS always gives the same file.
`branches` adds the column branch (50 values), and `days` the column day (730).
`amount`, `lgd` and `class` make y and score those of that kind of outcome;
for the last, p_low, p_middle and p_high take the place of score and challenger.
"""

import sys

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

BATCH_ROWS = 1_000_000
MONTHS = pa.array([f"2026-{month:02d}" for month in range(1, 13)])
REGIONS = pa.array(["North", "South", "East", "West", "Central"])
BRANCHES = pa.array([f"Branch {number}" for number in range(1, 51)])
DAYS = pa.array((np.datetime64("2025-01-01") + np.arange(730)).astype(str))
CLASSES = ["low", "middle", "high"]
EXTRAS = {"branches": ("branch", BRANCHES), "days": ("day", DAYS)}


def sigmoid(x: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-x))


def as_amount(table: pa.Table, rng: np.random.Generator) -> pa.Table:
    """A claim cost, which is 0 in most rows."""
    chance = table["score"].to_numpy()
    cost = np.round(rng.gamma(2, 1500, len(chance)), 2) * table["y"].to_numpy()
    return replaced(table, ["y", "score"], {"y": cost, "score": 3000 * chance})


def as_lgd(table: pa.Table, rng: np.random.Generator) -> pa.Table:
    estimate = rng.beta(3, 5, len(table))
    return replaced(table, ["y", "score"], {"y": np.round(rng.beta(estimate, 1 - estimate), 4), "score": estimate})


def as_class(table: pa.Table, rng: np.random.Generator) -> pa.Table:
    chances = rng.dirichlet([1.5, 1, 0.5], len(table))
    drawn = (rng.random((len(table), 1)) > chances.cumsum(axis=1)[:, :-1]).sum(axis=1)
    columns = {f"p_{name}": column for name, column in zip(CLASSES, chances.T, strict=True)}
    return replaced(table, ["y", "score", "challenger"], {"y": pa.array(CLASSES).take(drawn), **columns})


def replaced(table: pa.Table, old: list[str], new: dict[str, object]) -> pa.Table:
    return pa.table({name: table[name] for name in table.column_names if name not in old} | new)


KINDS = {"amount": as_amount, "lgd": as_lgd, "class": as_class}


def batch(start: int, rows: int, extras: list[str]) -> pa.Table:
    rng = np.random.default_rng(start)
    month = rng.integers(0, 12, rows)
    risk = rng.normal(-3.5, 1.15, rows) + 0.3 * (month >= 8)
    table = pa.table(
        {
            "id": np.arange(start, start + rows),
            "month": MONTHS.take(month),
            "region": REGIONS.take(rng.integers(0, 5, rows)),
            "y": (rng.random(rows) < sigmoid(risk)).astype(np.int8),
            "score": sigmoid(risk + rng.normal(0, 0.4, rows)),
            "challenger": sigmoid(risk + rng.normal(0, 0.3, rows)),
            "weight": rng.choice([1.0, 2.5, 4.0], rows),
            "income": np.round(np.exp(10 - 0.1 * risk + rng.normal(0, 0.5, rows))),
            "utilisation": np.round(sigmoid(risk + 3 + rng.normal(0, 1, rows)), 3),
        }
    )
    for extra in extras:
        if extra in KINDS:
            table = KINDS[extra](table, rng)
        else:
            name, levels = EXTRAS[extra]
            table = table.append_column(name, levels.take(rng.integers(0, len(levels), rows)))
    return table


def main(rows: int, path: str, extras: list[str]) -> None:
    open_writer = pyarrow.parquet.ParquetWriter if path.endswith(".parquet") else pyarrow.csv.CSVWriter
    with open_writer(path, batch(0, 1, extras).schema) as writer:
        for start in range(0, rows, BATCH_ROWS):
            writer.write_table(batch(start, min(BATCH_ROWS, rows - start), extras))


if __name__ == "__main__":
    if len(sys.argv) < 3 or not {*EXTRAS, *KINDS} >= set(sys.argv[3:]):
        sys.exit(__doc__)
    main(int(sys.argv[1]), sys.argv[2], sys.argv[3:])
