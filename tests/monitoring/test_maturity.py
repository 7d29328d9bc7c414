"""Outcomes that come late, and what is said in the meantime."""

import numpy as np
import pytest
from pytest import approx

import reportgen
from tests.support.measuring import score
from tests.support.months import in_files, monitored, monthly, periods, sound
from tests.support.packs import champion, check
from tests.support.samples import grouped, simulated

LATE = {"outcome": {"column": "y", "horizon_months": 1}, "as_of": "2025-02-28"}


def test_zeros_in_an_immature_period_enter_nothing():
    first, second = (simulated(seed).assign(level=np.arange(600) % 2) for seed in (1, 2))
    settings = LATE | {"segments": ["level"], "sections": ["trends", "latest", "attribution", "segments", "data"]}
    zeros, blanks = (monitored(monthly(first, second.assign(y=y)), first, **settings) for y in (0, np.nan))
    assert zeros == blanks
    assert (champion(zeros)["rows"], champion(zeros)["excluded"]) == (600, {"awaiting_outcome": 600})
    assert champion(zeros)["metrics"]["event_rate"]["value"] == approx(first.y.mean())
    assert periods(zeros)["2025-02"]["metrics"]["event_rate"]["code"] == "awaiting_outcomes"
    assert [check(zeros, name)["period"] for name in ("ranking", "score_psi")] == ["2025-01", "2025-02"]
    assert check(zeros, "data_quality")["status"] == "green"


@pytest.mark.parametrize(
    ("month", "as_of", "mature"),
    [
        ("2025-01", "2025-02-27", False),
        ("2025-01", "2025-02-28", True),
        ("2024-01", "2024-02-28", False),
        ("2025-02", "2025-03-30", False),
        ("2025-02", "2025-03-31", True),
    ],
)
def test_a_month_matures_at_a_months_end(month, as_of, mature):
    assert periods(monitored(monthly(sound(), start=month), **LATE | {"as_of": as_of}))[month]["mature"] is mature


def test_a_horizon_needs_as_of():
    with pytest.raises(reportgen.ConfigError, match="as_of: is needed with horizon_months"):
        monitored(monthly(sound()), outcome=LATE["outcome"])


@pytest.mark.parametrize("settings", [{}, LATE])
def test_the_newest_file_needs_no_outcome_column(tmp_path, settings):
    results = reportgen.evaluate(in_files(tmp_path, {"2025-01": sound(), "2025-02": sound(1)[["p"]]}, **settings))
    assert [each["mature"] for each in periods(results).values()] == [True, False]
    assert (results.status, results["period"], check(results, "ranking")["period"]) == ("green", "2025-02", "2025-01")


def test_outcomes_that_are_overdue_are_a_fault():
    results = monitored(monthly(sound(), sound(1).assign(y=np.nan), sound(2)), **LATE | {"as_of": "2025-03-31"})
    assert (results.status, check(results, "data_quality")["value"]) == ("red", 1)


@pytest.mark.parametrize("settings", [{}, LATE])
def test_a_misspelt_outcome_is_not_taken_for_waiting(tmp_path, settings):
    rows = sound().rename(columns={"y": "yy"})
    with pytest.raises(reportgen.DataError, match=r'(?s)has no column "y".*"yy".*horizon_months'):
        reportgen.evaluate(in_files(tmp_path, {"2025-01": rows, "2025-02": rows[1:]}, **settings))


def test_drift_alone_gives_green_only_against_a_baseline():
    results = monitored(monthly(sound(1)[["p"]]), sound())
    assert (results.status, results.verdict) == ("green", "Stable; performance not yet observable.")
    assert monitored(monthly(sound()[["p"]], start="2025-02"), **LATE).status == "not_assessed"
    assert monitored(monthly(sound()[["p"]][:550]), sound()).status == "red"


@pytest.mark.parametrize("sign", [1, -1])
def test_expected_performance_takes_the_baselines_rates(sign):
    """At 40% and 10%, 800 and 200 rows hold 320 and 20 events: Gini = 320/340 - 480/660."""
    before, now = sound(), grouped((0.4, 0, 800), (0.1, 0, 200))[["p"]]
    before, now = (frame.assign(p=sign * 1000 * frame.p) for frame in (before, now))
    results = monitored(monthly(now), before, models=score("event" if sign > 0 else "non_event"))
    expected = periods(results)["2025-01"]["expected"]
    assert expected == {"event_rate": {"value": approx(0.34)}, "gini": {"value": approx(320 / 340 - 480 / 660)}}
    assert check(results, "gini_fall")["status"] == "not_assessed"
