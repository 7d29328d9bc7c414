"""A right config means what it says, however it was typed or saved."""

import json
import re
from pathlib import Path

import pytest

from reportgen.bundle.resolved import resolve_config
from reportgen.config.data import Model, Outcome
from reportgen.config.policy import Policy
from reportgen.config.presentation import About, Words
from reportgen.config.schema import Config
from reportgen.pipeline import read_config

ROOT = Path(__file__).parents[2]


def test_defaults(load, smallest, tmp_path):
    config = load(smallest)
    assert (config.name, config.assessed, config.baseline, config.champion) == ("report", "holdout", None, "champion")
    assert (config.use, config.output) == ("probability", tmp_path / "outputs")
    assert config.datasets["holdout"].path == tmp_path / "rows.csv"


@pytest.mark.parametrize(
    ("line", "expected"),
    [("", ("a", "c")), ("assessed: b", ("a", "b")), ("assessed: a", (None, "a")), ("baseline: c", ("c", "b"))],
)
def test_baseline_and_assessed(load, smallest, line, expected):
    config = load(smallest.replace("holdout: rows.csv", "a: a.csv, b: b.csv, c: c.csv") + line)
    assert (config.baseline, config.assessed) == expected


@pytest.mark.parametrize("text", ["NO", "yes", "off", "010", "2026.10", "1e3", "12:30", "2026-01-31", "0x1F", ".inf"])
def test_yamls_own_typing_is_not_applied(load, smallest, text):
    config = load(smallest.replace("default", f"{{column: y, event: {text}}}") + f"about: {{version: {text}}}")
    assert (config.outcome.event, config.about.version) == ((text,), text)


@pytest.mark.parametrize(
    ("text", "number"), [("1e-3", 0.001), (".05", 0.05), ("'0.05'", 0.05), ("7%", 0.07), ("0.5 %", 0.005)]
)
def test_numbers(load, smallest, text, number):
    assert load(f"{smallest}policy:\n  significance: {text}").policy.significance == number


def test_a_leading_zero_is_not_octal(load, smallest):
    assert load(smallest + "sections: [{deciles: {bands: 010}}]").sections[0].options.bands == 10


def test_a_policy_names_only_what_it_changes(load, smallest):
    policy = load(smallest + "policy: {calibration_level: {amber: [0.95, 1.05]}, data_quality: {red: null}}").policy
    assert (policy.calibration_level.amber, policy.calibration_level.red) == ((0.95, 1.05), (0.8, 1.25))
    assert (policy.data_quality.amber, policy.data_quality.red) == (0.01, None)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_saved_on_windows(load, smallest, tmp_path, encoding):
    text = smallest.replace("Cards", "Crédit 信用").replace("rows.csv", r"data\rows.csv")
    config = load(text.replace("\n", " \r\n").encode(encoding))
    assert (config.title, config.datasets["holdout"].path) == ("Crédit 信用", tmp_path / "data" / "rows.csv")


def test_no_break_spaces_from_a_web_page(load, smallest):
    text = (
        smallest
        + "sections:\n- data\n- lift:\n    bands: 5\nabout:\n  limitations:\n    - a\nwords: {event: a, action: b}"
    )
    assert load(text.replace(" ", "\xa0")) == load(text)
    assert load(smallest.replace("pd", "pd\xa012m")).models["champion"].column == "pd\xa012m"


def test_anchors_share_settings(load, smallest):
    datasets = "\n  a: &dialect {path: a.csv, delimiter: ';'}\n  b: {<<: *dialect, path: b.csv}"
    second = load(smallest.replace(" {holdout: rows.csv}", datasets)).datasets["b"]
    assert (second.path.name, second.delimiter) == ("b.csv", ";")


def test_the_resolved_config_loads_as_the_same_config():
    config = read_config(ROOT / "configs" / "card-default.yaml")
    assert read_config(json.loads(json.dumps(resolve_config(config)))["config"]) == config


@pytest.mark.parametrize("settings", [Config, Outcome, Model, About, Words, Policy])
def test_every_key_is_documented(settings):
    documented = re.findall(r"`(\w+)`", (ROOT / "docs" / "config.md").read_text(encoding="utf-8"))
    derived = {"images"} if settings is Config else set()  # no user writes it
    assert set(settings.model_fields) - derived <= set(documented)


def test_a_red_limit_alone_leaves_the_amber_one_of_the_outcomes_kind():
    given = {"title": "T", "outcome": {"column": "y", "kind": "amount"}, "models": {"m": "p"}}
    limits = read_config(given | {"policy": {"leakage": {"red": 0.9999}}}, {"d": object()}).policy.leakage
    assert (limits.amber, limits.red) == (0.998, 0.9999)
