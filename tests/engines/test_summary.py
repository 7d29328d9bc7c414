"""A dataset with more rows than `max_groups`: what leaves the engine, what rounding spares, and stored reports."""

import json
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
import yaml
from scipy.special import expit, softmax
from scipy.stats import norm
from sklearn import metrics
from typer.testing import CliRunner

import reportgen
from reportgen import pipeline
from reportgen.cli.app import app
from reportgen.sources.aggregate import count_dataset
from reportgen.sources.engines import planning
from reportgen.sources.engines.relation import Relation
from tests.support import engine_cases
from tests.support.warehouse import small

duckdb = pytest.importorskip("duckdb")
pytest.importorskip("sqlalchemy")


@pytest.fixture(autouse=True)
def url(monkeypatch):
    monkeypatch.setenv("DUCK", "duckdb:///:memory:")


def duck(sql, max_groups=1000):
    return {"sql": sql, "url_env": "DUCK", "max_groups": max_groups}


def stored(frame, tmp_path):
    frame.to_parquet(tmp_path / "rows.parquet")
    return duck(f"SELECT * FROM '{tmp_path / 'rows.parquet'}'")


def counted(config):
    return count_dataset(pipeline.read_config(config), "d")


@pytest.fixture
def fetched(monkeypatch):
    """How many records each query has returned."""
    sizes = []
    batches = Relation.batches

    def counting(*arguments, **more):
        sizes.append(0)
        for cells in batches(*arguments, **more):
            sizes[-1] += len(cells[0])
            yield cells

    monkeypatch.setattr(Relation, "batches", counting)
    return sizes


def uniform(salt):
    return f"(hash(i, {salt}) % 1000000007 / 1000000007)"


def test_what_leaves_the_engine_does_not_grow_with_the_rows(fetched):
    """Every column but the region has a value of its own in each row. One region's risk is twice its score."""
    totals = []
    for rows in (100_000, 400_000):
        sql = f"""SELECT *, {uniform(0)} < pd * (1 + (i % 2)) AS bad FROM (
            SELECT i, 0.1 + 0.2 * {uniform(1)} AS pd, pd + 0.002 * {uniform(2)} AS other, 1 + {uniform(3)} AS w,
                100 + 200 * {uniform(4)} AS income, {uniform(5)} AS age, 'r' || i % 2 AS region,
                timestamp '2026-01-01' + to_seconds({uniform(6)} * 5e6) AS scored FROM range({rows}) AS t(i))"""
        source = duck(sql, 5000) | {"where": {"age": {"min": 0.1}}}
        settings = {"models": {"m": "pd", "n": "other"}, "weight": "w", "period": "scored", "sections": ["summary"]}
        fetched.clear()
        results = reportgen.evaluate(small(source, segments=["region"], features=["income"], **settings))
        assert results["diagnosis"]["causes"][0]["where"][0]["level"] == "r1"
        assert results["datasets"]["d"]["rows_read"] == rows
        assert max(fetched) < 20_000
        totals.append(sum(fetched))
    assert totals[1] < 1.2 * totals[0]


AMOUNT = {"outcome": {"column": "cost", "kind": "amount"}, "models": {"m": "premium"}}
CLASSES = {
    "outcome": {"column": "tier", "kind": "class", "classes": ["a", "b", "c"]},
    "models": {"m": {"columns": {name: f"p_{name}" for name in "abc"}}},
}


def every_kind(rows):
    return f"""SELECT *, 1 - p_a - p_b AS p_c, {uniform(0)} < pd AS bad,
        premium * years * (2 + {uniform(7)}) AS cost FROM (
        SELECT i, 0.1 + 0.02 * {uniform(1)} AS pd, 100 + 9 * {uniform(2)} AS premium, 0.5 + {uniform(3)} AS years,
            0.4 + 0.1 * {uniform(4)} AS p_a, 0.3 + 0.1 * {uniform(5)} AS p_b, ['a', 'b', 'c'][1 + i % 3] AS tier,
            'r' || i % 2 AS region, i // 4 AS who FROM range({rows}) AS t(i))"""


@pytest.mark.parametrize("settings", [AMOUNT | {"exposure": "years"}, CLASSES, {"split": "region"}])
def test_nor_does_it_for_amounts_classes_or_a_split(fetched, tmp_path, settings):
    totals = []
    for rows in (20_000, 80_000):
        fetched.clear()
        config = small(duck(every_kind(rows)), sections=["summary"]) | settings
        reportgen.build(config, out=tmp_path / str(rows), formats="json")
        totals.append(sum(fetched))
    assert totals[1] < 1.2 * totals[0] < 10_000


def test_nor_does_it_where_subjects_repeat(fetched):
    """Each of 4,096 buckets has at most ten bands, nine bounds and two outcomes."""
    results = reportgen.evaluate(small(duck(every_kind(400_000)), id="who", sections=["summary"]))
    assert results["datasets"]["d"]["models"]["m"]["subjects"] == 100_000
    assert sum(fetched) < 4096 * 19 * 2


def panel(subjects=8000, months=6):
    """A subject's score and risk persist, and so does what the challenger knows of it."""
    rng = np.random.default_rng(5)

    def persistent(share):
        own = rng.normal(size=subjects).repeat(months)
        return share**0.5 * own + (1 - share) ** 0.5 * rng.normal(size=subjects * months)

    score, hidden, noise = persistent(0.9), persistent(0.8), persistent(0.6)
    shares = softmax(np.column_stack((score, -score, noise)), axis=1)
    columns = {
        "who": np.where(rng.random(len(score)) < 0.05, None, np.arange(subjects).repeat(months).astype(str)),
        "month": np.tile([f"2026-0{month + 1}" for month in range(months)], subjects),
        "pd": expit(score - 2),
        "other": expit(score + 0.1 * hidden + 0.2 * noise - 2),
        "bad": norm.cdf(hidden) < expit(score - 2),
        "premium": 100 * np.exp(score / 2),
        "tariff": 100 * np.exp(score / 2 + 0.1 * noise),
        "cost": 100 * np.exp(score / 2 + 0.6 * hidden - 0.18),
        "tier": np.array(list("abc"))[(norm.cdf(hidden)[:, None] > shares.cumsum(axis=1)[:, :2]).sum(axis=1)],
    }
    return pd.DataFrame(columns | {f"p_{name}": shares[:, at] for at, name in enumerate("abc")})


@pytest.mark.parametrize(
    "settings",
    [{"models": {"m": "pd", "n": "other"}}, AMOUNT | {"models": {"m": "premium", "n": "tariff"}}, CLASSES],
    ids=["binary", "amount", "class"],
)
def test_design_effects_from_bands_are_within_a_twentieth_of_those_from_the_rows(tmp_path, settings):
    def effects(source):
        config = small(source, cluster="who", period="month", sections=["data"]) | settings
        found = reportgen.build(config, out=tmp_path / "out", formats="json").study.datasets["d"]
        pools = [found.dependence["m"].whole, found.dependence["m"].of(["2026-02", "2026-03"])]
        pools += [each.design_effect for each in found.pair_sums.values()]
        figures = [value for each in pools for value in (each.ranking, each.calibration, each.slope)]
        return [*figures, *(each.difference_effect for each in found.pairs.values())], [each.subjects for each in pools]

    ours, subjects = effects(stored(panel(), tmp_path))
    exact, exact_subjects = effects({"path": str(tmp_path / "rows.parquet")})
    assert min(exact) > 1.1
    assert ours == pytest.approx(exact, rel=0.05)
    assert subjects == exact_subjects


@pytest.mark.parametrize(("level", "error"), [(0, 300), (0, 0.5), (10_000, 20)], ids=["noisy", "precise", "narrow"])
def test_an_averaged_amount_keeps_its_total_and_its_errors(tmp_path, level, error):
    rng = np.random.default_rng(4)
    premium = level + rng.uniform(100, 400, 30_000)
    years = rng.uniform(0.1, 1, len(premium))
    frame = pd.DataFrame({"premium": premium, "years": years, "cost": years * rng.normal(premium, error)})
    source = stored(frame, tmp_path)
    built = reportgen.build(small(source, exposure="years") | AMOUNT, out=tmp_path / "out", formats="html")
    found = built.results["datasets"]["d"]["models"]["m"]["metrics"]
    errors = frame.cost / years - premium
    assert found["mean_actual"]["value"] == pytest.approx(frame.cost.sum() / years.sum(), rel=1e-12)
    assert found["rmse"]["value"] == pytest.approx(np.average(errors**2, weights=years) ** 0.5, rel=0.002)
    assert found["mae"]["value"] == pytest.approx(np.average(errors.abs(), weights=years), rel=0.002)
    assert found["bias"]["se"] == pytest.approx(np.hypot.reduce(years * errors) / years.sum(), rel=0.005)
    slope = np.polyfit(premium, frame.cost / years, 1, w=years**0.5)[0]
    assert found["calibration_slope"]["value"] == pytest.approx(slope, rel=0.001)
    assert "the engine averaged the outcomes" in built.files["report.html"].read_text("utf-8")
    assert reportgen.verify(built.folder, recompute=True).recomputed


def test_small_outcomes_keep_their_deviance_and_close_models_their_order(tmp_path):
    rng = np.random.default_rng(8)
    premium = rng.lognormal(5, 0.3, 30_000)
    frame = pd.DataFrame({"premium": premium, "cost": premium * rng.gamma(0.4, 2.5, len(premium))})
    frame["tariff"] = premium * rng.normal(1, 0.001, len(premium))
    config = small(stored(frame, tmp_path), sections=["errors", "comparison"]) | AMOUNT
    found = reportgen.evaluate(config | {"models": {"m": "premium", "n": "tariff"}})["datasets"]["d"]
    expected = metrics.mean_gamma_deviance(frame.cost, premium)
    assert found["models"]["m"]["metrics"]["gamma_deviance"]["value"] == pytest.approx(expected, rel=0.002)
    assert [band["rows"] for band in found["comparisons"]["n"]["double_lift"]] == pytest.approx([3000] * 10, rel=0.25)


def test_a_floor_on_the_classes_auc_is_judged_without_a_faulty_group(tmp_path):
    frame = panel(2000).assign(region=np.tile(list("NSW"), 4000))
    frame.loc[frame.region == "W", "tier"] = np.random.default_rng(9).choice(list("abc"), 4000)
    settings = CLASSES | {"segments": ["region"], "policy": {"metrics": {"macro_auc": {"floor": 0.8}}}}
    sources = (stored(frame, tmp_path), {"path": str(tmp_path / "rows.parquet")})
    ours, exact = (reportgen.evaluate(small(each) | settings)["diagnosis"] for each in sources)
    assert ours["causes"][0]["where"][0]["level"] == "W"
    assert ours["rest_status"] == exact["rest_status"]


@pytest.mark.parametrize("grades", [None, [0.12, 0.33, 0.47]])
def test_no_facility_is_moved_to_another_segment_of_the_ecbs(tmp_path, grades):
    rng = np.random.default_rng(6)
    estimated = rng.choice(grades, 20_000) if grades else rng.random(20_000).round(5)
    frame = pd.DataFrame({"premium": estimated, "cost": rng.normal(estimated, 0.4).clip(0, 1.1).round(4)})
    settings = AMOUNT | {"outcome": {"column": "cost", "kind": "lgd"}, "sections": ["gauc"]}
    sources = (stored(frame, tmp_path), {"path": str(tmp_path / "rows.parquet")})
    ours, exact = (reportgen.evaluate(small(each) | settings)["datasets"]["d"]["models"]["m"] for each in sources)
    assert ours["contingency"] == exact["contingency"]


def test_the_losses_and_places_of_classes_are_exact_however_the_probabilities_are_rounded(tmp_path):
    frame = panel(2000)
    shares = frame[["p_a", "p_b", "p_c"]].to_numpy()
    results = reportgen.evaluate(small(stored(frame, tmp_path), sections=["summary"]) | CLASSES)
    model = results["datasets"]["d"]["models"]["m"]
    expected = {
        "log_loss": metrics.log_loss(frame.tier, shares),
        "brier": ((shares - pd.get_dummies(frame.tier).to_numpy()) ** 2).sum(axis=1).mean(),
        "top_2_accuracy": metrics.top_k_accuracy_score(frame.tier, shares, k=2),
        "mcc": metrics.matthews_corrcoef(frame.tier, np.array(list("abc"))[shares.argmax(axis=1)]),
    }
    assert model["rounding"]["significant_digits"] == 3
    assert {name: model["metrics"][name]["value"] for name in expected} == pytest.approx(expected, rel=1e-9)
    auc = metrics.roc_auc_score(frame.tier, shares, multi_class="ovo")
    assert model["metrics"]["hand_till_auc"]["value"] == pytest.approx(auc, abs=1e-4)


@pytest.mark.parametrize(
    ("settings", "column", "wrong", "message"),
    [
        (CLASSES, "p_b", "1.25", 'holds "1.25", which is not a probability'),
        (CLASSES, "p_c", "-0.5", 'holds "-0.5", which is not a probability'),
        (CLASSES, "tier", "'d'", "is not under outcome.classes"),
        (AMOUNT, "cost", "1e300", "is beyond"),
        (AMOUNT, "premium", "'inf'::double", "is infinite"),
    ],
)
def test_a_wrong_amount_or_class_is_not_lost_in_its_group(settings, column, wrong, message):
    sql = f"SELECT * REPLACE (CASE WHEN who = 7 THEN {wrong} ELSE {column} END AS {column}) FROM ({every_kind(4000)})"
    with pytest.raises(reportgen.DataError, match=message):
        reportgen.evaluate(small(duck(sql)) | settings)


def test_a_level_that_the_engine_picks_out_is_recomputed_and_names_no_other(tmp_path):
    region = "CASE WHEN who % 2 = 0 THEN upper(region) ELSE region END"
    spelt = f"SELECT * REPLACE ({region} AS region) FROM ({every_kind(4000)})"
    duckdb.sql(f"COPY ({spelt}) TO '{tmp_path / 'rows.parquet'}'")
    source = duck(f"SELECT * FROM '{tmp_path / 'rows.parquet'}'")
    built = reportgen.build(small(source, split="region", sections=["summary"]), out=tmp_path / "out", formats="json")
    first = min(built.folder.glob("*/manifest.json")).parent
    assert json.loads((first / "results.json").read_text())["datasets"]["d"]["rows_read"] == 2000
    assert "'r1'" not in (first / "manifest.json").read_text().lower()
    assert reportgen.verify(first, recompute=True).recomputed


@pytest.mark.parametrize("kind", ["float64", "float32", "text"])
@pytest.mark.parametrize(
    ("model", "written"),
    [({}, lambda p: p), ({"percent": True}, lambda p: 100 * p), ({"probability_of": "non_event"}, lambda p: 1 - p)],
)
def test_no_row_is_rounded_across_a_cutoff_a_grade_or_a_sentinel(tmp_path, kind, model, written):
    rng = np.random.default_rng(1)
    near = np.repeat([0.0005, 0.1, 0.3, 0.7], 600) + rng.integers(-200, 200, 2400) * 2e-6 * (rng.random(2400) < 0.9)
    cells = np.round(written(np.concatenate([near, rng.random(12_000), [0.0, 1.0]])), 6)
    frame = pd.DataFrame({"pd": cells.astype(str if kind == "text" else kind), "bad": rng.random(len(cells)) < 0.3})
    model = model | {"column": "pd", "cutoff": 0.3, "sentinels": round(written(0.7), 6)}
    settings = {"models": {"m": model}, "master_scale": {"A": 0.1, "B": 0.5, "C": 1}}
    ours = counted(small(stored(frame, tmp_path), **settings)).models["m"]
    theirs = counted(small({"path": str(tmp_path / "rows.parquet")}, **settings)).models["m"]

    def figures(counts):
        scores = counts.whole.tally.scores
        at = (scores >= 0.3, scores > 0.3, scores == 0, scores == 1)
        grades = {name: each.tally.total.rows for name, each in counts.grades.items()}
        return [counts.whole.tally.everyone.rows[each].sum() for each in at], grades, counts.excluded

    assert (ours.digits, theirs.digits) == (3, None)
    assert figures(ours) == figures(theirs)
    assert theirs.excluded["sentinel_score"] > 20


def test_scores_of_any_size_keep_their_digits(tmp_path):
    rng = np.random.default_rng(2)
    scores = rng.uniform(1, 1.2, 6000) * rng.choice([-1e12, -1, 1e-30, 1e3, 1e40], 6000)
    frame = pd.DataFrame({"pd": np.append(scores, 0), "bad": rng.random(6001) < 0.3})
    model = {"column": "pd", "kind": "score", "higher_means": "event"}
    found = counted(small(stored(frame, tmp_path), models={"m": model})).models["m"]
    expected = sorted(set(engine_cases.to_digits(frame.pd, found.digits)), reverse=True)
    assert found.whole.tally.scores == pytest.approx(expected, rel=1e-14, abs=0)


def test_a_comparison_of_rounded_scores_is_well_within_its_standard_error(tmp_path):
    """A scorecard's points span less than one power of ten, so each digit that they lose costs much."""
    frame = engine_cases.loans(20_000)
    settings = {"outcome": "y", "use": "ranking", "sections": ["comparison"]} | engine_cases.BOTH
    sources = (stored(frame, tmp_path), {"path": str(tmp_path / "rows.parquet")})
    ours, exact = (
        reportgen.evaluate(small(each, **settings))["datasets"]["d"]["comparisons"]["card"] for each in sources
    )
    assert ours["rounding"]["significant_digits"] == 3
    found, true = (each["metrics"]["auc_difference"] for each in (ours, exact))
    assert found["value"] == pytest.approx(true["value"], abs=true["se"] / 20)
    assert found["se"] == pytest.approx(true["se"], rel=0.01)


def test_a_likely_sentinel_is_named_unrounded():
    sql = f"SELECT CASE WHEN i < 900 THEN 9999 ELSE 300 + 500 * {uniform(1)} END pd, i % 2 bad FROM range(9000) AS t(i)"
    model = {"column": "pd", "kind": "score", "higher_means": "event"}
    results = reportgen.evaluate(small(duck(sql), models={"m": model}, sections=["summary"]))
    assert "sentinels: [9999]" in str(results["warnings"])


@pytest.mark.parametrize("cell", ["replace(round(i / 4000, 5)::text, '.', ',')", "round(i / 40, 3)::text || '%'"])
def test_text_that_is_not_plain_is_left_to_cleaning(cell):
    found = counted(small(duck(f"SELECT {cell} AS pd, i % 2 AS bad FROM range(4000) AS t(i)"))).models["m"]
    assert found.digits is None
    assert found.whole.tally.scores == pytest.approx(np.arange(4000)[::-1] / 4000)


@pytest.mark.parametrize(
    ("column", "wrong", "message"),
    [
        ("pd", "1.0000123", r'holds "1.0000123", which is not a probability.* Likewise a row .* and 1 more'),
        ("pd", "'inf'::double", "is infinite"),
        ("w", "-0.25", 'holds "-0.25", which is a negative weight'),
        ("w", "NULL", "is a missing weight"),
        ("day", "'2026-02-30 10:00'", "2026-02-30"),
    ],
)
def test_three_wrong_cells_are_not_lost_in_their_groups(column, wrong, message):
    cells = {"pd": uniform(1), "w": f"1 + {uniform(2)}", "day": "'2026-02-' || (10 + i % 19)"}
    cells[column] = f"CASE WHEN i < 3 THEN {wrong} ELSE {cells[column]} END"
    chosen = ", ".join(f'{cell} AS "{name}"' for name, cell in cells.items())
    with pytest.raises(reportgen.DataError, match=message):
        counted(small(duck(f"SELECT {chosen}, 1 AS bad FROM range(4000) AS t(i)"), weight="w", period="day"))


@pytest.fixture
def execute(tmp_path, monkeypatch):
    monkeypatch.setenv("WAREHOUSE_URL", f"sqlite:///{tmp_path}/t.db")
    with closing(sqlite3.connect(tmp_path / "t.db", isolation_level=None)) as database:
        database.execute("""CREATE TABLE t AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n
            WHERE i < 2000) SELECT i * 7919 % 2003 < i AS bad, i / 2003.0 AS pd, '2026-01' AS month FROM n""")
        yield database.executescript


TABLE = {"table": "t", "url_env": "WAREHOUSE_URL"}


def test_a_released_report_is_recomputed_by_the_query_that_it_recorded(execute, tmp_path, monkeypatch):
    """The two hashes are those that the first release stored for this table."""
    built = reportgen.build(small(TABLE, sections=["summary"]), out=tmp_path / "out", formats="json")
    manifest = json.loads(built.files["manifest.json"].read_text())
    assert manifest["queries"]["d"]["sha256"] == "260b96ff655eac73bdc157b89debe8944c7159c6a6706c1a48dae6ef1fe1753a"
    assert manifest["inputs"][0]["sha256"] == "f3e383875daf84374666974cc4e9705dbaeba3a6ac9e2539aa79986ed2f4bcb3"
    monkeypatch.setattr(planning, "MAX_GROUPS", 1000)
    assert counted(small(TABLE)).read_log.readings[0].plan
    assert reportgen.verify(built.folder, recompute=True).recomputed


def test_a_summary_is_recomputed_with_its_own_digits_in_any_order(execute, tmp_path, monkeypatch):
    config = small(TABLE | {"max_groups": 1000}, sections=["summary"])
    built = reportgen.build(config, out=tmp_path / "out", formats="json")
    execute("CREATE TABLE u AS SELECT * FROM t ORDER BY bad; DROP TABLE t; ALTER TABLE u RENAME TO t")
    monkeypatch.setattr(planning, "FEWEST_DIGITS", 2)
    monkeypatch.setattr("reportgen.sources.engines.database.GROUPS_IN_A_BATCH", 70)
    assert reportgen.verify(built.folder, recompute=True).recomputed
    execute("UPDATE t SET pd = 0.5 WHERE rowid = 1")
    with pytest.raises(reportgen.VerificationError, match="no longer gives the counts"):
        reportgen.verify(built.folder, recompute=True)


def test_an_archive_is_not_restated_when_its_table_outgrows_the_limit(execute, tmp_path, monkeypatch):
    monkeypatch.setattr(planning, "MAX_GROUPS", 3000)
    file = tmp_path / "report.yaml"
    file.write_text(yaml.safe_dump(small(TABLE, period="month", report="monitoring", sections=["status"])))
    for change in ("", "INSERT INTO t SELECT bad, pd * 0.999, '2026-02' FROM t"):
        execute(change)
        run = CliRunner().invoke(app, ["run", str(file), "--out", str(tmp_path / "archive"), "--format", "json"])
        assert run.exit_code == 0, run.output
    assert json.loads((tmp_path / "archive/report/2026-02/r1/results.json").read_text())["restated"] == []
    assert counted(yaml.safe_load(file.read_text())).models["m"].digits == 3
