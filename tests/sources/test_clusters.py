"""Rows that share a subject, against cluster-robust variances worked out row by row."""

import hashlib
import json
import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit, logit

import reportgen
from reportgen import pipeline
from reportgen.sources import aggregate, subjects
from tests.support.measuring import CONFIG, evaluated, leaves, model_results, score

MONTHS = [f"2026-{month:02}" for month in range(1, 7)]
MONITORING = {"id": "id", "report": "monitoring"}


def apart(count):
    """Ids in different buckets, for which the bucketed variance is exactly the cluster-robust one."""
    names = {hashlib.md5(f"c{number}".encode()).hexdigest()[:3]: f"c{number}" for number in range(2 * count)}
    return np.array(list(names.values())[:count])


@pytest.fixture(scope="module")
def panel():
    rng = np.random.default_rng(3)
    size = 300
    risk, luck, other = rng.normal(size=size), rng.random(size), rng.normal(size=size)
    who = np.tile(np.arange(size), len(MONTHS))
    x = -1.5 + risk[who] + 0.5 * rng.normal(size=len(who))
    columns = {"id": apart(size)[who], "month": np.repeat(MONTHS, size), "p": expit(x).round(3)}
    columns |= {"q": expit(x + other[who]).round(3), "y": (luck[who] < expit(x)).astype(int)}
    columns |= {"w": rng.uniform(0.5, 3, len(who)), "n": rng.integers(0, 4, len(who)), "side": who % 2}
    return pd.DataFrame(columns).sample(frac=0.9, random_state=1).reset_index(drop=True)


def study_of(frame, **settings):
    frames = {"data": frame}
    return pipeline.count_rows(pipeline.read_config(CONFIG | settings, frames), frames)


def effect_of(influence, ids):
    return max((pd.Series(influence).groupby(np.asarray(ids)).sum() ** 2).sum() / (influence**2).sum(), 1)


def auc_influence(frame, column="p", weight=None):
    """From every pair of an event and a non-event."""
    y, p = frame.y.to_numpy() == 1, frame[column].to_numpy()
    w = np.ones(len(y)) if weight is None else np.asarray(weight)
    wins = (np.sign(p[y][:, None] - p[~y]) + 1) / 2
    hit, miss = w[y] / w[y].sum(), w[~y] / w[~y].sum()
    influence = np.empty(len(y))
    influence[y], influence[~y] = hit * (wins @ miss - hit @ wins @ miss), miss * (hit @ wins - hit @ wins @ miss)
    return influence


def robust(model, ids):
    options = {"groups": pd.factorize(ids)[0], "use_correction": False}
    return model.fit(cov_type="cluster", cov_kwds=options, tol=1e-12).bse[-1]


def oe_se(frame, weight=None):
    """O/E is the coefficient of a regression of y / p on a constant, weighted by p."""
    weights = frame.p * (1 if weight is None else weight)
    return robust(sm.WLS((frame.y / frame.p).to_numpy(), np.ones(len(frame)), weights.to_numpy()), frame.id)


def slope_se(frame):
    x = sm.add_constant(logit(frame.p.to_numpy()))
    return robust(sm.GLM(frame.y.to_numpy(), x, sm.families.Binomial()), frame.id)


@pytest.mark.parametrize("weight", [None, "w"])
def test_variances_are_the_cluster_robust_ones(panel, weight):
    found, plain = (model_results(panel, weight=weight, id=name) for name in ("id", None))
    ranking = effect_of(auc_influence(panel, weight=weight and panel.w), panel.id)
    se, before = ({name: each.get("se") for name, each in side["metrics"].items()} for side in (found, plain))
    assert se["oe_ratio"] == pytest.approx(oe_se(panel, weight and panel.w), rel=1e-9)
    assert se["auc"] == pytest.approx(before["auc"] * ranking**0.5, rel=1e-9)
    calibration = (se["oe_ratio"] / before["oe_ratio"]) ** 2
    assert se["event_rate"] == pytest.approx(before["event_rate"] * calibration**0.5, rel=1e-9)
    assert found["design_effect"] == pytest.approx(max(ranking, calibration)) and found["design_effect"] > 3
    assert (found["subjects"], plain["subjects"], plain["design_effect"]) == (300, None, 1)
    assert found["metrics"]["auc"]["value"] == plain["metrics"]["auc"]["value"]
    if not weight:
        assert se["calibration_slope"] == pytest.approx(slope_se(panel), rel=1e-7)


def test_the_tallies_carry_their_own_design_effects(panel):
    study = study_of(panel, id="id", segments=["side"])
    effect = study.focus.design_effect
    assert effect.ranking != effect.calibration and not study.is_weighted
    for each in (study.focus, study.cohort.segments["side"]["1"], study.cohort.deciles[-1].own):
        assert each.counts.tally.total.squares == each.rows
        assert each.tally.total.squares == pytest.approx(each.rows * effect.ranking)
        assert each.forecast.tally.total.squares == pytest.approx(each.rows * effect.calibration)
    grade = study.cohort.deciles[-1]
    assert grade.event_total.squares == pytest.approx(grade.events * effect.calibration)


def test_a_score_in_either_direction_takes_the_event_rates_effect(panel):
    rate_se = robust(sm.OLS(panel.y.to_numpy(), np.ones(len(panel))), panel.id)
    for frame, direction in ((panel, "event"), (panel.assign(p=-panel.p), "non_event")):
        focus = study_of(frame, id="id", models=score(direction)).focus
        assert focus.event_rate.se == pytest.approx(rate_se, rel=1e-9)
        assert focus.design_effect.ranking == pytest.approx(effect_of(auc_influence(panel), panel.id), rel=1e-9)


def test_each_pool_of_periods_has_its_own(panel):
    baseline = {"from": MONTHS[0], "to": MONTHS[1]}
    study = study_of(panel, **MONITORING, period={"column": "month", "window": 2}, baseline=baseline)
    windows = list(study.now.windows())
    assert [len(each.periods) for each in windows] == [2, 3, 4]
    for cohort in (*windows, study.baseline_cohort):
        rows = panel[panel.month.isin(cohort.periods)]
        found = cohort.whole
        assert found.design_effect.subjects == rows.id.nunique()
        assert found.oe_ratio.se == pytest.approx(oe_se(rows), rel=1e-9)
        # Placements and the slope's line come from the whole dataset, so these two are close and not exact.
        assert found.design_effect.ranking == pytest.approx(effect_of(auc_influence(rows), rows.id), rel=0.02)
        assert found.calibration_slope.se == pytest.approx(slope_se(rows), rel=0.02)
    assert study.reference.metrics["oe_ratio"].se == study.baseline.oe_ratio.se
    assert study.timeline.cohorts[MONTHS[-1]].whole.design_effect.value == 1


def test_a_baseline_stores_its_design_effect(panel, tmp_path):
    folder = reportgen.build(CONFIG | {"id": "id"}, {"data": panel}, tmp_path / "out", "json").folder
    stored = json.loads((folder / "baseline.json").read_text())["baseline"]
    assert stored["metrics"]["oe_ratio"]["se"] == pytest.approx(oe_se(panel), rel=1e-9)
    assert stored["events"]["squares"] > 3 * stored["events"]["rows"]


def test_psi_takes_the_design_effect_on_both_sides(panel):
    lines = panel.drop_duplicates("id").assign(kind=lambda frame: frame.side.map({0: "a", 1: "b"}))

    def p_values(copies):
        frames = {"before": pd.concat([lines[:150]] * copies), "now": pd.concat([lines[150:]] * copies)}
        config = pipeline.read_config(CONFIG | {"id": "id", "features": ["n", "kind"]}, frames)
        now = pipeline.count_rows(config, frames).now
        return [each.psi.p for each in now.feature_drifts]

    assert p_values(5) == pytest.approx(p_values(1), rel=1e-6)


def test_two_models_are_compared_by_subject_on_their_common_rows(panel):
    frame = panel.assign(q=panel.q.mask(panel.index % 5 == 0))
    both = frame.dropna()
    found, plain = (
        evaluated(frame, id=name, models={"m": "p", "n": "q"})["datasets"]["data"]["comparisons"]["n"]
        for name in ("id", None)
    )
    effect = effect_of(auc_influence(both, "q") - auc_influence(both), both.id)
    ratio = found["metrics"]["auc_difference"]["se"] / plain["metrics"]["auc_difference"]["se"]
    assert ratio**2 == pytest.approx(effect, rel=1e-9) and effect > 2
    assert found["champion"]["oe_ratio"]["se"] == pytest.approx(oe_se(both), rel=1e-9)


def test_a_blank_id_stands_alone(panel):
    is_blank = panel.index % 3 == 0
    found = model_results(panel.assign(id=panel.id.mask(is_blank)), id="id")
    alone = panel.assign(id=panel.id.mask(is_blank, panel.index.astype(str)))
    assert found["metrics"]["oe_ratio"]["se"] == pytest.approx(oe_se(alone), rel=1e-9)
    assert found["subjects"] == alone.id.nunique()


def test_a_count_repeats_its_subject(panel):
    repeated = panel.loc[panel.index.repeat(panel.n)]
    found = model_results(panel, id="id", count="n")
    assert found["metrics"]["oe_ratio"]["se"] == pytest.approx(oe_se(repeated), rel=1e-9)
    lines = panel.drop_duplicates("id")
    assert model_results(lines, id="id", count="n")["design_effect"] == 1
    stated = model_results(lines, cluster="id", count="n")
    assert stated["metrics"]["oe_ratio"]["se"] == pytest.approx(oe_se(lines.loc[lines.index.repeat(lines.n)]), rel=1e-9)


def test_counts_of_events_take_a_cluster(panel):
    lines = panel.groupby(["id", "p"], as_index=False).agg(y=("y", "sum"), n=("y", "size"))
    found = model_results(lines, cluster="id", count="n", outcome={"column": "y", "kind": "count"})
    assert found["metrics"]["oe_ratio"]["se"] == pytest.approx(oe_se(panel), rel=1e-9)


def test_an_oversampled_file_is_reweighted_first(panel):
    rate = panel.y.mean()
    weight = np.where(panel.y, 0.05 / rate, 0.95 / (1 - rate))
    odds = panel.p / (1 - panel.p) * weight[panel.y == 1][0] / weight[panel.y == 0][0]
    settings = {"datasets": {"data": {"true_event_rate": 0.05}}, "id": "id"}
    found = model_results(panel, models={"m": {"column": "p", "calibrated_to": "sample"}}, **settings)
    assert found["metrics"]["oe_ratio"]["se"] == pytest.approx(oe_se(panel.assign(p=odds / (1 + odds)), weight), 1e-9)


def test_joined_outcomes_and_a_cluster_other_than_the_id(panel, tmp_path):
    frame = panel.assign(line=panel.index)
    frame.drop(columns="y").to_csv(tmp_path / "scores.csv", index=False)
    frame[["line", "y"]].iloc[100:].to_csv(tmp_path / "outcomes.csv", index=False)
    data = {"path": str(tmp_path / "scores.csv"), "join": {"outcome": str(tmp_path / "outcomes.csv")}}
    results = reportgen.evaluate(CONFIG | {"id": "line", "cluster": "id", "datasets": {"data": data}})
    found = results["datasets"]["data"]["models"]["m"]
    assert found["metrics"]["oe_ratio"]["se"] == pytest.approx(oe_se(panel.iloc[100:]), rel=1e-9)


def test_rows_without_spread_are_taken_as_copies(panel):
    copies = pd.concat([panel.drop_duplicates("id")] * 4)
    assert model_results(copies.assign(y=0), id="id")["design_effect"] == 4
    assert model_results(copies.assign(p=0.2), id="id")["design_effect"] == pytest.approx(4)
    assert model_results(copies.assign(y=copies.p > 0.3), id="id")["design_effect"] == pytest.approx(4)


@pytest.mark.parametrize("key", ["id", "cluster"])
def test_without_repeats_nothing_changes_and_nothing_is_read_twice(panel, key, monkeypatch):
    frame = panel.assign(id=panel.index)
    plain = leaves(model_results(frame, period="month"))
    readings = []
    for module, name in ((aggregate, "read_parts"), (subjects, "read_dataset")):  # the first reading and the second
        read = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *given, read=read: readings.append(given) or read(*given))
    assert leaves(model_results(frame, period="month", **{key: "id"})) == plain
    assert len(readings) == 1


def test_a_file_that_changes_between_the_readings_is_refused(panel, tmp_path, monkeypatch):
    path = tmp_path / "rows.csv"
    panel.to_csv(path, index=False)
    read = aggregate.read_parts

    def read_then_change(*given):
        log = read(*given)
        panel.iloc[1:].to_csv(path, index=False)
        return log

    monkeypatch.setattr(aggregate, "read_parts", read_then_change)
    with pytest.raises(reportgen.DataError, match="changed between the two readings"):
        reportgen.evaluate(CONFIG | {"id": "id", "datasets": {"data": {"path": str(path)}}})


def test_a_stated_cluster_turns_off_the_duplicate_gate_and_warning(panel):
    def objections(**settings):
        results = evaluated(panel, id="id", **settings)
        codes = {each["code"] for each in (*results["checks"], *results["warnings"])}
        return codes & {"duplicate_ids", "repeated_ids"}

    assert objections() == {"duplicate_ids", "repeated_ids"}
    assert objections(cluster="id") == set()


def test_a_wrong_cluster_is_named(panel):
    with pytest.raises(reportgen.DataError, match=r"has no column .customer. \(config key cluster\)"):
        evaluated(panel, cluster="customer")
    with pytest.raises(reportgen.ConfigError, match="already the outcome"):
        evaluated(panel, cluster="y")


@pytest.mark.parametrize("report", ["validation", "business"])
def test_no_sentence_calls_rows_subjects(panel, report, tmp_path):
    settings = {"id": "id", "period": "month", "report": report, "words": {"subject": "obligor"}}
    built = reportgen.build(CONFIG | settings, {"data": panel}, tmp_path / "out", "html")
    text = re.sub(r"<style.*?</style>|<[^>]*>", "", built.files["report.html"].read_text(), flags=re.DOTALL)
    assert "1,620 rows (300 obligors)" in text
    assert set(re.findall(r"(\S+) obligors", text)) <= {"300", "(300"}
    assert "as independent" not in text
