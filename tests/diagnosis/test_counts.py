"""The diagnosis is the same from every source and shape of the same rows, and a sound report pays nothing for it."""

import sqlite3
from contextlib import closing

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import reportgen
from reportgen import pipeline
from reportgen.bundle.comparison import differences
from reportgen.sources import rereading
from tests.support.books import CONFIG, book, evaluated, places, said, with_odds

BOOK = book(6000)
FAULTY = with_odds(BOOK, BOOK.income > 70, 3).drop(columns="luck")


@pytest.fixture(scope="module")
def from_frame():
    results = evaluated(FAULTY)
    assert places(results)[0][0]["column"] == "income"
    return results["diagnosis"]


def test_a_file_and_a_database_agree_with_the_frame_and_recompute(from_frame, tmp_path, monkeypatch):
    FAULTY.sample(frac=1, random_state=0).to_csv(tmp_path / "book.csv", index=False)
    with closing(sqlite3.connect(tmp_path / "book.db")) as connection:
        FAULTY.to_sql("book", connection, index=False)
    monkeypatch.setenv("BOOK", f"sqlite:///{tmp_path / 'book.db'}")
    for number, source in enumerate((str(tmp_path / "book.csv"), {"url_env": "BOOK", "table": "book"})):
        built = reportgen.build(CONFIG | {"datasets": {"now": source}}, out=tmp_path / str(number), formats="json")
        assert differences(built.results["diagnosis"], from_frame) == []
        assert reportgen.verify(built.folder, recompute=True).recomputed


def test_counts_are_repeated_rows(from_frame):
    grouped = FAULTY.drop(columns="month").value_counts(dropna=False).reset_index(name="n")
    assert grouped.n.max() > 1
    assert differences(evaluated(grouped, count="n")["diagnosis"], from_frame) == []


def test_the_scale_of_the_weights_changes_nothing(from_frame):
    assert differences(evaluated(FAULTY.assign(w=8.0), weight="w")["diagnosis"], from_frame) == []


def test_a_sample_of_the_non_events_gives_the_population_s_shares():
    sample = FAULTY[(FAULTY.y == 1) | (FAULTY.index % 3 == 0)]
    sample = sample.assign(w=np.where(sample.y, 1, 3))
    [cause] = evaluated(sample, weight="w")["diagnosis"]["causes"]
    assert cause["share"] == pytest.approx(np.average(sample.income > cause["where"][0]["above"], weights=sample.w))


def test_rows_too_many_to_keep_are_read_again(from_frame, monkeypatch):
    monkeypatch.setattr(rereading, "MOST_KEPT", 0)
    assert evaluated(FAULTY)["diagnosis"] == from_frame


def test_a_sound_report_reads_nothing_again_and_says_nothing(monkeypatch):
    monkeypatch.delattr(rereading, "read_parts")
    results = evaluated(BOOK)
    assert results["diagnosis"]["finding"] == "none"
    assert [said(results, macro) for macro in ("finding", "course", "ties", "help", "options", "chart")] == [""] * 6
    assert results._report.document.part("diagnosis") is None


def test_a_file_that_changes_between_the_readings_is_not_diagnosed(tmp_path):
    path = tmp_path / "book.csv"
    FAULTY.to_csv(path, index=False)
    study = pipeline.count_rows(pipeline.read_config(CONFIG | {"datasets": {"now": str(path)}}))
    FAULTY.assign(income=101 - FAULTY.income).to_csv(path, index=False)
    found = pipeline.run_stages(study)[0].results["diagnosis"]
    assert (found["finding"], found["why"]) == ("unclear", "source_changed")


def test_a_monitored_challenger_is_measured_on_the_searched_periods_rows_that_both_scored():
    frame = book(24_000)
    frame = with_odds(frame, frame.month >= "2026-07", 3)
    frame["q"] = (frame.p * 3 / (1 + 2 * frame.p)).mask(frame.index % 29 == 0)
    frame["p"] = frame.p.mask(frame.index % 97 == 0)
    monitored = {"report": "monitoring", "period": "month", "baseline": {"from": "2026-01", "to": "2026-03"}}
    results = evaluated(frame, models={"m": "p", "c": "q"}, **monitored)
    periods = results._report.verdict.diagnosis.cohort.periods
    assert len(periods) > 1 and not places(results)
    [switch] = [each for each in results["diagnosis"]["remedies"] if each["kind"] == "challenger"]
    both = frame[frame.month.isin(periods)].dropna(subset=["p", "q"])
    assert switch["gini"]["value"] == pytest.approx(2 * roc_auc_score(both.y, both.q) - 1, abs=1e-12)
