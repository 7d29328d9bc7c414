"""Whether the claimed profit is true, and how often "pays" is said in vain. Run: python simulations/profit.py

The rows are synthetic. A row's score is its place in the population, from 0 at the bottom to 1 at the top, so the true
profit of a cut-off is a sum over a grid. Exits 1 if a target is missed.
"""

import argparse
from collections.abc import Iterator

import numpy as np
from scipy.special import expit, ndtri

from reportgen.analysis.business import BusinessCase
from reportgen.config.schema import Economics
from reportgen.metrics.tally import Floats, Tally
from reportgen.sources.counts import Slice
from reportgen.tasks.performance import Performance

SEED = 1
ROWS = 5000
VALUE = 100
POPULATION = 100_000
MOST_ERROR = 0.15
MOST_IN_VAIN = 0.03
PLACES = (np.arange(100_000) + 0.5) / 100_000


def logistic_risk(mean: float, spread: float) -> Floats:
    return np.asarray(expit(mean + spread * ndtri(PLACES)))


PAYING = {  # the risk at each place, the cost of an action, and the capacity
    "Strong model, 10% events": (logistic_risk(-2.8, 1.3), 10, None),
    "Weak model, 10% events": (logistic_risk(-2.25, 0.4), 10, None),
    "2% events": (logistic_risk(-4.4, 1.0), 3, None),
    "Only the top 7% pays": (logistic_risk(-2.6, 1.0), 25, None),
    "Thin margin": (logistic_risk(-2.3, 0.5), 15, None),
    "Capacity for 10%": (logistic_risk(-2.6, 1.0), 8, 10_000),
    "Nearly everyone pays": (logistic_risk(-1.5, 0.7), 4, None),
}
NOT_PAYING = {
    "The top loses a fifth of its cost": (np.minimum(logistic_risk(-2.6, 1.0), 0.2), 25, None),
    "The very top just breaks even": (0.2 * PLACES, 20, None),
    "The top 10% just break even": (np.minimum(logistic_risk(-2.67, 1.0), 0.2), 20, None),
    "The top half just breaks even": (np.minimum(logistic_risk(-2.2, 1.0), 0.1), 10, None),
    "Everyone just breaks even": (np.full(len(PLACES), 0.1), 10, None),
}


def cases(risk: Floats, cost: float, capacity: int | None, runs: int) -> Iterator[BusinessCase]:
    rng = np.random.default_rng(SEED)
    given = Economics(
        currency="EUR", cost_per_action=cost, value_per_event=VALUE, population=POPULATION, capacity=capacity
    )
    for _ in range(runs):
        drawn = rng.integers(len(PLACES), size=ROWS)
        tally = Tally.from_rows(PLACES[drawn], rng.random(ROWS) < risk[drawn])
        yield BusinessCase(Performance("data", "model", Slice(tally), is_probability=False), given)


def mean_profits(risk: Floats, cost: float, capacity: int | None, runs: int) -> Floats:
    """The mean true, claimed and uncorrected profit of the advised cut-off, and the first two where it "pays"."""
    found = []
    for case in cases(risk, cost, capacity, runs):
        if advised := case.advised:
            is_taken = (advised.cutoff <= PLACES) | (advised.depth == 1)
            true = POPULATION * np.mean((risk * VALUE - cost) * is_taken)
            claimed = advised.profit.value or 0.0
            found.append((true, claimed, claimed + case.hindsight * (advised is case.best), case.outcome == "pays"))
    table = np.array(found)
    pays = table[:, 3] > 0
    return np.concatenate((table.mean(axis=0), table[pays, :2].mean(axis=0)))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200, help="samples for each setting that pays")
    parser.add_argument("--null-runs", type=int, default=1000, help="samples for each setting that does not")
    given = parser.parse_args()
    is_sound = True
    print(
        '| Setting | True profit | Uncorrected | Claimed | Says "pays" | Claimed, when it does |\n' + "|---" * 6 + "|"
    )
    for name, setting in PAYING.items():
        true, claimed, uncorrected, pays, true_if, claimed_if = mean_profits(*setting, given.runs)
        is_sound &= abs(claimed / true - 1) <= MOST_ERROR
        errors = f"{uncorrected / true - 1:+.1%} | {claimed / true - 1:+.1%}"
        print(f"| {name} | {true:,.0f} | {errors} | {pays:.0%} | {claimed_if / true_if - 1:+.1%} |", flush=True)
    print('\n| Nothing pays | Says "pays" |\n|---|---|')
    for name, setting in NOT_PAYING.items():
        share = float(np.mean([case.outcome == "pays" for case in cases(*setting, given.null_runs)]))
        is_sound &= share <= MOST_IN_VAIN
        print(f"| {name} | {share:.1%} |", flush=True)
    return 0 if is_sound else 1


if __name__ == "__main__":
    raise SystemExit(main())
