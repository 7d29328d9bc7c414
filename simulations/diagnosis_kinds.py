"""How often the diagnosis of an amount, an LGD or classes names a planted group, and how often it names another.

python simulations/diagnosis_kinds.py [WORLD ...] validates synthetic books, and prints the tables of docs/diagnosis.md.
"""

import argparse
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax

import reportgen

ROWS = 10_000
CLASSES = list("abcd")
WEST = {"column": "region", "level": "west"}
PLACES: dict[str, tuple[Callable[[pd.DataFrame], Any], list[dict[str, Any]] | None]] = {
    "level": (lambda rows: rows.region == "west", [WEST]),
    "range": (lambda rows: rows.age > 48, [{"column": "age", "above": 48}]),
    "pair": (
        lambda rows: (rows.region == "north") & (rows.shop == "a"),
        [WEST | {"level": "north"}, {"column": "shop", "level": "a"}],
    ),
    "period": (lambda rows: rows.month >= "2026-05", [{"column": "month", "from": "2026-05"}]),
    "all": (lambda rows: rows.age.notna(), None),
}
GROUPS = ("level", "range", "pair", "period")
CASES = [  # the world, the fault, where it is, and its size
    *(("label", "shuffled", place, 0.8) for place in GROUPS),
    ("label", "shuffled", "all", 0.25),
    ("probabilities", "shuffled", "level", 0.8),
    ("probabilities", "shuffled", "all", 0.25),
    *(("probabilities", "overconfident", place, 0.8) for place in GROUPS),
    ("probabilities", "overconfident", "all", 0.25),
    *(("probabilities", "odds", place, 8.0) for place in GROUPS),
    ("probabilities", "odds", "all", 2.0),
    ("light", "times", "level", 2.0),
    ("lognormal", "times", "level", 3.0),
    ("light", "times", "all", 1.12),
    ("lognormal", "times", "all", 1.5),
    ("pareto", "times", "all", 1.5),
    ("lgd", "times", "all", 1.25),
    *((world, "shuffled", place, 1.0) for world in ("light", "lgd") for place in GROUPS),
    *((world, "shuffled", "all", 0.5) for world in ("light", "lognormal", "pareto", "lgd")),
    ("lgd", "spread", "level", 2.0),
    *((world, "spread", "all", 0.6) for world in ("light", "lognormal", "pareto", "lgd")),
]


def book(rng: np.random.Generator, world: str, fault: str, place: str, size: float) -> pd.DataFrame:
    """The south has higher predictions, or is easier to classify. So has a higher age."""
    region = rng.choice(["north", "south", "east", "west", "isles"], ROWS, p=[0.4, 0.25, 0.13, 0.2, 0.02])
    risk = rng.normal(0, 0.6, ROWS) + 0.4 * (region == "south")
    rows = pd.DataFrame(
        {"region": region, "shop": rng.choice(list("abc"), ROWS), "age": 40 + 8 * risk + rng.normal(0, 8, ROWS)}
    )
    rows["month"] = rng.choice([f"2026-{month:02}" for month in range(1, 7)], ROWS)
    inside = PLACES[place][0](rows).to_numpy()
    is_shuffled = inside & (rng.random(ROWS) < size) & (fault in ("shuffled", "overconfident"))
    source = np.arange(ROWS)
    source[is_shuffled] = rng.permutation(source[is_shuffled])
    factor = np.where(inside & (fault in ("times", "odds")), size, 1.0)
    if world in ("label", "probabilities"):
        given = softmax(3 * np.exp(risk / 2)[:, None] * rng.standard_normal((ROWS, 4)) + (1, 0.5, 0, -1), axis=1)
        true = np.column_stack((given[:, :-1], given[:, -1] * factor)).cumsum(axis=1)
        actual = (true[:, :-1] < rng.random((ROWS, 1)) * true[:, -1:]).sum(axis=1)
        rows[CLASSES] = given
        return rows.assign(y=np.array(CLASSES)[actual[source]], label=np.array(CLASSES)[given.argmax(axis=1)])
    if world == "lgd":
        predicted = 0.6 / (1 + np.exp(-2 * risk))
        actual = rng.beta(4 * predicted * factor, 4 - 4 * predicted * factor)
    else:
        predicted = 0.4 * np.exp(risk)
        who = np.repeat(np.arange(ROWS), rng.poisson(predicted))
        spread = 0.6 if world == "light" else 1.5
        costs = rng.pareto(2, len(who)) if world == "pareto" else rng.lognormal(-(spread**2) / 2, spread, len(who))
        actual = np.bincount(who, costs, ROWS) * factor
    stretch = np.where(inside & (fault == "spread"), size, 1.0)
    return rows.assign(y=actual[source], p=predicted.mean() + stretch * (predicted - predicted.mean()))


def diagnose(seed: list[int], world: str, fault: str, place: str, size: float) -> dict[str, Any]:
    """Only a shuffled book has a baseline."""
    rng = np.random.default_rng(seed)
    outcome: dict[str, Any] = {"column": "y", "kind": "lgd" if world == "lgd" else "amount"}
    model: object = "p"
    if world in ("label", "probabilities"):
        outcome |= {"kind": "class", "classes": CLASSES}
        model = "label" if world == "label" else {"columns": dict(zip(CLASSES, CLASSES, strict=True))}
    config = {"title": "Book", "outcome": outcome, "models": {"m": model}, "period": "month"}
    config |= {"segments": ["region", "shop"], "features": ["age"]}
    frames = {"before": book(rng, world, "none", place, 0.0)} if fault == "shuffled" else {}
    found: dict[str, Any] = reportgen.evaluate(config, frames | {"now": book(rng, world, fault, place, size)})[
        "diagnosis"
    ]
    return found


def is_planted(where: list[dict[str, Any]], place: str) -> bool:
    """A range may be off by about a decile."""
    if place == "range":
        return len(where) == 1 and abs(where[0].get("above", 0) - 48) <= 4
    return where == PLACES[place][1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("worlds", nargs="*", help="by default all")
    parser.add_argument("--books", type=int, default=30)
    given = parser.parse_args()
    print("| World | Fault | Where | Size | Named first | Another group named | General | No breach |")
    for number, case in enumerate(CASES):
        if given.worlds and case[0] not in given.worlds:
            continue
        seen: Counter[str] = Counter()
        for seed in range(given.books):
            found = diagnose([number, seed], *case)
            named = [is_planted(cause["where"], case[2]) for cause in found["causes"]]
            seen.update({found["finding"]: 1, "first": any(named[:1]), "another": not all(named)})
        print(
            "", *case, *(int(seen[key]) for key in ("first", "another", "general", "none")), "", sep=" | ", flush=True
        )


if __name__ == "__main__":
    main()
