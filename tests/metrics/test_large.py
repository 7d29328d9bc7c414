"""Large tallies take shorter paths, which must give the same figures; and past a limit, scores are rounded."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit, logit
from scipy.stats import rankdata
from sklearn import metrics
from sklearn.isotonic import IsotonicRegression

import reportgen
from reportgen.metrics.distribution import ValueCounts, rounded, tally_of, tally_sum
from reportgen.metrics.tally import LARGE, Tally
from reportgen.sources.counting import accumulators

ROWS = 3 * LARGE


@pytest.fixture(scope="module")
def rows():
    rng = np.random.default_rng(7)
    risk = rng.normal(-3, 1.2, ROWS)
    noisy = {name: expit(risk + rng.normal(0, spread, ROWS)) for name, spread in (("p", 0.5), ("q", 0.4))}
    extra = {"w": rng.choice([1, 2.5, 4], ROWS), "region": rng.choice(["a", "b"], ROWS)}
    return pd.DataFrame({"y": rng.random(ROWS) < expit(risk)} | noisy | extra)


def evaluated(rows, **more):
    config = {"title": "T", "outcome": "y", "models": {"m": "p"}} | more
    return reportgen.evaluate(config, {"d": rows})["datasets"]["d"]


@pytest.mark.parametrize("weighted", [False, True])
def test_a_large_tally_gives_the_figures_of_other_tools(rows, weighted):
    y, p, w = rows.y.to_numpy(), rows.p.to_numpy(), rows.w.to_numpy() if weighted else np.ones(ROWS)
    found = evaluated(rows, **({"weight": "w"} if weighted else {}))["models"]["m"]
    fpr, tpr, cutoffs = metrics.roc_curve(y, p, sample_weight=w, drop_intermediate=False)
    fit = sm.GLM(y, sm.add_constant(logit(p)), sm.families.Binomial(), var_weights=w).fit(cov_type="HC0", tol=1e-12)
    shift = sm.GLM(y, np.ones(ROWS), sm.families.Binomial(), offset=logit(p), var_weights=w).fit(tol=1e-12)
    brier = np.average((y - p) ** 2, weights=w)
    best = IsotonicRegression().fit(rankdata(p), y, w).predict(rankdata(p))
    order = np.argsort(-p)
    gain = np.interp(0.1, w[order].cumsum() / w.sum(), (w * y)[order].cumsum() / (w * y).sum())
    expected = {
        "auc": metrics.roc_auc_score(y, p, sample_weight=w),
        "ks": (tpr - fpr).max(),
        "ks_cutoff": cutoffs[np.argmax(tpr - fpr)],
        "average_precision": metrics.average_precision_score(y, p, sample_weight=w),
        "top_decile_lift": gain * 10,
        "log_loss": metrics.log_loss(y, p, sample_weight=w),
        "brier": brier,
        "miscalibration": brier - np.average((y - best) ** 2, weights=w),
        "calibration_slope": fit.params[1],
        "calibration_intercept": shift.params[0],
        "spiegelhalter_z": w @ ((y - p) * (1 - 2 * p)) / np.sqrt(w**2 @ ((1 - 2 * p) ** 2 * p * (1 - p))),
    }
    assert {name: found["metrics"][name]["value"] for name in expected} == pytest.approx(expected, rel=1e-9)
    assert found["metrics"]["calibration_slope"]["se"] == pytest.approx(fit.bse[1], rel=1e-5)
    assert found["metrics"]["brier"]["se"] == pytest.approx(np.sqrt(w**2 @ ((y - p) ** 2 - brier) ** 2) / w.sum())
    for band in found["deciles"]:
        inside = (p >= band["score_min"]) & (p <= band["score_max"])
        assert (band["n"], band["events"]) == pytest.approx((w[inside].sum(), w[inside & y].sum()))
    assert "rounding" not in found


def test_delongs_variance_survives_the_pooling_of_runs(rows):
    y, ranks = rows.y.to_numpy(), rankdata(rows.p)
    placements = [(ranks[side] - rankdata(rows.p[side])) / (~side).sum() for side in (y, ~y)]
    expected = np.sqrt(sum(each.var(ddof=1) / len(each) for each in placements))
    assert evaluated(rows)["models"]["m"]["metrics"]["auc"]["se"] == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("digits", [3, 6])
def test_rounding_keeps_significant_digits_at_any_size(digits):
    rng = np.random.default_rng(1)
    values = np.append(rng.normal(0, 1, 500) * 10.0 ** rng.integers(-12, 12, 500), 0.0)
    assert rounded(values, digits, False).tolist() == [float(f"{value:.{digits}g}") for value in values]


def test_rounding_keeps_probabilities_off_zero_and_one_and_in_order():
    tail = np.geomspace(1e-15, 0.5, 4000)
    values = np.concatenate(([0, 1e-320], tail, 1 - tail[::-1], [1]))
    result = rounded(values, 6, True)
    assert np.all(np.diff(result) >= 0)
    assert (result[0], result[-1]) == (0, 1) and result[1] > 0 and result[-2] < 1
    assert result[2:4002] == pytest.approx(tail, rel=5e-6)


def test_past_the_limit_scores_are_rounded_whatever_the_order_and_the_bound_holds(rows, monkeypatch, tmp_path):
    more = {"models": {"m": "p", "c": "q"}, "segments": ["region"], "sections": ["data", "comparison", "segments"]}
    exact = evaluated(rows, **more)
    for name, limit in (("MAX_DISTINCT", 20_000), ("MAX_PENDING", 25_000), ("MAX_PENDING_IN_GROUP", 60_000)):
        monkeypatch.setattr(accumulators, name, limit)
    for index, part in enumerate(np.array_split(np.argsort(rows.p.to_numpy()), 12)):
        rows.iloc[part].to_parquet(tmp_path / f"{index}.parquet")
    config = {"title": "T", "outcome": "y", "datasets": {"d": str(tmp_path / "*.parquet")}} | more
    built = reportgen.build(config, out=tmp_path / "out", formats="html")
    found, at_once = built.results["datasets"]["d"], evaluated(rows, **more)
    assert found["models"] == at_once["models"]
    model, short = found["models"]["m"], np.array([float(f"{p:.6g}") if p < 0.9 else p for p in rows.p])
    assert model["rows"] == ROWS
    assert model["metrics"]["auc"]["value"] == pytest.approx(metrics.roc_auc_score(rows.y, short), abs=1e-12)
    error = abs(model["metrics"]["auc"]["value"] - exact["models"]["m"]["metrics"]["auc"]["value"])
    assert 0 < error <= model["rounding"]["auc_error_bound"] < 1e-5
    duel, exact_duel = (each["comparisons"]["c"] for each in (found, exact))
    error = abs(duel["metrics"]["auc_difference"]["value"] - exact_duel["metrics"]["auc_difference"]["value"])
    assert 0 < error <= duel["rounding"]["auc_error_bound"]
    page = built.files["report.html"].read_text("utf-8")
    assert "rounded to 6 significant digits" in page and "rounded to 3 significant digits" in page


@pytest.mark.parametrize("repeats", [255, 256, 70_000])
def test_counts_in_short_integers_never_overflow(repeats):
    """Each class has `repeats` rows at 0.2 and at 0.5. One more event has 0.9."""
    tied = np.repeat([0.2, 0.5], repeats)
    tally = tally_of(ValueCounts.of(np.append(tied, 0.9)), ValueCounts.of(tied.copy()), True)
    assert tally.everyone.rows.tolist() == [1, 2 * repeats, 2 * repeats]
    assert tally.events.pooled(np.array([0])).rows.tolist() == [2 * repeats + 1]
    assert (ValueCounts.of(tied.copy()) + ValueCounts.of(tied.copy())).mass.squares.tolist() == [2 * repeats] * 2
    assert tally.flagged[-1] == tally.total.weight == 4 * repeats + 1


@pytest.mark.parametrize("higher_is_event", [True, False])
@pytest.mark.parametrize("sizes", [(0, 0), (0, 40), (40, 0), (30, 3000), (3000, 3000)])
def test_the_sum_of_two_tallies_is_that_of_their_rows(sizes, higher_is_event):
    rng = np.random.default_rng(3)
    scores = [rng.integers(low, low + 9, size) / 2 for low, size in zip((-6, -2), sizes, strict=True)]
    events = [rng.random(size) < 0.5 for size in sizes]
    parts = (
        tally_of(ValueCounts.of(own[is_event]), ValueCounts.of(own[~is_event]), higher_is_event)
        for own, is_event in zip(scores, events, strict=True)
    )
    whole = Tally.from_rows(np.concatenate(scores), np.concatenate(events), higher_is_event=higher_is_event)
    found = tally_sum(*parts)
    assert found.equals(whole)
    assert found.scores.tobytes() == whole.scores.tobytes()  # no -0.0


@pytest.mark.parametrize("distinct", [20, 10**9])
def test_a_feature_is_pooled_early_only_while_that_saves_memory(distinct, monkeypatch):
    monkeypatch.setattr(accumulators, "FEW_PENDING", 100)
    values = np.random.default_rng(4).integers(0, distinct, 1000).astype(float)
    group = accumulators.AccumulatorGroup(may_repeat=True)
    accumulator = accumulators.Accumulator(group)
    for batch in np.split(values, 20):
        accumulator.add(batch, None)
    assert group.pending == (100 if distinct == 20 else 850)
    group.settle()
    found = accumulator.value_counts()
    np.testing.assert_array_equal((found.values, found.mass.rows), np.unique(values, return_counts=True))
