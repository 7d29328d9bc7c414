"""Grades, stability, comparison, segments and net benefit do not depend on how the same rows are written down."""

import numpy as np
import pytest

from tests.support.measuring import leaves
from tests.support.packs import results_of
from tests.support.samples import simulated

PACK = {
    "models": {"m": "p", "rival": "q"},
    "master_scale": {"A": 0.1, "B": 0.3, "C": 1},
    "segments": ["level"],
    "sections": [{"grades": {"asset_correlation": 0.1}}, "stability", "comparison", "segments", "net_benefit"],
}
FRAMES = [
    frame.assign(q=(frame.p * frame.w).clip(0, 0.9).round(2), level=np.resize(["x", "y"], len(frame)))
    for frame in (simulated(1, shift=0.4), simulated(2))
]


def figures(change, **settings):
    found = leaves(dict(results_of(*map(change, FRAMES), **PACK, **settings)))
    return {path: value for path, value in found.items() if not path.endswith(".reason")}


def test_row_order():
    shuffled = figures(lambda frame: frame.sample(frac=1, random_state=0), weight="w")
    assert shuffled == pytest.approx(figures(lambda frame: frame, weight="w"))


def test_a_count_repeats_the_row():
    repeated = figures(lambda frame: frame.loc[frame.index.repeat(frame.k)])
    assert figures(lambda frame: frame, count="k") == pytest.approx(repeated)


def test_the_scale_of_the_weights_moves_only_the_weighted_counts():
    plain, scaled = (figures(lambda frame, by=by: frame.assign(w=frame.w * by), weight="w") for by in (1, 1000))
    moved = {path for path in plain if scaled[path] != pytest.approx(plain[path])}
    assert {path.rsplit(".", 1)[1] for path in moved} == {"n", "events", "tp", "fp", "fn", "tn"}
    assert {path: scaled[path] for path in moved} == pytest.approx({path: 1000 * plain[path] for path in moved})


def test_equal_weights_give_the_unweighted_figures():
    assert figures(lambda frame: frame.assign(w=1.0), weight="w") == pytest.approx(figures(lambda frame: frame))
