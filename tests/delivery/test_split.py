"""Each level has its own report and recipients, once, and learns nothing of another."""

import io
import json
import re
import subprocess
import zipfile
from base64 import b64decode
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from sklearn.metrics import roc_auc_score
from typer.testing import CliRunner

import reportgen
from reportgen.cli.app import app
from reportgen.split.levels import folder_name, share_out
from tests.support.measuring import CONFIG
from tests.support.samples import simulated

SIZES = {"Aldmoor": 1873, "Brindle": 1219, "Corvath": 14}
TO = {"Aldmoor": ["aldmoor@example.com"], "Brindle": ["brindle@example.com"], "Corvath": ["corvath@example.com"]}
EMAIL = {"from": "reports@example.com", "to": "office@example.com", "bcc": "audit@example.com"}
MONEY = {"cost_per_action": 3, "value_per_event": 10, "population": 987_653, "budget": 765_431}
AS_JSON = ("--format", "json")


def rows_of(level, seed=0):
    frame = simulated(SIZES[level] + seed, SIZES[level], digits=4)[["p", "y"]]
    shops = np.resize([f"{level} shop 1", f"{level} shop 2"], len(frame))
    return frame.assign(region=level, shop=shops, id=[f"{level}-{number}" for number in range(len(frame))])


def everyone():
    return pd.concat(map(rows_of, SIZES)).sample(frac=1, random_state=1)


def configure(home, frame=None, **settings):
    if frame is not None:
        frame.to_csv(home / "rows.csv", index=False)
    usual = {"report": "business", "datasets": {"now": "rows.csv"}, "split": "region", "output": "out"}
    (home / "teams.yaml").write_text(yaml.safe_dump(CONFIG | usual | settings, sort_keys=False))
    return home / "teams.yaml"


def command(*arguments, status=0):
    result = CliRunner().invoke(app, list(map(str, arguments)))
    assert result.exit_code == status, result.output
    return result.output


def results_in(folder):
    return json.loads((folder / "results.json").read_text())


def model_in(folder):
    return results_in(folder)["datasets"]["now"]["models"]["m"]


def readable(name, data, scratch):
    """All the text in a file: that of a workbook's parts, a PDF's pages and attachments, and a page's charts."""
    if name.endswith(".xlsx"):
        with zipfile.ZipFile(io.BytesIO(data)) as book:
            return " ".join(book.read(part).decode() for part in book.namelist())
    if name.endswith(".pdf"):
        scratch.mkdir(exist_ok=True)
        (scratch / "seen.pdf").write_bytes(data)
        for arguments in (["pdftotext", "seen.pdf"], ["pdfdetach", "-saveall", "seen.pdf"]):
            subprocess.run(arguments, cwd=scratch, check=True)
        return " ".join(file.read_text() for file in scratch.iterdir() if file.suffix != ".pdf")
    text = "" if name.endswith(".png") else data.decode()
    charts = (b64decode(each).decode() for each in re.findall(r"svg\+xml;base64,([\w+/=]+)", text))
    return re.sub(r"base64,[\w+/=]+", "", " ".join((text, *charts)))


def test_no_file_or_message_of_a_level_has_a_trace_of_another(tmp_path, serve, program):
    program("pdfdetach")
    inbox = serve("none")
    for level in SIZES:
        rows_of(level).drop(columns="y").to_csv(tmp_path / f"scores_{level}.csv", index=False)
    everyone()[["id", "y"]].to_csv(tmp_path / "outcomes.csv", index=False)
    dataset = {"path": "scores_*.csv", "join": {"outcome": "outcomes.csv"}, "where": {"region": list(SIZES)}}
    labels = {"region=Brindle": "Brindle Bay", "Aldmoor": "Aldmoor Vale", "Corvath shop 1": "Corvath East"}
    config = configure(
        tmp_path,
        datasets={"now": dataset},
        id="id",
        segments=["shop", "region"],
        labels=labels,
        economics=MONEY,
        sections=["brief", "data", "provenance"],
        split={"by": "region", "to": TO},
        email=EMAIL | {"smtp": inbox.smtp, "attach": ["pdf", "xlsx"]},
    )
    folder = reportgen.build(config).folder
    reportgen.send(folder)
    assert sorted(inbox.served) == sorted([*TO.values(), ["office@example.com", "audit@example.com"]])
    for level in SIZES:
        (message,) = (each for each in inbox.messages if each["To"] == TO[level][0])
        files = [(file.name, file.read_bytes()) for file in (folder / level).iterdir()]
        parts = (part for part in message.walk() if not part.is_multipart())
        files += [(part.get_filename("text"), part.get_payload(decode=True)) for part in parts]
        assert sum(name.endswith((".pdf", ".xlsx")) for name, _ in files) == 4
        texts = [readable(name, data, tmp_path / f"{level}{at}") for at, (name, data) in enumerate(files)]
        text = " ".join([*texts, *(name for name, _ in files), *message.values()])
        assert f"{level} shop 2" in text
        assert level in message["Subject"]
        assert not [other for other in SIZES if other != level and other.lower() in text.lower()]
        assert not re.search(rf"office@|audit@|{level}-[0-9]", text)
        sizes = [*(size for other, size in SIZES.items() if other != level and size > 1000), sum(SIZES.values())]
        for number in (*sizes, sum(SIZES.values()) - SIZES[level], MONEY["population"], MONEY["budget"]):
            assert number < 1000 or not re.search(rf"(?<![\w.\"-])({number}|{number:,})(?![\w\"-])", text), number
    (overview,) = (each for each in inbox.messages if each["To"] == "office@example.com")
    assert "Brindle Bay" in overview.get_body().get_content()
    assert "Aldmoor" in readable(".pdf", next(overview.iter_attachments()).get_content(), tmp_path / "overview")
    assert reportgen.verify(folder, recompute=True).recomputed > 500


def test_a_level_is_reported_as_its_rows_alone_would_be_with_its_share_of_the_money(tmp_path):
    frame = everyone()
    frame.loc[frame.id == "Aldmoor-0", "region"] = " ALDMOOR"
    built = reportgen.build(configure(tmp_path, frame, economics=MONEY), formats="json")
    given = {level: json.loads((built.folder / level / "config.resolved.json").read_text()) for level in SIZES}
    for key in ("population", "budget"):
        shares = [each["config"]["economics"][key] for each in given.values()]
        assert sum(shares) == pytest.approx(MONEY[key], abs=1e-6)
        assert shares == pytest.approx([MONEY[key] * size / len(frame) for size in SIZES.values()], abs=1)
    own = rows_of("Aldmoor")
    alone = CONFIG | {"report": "business", "economics": given["Aldmoor"]["config"]["economics"]}
    assert results_in(built.folder / "Aldmoor")["datasets"] == reportgen.evaluate(alone, {"now": own})["datasets"]
    assert model_in(built.folder / "Aldmoor")["metrics"]["auc"]["value"] == pytest.approx(roc_auc_score(own.y, own.p))
    thin = next(each for each in built.levels if each.level == "Corvath")
    assert "too little evidence" in thin.headline
    assert thin.profit is None

    listed = reportgen.select(built.folder / "Brindle", tmp_path / "rows.csv", tmp_path / "list.csv", id_column="id")
    assert listed.scored == SIZES["Brindle"]
    assert pd.read_csv(listed.file).id.str.startswith("Brindle").all()


def test_with_a_control_group_the_overview_has_the_profit_that_was_caused(tmp_path):
    rng = np.random.default_rng(1)
    frame = pd.DataFrame({"p": rng.random(16_000), "group": rng.integers(0, 2, 16_000), "region": ["A", "B"] * 8000})
    frame["y"] = (rng.random(len(frame)) < 0.4 + 0.3 * frame.group * (frame.region == "A")).astype(int)
    money = {"cost_per_action": 1, "value_per_event": 10}
    config = configure(tmp_path, frame, economics=money, treatment={"column": "group", "treated": "1"})
    lines = {each.level: each for each in reportgen.build(config, formats="json").levels}
    assert lines["A"].profit.value == pytest.approx(8000 * (0.3 * 10 - 1), rel=0.15)
    assert lines["B"].profit is None
    assert lines["B"].rows == 8000


def test_the_file_is_read_once_even_for_a_diagnosis(tmp_path, monkeypatch):
    from reportgen.sources import reading

    opened = []
    format_of = reading.format_of
    monkeypatch.setattr(reading, "format_of", lambda file: opened.append(file) or format_of(file))
    frame = everyone()
    frame.loc[frame.shop == "Aldmoor shop 1", "p"] /= 3
    built = reportgen.build(configure(tmp_path, frame, segments="shop", cluster="shop"), formats="json")
    assert results_in(built.folder / "Aldmoor")["diagnosis"]["finding"] != "none"
    assert len(opened) == 1


def test_each_is_sent_once_and_a_refusal_holds_back_nobody_else(tmp_path, serve):
    inbox = serve("none")
    inbox.refusals["aldmoor@example.com"] = ["550 No such user"]
    split = {"by": "region", "to": {level: TO[level] for level in ("Aldmoor", "Brindle")}}
    config = configure(tmp_path, everyone(), split=split, email=EMAIL | {"smtp": inbox.smtp, "attach": []})
    assert 'names nobody for "Corvath"' in command("build", config, "--format", "json")
    folder = tmp_path / "out/teams"
    command("send", folder, "--dry-run")
    assert not inbox.served
    assert "aldmoor@example.com: refused" in command("send", folder, status=4)
    assert len(inbox.served) == 2
    command("build", config, "--format", "json")
    command("send", folder)
    command("send", folder / "Brindle", "--config", config)
    command("send", folder, "--config", config)
    assert inbox.served == [TO["Brindle"], ["office@example.com", "audit@example.com"], TO["Aldmoor"]]


def test_run_archives_each_level_and_tells_only_the_one_that_is_restated(tmp_path, serve):
    inbox = serve("none")
    frame = everyone().assign(month="2026-01")
    settings = {"report": "monitoring", "period": "month", "split": {"by": "region", "to": TO}}
    config = configure(tmp_path, frame, email=EMAIL | {"smtp": inbox.smtp, "attach": []}, **settings)
    archive = tmp_path / "out/archive/teams"
    for _ in range(2):
        command("run", config, "--format", "json")
        assert len(inbox.served) == 4
    frame[frame.id != "Brindle-7"].to_csv(tmp_path / "rows.csv", index=False)
    command("run", config, "--format", "json")
    assert inbox.served[4:] == [TO["Brindle"], ["office@example.com", "audit@example.com"]]
    assert inbox.messages[4]["Subject"].startswith("Correction")
    assert [each.relative_to(archive) for each in archive.glob("*/*/r2")] == [Path("Brindle/2026-01/r2")]
    assert "levels checked: 3" in command("verify", archive)
    command("verify", archive / "Brindle/2026-01/r2", "--recompute")


def test_run_tells_a_level_whose_share_of_the_budget_has_moved_with_the_rows_of_another(tmp_path, serve):
    inbox = serve("none")
    frame = pd.concat(map(rows_of, ("Aldmoor", "Brindle"))).assign(month="2026-01")
    split = {"by": "region", "to": {"Aldmoor": TO["Aldmoor"]}}
    email = EMAIL | {"smtp": inbox.smtp, "attach": []}
    for rows, letters in ((frame, 1), (frame[:-1], 1), (frame[:-600], 2)):
        command("run", configure(tmp_path, rows, period="month", economics=MONEY, split=split, email=email), *AS_JSON)
        assert inbox.served.count(TO["Aldmoor"]) == letters
    assert inbox.messages[-2]["Subject"].startswith("Correction")
    assert inbox.messages[-1].get_body().get_content().count("has been corrected") == 2
    restated = results_in(tmp_path / "out/archive/teams/Aldmoor/2026-01/r3")["restated"]
    assert {each["figure"]: each["now"] for each in restated} == pytest.approx(
        {key: MONEY[key] * 1873 / (1873 + 619) for key in ("population", "budget")}, abs=1
    )


def test_the_overview_names_its_filter_and_what_its_profit_assumes(tmp_path):
    where = {"shop": {"not_in": "Aldmoor shop 2"}, "id": {"not_in": "Brindle-7"}}
    datasets = {"now": {"path": "rows.csv", "where": where}}
    config = configure(tmp_path, everyone(), datasets=datasets, id="id", economics=MONEY, email=EMAIL)
    folder = reportgen.build(config, formats="html").folder
    page = (folder / "report.html").read_text()
    for text in (page, (folder / "email.json").read_text()):
        assert "Filter: shop other than Aldmoor shop 2; ID limited by a list".lower() in text.lower()
        assert "Brindle-7" not in text
    assert "assume that all the events reached are owed to the action" in page
    assert "share of the totals" in (folder / "Brindle/report.html").read_text()


def test_the_folder_of_a_level_that_has_gone_is_pointed_out(tmp_path):
    frame = everyone()
    assert "still holds" not in command("build", configure(tmp_path, frame), *AS_JSON)
    said = command("build", configure(tmp_path, frame[frame.region != "Corvath"]), *AS_JSON)
    assert 'still holds an earlier report for "Corvath",' in said


def test_a_level_that_fails_stops_no_other_and_its_old_report_is_not_sent(tmp_path, serve):
    inbox = serve("none")
    frame = everyone()
    config = configure(
        tmp_path, frame, split={"by": "region", "to": TO}, email=EMAIL | {"smtp": inbox.smtp, "attach": []}
    )
    command("build", config, "--format", "json")
    frame.replace({"region": {"Corvath": None}}).to_csv(tmp_path / "rows.csv", index=False)
    assert 'no row has "Corvath"' in command("check", config, status=2)
    said = command("build", config, "--format", "json", status=2)
    assert 'no row has "Corvath"' in said
    assert "is blank in 14 of the assessed rows" in said
    command("send", tmp_path / "out/teams", status=4)
    assert inbox.served[:2] == [TO["Aldmoor"], TO["Brindle"]]
    assert "Corvath: Failed" in inbox.messages[2].get_body().get_content()


def test_verify_finds_a_level_that_has_changed(tmp_path):
    frame = everyone()
    folder = reportgen.build(configure(tmp_path, frame), formats="json").folder
    frame[frame.id != "Brindle-7"].to_csv(tmp_path / "rows.csv", index=False)
    said = command("verify", folder, "--recompute", status=5)
    assert "Brindle: results.json" in said
    assert "Aldmoor: results.json" not in said
    (folder / "Aldmoor").rename(folder / "moved")
    (folder / "Brindle").rename(folder / "Aldmoor")
    assert "which the overview lists" in command("verify", folder, status=5)


def test_a_level_reads_its_dates_as_the_whole_file_shows_them(tmp_path):
    frame = everyone().assign(day="01/02/2026")
    frame.loc[frame.region == "Aldmoor", "day"] = "25/02/2026"
    built = reportgen.build(configure(tmp_path, frame, period="day"), formats="json")
    assert {each.period for each in built.levels} == {"2026-02"}


def test_a_database_and_a_dataframe_give_the_levels_of_the_file(tmp_path, monkeypatch):
    import sqlite3
    from contextlib import closing

    frame = everyone()
    with closing(sqlite3.connect(tmp_path / "rows.db")) as database:
        frame.to_sql("scored", database, index=False)
    monkeypatch.setenv("ROWS", f"sqlite:///{tmp_path / 'rows.db'}")
    config = configure(tmp_path, datasets={"now": {"table": "scored", "url_env": "ROWS"}})
    for name, frames in (("database", None), ("frame", {"now": frame})):
        built = reportgen.build(config, frames, tmp_path / name, "json")
        assert {each.level: each.rows for each in built.levels} == SIZES
        assert reportgen.verify(built.folder, recompute=True, datasets=frames).recomputed
    with_ids = yaml.safe_load(config.read_text()) | {"id": "id"}
    built = reportgen.build(with_ids, out=tmp_path / "ids", formats="json")
    assert {each.level: each.rows for each in built.levels} == SIZES
    assert reportgen.verify(built.folder, recompute=True).recomputed
    with_ids["datasets"]["now"]["join"] = {"outcome": {"table": "scored"}}
    with pytest.raises(reportgen.ConfigError, match="With split, join in a query or view"):
        reportgen.build(with_ids, out=tmp_path / "joined", formats="json")


def test_many_levels_are_built_in_several_processes(tmp_path):
    frame = simulated(1, 1200).assign(region=np.arange(1200) % 6)
    command("build", configure(tmp_path, frame), "--format", "html")
    assert [each["rows"] for each in results_in(tmp_path / "out/teams")["levels"]] == [200] * 6
    assert len(reportgen.verify(tmp_path / "out/teams").levels) == 6


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"split": "regoin"}, 'config key split.by). Did you mean "region"'),
        ({"split": "y"}, "already the outcome"),
        ({"split": "id"}, "over 200 different values"),
        ({"split": {"by": "region", "to": TO}}, "needs email"),
        (
            {
                "split": {"by": "region", "to": {"A": "a@example.org"}},
                "email": EMAIL | {"allowed_domains": "example.com"},
            },
            "outside",
        ),
        ({"datasets": {"now": {"path": "rows.csv", "true_event_rate": 0.01}}}, "wrong for each level"),
        ({"fairness": [{"column": "region", "cutoff": 0.2}]}, "holds only one of them"),
        ({"economics": MONEY | {"capacity": 2}}, "too small to share"),
    ],
)
def test_a_wrong_split_writes_nothing(tmp_path, settings, message):
    assert message in command("build", configure(tmp_path, everyone(), **settings), "--format", "json", status=2)
    assert not (tmp_path / "out").exists()


def test_shares_add_up_and_none_is_zero():
    rng = np.random.default_rng(1)
    for _ in range(200):
        sizes = rng.pareto(0.7, rng.integers(1, 30)).tolist()
        total = len(sizes) + int(10 ** rng.uniform(0, 6))
        shares = share_out(total, sizes)
        assert sum(shares) == total
        assert min(shares) >= 1
    assert share_out(100, [50, 30], rest=20) == [50, 30]


def test_each_level_has_a_folder_of_its_own_beneath_the_overview():
    levels = ["A/B", "A:B", "..", ".lock", "report.pdf", "CON", "x" * 99 + "a", "x" * 99 + "b", "end."]
    names = list(map(folder_name, levels))
    assert len(set(names)) == len(levels)
    assert not [name for name in names if re.search(r"[/:]|^\.|\.(pdf)?$|^CON", name)]
    assert folder_name("St. Gallen") == "St. Gallen"
