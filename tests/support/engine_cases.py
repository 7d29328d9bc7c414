"""One synthetic book of loans, and a config for each kind of count. Every engine must give the figures of its rows."""

import json
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit, softmax

import reportgen
from reportgen.bundle.comparison import leaves
from tests.support.warehouse import VARIANTS, config_for, differences

TIERS = ("low", "mid", "top")


def loans(rows=3000, seed=3):
    """Brokers' loans with a high income go bad far more often than `p` says. Borrowers recur, month after month."""
    rng = np.random.default_rng(seed)
    p = expit(rng.normal(-1.8, 1, rows))
    channel = rng.choice(["Branch", "Online", "Broker"], rows)
    income = np.where(rng.random(rows) < 0.1, np.nan, rng.lognormal(10, 0.5, rows))
    day = pd.Timestamp("2026-01-01") + pd.to_timedelta(rng.integers(0, 120, rows), "D")
    y = rng.random(rows) < expit(logit(p) + 1.5 * (channel == "Broker") + (income > 35_000))
    grade = np.array(list("ABC"))[np.searchsorted([0.1, 0.3], p)]
    columns = {
        "who": [f"b{number}" for number in rng.integers(0, rows // 4, rows)],
        "scored": day.strftime("%Y-%m-%d"),
        "y": np.where(rng.random(rows) < 0.02, np.nan, y),
        "bad_on": np.where(y, (day + pd.to_timedelta(rng.integers(0, 55, rows), "D")).strftime("%Y-%m-%d"), None),
        "p": np.where(rng.random(rows) < 0.02, np.nan, p),
        "points": np.where(rng.random(rows) < 0.03, 9999, 600 - 40 * logit(p) + rng.normal(0, 20, rows)),
        "w": np.where(rng.random(rows) < 0.02, 0, rng.uniform(0.5, 2, rows)),
        "ead": rng.lognormal(8, 1, rows),
        "income": income,
        "channel": channel,
        "region": rng.choice(["North", "South"], rows),
        "sex": rng.choice(["F", "M"], rows),
        "arm": rng.choice(["Mailed", "Control"], rows),
        "build": np.where((day.month > 2) ^ (rng.random(rows) < 0.05), "v2", "v1"),
        "grade": grade,
        "agency": np.where(rng.random(rows) < 0.2, "B", grade),
    }
    years = np.where(rng.random(rows) < 0.02, 0, rng.uniform(0.2, 1, rows))
    shares = softmax(rng.normal(0, 1.5, (rows, 3)), axis=1)
    tier = (rng.random(rows)[:, None] > shares.cumsum(axis=1)).sum(axis=1)
    shares[rng.random(rows) < 0.02] *= 0.9
    coarse = shares.round(1) + 0.1
    columns |= {
        "years": years,
        "cost": columns["y"] * years * rng.gamma(2, 500, rows),
        "premium": 1000 * columns["p"],
        "tariff": 1000 * p * rng.lognormal(0, 0.2, rows),
        "loss": np.clip(p + rng.normal(0, 0.3, rows), 0, 1).round(2),
        "tier": np.where(rng.random(rows) < 0.02, None, np.array(TIERS)[tier]),
        "likeliest": np.array(TIERS)[shares.argmax(axis=1)],
        "first_guess": rng.choice(TIERS, rows),
        "confidence": shares.max(axis=1),
        **{f"p_{name}": np.where(rng.random(rows) < 0.01, np.nan, shares[:, at]) for at, name in enumerate(TIERS)},
        **{f"q_{name}": coarse[:, at] / coarse.sum(axis=1) for at, name in enumerate(TIERS)},
    }
    return pd.DataFrame(columns)


LOANS = loans()
POINTS = {"column": "points", "kind": "score", "higher_means": "non_event", "sentinels": 9999}
BOTH = {"models": {"m": {"column": "p", "cutoff": 0.2}, "card": POINTS}}
SLICED = {"segments": ["channel", "region"], "features": ["income"]}
MONITORED = {"report": "monitoring", "period": "scored", "baseline": {"from": "2026-01", "to": "2026-01"}}
SCALE = {name: {"pd": pd_} for name, pd_ in zip("ABC", (0.06, 0.18, 0.4), strict=True)}
CASES = {
    "diagnosis": BOTH | SLICED | {"weight": "w", "period": "scored"},
    "clusters": BOTH | {"cluster": "who", "period": "scored", "use": "ranking"},
    "treatment": {
        "report": "business",
        "models": {"m": {"column": "p", "kind": "uplift"}},
        "treatment": {"column": "arm", "treated": "Mailed"},
        "segments": ["region"],
        "cluster": "who",
    },
    "fairness": BOTH | {"use": "ranking", "fairness": [{"column": ["sex", "region"], "reference": ["M", "North"]}]},
    "versions": BOTH | SLICED | MONITORED | {"version_column": "build", "id": "who"},
    "vintages": MONITORED
    | {"as_of": "2026-05-31", "outcome": {"column": "y", "horizon_months": 2, "date": "bad_on"}, "weight": "w"}
    | {"sections": ["vintages"], "master_scale": {"A": 0.1, "B": 0.3, "C": 1}, "id": "who"},
    "rating": {"report": "rating", "grade": "grade", "master_scale": SCALE, "period": "scored", "id": "who"}
    | {"exposure": "ead", "outside_grade": "agency", "weight": "w"},
    "split": {"split": "region", "use": "ranking", "id": "who"} | SLICED,
    "amount": SLICED
    | {"outcome": {"column": "cost", "kind": "amount"}, "models": {"m": "premium", "n": "tariff"}}
    | {"exposure": "years", "weight": "w", "period": "scored", "cluster": "who"},
    "spend": {"outcome": {"column": "cost", "kind": "amount", "blank": "non_event"}, "report": "business"}
    | {"models": {"m": {"column": "premium", "kind": "uplift"}}, "treatment": {"column": "arm", "treated": "Mailed"}},
    "lgd": MONITORED | {"outcome": {"column": "loss", "kind": "lgd"}, "exposure": "ead", "segments": ["region"]},
    "classes": SLICED
    | {"outcome": {"column": "tier", "kind": "class", "classes": TIERS}, "period": "scored"}
    | {"models": {each: {"columns": {name: f"{each}_{name}" for name in TIERS}} for each in "pq"}},
    "labels": MONITORED
    | {"outcome": {"column": "tier", "kind": "class", "classes": TIERS}, "weight": "w"}
    | {"models": {"m": {"column": "confidence", "predicted": "likeliest"}, "n": "first_guess"}},
}
SHOWS = {
    "diagnosis": "causes",
    "clusters": "design_effect",
    "treatment": "qini",
    "fairness": "fairness",
    "versions": "other_version",
    "vintages": "vintages",
    "rating": "exposure",
    "split": "auc",
    "amount": "ordered_gini",
    "spend": "qini",
    "lgd": "loss_capture_ratio",
    "classes": "hand_till_auc",
    "labels": "mcc",
}
"""A key that each case's results must hold, or the comparison would prove nothing."""
VARIED = ("diagnosis", "treatment", "vintages", "split", "amount", "classes")
"""The cases that between them use every kind of expression in a part's query."""


def table_sql(name, frame):
    columns = (
        f"{column} {'double precision' if kind == 'float64' else 'text'}" for column, kind in frame.dtypes.items()
    )
    return f"CREATE TABLE {name} ({', '.join(columns)})"


def tables():
    return {"loans": LOANS, **joined_tables()}


def records(frame):
    return frame.astype(object).where(frame.notna(), None).to_numpy().tolist()


def config_of(case, source):
    return {"title": "Loans", "outcome": "y", "models": {"m": "p"}, "datasets": {"loans": source}} | CASES[case]


@cache
def expected(case):
    return reportgen.evaluate(config_of(case, {}), {"loans": LOANS})


def in_parts(source, monkeypatch):
    """The source, counted in parts as a large one is, but with no rounding or averaging."""
    monkeypatch.setattr("reportgen.sources.engines.planning.ERROR_CELLS", 10**9)
    monkeypatch.setattr("reportgen.sources.subjects.FEW_SCORES", 10**9)
    monkeypatch.setattr("reportgen.sources.engines.planning._digits", lambda *_: None)
    return source | {"max_groups": 1000}


def to_digits(values, digits, certainty=None):
    """Round by way of text, which shares nothing with the engines' arithmetic."""
    return [
        certainty - float(f"{certainty - each:.{digits}g}")
        if certainty and each > certainty / 2
        else float(f"{each:.{digits}g}")
        for each in values
    ]


def check_rounding(source, folder):
    """The figures are those of the rounded rows, and AUC is within the printed bound of the true one."""
    settings = {"title": "Loans", "outcome": "y", "models": {"m": "p"}, "weight": "w", "use": "ranking"}
    settings |= {"segments": ["region"], "features": ["income"], "period": "scored"}
    built = reportgen.build(
        settings | {"datasets": {"loans": source | {"max_groups": 1000}}}, out=folder / "r", formats="html"
    )
    rounded = LOANS.assign(p=np.round(to_digits(LOANS.p, 3, 1), 12), income=to_digits(LOANS.income, 3))
    theirs = reportgen.evaluate(settings, {"loans": rounded})
    assert {keys[-1] for keys in differences(built.results, theirs)} <= {
        "rounding",
        "significant_digits",
        "auc_error_bound",
    }
    model = built.results["datasets"]["loans"]["models"]["m"]
    used = LOANS.dropna(subset=["y", "p"])
    events, others = used[used.y == 1], used[used.y == 0]
    auc = (
        events.w
        @ np.greater.outer(events.p.to_numpy(), others.p.to_numpy())
        @ others.w.to_numpy()
        / events.w.sum()
        / others.w.sum()
    )
    assert 0 < abs(model["metrics"]["auc"]["value"] - auc) <= model["rounding"]["auc_error_bound"] < 0.002
    page = " ".join(built.files["report.html"].read_text("utf-8").split())
    assert "rounded to 3 significant digits. Every row still counts, and the rounding can move AUC by at most" in page
    assert "rounded by the engine to 3 significant digits" in page
    assert reportgen.verify(built.folder, recompute=True).recomputed


def joined_tables():
    """Late outcomes and a rival's scores, with lines that are missing, repeated, in conflict and of strangers."""
    late = LOANS[["who", "y"]].assign(month=LOANS.scored.str[:7].str.replace("-", ""), state="final")[300:]
    late = pd.concat(
        [late, late[:200].assign(y=1.0, state="draft"), late[:9].assign(who="stranger"), late[:5].assign(who=None)]
    )
    rival = LOANS.drop_duplicates("who")[["who", "p"]][50:].assign(who=lambda frame: " " + frame.who)
    return {"late": late, "rival": pd.concat([rival, rival[:30], rival[20:60].assign(p=0.5)])}


def check_joins(source, folder):
    """The same counts and figures as from files. The engine must hold the `joined_tables`."""
    for name, frame in tables().items():
        frame.to_csv(folder / f"{name}.csv", index=False)

    def built(name, place, late, rival):
        join = {"outcome": late | {"columns": {"scored": "month"}, "where": {"state": "final"}}, "models": {"n": rival}}
        dataset = place | {"join": join, "where": {"income": {"above": 15_000}, "sex": "F"}}
        settings = {"title": "Loans", "outcome": "y", "models": {"m": "p", "n": "p"}, "id": "who", "period": "scored"}
        return reportgen.build(
            settings | {"datasets": {"loans": dataset}, "use": "ranking"}, out=folder / name, formats="json"
        )

    ours = built("engine", source, {"table": "late"}, {"table": "rival"})
    theirs = built("files", *({"path": str(folder / f"{name}.csv")} for name in ("loans", "late", "rival")))
    counts = [
        [vars(join) | {"name": ""} for join in each.study.datasets["loans"].read_log.joins] for each in (ours, theirs)
    ]
    assert counts[0] == counts[1]
    assert all(value for join in counts[1] for value in join.values() if type(value) is int)
    assert differences(ours.results["datasets"], theirs.results["datasets"]) == {}
    return ours


def check(case, source, folder):
    if case == "split":
        built = [
            reportgen.build(config_of(case, place), frames, folder / name, "json")
            for name, place, frames in (("engine", source, None), ("frame", {}, {"loans": LOANS}))
        ]
        ours, theirs = (
            {path.parent.name: json.loads(path.read_text()) for path in each.folder.glob("*/results.json")}
            for each in built
        )
        assert len(ours) == 2
    else:
        ours, theirs = reportgen.evaluate(config_of(case, source)), expected(case)
    assert any(SHOWS[case] in keys and value for keys, value in leaves(dict(theirs)))
    assert differences(ours, theirs) == {}


def check_averaging(source):
    """With rounded predictions, averaged outcomes and subjects in bands, the figures stay close to the rows'."""
    config = config_of("amount", source | {"max_groups": 1000}) | {"sections": ["data"]}
    ours, theirs = (
        next(iter(each["datasets"]["loans"]["models"].values()))
        for each in (reportgen.evaluate(config), expected("amount"))
    )
    assert ours["rounding"]["significant_digits"] == 3
    assert ours["design_effect"] == pytest.approx(theirs["design_effect"], rel=0.05)
    for name in ("oe_ratio", "gini", "rmse"):
        assert ours["metrics"][name]["value"] == pytest.approx(theirs["metrics"][name]["value"], rel=0.002)


class ServerChecks:
    """The tests of a database server that holds the `tables`, and the portfolio as `scores`."""

    scores: dict

    @property
    def loans(self):
        return self.scores | {"table": "loans"}

    @pytest.mark.parametrize("variant", VARIANTS)
    def test_figures_are_those_of_the_csv(self, from_csv, variant):
        assert differences(reportgen.evaluate(config_for(self.scores, variant)), from_csv(variant)) == {}

    @pytest.mark.parametrize("case", VARIED)
    def test_every_count_in_parts_is_that_of_the_rows(self, tmp_path, monkeypatch, case):
        check(case, in_parts(self.loans, monkeypatch), tmp_path)

    def test_untidy_rows_in_parts(self, from_csv, monkeypatch):
        source = in_parts(self.scores, monkeypatch)
        assert differences(reportgen.evaluate(config_for(source)), from_csv("weighted")) == {}

    def test_joins(self, tmp_path):
        check_joins(self.loans, tmp_path)

    def test_rounding(self, tmp_path):
        check_rounding(self.loans, tmp_path)

    def test_averaging(self):
        check_averaging(self.loans)

    @pytest.mark.parametrize("case", CASES)
    def test_every_count_is_that_of_the_rows(self, tmp_path, case):
        check(case, self.loans, tmp_path)
