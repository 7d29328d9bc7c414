"""A report of rules version 1 is compared in all but the figures that are redefined for its data."""

import copy
import json

import numpy as np
import pytest

import reportgen
from reportgen import pipeline
from reportgen.analysis.baseline import Bins
from reportgen.bundle.comparison import as_stored_then, differences, redefined_since
from reportgen.bundle.resolved import holder_of
from reportgen.metrics.tally import Total
from tests.support.measuring import CONFIG
from tests.support.samples import simulated

MODEL = "datasets/now/models/m"
SETTINGS = {
    "id": "id",
    "features": ["x", "z"],
    "segments": ["band"],
    "economics": {"cost_per_action": 1, "value_per_event": 4},
    "sections": ["stability", "features", "segments", "economics"],
}
DATA = {
    "plain": lambda rows: rows,
    "repeated": lambda rows: rows.assign(id=rows.id % 50),
    "top_heavy": lambda rows: rows.assign(p=rows.p.clip(upper=rows.p.median()), x=rows.x.clip(upper=0.5)),
    "near_perfect": lambda rows: rows.assign(y=(rows.p > rows.p.median()) * 1),
}


def sample(seed, kind):
    x, z = np.random.default_rng(seed + 10).random((2, 600))
    return DATA[kind](simulated(seed, 600).assign(id=range(600), x=x, z=z, band=["low", "high"] * 300))


@pytest.fixture(scope="module")
def reports():
    def report(kind):
        frames = {"before": sample(1, kind), "now": sample(2, kind)}
        return pipeline.run_stages(pipeline.read_config(CONFIG | SETTINGS, frames), frames)[0]

    return {kind: report(kind) for kind in DATA}


def is_compared(report, path, rules_version):
    now = json.loads(pipeline.computed_files(report)["results.json"])
    then = copy.deepcopy(now) | {"rules_version": rules_version}
    keys = tuple(path.split("/"))
    holder_of(then, keys)[keys[-1]] += 0.001
    return keys in differences(then, as_stored_then(then, now, redefined_since(then, report)))


@pytest.mark.parametrize(
    ("path", "redefined_for"),
    [
        (f"{MODEL}/events", []),
        (f"{MODEL}/metrics/auc/value", []),
        (f"{MODEL}/segments/band/low/metrics/auc/value", []),
        (f"{MODEL}/economics/best/actions", []),
        ("datasets/now/features/z/metrics/psi/value", []),
        (f"{MODEL}/metrics/auc/low", ["repeated", "near_perfect"]),
        (f"{MODEL}/metrics/brier/low", ["repeated"]),
        (f"{MODEL}/metrics/psi/value", ["top_heavy"]),
        ("datasets/now/features/x/metrics/psi/value", ["top_heavy"]),
        (f"{MODEL}/stability/score_bins/p", DATA),
        (f"{MODEL}/economics/best/profit/value", DATA),
    ],
)
def test_a_figure_is_left_out_only_under_earlier_rules_and_where_it_is_redefined(reports, path, redefined_for):
    assert [kind for kind, report in reports.items() if not is_compared(report, path, 1)] == list(redefined_for)
    assert all(is_compared(report, path, 2) for report in reports.values())


@pytest.mark.parametrize(
    ("edges", "rows", "hides_top"),
    [
        ((0.2, 0.9), (10, 90, 0), True),
        ((0.2, 0.9), (85, 15, 0), False),
        ((0.2, 0.9), (10, 80, 10), False),
        ((0.2, np.nextafter(0.9, 0), 0.9), (10, 5, 85, 0), False),
        ((np.nextafter(0.9, 0), 0.9), (0, 100, 0), False),
    ],
)
def test_bins_hide_a_top_heavy_value_that_shares_a_large_bin(edges, rows, hides_top):
    assert Bins(edges, tuple(Total(n, n, n) for n in (*rows, 0))).hides_top is hides_top


def test_a_baseline_with_todays_bins_brings_no_warning(tmp_path):
    settings = CONFIG | {"features": ["x"], "sections": ["scope"]}
    folder = reportgen.build(settings, {"before": sample(1, "top_heavy")}, tmp_path / "out", "json").folder
    results = reportgen.evaluate(settings | {"baseline": {"folder": folder}}, {"now": sample(2, "top_heavy")})
    assert "coarse_baseline" not in [each["code"] for each in results["warnings"]]
