"""What a monitoring report and its email give their space to."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from tests.render.reading import built, words
from tests.support import months as by_month
from tests.support.samples import simulated

EMAIL = {"from": "a@example.com", "to": "b@example.com"}
MONITORED = {"report": "monitoring", "period": "month", "email": EMAIL}


def history(months, size=600, shift=0.0):
    """The last month's odds are shifted. A fifth of every month's rows are on the web."""
    names = pd.period_range(end="2026-12", periods=months, freq="M").astype(str)
    parts = [
        simulated(seed, size, shift=shift if name == names[-1] else 0.0).assign(month=name)
        for seed, name in enumerate(names, 1)
    ]
    rows = pd.concat(parts, ignore_index=True)
    return rows.assign(channel=np.where(rows.index % 5, "shop", "web"))


def monitored(folder, rows, **settings):
    baseline = history(1, 4000).drop(columns="month").assign(q=lambda rows: rows.p)
    return built(folder, {"development": baseline, "live": rows}, "html", **MONITORED | settings)


def headlines(report, section):
    return [words(caption) for caption in report.tree.iterfind(f".//*[@id='{section}']//figcaption")]


def email(report):
    return json.loads((report.folder / "email.json").read_text("utf-8"))["first"]


def test_an_alert_about_a_feature_opens_with_it_and_shows_it(tmp_path):
    rows = history(3)
    rows.loc[rows.month == "2026-12", "channel"] = np.where(np.arange(600) % 10 < 7, "web", "shop")
    report = monitored(tmp_path, rows, features=["channel"])

    move = "Cases whose channel is web have gone from 20% of the total to 70%"
    assert report.section("status").startswith(f"Status Amber {move}.")
    assert headlines(report, "status") == [move]
    assert email(report)["text"].startswith(move) and f'alt="{move}"' in email(report)["html"]


def test_the_breached_figure_is_the_large_chart_and_a_stable_score_gets_a_line(tmp_path):
    rows = history(3, 2000, shift=0.8)
    report = monitored(tmp_path, rows)

    last = rows[rows.month == "2026-12"]
    first = report.tree.find(".//*[@id='trends']//figure")
    assert "wide" in first.get("class")
    assert f"there were {100 * last.y.sum() / last.p.sum():.0f} events for every 100 predicted" in words(first)
    assert report.tree.find(".//*[@id='drift']//figure") is None
    assert report.tree.find(".//*[@id='drift']//table") is None


def test_the_table_reaches_the_observed_periods_behind_a_long_horizon(tmp_path):
    rows = history(18, 200)
    rows.loc[rows.month > "2025-12", "y"] = np.nan
    report = monitored(tmp_path, rows, outcome={"column": "y", "horizon_months": 12}, as_of="2026-12-31")

    printed = [words(row) for row in report.tree.iterfind(".//*[@id='trends']//tbody/tr")]
    assert ["waiting" in row for row in printed] == [True] * 3 + [False] * 6
    assert printed[3].startswith("Dec 2025 200 ")


def test_findings_the_version_a_challenger_and_green_groups_are_shown(tmp_path):
    rows = history(2, 2000)
    rows["q"] = (rows.p + np.random.default_rng(0).random(len(rows))) / 2
    report = monitored(
        tmp_path,
        rows,
        models={"old": "p", "new": "q"},
        segments=["channel"],
        master_scale={"A": 0.2, "B": 1},
        about={"version": "4.2"},
        review={"findings": [{"title": "The feed is undocumented"}, {"check": "segments", "owner": "Retail"}]},
    )

    assert report.results["status"] in ("green", "inconclusive")
    assert "Version 4.2" in report.text and "The feed is undocumented" in report.section("findings")
    assert "2 findings of the review are open" in report.section("status")
    others = report.section("others")
    assert f"the new model has a Gini of {2 * roc_auc_score(rows.y, rows.q) - 1:.2f}" in others
    assert "Channel: web 400 " in others and "Grade B" in others


@pytest.mark.parametrize("shift", [0.0, 1.0])
def test_a_briefs_subject_is_its_headline(tmp_path, shift):
    report = built(tmp_path, {"live": simulated(1, 2000, shift=shift)}, "html", report="business", email=EMAIL)
    assert email(report)["subject"].endswith(": " + words(report.tree.find(".//p[@class='headline']")))


@pytest.mark.parametrize("preset", ["monitoring", "validation", "business"])
def test_one_located_cause_replaces_its_symptoms(tmp_path, preset):
    """A fifth of the rows, those of brokers, have four times the odds."""
    shop = simulated(1, 8000)
    broker = simulated(2, 2000, shift=np.log(4))
    rows = pd.concat([shop.assign(channel="Shop"), broker.assign(channel="Broker")]).assign(month="2026-12")
    report = built(tmp_path, {"live": rows}, "html", **MONITORED | {"report": preset, "segments": ["channel"]})

    opening = words(report.tree.find(".//main/section"))
    for text in (opening, " ".join(email(report)["text"].split())):
        if preset == "business":
            assert f"For Broker cases, the model put the event rate at {broker.p.mean():.0%}, and it was" in text
            assert "Do not rely on the model’s own forecasts" not in text
        else:
            assert re.search(
                r"fit for ranking cases \(Gini 0.\d\d\), but its probabilities are too low for Broker cases", text
            )
            assert "for these cases alone" in text
            assert "it fails where" not in text


@pytest.mark.parametrize("brokers", [45, 60, 75, 80])
def test_a_drift_that_only_grows_keeps_its_headline(brokers):
    def rows(brokers):
        channel = np.repeat(["broker", "branch", "web"], [brokers, 80 - brokers, 20])
        return simulated(1, 1000).assign(channel=np.tile(channel, 10))

    results = by_month.monitored(by_month.monthly(rows(brokers)), rows(20), features=["channel"])

    assert results.verdict.startswith(f"Cases whose channel is broker have gone from 20% of the total to {brokers}%.")


@pytest.mark.parametrize(
    ("before", "now", "move"),
    [
        ([5, 80, 15], [0, 85, 15], "a have gone from 5% of the total to 0%"),
        ([0, 40, 60], [6, 45, 49], "a have gone from 0% of the total to 6%"),
        ([0, 10, 90], [1, 35, 64], "b have gone from 10% of the total to 35%"),
    ],
)
def test_the_headline_names_a_level_that_came_or_went_unless_it_is_slight(before, now, move):
    before, now = (simulated(1, 1000).assign(c=np.tile(np.repeat(list("abc"), each), 10)) for each in (before, now))

    assert move in by_month.monitored(by_month.monthly(now), before, features=["c"]).verdict


@pytest.mark.parametrize(("as_of", "is_baseline"), [("2025-03-31", True), ("2025-04-30", True), ("2025-05-31", False)])
def test_outcomes_of_the_baseline_do_not_show_that_the_model_still_holds(as_of, is_baseline):
    verdict = by_month.monitored(
        by_month.monthly(*map(by_month.sound, range(3))),
        baseline={"from": "2025-01", "to": "2025-02"},
        outcome={"column": "y", "horizon_months": 2},
        as_of=as_of,
    ).verdict

    assert "no check is in breach" in verdict
    assert ("still holds" in verdict) != is_baseline
    assert verdict.endswith("2025, which is part of the baseline.") == is_baseline


@pytest.mark.parametrize(("as_of", "status"), [("2025-03-31", "not_assessed"), ("2025-05-31", "green")])
def test_a_month_is_not_passed_for_ranking_as_well_as_itself(as_of, status):
    results = by_month.monitored(
        by_month.monthly(*map(by_month.sound, range(3))),
        baseline={"from": "2025-01", "to": "2025-01"},
        outcome={"column": "y", "horizon_months": 2},
        as_of=as_of,
    )

    assert next(check["status"] for check in results["checks"] if check["id"] == "gini_fall") == status
