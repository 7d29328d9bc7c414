"""The grid is what was reported: a changed setting repaints nothing, and changed data make a correction."""

import re

import pandas as pd
import pytest

from reportgen import verify

LOOSE = {"calibration_level": {"amber": [0.1, 9], "red": [0.1, 9]}}


def row(revision, check="calibration_level"):
    return {period[-2:]: entry["statuses"][check] for period, entry in revision.periods.items()}


def page(revision):
    return re.sub(r"\s+", " ", re.sub(r"<[^>]+>", "", (revision.folder / "report.html").read_text("utf-8")))


def test_a_changed_limit_repaints_nothing_and_is_stated_once(desk):
    desk.land(3, 4, 5, 6, odds=1.8)
    desk.configure(policy=LOOSE, sections=["status", "trends"])
    assert row(desk.run("2026-04").revision)["04"] == "green"
    desk.configure(sections=["status", "trends"])
    may = desk.run("2026-05", ("html",)).revision
    assert [row(may)[month] for month in ("03", "04", "05")] == ["green", "green", "red"]
    assert (may.entry.restated, may.entry.history.corrections) == ((), ())
    assert "Calibration level: the red limit is now 0.8–1.25; it was 0.1–9." in page(may)
    assert verify(may.folder, recompute=True).recomputed
    assert not desk.run("2026-05").is_new
    june = page(desk.run("2026-06", ("html",)).revision)
    assert "limit is now" not in june and "Vertical lines mark what changed: May 2026 (new limit)." in june


def test_a_changed_cutoff_is_stated_once_and_then_marked(desk):
    settings = {"sections": ["status", "trends"]}
    desk.configure(models={"m": {"column": "pd", "cutoff": 0.3}}, **settings)
    assert "cut-off in use is now" not in page(desk.run(formats=("html",)).revision)
    desk.land(5)
    desk.configure(models={"m": {"column": "pd", "cutoff": 0.25}}, **settings)
    may = desk.run(formats=("html",)).revision
    assert page(may).count("Changed. The cut-off in use is now 0.25; it was 0.3.") == 1
    assert (may.entry.restated, may.entry.history.corrections) == ((), ())
    desk.land(6)
    june = page(desk.run(formats=("html",)).revision)
    assert "cut-off in use is now" not in june and "mark what changed: May 2026 (new cut-off)." in june


def test_the_terminal_names_the_group_behind_a_breach(desk):
    desk.configure(segments=["region"])
    file = desk.folder / "live_04.csv"
    rows = pd.concat([pd.read_csv(file)] * 3)
    rows.assign(pd=rows.pd.where(rows.region == "S", rows.pd / 3)).to_csv(file, index=False)
    assert "Concentrated in: Cases with region “N”" in desk.command("run", desk.config, "--format", "json").stdout


def test_a_changed_baseline_repaints_nothing(desk):
    desk.configure(features=["age"])
    for month in (3, 4):
        file = desk.folder / f"live_{month:02}.csv"
        pd.read_csv(file).eval("age = age + 40").to_csv(file, index=False)
    reported = row(desk.run().revision, "feature_psi")
    assert list(reported.values()) == ["green", "green", "amber", "amber"]
    desk.land(5)
    desk.configure(features=["age"], baseline={"from": "2026-03", "to": "2026-04"})
    may = desk.run().revision
    assert row(may, "feature_psi") == reported | {"05": "amber"}
    assert [(each.kind, each.was) for each in may.entry.history.changes] == [("baseline", "2026-01 – 2026-02")]


@pytest.mark.parametrize(("then", "now", "corrected"), [(LOOSE, {}, "green"), ({}, LOOSE, "red")])
def test_corrected_data_are_judged_by_the_limits_of_their_time(desk, then, now, corrected):
    desk.configure(policy=then)
    desk.run()
    desk.configure(policy=now)
    desk.land(3, odds=1.8)
    desk.land(5)
    assert row(desk.run().revision)["03"] == corrected


def test_a_retrain_in_a_skipped_month_is_still_stated(desk):
    desk.run()
    desk.land(5, 6)
    desk.configure(baselines=[{"since": "2026-05", "version": "v2"}], sections=["status"])
    assert "Changed. May 2026: Version v2 takes over." in page(desk.run(formats=("html",)).revision)


def test_a_rerun_tells_of_a_correction_once(desk):
    desk.run()
    desk.land(3, odds=1.8)
    second = desk.run().revision
    assert [(each.period, each.now) for each in second.entry.history.corrections] == [("2026-03", "red")]
    assert not desk.run().is_new
    desk.land(5)
    may = desk.run().revision
    assert (may.entry.history.corrections, may.entry.history.corrected, row(may)["03"]) == ((), ("2026-03",), "red")


@pytest.mark.parametrize("given", [{"version_column": "version"}, {"baselines": [{"since": "2026-05"}]}])
def test_each_version_keeps_its_baseline_while_files_come_and_go(desk, given):
    desk.configure(features=["age"], outcome={"column": "bad", "horizon_months": 2})
    desk.run()
    desk.configure(features=["age"], outcome={"column": "bad", "horizon_months": 2}, **given)
    for month in range(5, 11):
        desk.land(month, odds=0.5)
        file = desk.folder / f"live_{month:02}.csv"
        pd.read_csv(file).eval("pd = pd / 2").assign(version="v2").to_csv(file, index=False)
        desk.remove(month - 4)
        last = desk.run().revision
        assert (last.entry.restated, last.entry.archive.left_behind, last.entry.history.changes) == ((), (), ())
        assert not desk.run(f"2026-{month - 1:02}").is_new or month == 5  # April's config has changed
    assert last.results["baseline"] == "2026-05 – 2026-07"
    assert list(row(last, "score_psi").values()) == ["green"] * 4 + ["not_assessed"] + ["green"] * 5
    assert last.periods["2026-04"]["mature"] and row(last, "ranking")["04"] == "green"
    assert verify(last.folder, recompute=True).recomputed


@pytest.mark.parametrize("before", [None, {"column": "region", "treated": "S"}])
def test_another_control_group_is_a_change_of_settings_and_not_of_the_data(desk, before):
    desk.configure(treatment=before)
    desk.run("2026-03")
    desk.configure(treatment={"column": "region", "treated": "N"})

    entry = desk.run("2026-04").revision.entry

    assert [change.kind for change in entry.history.changes] == ["model"]
    assert not entry.restated
