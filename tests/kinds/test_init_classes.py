"""`init` tells several classes from a binary outcome, and writes a config that builds."""

import numpy as np
import pytest
import yaml

import reportgen
from tests.kinds.test_init_amounts import drafted
from tests.support.classes import LABELS, probabilities_in, tickets

T = tickets(1, 300)
P = probabilities_in(T)
CODES = T.y.map(LABELS.index)


def each_class(pattern, labels=LABELS, scale=1):
    return {pattern.format(label): P[:, at] * scale for at, label in enumerate(labels)}


def by_class(pattern, labels=LABELS):
    return {"columns": {label: pattern.format(label) for label in labels}}


CASES = {
    "probabilities": ({"best": T.label, "queue": T.y} | each_class("p_{}"), "queue", [by_class("p_{}")]),
    "tidymodels": ({".pred_class": T.label} | each_class(".pred_{}") | {"tier": T.y}, "tier", [by_class(".pred_{}")]),
    "numbered": ({"y": CODES} | each_class("proba_{}", range(4)), "y", [by_class("proba_{}", range(4))]),
    "per cent": ({"y": T.y} | each_class("{} pct", scale=100), "y", [by_class("{} pct") | {"percent": True}]),
    "a class that never occurs": ({"y": T.y.replace("top", "mid")} | each_class("p_{}"), "y", [by_class("p_{}")]),
    "by position": (
        {"y": T.y} | {f"p{at}": P[:, LABELS.index(label)] for at, label in enumerate(sorted(LABELS))},
        "y",
        [{"columns": {"high": "p0", "low": "p1", "mid": "p2", "top": "p3"}}],
    ),
    "labels": ({"y_true": CODES, "y_pred": T.label.map(LABELS.index), "member": T.w == 1}, "y_true", ["y_pred"]),
    "PyCaret": (
        {"target": T.y, "prediction_label": T.label, "prediction_score": T.sure},
        "target",
        [{"column": "prediction_score", "predicted": "prediction_label"}],
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_classes_are_recognised(case, tmp_path):
    columns, outcome, models = CASES[case]
    config = yaml.safe_load(drafted(tmp_path, columns).text)
    assert (config["outcome"]["column"], config["outcome"]["kind"], list(config["models"].values())) == (
        outcome,
        "class",
        models,
    )
    results = reportgen.evaluate(tmp_path / "a.yaml")
    accuracy = results["datasets"]["predictions"]["models"][results["champion"]]["metrics"]["accuracy"]["value"]
    actual = T.y.replace("top", "mid") if "never" in case else T.y
    assert accuracy == pytest.approx(np.mean(actual == T.label))


def test_one_hot_codes_of_an_input_are_no_model(tmp_path):
    codes = {f"level_{level}": (T.level == level).astype(int) for level in "abc"}
    assert drafted(tmp_path, {"level": T.level, **codes, "label": CODES > 1, "p": T.sure}).outcome.value == "label"


@pytest.mark.parametrize(
    ("name", "labels", "is_ordered"),
    [
        ("quality", ["8", "9", "10", "11"], True),
        ("y", ["Very low", "Low", "Medium", "High"], True),
        ("rating", ["AAA", "AA", "A", "BBB"], True),
        ("digit", ["0", "1", "2", "3"], False),
        ("tier", ["red", "green", "blue", "grey"], False),
    ],
)
def test_classes_on_a_scale_are_ordered(name, labels, is_ordered, tmp_path):
    columns = dict(sorted(each_class("p_{}", labels).items()))
    outcome = yaml.safe_load(drafted(tmp_path, {name: np.array(labels)[CODES]} | columns).text)["outcome"]
    assert outcome.get("ordered", False) == is_ordered
    assert list(map(str, outcome["classes"])) == (labels if is_ordered else sorted(labels))
