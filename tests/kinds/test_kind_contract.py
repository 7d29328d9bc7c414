"""What every section of every further kind of outcome owes its reader, whatever the data."""

import json
import re
import warnings

import numpy as np
import pandas as pd
import pytest
from markupsafe import Markup
from typer.testing import CliRunner

from reportgen.cli.app import app
from reportgen.pipeline import read_config, run_stages
from reportgen.render.catalogues import extract_messages
from reportgen.render.environment import environment
from reportgen.render.tables import plain
from reportgen.render.templates import TEMPLATES
from reportgen.sections.registry import sections_for
from reportgen.tasks.registry import BINARY, TASKS
from reportgen.writers.email import write_email
from tests.sections.test_contract import faults
from tests.support.amounts import AMOUNT, LGD, WITH_RIVAL, claims, losses
from tests.support.classes import LABEL_ONLY, ORDERED, WITH_RIVALS, probabilities_in, tickets, with_probabilities
from tests.support.measuring import leaves

USUAL = claims(1, 1500)
AMOUNTS = {
    "usual": USUAL,
    "every outcome 0": USUAL.assign(y=0.0),
    "every outcome the same": USUAL.assign(y=7 * USUAL.years),
    "constant prediction": USUAL.assign(p=40.0, q=40.0),
    "every prediction 0": USUAL.assign(p=0.0),
    "negative total": USUAL.assign(y=USUAL.y - 90, p=USUAL.p - 150),
    "some negative": USUAL.assign(y=USUAL.y - 10, p=USUAL.p - 15),
    "inverted and too low": USUAL.assign(p=500 / USUAL.p),
    "perfect": USUAL.assign(p=USUAL.y / USUAL.years),
    "one huge row": USUAL.assign(y=np.where(USUAL.index == 3, 1e20, USUAL.y)),
    "20 rows": USUAL[:20],
    "1 row": USUAL[USUAL.y > 0][:1],
    "no usable row": USUAL[:9].assign(y=np.nan),
    "no prediction": USUAL[:9].assign(p=np.nan),
}
LOSSES = losses(1, 400)
LGDS = {
    "usual": LOSSES,
    "no loss": LOSSES.assign(y=0.0),
    "all lost, in grades": LOSSES.assign(y=1.0, p=LOSSES.p.round(1)),
    "one segment, no exposure": LOSSES.assign(p=0.41 + LOSSES.p / 100, ead=0),
    "beyond 0 and 1": LOSSES.assign(y=LOSSES.y * 2 - 1, p=LOSSES.p - 0.2),
    "percentages": LOSSES.assign(y=LOSSES.y * 100, p=LOSSES.p * 100),
    "inverted": LOSSES.assign(p=1 - LOSSES.p),
    "1 row": LOSSES[:1],
    "no usable row": LOSSES[:9].assign(y=np.nan),
}
TICKETS = tickets(1, 600)
CLASSES = {
    "usual": TICKETS,
    "one class occurs": TICKETS.assign(y="mid"),
    "a class never occurs": TICKETS[TICKETS.y != "top"],
    "one class predicted": with_probabilities(TICKETS, np.tile([0.5, 0.3, 0.2, 0.0], (600, 1))).assign(label="low"),
    "certain and right": with_probabilities(TICKETS, probabilities_in(pd.get_dummies("p_" + TICKETS.y)) * 1.0),
    "swapped": with_probabilities(TICKETS, probabilities_in(TICKETS)[:, ::-1]),
    "1 row": TICKETS[:1],
    "no usable row": TICKETS[:9].assign(y=None),
    "no sum of 1": TICKETS[:9].assign(p_low=1.0),
}
KINDS = {
    "amount": (AMOUNT | WITH_RIVAL, AMOUNTS),
    "lgd": (LGD | WITH_RIVAL, LGDS),
    "class": (ORDERED | WITH_RIVALS, CLASSES),
}
"""For each kind, its settings and its hard cases, which have the columns level and w, and one called usual."""
CASES = [(kind, case) for kind, (_, cases) in KINDS.items() for case in cases]
OF_A_BINARY_MODEL = r"(?<!Brier )\bscor(?:e|es|ed)\b|\bevents?\b|(?<!customary )\bdefault|\bKS\b|\bPDs?\b"
OF_EVENTS = rf"{OF_A_BINARY_MODEL}|probabilit|\bAUC\b|outcome rate|value rate|Brier"
OF_TWO_CLASSES = rf"{OF_A_BINARY_MODEL}|\bGini\b|prediction rate|\branking\b|\bto rank\b"
EMAIL = {"from": "a@example.com", "to": "b@example.com"}
ONLY_IN_MONITORING = {"status", "trends", "drift"}


def test_every_kind_is_listed():
    assert set(KINDS) == TASKS.keys() - {BINARY.name}


def foreign_words(settings, text, allowed="(?i)generalised AUC"):
    """The words of a binary outcome, which mean nothing for this kind."""
    pattern = OF_TWO_CLASSES if settings["outcome"]["kind"] == "class" else OF_EVENTS
    return re.findall(rf".{{0,40}}(?:{pattern})", re.sub(allowed, "", text), re.I)


def assert_copes(settings, frames, names, **options):
    config = read_config(settings, frames)
    if names is not None:
        listed = [name for name in sections_for(config) if name != "text" and name not in names]
        config = read_config(settings | {"sections": listed}, frames)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        report, _ = run_stages(config, frames)
        parts = report.document.parts
    for part in parts:
        assert len(plain(part.html)) > len(plain(part.title)) + 20, f"{part.name} says nothing"
    reasons = [value for path, value in leaves(report.results).items() if path.endswith(".reason") and value]
    pages = (plain(part.html.replace("><", "> <")) for part in parts)
    text = " | ".join([*pages, *reasons, report.headline])
    assert faults(text) == []
    assert foreign_words(settings, text, **options) == []
    return report


@pytest.mark.parametrize(("kind", "case"), CASES)
def test_every_section_copes(kind, case):
    settings, cases = KINDS[kind]
    frames = {"before": cases["usual"], "now": cases[case]}
    frames = {name: frame.assign(who=np.arange(len(frame)) // 2) for name, frame in frames.items()}
    assert_copes(settings | {"segments": ["level"], "features": ["w"], "cluster": "who"}, frames, ONLY_IN_MONITORING)


@pytest.mark.parametrize(("kind", "case"), CASES)
def test_monitoring_copes_with_it_as_the_baseline_and_as_the_latest_month(kind, case):
    settings, cases = KINDS[kind]
    live = pd.concat([cases["usual"].assign(month="2026-01"), cases[case].assign(month="2026-02")])
    more = {"report": "monitoring", "period": "month", "segments": ["level"]}
    assert_copes(settings | more, {"before": cases[case], "now": live}, None)


@pytest.mark.parametrize(
    ("kind", "happened", "is_percent"),
    [("amount", "mean_actual", False), ("lgd", "mean_actual", True), ("class", "accuracy", True)],
)
def test_the_comparison_with_the_previous_report_starts_with_what_happened(kind, happened, is_percent, tmp_path):
    settings, cases = KINDS[kind]
    frames = {"now": cases["usual"]}
    settings = settings | {"sections": ["findings"]}
    before, _ = run_stages(read_config(settings, frames), frames, folder=tmp_path / "before")
    report = assert_copes(settings | {"review": {"previous": str(tmp_path / "before")}}, frames, None)
    table = next(each for each in report.document.tables if each.id == "previous_figures")
    _, then, now = table.rows[1].cells
    assert then.value == now.value == getattr(before.study.focus, happened).value
    assert ("%" in str(now)) == is_percent


@pytest.mark.parametrize(("kind", "case"), CASES)
def test_the_words_of_an_email_cope(kind, case):
    settings, cases = KINDS[kind]
    for preset in ("validation", "business"):
        report = assert_copes(settings | {"report": preset}, {"now": cases[case]}, None)
        content = report.env.get_template("email/content.html").make_module({"results": report.results})
        assert faults(" ".join(map(plain, [content.headline, *content.details]))) == []


@pytest.mark.parametrize("report", ["validation", "monitoring", "business"])
@pytest.mark.parametrize("kind", KINDS)
def test_each_report_has_an_email(kind, report):
    settings, cases = KINDS[kind]
    more = {"report": report, "period": "month", "email": EMAIL}
    files = write_email(assert_copes(settings | more, {"now": cases["usual"].assign(month="2026-01")}, None))
    assert foreign_words(settings, files["email.json"].decode()) == []


def months_of(usual, spoil):
    live = [
        usual.sample(frac=1, replace=True, random_state=month).assign(month=f"2026-0{month}") for month in (1, 2, 3)
    ]
    return pd.concat([*live[:2], spoil(live[2], live[1])])


def without_predictions(frame, rows):
    predictions = [name for name in frame if name == "p" or name.startswith("p_")]
    return frame.assign(**{name: frame[name].mask(np.arange(len(frame)) < rows) for name in predictions})


FAULTS_OF_A_FEED = {
    "delivered again": lambda last, before: before.assign(month="2026-03"),
    "few rows": lambda last, before: last[:30],
    "half without a prediction": lambda last, before: without_predictions(last, len(last) // 2),
    "none with a prediction": lambda last, before: without_predictions(last, len(last)),
    "outcomes long overdue": lambda last, before: last.assign(y=None, month="2026-09"),
}


@pytest.mark.parametrize("fault", FAULTS_OF_A_FEED)
@pytest.mark.parametrize("kind", KINDS)
def test_a_fault_in_the_feed_is_told_in_the_kinds_own_words(kind, fault):
    settings, cases = KINDS[kind]
    more = {"report": "monitoring", "period": "month", "baseline": {"from": "2026-01", "to": "2026-01"}, "email": EMAIL}
    report = assert_copes(settings | more, {"now": months_of(cases["usual"], FAULTS_OF_A_FEED[fault])}, None)
    assert report.verdict.status != "green"
    assert foreign_words(settings, write_email(report)["email.json"].decode()) == []


@pytest.mark.parametrize("kind", KINDS)
def test_an_archive_and_its_overview_use_the_kinds_own_words(kind, tmp_path):
    settings, cases = KINDS[kind]
    months_of(cases["usual"], FAULTS_OF_A_FEED["few rows"]).to_csv(tmp_path / "rows.csv", index=False)
    more = {"report": "monitoring", "period": "month", "datasets": {"now": "rows.csv"}, "output": "out"}
    configs = [tmp_path / f"{name}.yaml" for name in ("first", "second")]
    for config in configs:
        config.write_text(json.dumps(settings | more))
    assert CliRunner().invoke(app, ["run", *map(str, configs), "--format", "html"]).exit_code == 0
    pages = list((tmp_path / "out").glob("**/*.html"))
    assert {page.name for page in pages} == {"report.html", "overview.html"}
    for page in pages:
        body = re.sub(r"(?s)<(style|script).*?</\1>", "", page.read_text("utf-8"))
        shown = [plain(Markup(body.replace("><", "> <"))), *re.findall(r' alt="(.*?)"', body)]
        assert foreign_words(settings, " | ".join(shown)) == []


@pytest.mark.parametrize("model", ["label", {"column": "sure", "predicted": "label"}], ids=["alone", "with confidence"])
@pytest.mark.parametrize("case", ["usual", "one class predicted", "no usable row"])
def test_a_predicted_label_copes(model, case):
    settings = LABEL_ONLY | {"models": {"m": model}, "segments": ["level"], "email": EMAIL}
    write_email(assert_copes(settings, {"before": TICKETS, "now": CLASSES[case]}, ONLY_IN_MONITORING))
    live = pd.concat([TICKETS.assign(month="2026-01"), CLASSES[case].assign(month="2026-02")])
    assert_copes(settings | {"report": "monitoring", "period": "month"}, {"before": TICKETS, "now": live}, None)


@pytest.mark.parametrize("kind", KINDS)
def test_each_sentence_that_a_kind_rewords_is_still_in_a_template(kind):
    """Else its rewording would be lost without a word."""
    config = read_config(KINDS[kind][0], {"now": None})
    instead = environment(config).get_template("macros/wording.html").make_module({"_": str}).instead
    assert instead
    assert instead.keys() - {message.id for message in extract_messages("en")} == set()
    assert all((TEMPLATES / "kinds" / name).is_dir() for name in TASKS[kind].templates)
