"""The published schema follows the code, and the manual follows the schema."""

import json
import re
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft202012Validator
from typer.testing import CliRunner

from reportgen.cli.app import app
from reportgen.config.json_schema import json_schema
from reportgen.sections.registry import OPTIONS

ROOT = Path(__file__).resolve().parents[2]
DOCS = ROOT / "docs"
SCHEMA = json_schema(OPTIONS)


def faults(text):
    return [error.message for error in Draft202012Validator(SCHEMA).iter_errors(yaml.safe_load(text))]


def keys_of(node):
    if isinstance(node, dict):
        yield from node.get("properties", ())
    for inner in node.values() if isinstance(node, dict) else node if isinstance(node, list) else ():
        yield from keys_of(inner)


def test_the_published_copy_is_current():
    printed = json.loads(CliRunner().invoke(app, ["schema"]).stdout)
    Draft202012Validator.check_schema(printed)
    published = json.loads((DOCS / "config.schema.json").read_text("utf-8"))
    is_current = published == printed
    assert is_current, "Regenerate it: reportgen schema > docs/config.schema.json"


@pytest.mark.parametrize("file", sorted((ROOT / "configs").glob("*.yaml")), ids=lambda file: file.name)
def test_the_examples_are_valid(file):
    assert faults(file.read_text("utf-8")) == []


@pytest.mark.parametrize(
    "text",
    [
        "{datasets: {a: a.csv, b: {path: b.csv, missing: -1}}, outcome: y, models: {m: p}}",
        "{extends: house.yaml, outcome: {event: 1}, about: {version: 3.2, limitations: One}}",
        "datasets: {a: {path: a.csv, join: {outcome: y.csv}, where: {x: 1, y: [a, b], z: {min: 0}}}}",
        "{segments: region, period: month, brand: {page: letter}}",
        "policy: {significance: 5%, data_quality: {amber: 2 %, red: null}, calibration_level: {amber: [90%, 1.1]}}",
        "sections: [summary, {deciles: null}, {cutoffs: {at: 0.5}}, {lift: {reach: [50%, 0.8]}}]",
    ],
)
def test_the_short_forms_are_valid(text):
    assert faults(text) == []


@pytest.mark.parametrize(
    "text",
    [
        "titel: T",
        "brand: {primry: '#000'}",
        "datasets: {a: {pth: a.csv}}",
        "models: {m: {kind: score}}",
        "sections: [decile]",
        "sections: [text]",
        "sections: [{deciles: {band: 5}}]",
        "sections: [{lift: {depth: 30}}]",
        "policy: {ranking: {amber: 40}}",
    ],
)
def test_mistakes_are_rejected(text):
    assert len(faults(text)) == 1


def test_every_key_is_in_the_manual():
    manual = "\n".join(page.read_text("utf-8") for page in DOCS.glob("*.md"))
    code = " ".join(re.findall(r"```.*?```|`[^`\n]+`", manual, re.DOTALL))
    assert set(keys_of(SCHEMA)) - set(re.findall(r"\w+", code)) == set()


def test_every_section_option_has_a_row():
    rows = [line.split("|")[1:3] for line in (DOCS / "sections.md").read_text("utf-8").splitlines() if line[:1] == "|"]
    options = [(name, field.alias or key) for name, of in OPTIONS.items() for key, field in of.model_fields.items()]
    assert options
    assert [pair for pair in options if not any(f"`{pair[0]}`" in a and f"`{pair[1]}`" in b for a, b in rows)] == []
