"""What a report on several classes says of data whose truth is known, and what it refuses."""

import json
import re

import numpy as np
import pandas as pd
import pytest

import reportgen
from reportgen import ConfigError, DataError
from tests.support.classes import (
    CLASS,
    LABEL_ONLY,
    LABELS,
    ORDERED,
    WITH_RIVALS,
    columns,
    probabilities_in,
    tickets,
    with_probabilities,
)

SOUND = tickets(1, 5000)
LATER = tickets(2, 5000)


def evaluate(frame, baseline=None, **settings):
    frames = {"data": frame} if baseline is None else {"before": baseline, "data": frame}
    return reportgen.evaluate(CLASS | settings, frames)


def breaches(results):
    return {check["id"]: check["status"] for check in results["checks"] if check["status"] in ("amber", "red")}


def champion(results):
    return results["datasets"]["data"]["models"]["m"]


def test_a_sound_model_is_green_and_beats_a_noisier_one():
    results = evaluate(LATER, SOUND, segments=["level"], **WITH_RIVALS)
    assert (results.status, results["warnings"]) == ("green", [])
    found = results["datasets"]["data"]["comparisons"]
    assert {name: each["conclusion"] for name, each in found.items()} == {"rival": "worse", "plain": "same"}


def test_sharpened_probabilities_are_overconfident():
    sharp = probabilities_in(SOUND) ** 3
    results = evaluate(with_probabilities(SOUND, sharp / sharp.sum(axis=1, keepdims=True)))
    assert "it is overconfident" in results.verdict


def test_a_class_that_has_grown_is_named():
    results = evaluate(SOUND.assign(y=SOUND.y.mask(SOUND.index % 30 == 0, "top")))
    assert breaches(results) == {"class_level": "red"}
    assert "its probabilities are too low for “top”" in results.verdict


def test_a_level_in_which_the_model_only_guesses_fails():
    broken = LATER.assign(y=LATER.y.mask(LATER.level == "b", SOUND.y))
    results = evaluate(broken, SOUND, segments=["level"], **LABEL_ONLY)
    assert "it has got worse for cases with level “b”" in results.verdict


def test_a_shifted_mix_shows_before_the_outcomes_do():
    shifted = tickets(3, 5000, prior=(0, 1.5, 0, -1)).assign(month="2026-02", y=None)
    live = pd.concat([LATER.assign(month="2026-01"), shifted])
    assert breaches(evaluate(live, SOUND, report="monitoring", period="month", **LABEL_ONLY)) == {"score_psi": "red"}


def test_a_model_that_always_predicts_one_class_is_not_green_however_accurate():
    frame = SOUND.assign(y=SOUND.y.where(SOUND.index < 300, "low"), label="low")
    results = evaluate(frame, **LABEL_ONLY)
    assert (results.status, results.verdict) == ("amber", "The model puts all cases in the same class.")


def test_swapped_columns_are_warned_of():
    results = evaluate(with_probabilities(SOUND, probabilities_in(SOUND)[:, [1, 0, 2, 3]]))
    assert [warning["code"] for warning in results["warnings"]] == ["mismatched_classes"]


def test_between_ordered_classes_a_far_mix_up_costs_more():
    pairs = [("low", "low")] * 50 + [("low", "mid")] * 20 + [("top", "low")] * 10
    frame = pd.DataFrame(pairs, columns=["y", "label"])
    worst = [
        champion(evaluate(frame, **LABEL_ONLY | {"outcome": each["outcome"]}))["mix_ups"][0]
        for each in (CLASS, ORDERED)
    ]
    assert [(each["actual"], each["cost"]) for each in worst] == [("low", pytest.approx(2 / 3)), ("top", 0.6)]


def test_the_brief_gives_a_cut_off_that_takes_the_rows_it_says():
    top = champion(evaluate(SOUND, report="business"))["brief"]["top"]
    taken = SOUND[SOUND.sure >= top["cutoff"]]
    assert (top["rows"], top["accuracy"]["value"]) == (len(taken), np.mean(taken.y == taken.label))


def test_rows_that_cannot_be_used_are_counted_out():
    frame = SOUND[:1000].copy()
    frame.loc[:59, "p_low"] += np.where(frame.p_low[:60] < 0.5, 0.0011, -0.0011)
    frame.loc[60:69, "p_low"] += np.where(frame.p_low[60:70] < 0.5, 0.0009, -0.0009)
    frame.loc[70:71, "p_top"] = np.nan
    frame.loc[72:74, "y"] = "spam"
    results = evaluate(frame, outcome=CLASS["outcome"] | {"exclude": "spam"})
    assert champion(results)["excluded"] == {"probability_sum": 60, "missing_score": 2, "excluded_outcome": 3}
    assert breaches(results)["data_quality"] == "red"


@pytest.mark.parametrize(("column", "value", "message"), [
    ("y", "tpo", "is not under outcome.classes"),
    ("label", "tpo", "is not under outcome.classes"),
    ("p_mid", -2.0, "must first be turned into probabilities"),
])  # fmt: skip
def test_a_wrong_cell_is_named(column, value, message):
    with pytest.raises(DataError, match=rf"(?s)row 8.*{message}"):
        evaluate(SOUND[:50].assign(**{column: SOUND[column].mask(SOUND.index == 7, value)}), **WITH_RIVALS)


def with_classes(classes):
    return LABEL_ONLY | {"outcome": CLASS["outcome"] | {"classes": classes}}


@pytest.mark.parametrize(("settings", "message"), [
    (with_classes([]), "needs two or more labels"),
    (with_classes(list(range(31))), "has 31 classes; the limit is 30"),
    (with_classes([*LABELS, "LOW"]), 'lists "low" twice'),
    ({"models": {"m": columns(labels=LABELS[:3])}}, 'has no column for "top"'),
    ({"models": {"m": columns(labels=[*LABELS, "tip"])}}, "is not under outcome.classes"),
    ({"models": {"m": {"columns": dict.fromkeys(LABELS, "p_low")}}}, "one column for two classes"),
    ({"models": {"m": {"column": "sure", "kind": "probability"}}}, "does not say of which class"),
    ({"models": {"m": "label"}, "use": "probability"}, "is kind: class"),
    ({"grade": "level"}, "does not apply to an outcome of kind: class"),
    ({"sections": ["deciles"]}, "does not apply to an outcome of kind: class"),
    ({"outcome": "y"}, "does not apply to an outcome of kind: label"),
])  # fmt: skip
def test_a_setting_that_cannot_work_is_refused(settings, message):
    with pytest.raises(ConfigError, match=re.escape(message)):
        evaluate(SOUND[:50], **settings)


def test_a_built_folder_verifies_and_is_a_baseline_only_for_the_same_classes(tmp_path):
    SOUND[:1000].to_csv(tmp_path / "data.csv", index=False)
    config = tmp_path / "tickets.yaml"
    config.write_text(json.dumps(CLASS | {"datasets": {"data": "data.csv"}}))
    reportgen.build(config, out=tmp_path / "out", formats=["json"])
    reportgen.verify(tmp_path / "out", recompute=True, data=tmp_path)
    baseline = {"folder": str(tmp_path / "out")}
    assert reportgen.evaluate(CLASS | {"baseline": baseline}, {"data": LATER}).status == "green"
    with pytest.raises(ConfigError, match="was built for the classes"):
        reportgen.evaluate(
            CLASS | {"baseline": baseline, "outcome": with_classes(LABELS[::-1])["outcome"]}, {"data": LATER}
        )
