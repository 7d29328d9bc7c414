"""Grades, stability, comparison, segments and net benefit do not depend on how the same rows are written down."""

import numpy as np
import pytest

from tests.support.measuring import leaves
from tests.support.packs import champion, results_of
from tests.support.samples import simulated

PACK = {
    "models": {"m": "p", "rival": "q"},
    "master_scale": {"A": 0.1, "B": 0.3, "C": 1},
    "segments": ["level"],
    "sections": [{"grades": {"asset_correlation": 0.1}}, "stability", "comparison", "segments", "net_benefit"],
}
PARTS = (".grade", ".stability.", ".comparisons.", ".segments.", ".net_benefit.")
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


def test_a_row_of_no_weight_changes_no_analysis():
    def analyses(change):
        return {path: value for path, value in figures(change, weight="w").items() if any(map(path.count, PARTS))}

    weightless = analyses(lambda frame: frame.assign(w=frame.w.where(frame.k > 1, 0)))
    assert weightless == pytest.approx(analyses(lambda frame: frame[frame.k > 1]))


def test_a_stated_event_rate_acts_as_weights_and_a_shift_of_the_odds():
    frame, true_rate = FRAMES[0], 0.05
    for_events, for_others = true_rate / frame.y.mean(), (1 - true_rate) / (1 - frame.y.mean())
    odds = frame.p / (1 - frame.p) * for_events / for_others
    frame = frame.assign(w=np.where(frame.y, for_events, for_others), g=frame.p // 0.25)
    settings = {"grade": "g", "segments": ["level"], "sections": ["grades", "segments", "net_benefit"]}
    by_hand = champion(results_of(frame.assign(p=odds / (1 + odds)), weight="w", **settings))
    stated = champion(
        results_of(
            frame,
            datasets={"now": {"true_event_rate": true_rate}},
            models={"m": {"column": "p", "calibrated_to": "sample"}},
            **settings,
        )
    )
    for part in ("grades", "segments", "net_benefit"):
        found, expected = (leaves(each[part]) for each in (stated, by_hand))
        in_own_units = [path for path in expected if path.endswith(".cutoff")]
        assert found | dict.fromkeys(in_own_units) == pytest.approx(expected | dict.fromkeys(in_own_units))
