"""Segments, grades and ids."""

import pandas as pd
import pytest


def named(result, pick):
    labels = [pick(rows) for rows in result.batches]
    return [each.levels[code] if code >= 0 else None for each in labels for code in each.codes]


def table(values):
    return "y,s,x\n" + "".join(f"{index % 2},0.5,{value}\n" for index, value in enumerate(values))


def test_a_level_has_one_spelling_in_every_batch(read, small_chunks):
    result = read(table(["North"] * 20 + [" NORTH ", "north", "NA", "", "NULL", "3", "3.0", "03"]), segments="x")
    assert len(result.batches) > 1
    assert named(result, lambda rows: rows.segments["x"]) == ["North"] * 22 + ["NA", None, None, "3", "3", "03"]


def test_a_column_may_be_period_and_segment_or_score_and_grade(read):
    result = read(table(["Jan 2026", "Feb 2026"]), segments="x", period="x", grade="s")
    assert named(result, lambda rows: rows.period) == ["2026-01", "2026-02"]
    assert named(result, lambda rows: rows.segments["x"]) == ["Jan 2026", "Feb 2026"]
    assert named(result, lambda rows: rows.grade) == ["0.5", "0.5"]


@pytest.mark.parametrize("levels", [201, 5000])
def test_an_id_is_refused_as_a_segment(read, levels):
    assert "too many for a segment. If it identifies rows, name it under id:" in read.error(
        table(range(levels)), segments="x"
    )
    assert len(read(table(range(200)), segments="x").batches[0].segments["x"].levels) == 200


@pytest.mark.parametrize("dtype", ["Int64", "float64", "str"])
def test_ids_hash_alike_however_they_are_stored(read, dtype):
    written = read(table(["7", "4000123412341234", "", " 7.0 ", "007"]), id="x").column("ids")
    ids = pd.Series([7, 4000123412341234, None], dtype="Int64").astype(dtype)
    assert read(pd.DataFrame({"y": 1, "s": 0.5, "x": ids}), id="x").column("ids") == written[:3]
    assert written[2:4] == [0, written[0]]
    assert len(set(written)) == 4


def test_different_ids_have_different_hashes(read):
    ids = [f"{'k' * width}{number}" for width in (0, 5, 7, 8, 30) for number in range(5000)]
    assert len(set(read(table(ids), id="x").column("ids"))) == len(ids)


def test_ids_that_a_spreadsheet_rounded_are_refused(read):
    assert 'line 3: "x" holds "4.00012E+15", which looks like' in read.error(table([1, "4.00012E+15"]), id="x")
