"""What the brief of each kind of outcome, and its email, say of a fault in one group."""

import json
import re

import numpy as np
import pandas as pd
import pdfplumber
import pytest

import reportgen
from tests.render.conftest import pango  # noqa: F401
from tests.render.reading import built
from tests.support.amounts import AMOUNT, LGD, claims, losses
from tests.support.classes import CLASS, LABEL_ONLY, tickets
from tests.support.measuring import CONFIG
from tests.support.months import monthly

BRIEF = {"report": "business", "segments": ["level"], "email": {"from": "a@example.com", "to": ["b@example.com"]}}
MONTHLY = BRIEF | {"period": "month"}
BASELINE = {"baseline": {"from": "2025-01", "to": "2025-03"}}


def defaults(seed, is_faulty):
    rng = np.random.default_rng(seed)
    p = rng.beta(1.5, 9, 3000).round(3).clip(0.001, 0.5)
    level = rng.choice(["north", "south", "east", "west"], len(p))
    return pd.DataFrame(
        {"p": p, "level": level, "y": rng.random(len(p)) < p * (1 + 0.7 * is_faulty * (level == "west"))}
    )


def costs(seed, is_faulty):
    frame = claims(seed, 4000)
    return frame.assign(y=frame.y * (1 + 0.7 * is_faulty * (frame.level == "west")))


def loss_rates(seed, is_faulty):
    frame = losses(seed, 600)
    return frame.assign(p=frame.p / (1 + 0.5 * is_faulty * (frame.level == "west")))


def queues(seed, is_faulty):
    frame = tickets(seed, 1200).replace({"level": {"a": "north", "b": "south", "c": "west"}})
    is_lost = is_faulty & (frame.level == "west") & (frame.index % 4 > 0)
    return frame.assign(y=np.where(is_lost, np.roll(frame.y, 1), frame.y))


KINDS = {
    "binary": (CONFIG, defaults),
    "amount": (AMOUNT, costs),
    "lgd": (LGD, loss_rates),
    "class": (CLASS, queues),
    "label": (LABEL_ONLY | BASELINE, queues),
}


def six_months(rows, faulty=(), seed=0):
    return monthly(*(rows(10 * seed + month, month in faulty) for month in range(1, 7)))


def email_of(report):
    return json.loads((report.folder / "email.json").read_bytes())["first"]


@pytest.mark.parametrize("kind", KINDS)
def test_a_fault_of_one_group_in_the_last_two_months_is_not_averaged_away(kind, tmp_path):
    config, rows = KINDS[kind]
    report = built(tmp_path, six_months(rows, (5, 6)), **config | MONTHLY)
    assert report.results["status"] in ("amber", "red")
    said = "cover only May 2025 to Jun 2025, when the model did clearly worse than before where level is west"
    assert said in report.text
    assert said in email_of(report)["text"]
    assert "The model needs attention" in email_of(report)["subject"]


@pytest.mark.parametrize("kind", KINDS)
def test_sound_months_are_all_pooled(kind):
    config, rows = KINDS[kind]
    for seed in range(3):
        results = reportgen.evaluate(config | MONTHLY, {"data": six_months(rows, seed=seed)})
        assert (results.status, "cover only" in results.verdict) == ("green", False)


def test_a_fault_that_was_mended_months_ago_is_left_behind():
    frame = six_months(costs)
    frame["p"] *= np.where(frame.month < "2025-04", 0.6, 1)
    results = reportgen.evaluate(AMOUNT | MONTHLY, {"data": frame})
    assert results.status == "green"
    assert "cover only Apr 2025 to Jun 2025, when the model did clearly better" in results.verdict


def test_the_latest_month_is_set_against_the_earlier_ones(tmp_path):
    frame = six_months(costs)
    sums = frame.assign(p=frame.p * frame.years).groupby(frame.month == "2025-06")[["y", "p"]].sum()
    before, now = sums.y / sums.p
    text = built(tmp_path, frame, **AMOUNT | MONTHLY).text
    assert f"was {now:.0%} in Jun 2025, against {before:.0%} before: no clear change." in text


def test_both_pages_give_a_groups_errors_over_the_same_months(tmp_path):
    frame = six_months(queues, (5, 6))
    west = frame[(frame.level == "west") & (frame.month > "2025-04")]
    right = (west.y == west.label).mean()
    text = built(tmp_path, frame, **LABEL_ONLY | BASELINE | MONTHLY).text
    assert f"{1 - right:.0%} of them" in text
    assert f"Level: west {len(west)} {right:.0%}" in text
    assert "The table covers May 2025 to Jun 2025." in text


@pytest.mark.parametrize("kind", ["amount", "lgd", "class"])
def test_a_faulty_group_is_named_once_and_no_caution_is_repeated(kind, tmp_path):
    config, rows = KINDS[kind]
    frame = pd.concat([rows(seed, True) for seed in range(3)], ignore_index=True)
    report = built(tmp_path, frame, **config | BRIEF)
    for text in (report.section("brief"), email_of(report)["text"]):
        assert text.count("Not for every group.") == 1
        assert text.count("Do not rely on the model’s own") <= 1
        assert re.search(r"(?i)Not for every group\.[^.]*west", text)


def test_a_group_that_turns_the_whole_red_is_not_amber_unexplained(tmp_path):
    frame = pd.concat([costs(seed, True) for seed in range(3)], ignore_index=True)
    policy = {"calibration_level": {"amber": [0.95, 1.05], "red": [0.9, 1.1]}}
    text = built(tmp_path, frame, **AMOUNT | BRIEF, policy=policy).text
    assert "Red Not for every group." in text
    assert "The status under the headline is that of the whole list." in text


def test_a_ratio_just_under_one_is_100_percent(tmp_path):
    frame = claims(1)
    frame["y"] *= 0.997 * (frame.p * frame.years).sum() / frame.y.sum()
    text = built(tmp_path, frame, **AMOUNT | BRIEF).text
    assert "came to 100% of the forecast" in text
    assert ">99%" not in text


@pytest.mark.usefixtures("pango")
@pytest.mark.parametrize(("kind", "settings"), [("amount", BRIEF), ("amount", MONTHLY), ("lgd", MONTHLY)])
def test_the_last_page_is_not_thin(kind, settings, tmp_path):
    config, rows = KINDS[kind]
    data = {"data": six_months(rows, (5, 6))}
    folder = reportgen.build(config | settings, data, out=tmp_path / "out", formats="pdf").folder
    with pdfplumber.open(folder / "report.pdf") as pdf:
        last = pdf.pages[-1]
        assert len(pdf.pages) <= 2
        assert last.search("These figures come from the past")[0]["bottom"] > 0.72 * last.height


def test_a_models_name_is_printed_as_people_write_it(tmp_path):
    assert "Estimated LGD" in built(tmp_path / "a", losses(1, 300), **LGD | {"models": {"estimated_lgd": "p"}}).text
    text = built(tmp_path / "b", losses(1, 300), **LGD | {"models": {"model": "p"}}).text
    assert "Ranges are 95% intervals." in text
    assert "Model: model" not in text


@pytest.mark.usefixtures("pango")
def test_a_crowded_brief_of_classes_fits_two_short_pages(tmp_path):
    frame = six_months(queues, (5, 6))
    frame["branch"] = frame.index % 6
    crowded = {"segments": ["level", "branch"], "language": "de", "brand": {"name": "Example", "page": "Letter"}}
    made = reportgen.build(CLASS | MONTHLY | BASELINE | crowded, {"data": frame}, out=tmp_path / "out", formats="pdf")
    with pdfplumber.open(made.folder / "report.pdf") as pdf:
        assert len(pdf.pages) == 2
