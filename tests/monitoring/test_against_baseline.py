"""The kinds of baseline, the features' PSI, and where a change in the event rate comes from."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import reportgen
from tests.support.measuring import CONFIG, leaves, score
from tests.support.months import MONITORING, monitored, monthly, periods
from tests.support.packs import labelled
from tests.support.samples import grouped, simulated


def featured(seed, levels="abc", blanks=0.05, **change):
    rng = np.random.default_rng(seed + 100)
    numbers = np.where(rng.random(1500) < blanks, np.nan, rng.normal(seed / 5, 1, 1500).round(2))
    return simulated(seed, 1500, **change).assign(x=numbers, c=rng.choice([*levels, None], 1500))


BEFORE, NOW = featured(1), featured(4, "bcd", 0.2, slope=0.6)
WATCHED = {"features": ["x", "c"], "segments": ["c"]}


def latest(results):
    return periods(results)[results["period"]]


def by_hand(column, weight):
    sides = [frame[column] for frame in (BEFORE, NOW)]
    if column == "x":
        edges = [-np.inf, *np.unique(np.nanquantile(BEFORE.x, np.arange(1, 10) / 10)), np.inf]
        sides = [pd.cut(side, edges, labels=False).astype(float) for side in sides]
    weights = [frame[weight] if weight else frame.p * 0 + 1 for frame in (BEFORE, NOW)]
    shares = [w.groupby(side.astype(str).fillna("-")).sum() / w.sum() for w, side in zip(weights, sides, strict=True)]
    e, a = pd.concat(shares, axis=1).fillna(0.0001).to_numpy().T
    return ((a - e) * np.log(a / e)).sum()


@pytest.mark.parametrize("weight", [None, "w"])
def test_feature_psi(weight):
    results = monitored(monthly(BEFORE, NOW), BEFORE, weight=weight, sections=["features"], **WATCHED)
    found = {name: each["periods"] for name, each in results["datasets"]["now"]["features"].items()}
    for column in "xc":
        values = [each["metrics"]["psi"]["value"] for each in found[column].values()]
        assert values == approx([0, by_hand(column, weight)])
    assert (found["c"]["2025-02"]["new"], found["c"]["2025-02"]["vanished"]) == (["d"], ["a"])
    assert found["x"]["2025-02"]["missing_now"] == approx(np.average(NOW.x.isna(), weights=weight and NOW[weight]))


def test_a_feature_with_decimal_commas_is_a_number(tmp_path):
    for name, frame in {"before": BEFORE, "now": monthly(NOW)}.items():
        frame.to_csv(tmp_path / f"{name}.csv", sep=";", decimal=",", index=False)
    datasets = {name: tmp_path / f"{name}.csv" for name in ("before", "now")}
    results = reportgen.evaluate(CONFIG | MONITORING | WATCHED | {"datasets": datasets})
    assert periods(results)["2025-01"]["features"]["x"]["value"] == approx(by_hand("x", None))


@pytest.fixture
def folder(tmp_path):
    return reportgen.build(CONFIG | WATCHED, {"before": BEFORE}, out=tmp_path / "signed", formats="json").folder


def test_the_three_kinds_of_baseline_agree(folder):
    def figures(results):
        checks = [{key: each[key] for key in ("id", "status", "value", "p", "slice")} for each in results["checks"]]
        return leaves([checks, latest(results)["attribution"], latest(results)["baseline_bands"]])

    settings, now = WATCHED | {"sections": ["attribution", "latest"]}, monthly(NOW, start="2025-03")
    by_dataset = figures(monitored(now, BEFORE, **settings))
    assert {"gini_fall", "score_psi", "feature_psi", "segments"} <= set(by_dataset.values())
    assert figures(monitored(now, baseline={"folder": folder}, **settings)) == approx(by_dataset)
    together, months = monthly(BEFORE[:700], BEFORE[700:], NOW), {"from": "2025-01", "to": "2025-02"}
    assert figures(monitored(together, baseline=months, **settings)) == approx(by_dataset)


def test_a_folder_may_spell_a_level_in_another_case(folder):
    same, shouted = (
        monitored(monthly(rows), baseline={"folder": folder}, sections=["attribution"], **WATCHED)
        for rows in (NOW, NOW.assign(c=NOW.c.str.upper()))
    )
    assert [each["value"] for each in shouted["checks"]] == approx([each["value"] for each in same["checks"]])
    moves = [[each["contribution"] for each in latest(one)["attribution"]["segments"]] for one in (same, shouted)]
    assert moves[0] == moves[1]


@pytest.mark.parametrize(
    ("settings", "message"), [({"features": ["k"]}, 'no feature "k"'), ({"models": score()}, "another kind")]
)
def test_a_folder_that_does_not_fit_is_refused(folder, settings, message):
    with pytest.raises(reportgen.ConfigError, match=message):
        monitored(monthly(NOW), baseline={"folder": folder}, **settings)


def test_the_parts_of_a_change_in_the_rate():
    """From 25% to 42%. At the old rates, 80% of rows at 40% and 20% at 10% would give 34%."""
    before = labelled("c", a=grouped((0.4, 200, 300)), b=grouped((0.1, 50, 450)))
    now = labelled("c", a=grouped((0.4, 400, 400)), b=grouped((0.1, 20, 180)))
    found = latest(monitored(monthly(now), before, segments=["c"], sections=["attribution"]))["attribution"]
    assert [found[part]["value"] for part in ("change", "mix", "unexplained")] == approx([0.17, 0.09, 0.08])
    assert {each["level"]: each["contribution"] for each in found["segments"]} == {
        "a": approx({"mix": 0.045, "rate": 0.08}),
        "b": approx({"mix": 0.045, "rate": 0}),
    }


def test_the_parts_add_up_with_weights_and_levels_that_come_and_go():
    found = latest(monitored(monthly(NOW), BEFORE, weight="w", sections=["attribution"], **WATCHED))["attribution"]
    change = np.average(NOW.y, weights=NOW.w) - np.average(BEFORE.y, weights=BEFORE.w)
    assert found["mix"]["value"] + found["unexplained"]["value"] == approx(change)
    assert sum(sum(each["contribution"].values()) for each in found["segments"]) == approx(change)


def test_a_feature_may_have_another_name_in_one_dataset():
    datasets = {"before": {}, "now": {"columns": {"x": "renamed"}}}
    frames = {"before": BEFORE, "now": monthly(NOW).rename(columns={"x": "renamed"})}
    results = reportgen.evaluate(CONFIG | MONITORING | WATCHED | {"datasets": datasets}, frames)
    assert latest(results)["features"]["x"]["value"] == approx(by_hand("x", None))
