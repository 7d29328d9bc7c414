"""What must not change a figure or a status, for every kind that the contract test lists."""

import sqlite3
from contextlib import closing

import pandas as pd
import pytest

import reportgen
from reportgen.tasks.registry import TASKS
from tests.kinds.test_kind_contract import KINDS
from tests.support.amounts import champion
from tests.support.measuring import leaves


@pytest.fixture(scope="module", params=KINDS)
def world(request):
    """The kind, its settings, its usual rows and their results."""
    settings, cases = KINDS[request.param]
    settings = settings | {"segments": ["level"]}
    return request.param, settings, cases["usual"], reportgen.evaluate(settings, {"data": cases["usual"]})


def numbers(results):
    found = leaves({"data": results["datasets"]["data"], "checks": results["checks"]})
    return {path: each for path, each in found.items() if isinstance(each, int | float) or path.endswith(".status")}


def test_every_metric_is_compared(world):
    kind, _, _, plain = world
    assert set(champion(plain)["metrics"]) >= set(TASKS[kind].performance.all_metrics)
    assert "data.models.m.metrics.gini.se" in numbers(plain)


def test_the_order_of_the_rows(world):
    _, settings, rows, plain = world
    shuffled = reportgen.evaluate(settings, {"data": rows.sample(frac=1, random_state=1)})
    assert numbers(shuffled) == pytest.approx(numbers(plain))


def test_a_database_and_several_files(world, tmp_path, monkeypatch):
    _, settings, rows, plain = world
    with closing(sqlite3.connect(tmp_path / "book.db")) as connection:
        rows.to_sql("book", connection, index=False)
    for number in range(3):
        rows[number::3].to_csv(tmp_path / f"part{number}.csv", index=False)
    monkeypatch.setenv("BOOK", f"sqlite:///{tmp_path / 'book.db'}")
    for dataset in ({"table": "book", "url_env": "BOOK"}, str(tmp_path / "part*.csv")):
        found = reportgen.evaluate(settings | {"datasets": {"data": dataset}})
        assert numbers(found) == pytest.approx(numbers(plain))


def test_copies_of_a_subject_add_no_precision(world):
    _, settings, rows, plain = world
    copies = reportgen.evaluate(settings | {"cluster": "who"}, {"data": pd.concat([rows.assign(who=rows.index)] * 3)})
    for name in ("gini", "oe_ratio"):
        found, expected = (champion(each)["metrics"][name] for each in (copies, plain))
        assert found["value"] == pytest.approx(expected["value"])
        assert found["se"] == pytest.approx(expected["se"], rel=0.1)
