"""One message for all the models of a run, and the overview behind it."""

import pytest
from typer.testing import CliRunner

from reportgen.archive.schedule import cron, make_schedule
from reportgen.cli.app import app
from tests.archive.conftest import Desk

HEAD, OWNER = "head@example.com", "owner@example.com"


@pytest.fixture
def desk(tmp_path):
    desk = Desk(tmp_path)
    desk.land(1, 2, 3)
    return desk


def run(*words, status=0):
    result = CliRunner().invoke(app, ["run", *map(str, words), "--format", "json"])
    assert result.exit_code == status, result.output
    return result.output


def digests(inbox):
    return [each for each in inbox.messages if each["Subject"].startswith("Model overview")]


def text(message):
    return message.get_body(("plain",)).get_content()


def test_each_reader_gets_one_digest_of_their_models_and_a_mended_failure_renews_it(desk, serve):
    inbox = serve("none")
    email = {"from": OWNER, "to": OWNER, "when": "red", "attach": [], "smtp": inbox.smtp}
    cards = desk.configure(title="Cards <b>", email=email | {"digest": [HEAD, OWNER]}, segments=["region"])
    loans = desk.configure("loans", email=email | {"digest": HEAD})
    run(cards, loans)
    run(cards, loans)
    assert inbox.served == [[HEAD], [OWNER]]
    assert ["loans" in text(each) for each in inbox.messages] == [True, False]
    assert "Cards &lt;b&gt;" in inbox.messages[0].get_body(("html",)).get_content()
    before = next(line["status"] for line in desk.overview() if line["name"] == "cards")

    desk.land(4)
    desk.land(5, odds=2)
    desk.configure("loans", email=email | {"digest": HEAD}, weigth="w")
    assert "has no report for 2026-04" in run(cards, loans, status=2)
    failed = text(digests(inbox)[2])
    assert digests(inbox)[2]["Subject"] == "Model overview · May 2026: 2 of 2 models need attention."
    assert "loans.yaml: Failed" in failed and "Cards <b>: Red" in failed and "Apr 2026 was skipped" in failed
    assert f"{before.capitalize()} in Mar 2026" in failed and "May 2026 · O/E " in failed

    run(desk.configure("loans", email=email | {"digest": HEAD}))
    assert [(line["name"], line["status"]) for line in desk.overview()] == [("cards", "red"), ("loans", "red")]
    assert [each["To"] for each in digests(inbox)[4:]] == [HEAD]
    assert "Cards <b>: Red" in text(digests(inbox)[4]) and "Failed" not in text(digests(inbox)[4])
    run(loans, "--period", "2026-04")
    assert [line["period"] for line in desk.overview()] == ["2026-05"] * 2 and len(digests(inbox)) == 5


def test_a_refused_digest_fails_the_run_and_is_sent_by_the_next(desk, serve):
    inbox = serve("none")
    inbox.refusals[HEAD] = ["550 No such user"]
    config = desk.configure(email={"from": OWNER, "to": OWNER, "when": "red", "digest": HEAD, "smtp": inbox.smtp})
    assert "No such user" in run(config, status=4)
    run(config)
    assert inbox.served == [[HEAD]]


def test_the_overview_names_the_group_in_which_a_breach_lies(desk):
    for month in (4, 5):
        desk.land(month)
        file = desk.folder / f"live_{month:02}.csv"
        rows = [line.split(",") for line in file.read_text().splitlines()]
        worse = [[*row[:2], "1", *row[3:]] if row[5] == "N" and n % 3 == 0 else row for n, row in enumerate(rows)]
        file.write_text("\n".join(map(",".join, worse)) + "\n")
    run(desk.configure(segments=["region"]), desk.folder / "absent.yaml", status=2)
    assert "N" in desk.overview()[1]["cause"].replace("“", " ").replace("”", " ").split()


def test_yearly_periods_are_run_and_scheduled(desk):
    for month in (1, 2, 3):
        file = desk.folder / f"live_{month:02}.csv"
        file.write_text(file.read_text().replace(f"2026-{month:02}", ["2023-07-01", "2024", "2025-Q2"][month - 1]))
    desk.configure(period={"column": "month", "frequency": "yearly"}, baseline={"from": 2023, "to": 2023})
    result = desk.run(formats=("html",))
    assert (result.period, list(result.revision.periods)) == ("2025", ["2023", "2024", "2025"])
    assert "0 6 5 1 * " in cron(make_schedule([desk.config], None, [], None, "06:00"))
