"""What a report on an amount says of data whose truth is known, and what it refuses."""

import re

import numpy as np
import pandas as pd
import pytest

import reportgen
from reportgen import ConfigError, DataError
from tests.support.amounts import AMOUNT, WITH_RIVAL, champion, claims, evaluate, reason_of, statuses

SOUND = claims(1, 20_000)


def months(*frames):
    return pd.concat([frame.assign(month=f"2026-{number:02}") for number, frame in enumerate(frames, 1)])


def codes(results):
    return [warning["code"] for warning in results["warnings"]]


def test_a_sound_model_is_green_and_beats_a_noisier_one():
    results = evaluate(SOUND, segments=["level"], **WITH_RIVAL)
    assert (results.status, results["warnings"]) == ("green", [])
    assert "its predictions are within the policy’s limits" in results.verdict
    assert results["datasets"]["data"]["comparisons"]["rival"]["conclusion"] == "worse"


@pytest.mark.parametrize(
    ("rows", "check", "status", "words"),
    [
        (SOUND.assign(p=SOUND.p * 0.7), "calibration_level", "red", "its predictions are too low"),
        (SOUND.assign(p=SOUND.p * 1.18), "calibration_level", "amber", "its predictions are too high"),
        (SOUND.assign(p=2 * SOUND.p - SOUND.p.mean()), "calibration_slope", "red", "overstates the differences"),
        (SOUND.assign(p=1600 / SOUND.p), "ranking", "red", "seems inverted"),
        (SOUND.assign(p=48.0), "ranking", "amber", "ranks nothing"),
        (SOUND[:300].assign(p=1.0), "calibration_level", "not_assessed", "and the policy asks for 100"),
    ],
)
def test_a_planted_fault_is_named(rows, check, status, words):
    results = evaluate(rows)
    assert statuses(results)[check] == status
    assert words in results.verdict


def test_a_level_fails_only_where_it_differs_from_the_whole():
    west = SOUND.level == "west"
    own = evaluate(SOUND.assign(y=SOUND.y * np.where(west, 1.5, 1)), segments=["level"])
    shared = evaluate(SOUND.assign(y=SOUND.y * 1.5), segments=["level"])
    found = [
        [level for level, each in champion(one)["segments"]["level"].items() if each["faults"]] for one in (own, shared)
    ]
    assert found == [["west"], []]


def test_one_large_claim_is_warned_of_and_sets_no_breach():
    rows = SOUND.copy()
    rows.loc[5, "y"] = rows.y.sum()
    results = evaluate(rows)
    assert statuses(results)["calibration_level"] == "inconclusive"
    assert codes(results) == ["large_row"]


def test_one_huge_claim_at_the_bottom_does_not_invert_the_model():
    rows = SOUND.copy()
    rows.loc[rows.p.idxmin(), "y"] = 20 * rows.y.sum()
    assert evaluate(rows)["checks"][0]["code"] == "no_better_than_chance"


def test_a_prediction_that_already_includes_the_exposure_or_the_outcome_is_warned_of():
    assert codes(evaluate(SOUND.assign(p=SOUND.p * SOUND.years))) == ["mistaken_units"]
    assert codes(evaluate(SOUND.assign(p=SOUND.y / SOUND.years))) == ["copies_outcome"]


def test_a_true_rise_that_happens_to_undo_the_mean_exposure_is_no_mistake_of_units():
    assert codes(evaluate(SOUND.assign(y=SOUND.y / SOUND.years.mean()))) == []
    monthly = SOUND[SOUND.years == 1].assign(years=1 / 12)
    assert codes(evaluate(monthly)) == ["mistaken_units"]


def test_rows_without_a_positive_exposure_are_counted_out():
    rows = SOUND[:1000].copy()
    rows.loc[:59, "years"] = [0, -1, np.nan] * 20
    rows.loc[60:69, "y"] = np.nan
    results = evaluate(rows)
    assert champion(results)["excluded"] == {"missing_outcome": 10, "no_exposure": 60}
    assert champion(results)["metrics"] == champion(evaluate(rows[70:]))["metrics"]
    assert statuses(results)["data_quality"] == "red"


def test_outcomes_may_be_joined_and_a_blank_may_be_zero(tmp_path):
    rows = SOUND[:2000].assign(id=np.arange(2000))
    rows.assign(y=rows.y.replace(0, np.nan))[["id", "y"]][::-1].to_csv(tmp_path / "costs.csv", index=False)
    dataset = {"join": {"outcome": str(tmp_path / "costs.csv")}}
    outcome = AMOUNT["outcome"] | {"blank": "non_event"}
    joined = evaluate(rows.drop(columns="y"), id="id", datasets={"data": dataset}, outcome=outcome)
    assert champion(joined)["metrics"] == champion(evaluate(rows))["metrics"]


def test_text_among_the_amounts_is_refused_with_its_place():
    with pytest.raises(DataError, match=r"row 2.*which is not a number"):
        evaluate(SOUND[:3].assign(y=["1", "high", "2"]))


def test_monitoring_follows_a_breach_and_waits_for_outcomes(tmp_path):
    before = reportgen.build(AMOUNT, {"data": SOUND}, out=tmp_path, formats="json").folder
    live = months(claims(2, 5000), claims(3, 5000, factor=1.4), claims(4, 5000, factor=1.4), SOUND.assign(y=np.nan))
    results = evaluate(live, report="monitoring", period="month", baseline={"folder": str(before)})
    level = next(check for check in results["checks"] if check["id"] == "calibration_level")
    assert (level["status"], level["lasted"], level["period"]) == ("red", 2, "2026-03")
    periods = champion(results)["periods"]
    assert [each["mature"] for each in periods.values()] == [True, True, True, False]
    first = live[live.month == "2026-01"]
    assert periods["2026-01"]["metrics"]["mean_actual"]["value"] == pytest.approx(first.y.sum() / first.years.sum())
    with pytest.raises(ConfigError, match="another kind"):
        models = {"m": {"column": "p", "kind": "score", "higher_means": "event"}}
        evaluate(
            SOUND.assign(y=SOUND.y > 0), outcome="y", exposure=None, models=models, baseline={"folder": str(before)}
        )


def test_a_brief_names_a_cutoff_that_takes_the_rows_that_it_says():
    results = evaluate(SOUND, report="business", words={"amount": "cost"})
    top = champion(results)["brief"]["top"]
    taken = SOUND[SOUND.p >= top["cutoff"]]
    assert (top["rows"], top["depth"]) == (len(taken), pytest.approx(taken.years.sum() / SOUND.years.sum()))
    assert results.verdict == f"The top 20% of the list hold {taken.y.sum() / SOUND.y.sum():.0%} of the cost."


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"report": "rating"}, "report: is rating"),
        ({"grade": "level"}, "grade"),
        ({"economics": {"cost_per_action": 1, "value_per_event": 1}}, "economics"),
        ({"count": "w"}, "count"),
        ({"models": {"m": {"column": "p", "cutoff": 3}}}, "models.m.cutoff"),
        ({"models": {"m": {"column": "p", "kind": "probability"}}}, "models.m.kind"),
        ({"policy": {"metrics": {"brier": {"ceiling": 1}}}}, "policy.metrics.brier"),
        ({"policy": {"asset_correlation": 0.1}}, "policy.asset_correlation"),
        ({"sections": ["summary", "cutoffs"]}, "sections[2]"),
        ({"sections": [{"lift": {"reach": 0.6}}]}, "sections[1].lift.reach"),
        ({"outcome": "y", "exposure": None, "sections": ["errors"]}, "sections[1]"),
        ({"outcome": "y", "exposure": None, "policy": {"metrics": {"rmse": {"ceiling": 1}}}}, "policy.metrics.rmse"),
    ],
    ids=str,
)
def test_what_does_not_apply_says_so(settings, named):
    with pytest.raises(ConfigError, match=re.escape(named) + ".* an outcome of kind: "):
        evaluate(SOUND, **settings)


def test_a_fault_too_small_for_three_months_to_show_is_found_over_the_year():
    live = months(*(claims(seed, 700, spread=1.0, factor=1.2) for seed in range(12)))
    checks = evaluate(live, report="monitoring", period="month")["checks"]
    level = next(each for each in checks if each["id"] == "calibration_level")
    assert (level["status"], len(level["periods"])) == ("amber", 12)


def test_one_huge_claim_does_not_hide_that_all_the_others_are_too_high():
    rows = SOUND.assign(y=SOUND.y * 1.5)
    rows.loc[5, "y"] = rows.y.sum()
    assert statuses(evaluate(rows))["calibration_level"] == "red"


def test_an_oe_of_1_is_not_green_while_a_red_one_cannot_be_ruled_out():
    rows = claims(3, 600, spread=1.3)
    results = evaluate(rows.assign(p=rows.p * rows.y.sum() / (rows.p @ rows.years)))
    rise = 3.72 * champion(results)["metrics"]["oe_ratio"]["se"]  # z of 0.002 and of 0.2
    assert statuses(results)["calibration_level"] == "inconclusive"
    assert f"a rise of up to about {np.expm1(rise):.0%} could be missed" in reason_of(results, "calibration_level")


def test_in_monitoring_one_huge_claim_leaves_the_ranking_open_but_noise_does_not():
    rows = SOUND.copy()
    rows.loc[rows.p.idxmin(), "y"] = rows.y.sum()
    noise = SOUND.assign(p=np.random.default_rng(1).permutation(SOUND.p))
    found = [statuses(evaluate(months(each), report="monitoring", period="month"))["ranking"] for each in (rows, noise)]
    assert found == ["inconclusive", "amber"]
