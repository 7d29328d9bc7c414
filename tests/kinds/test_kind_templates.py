"""What the other kinds' pages say of pooled periods and of a policy's limits, and how a user's templates reach them."""

import re

import pandas as pd
import pytest

from reportgen import ConfigError
from reportgen.pipeline import read_config, run_stages
from reportgen.render.tables import plain
from tests.support.amounts import AMOUNT, LGD, WITH_RIVAL, claims, losses
from tests.support.classes import CLASS, LABEL_ONLY, WITH_RIVALS, tickets

CLAIMS = claims(1, 1500)
TICKETS = tickets(1, 600)


def report_of(settings, frame, period=None):
    frames = {"data": frame}
    return run_stages(read_config(settings, frames), frames, period)[0]


def text_of(report, name):
    return plain(report.document.part(name).html)


def overridden(folder, files, section, settings=AMOUNT, frame=CLAIMS):
    """The section's text, and the warnings."""
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    report = report_of(settings | {"sections": [section], "segments": ["level"], "brand": {"templates": folder}}, frame)
    return text_of(report, section), [each["reason"] for each in report.results["warnings"]]


def ours(name, block="after"):
    return {name: f'{{% extends "default/{name}" %}}{{% block {block} %}}Our remark.{{% endblock %}}'}


def test_an_override_that_a_kind_hides_is_warned_of(tmp_path):
    text, (warning,) = overridden(tmp_path, ours("sections/lift.html"), "lift")
    assert "Our remark." not in text
    assert "sections/lift.html: is not used, since this kind of outcome has kinds/amount/sections/lift.html" in warning


def test_the_mend_of_that_warning_works(tmp_path):
    text, warnings = overridden(tmp_path, ours("sections/lift.html") | ours("kinds/amount/sections/lift.html"), "lift")
    assert ("Our remark." in text, warnings) == (True, [])


@pytest.mark.parametrize("name", ["sections", "kinds/common/sections", "kinds/amount/sections"])
def test_a_block_that_the_kind_leaves_alone_is_honoured(tmp_path, name):
    text, warnings = overridden(tmp_path, ours(f"{name}/segments.html"), "segments", LGD, losses(1, 400))
    assert ("Our remark." in text, warnings) == (True, [])


def test_a_block_that_the_kind_replaces_is_named(tmp_path):
    text, (warning,) = overridden(tmp_path, ours("sections/segments.html", "table"), "segments")
    assert "Our remark." not in text
    assert 'is used without its "table"' in warning


def test_a_misspelt_block_of_a_kind_is_refused(tmp_path):
    with pytest.raises(ConfigError, match=r'has no block "forrest".*forest'):
        overridden(tmp_path, ours("kinds/amount/sections/segments.html", "forrest"), "segments")


@pytest.mark.parametrize(("settings", "frame"), [(AMOUNT | WITH_RIVAL, CLAIMS), (CLASS | WITH_RIVALS, TICKETS)])
def test_a_monitored_comparison_names_every_period_that_it_pools(settings, frame):
    months = pd.concat([frame.assign(month=f"2026-0{month}") for month in (1, 2, 3, 4)])
    late = {"outcome": settings["outcome"] | {"horizon_months": 1}, "as_of": "2026-05-15"}
    report = report_of(settings | late | {"report": "monitoring", "period": "month"}, months, "2026-02")
    assert report.document.part("comparison").section.duels[0].rows == 3 * len(frame)
    said = "This is not Feb 2026 alone: it pools all rows that both models cover, out of the outcomes from Jan 2026 to"
    assert f"{said} Mar 2026." in text_of(report, "comparison")


def test_a_limit_on_a_share_is_printed_as_one():
    frame = pd.DataFrame(
        [("low", "low")] * 300 + [("mid", "mid")] * 290 + [("mid", "low")] * 410, columns=["y", "label"]
    )
    report = report_of(LABEL_ONLY | {"policy": {"metrics": {"accuracy": {"floor": 0.7}}}}, frame)
    assert re.search(r"Accuracy is 59.0% .*, below the policy’s floor of 70%", text_of(report, "summary"))


def test_a_monitored_decile_summary_names_its_period():
    months = pd.concat([CLAIMS.assign(month="2026-01"), claims(2, 1500).assign(month="2026-02")])
    report = report_of(AMOUNT | {"report": "monitoring", "period": "month"}, months)
    assert "Feb 2026: The actual mean is" in text_of(report, "deciles")


def test_a_monitored_back_test_has_its_method():
    report = report_of(LGD | {"report": "monitoring", "period": "month"}, losses(1, 400).assign(month="2026-01"))
    assert "The ECB’s tests" in text_of(report, "methods")
