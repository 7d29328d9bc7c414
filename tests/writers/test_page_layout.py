"""A validation's pages are full, its appendix holds the reference exhibits, and none of them is lost on the way."""

import re
from pathlib import Path

import pdfplumber
import pytest

import reportgen
from reportgen.writers import pdf
from tests.render.pages import empty_shares, outside_margins, read_pages
from tests.render.reading import built, words
from tests.support.packs import labelled
from tests.support.presets import accounts, preset
from tests.support.samples import grouped

SECTIONS = ["deciles", "lift", "calibration", "grades", "stability", "segments", "methods"]


def validation(folder: Path, shift: float, formats: str = "html", **settings):
    datasets = {"before": accounts(1), "now": accounts(2, shift=shift)}
    return built(
        folder, datasets, formats, **{"grade": "grade", "segments": ["channel"], "sections": SECTIONS} | settings
    )


def captions(report, anchor: str) -> str:
    element = report.tree.find(f".//*[@id='{anchor}']")
    return " | ".join(words(each) for each in element.iter() if each.tag in ("caption", "figcaption"))


@pytest.fixture(scope="module")
def quiet(tmp_path_factory):
    return validation(tmp_path_factory.mktemp("quiet"), 0)


def test_no_inner_page_is_over_a_quarter_empty(pango, tmp_path):
    config, datasets = preset("validation")
    file = reportgen.build(config, datasets, out=tmp_path / "report", formats="pdf").folder / "report.pdf"
    assert {page: share for page, share in empty_shares(file).items() if share > 0.25} == {}
    pages = read_pages(file)
    assert outside_margins(pages) == {}
    assert pages[2].body.startswith("Contents")
    (deciles,) = [page.body for page in pages if "Decile summary, now" in page.body]
    assert "The top decile’s" in deciles, "the table is parted from its chart"
    assert not [page.number for page in pages if re.fullmatch(r"(\d+|[A-C]) [A-Z][a-z -]+", page.body.splitlines()[-1])]


def test_filling_takes_up_space_and_moves_no_word_to_another_page(pango, tmp_path, monkeypatch):
    settings = {
        "sections": ["deciles", "opinion", "calibration"],
        "review": {"opinion": "rejected", "signers": [{"role": "validator"}]},
    }
    filled = validation(tmp_path / "filled", 0, "pdf", **settings).folder / "report.pdf"
    monkeypatch.setattr(pdf, "fill_pages", lambda *_: None)
    bare = validation(tmp_path / "bare", 0, "pdf", **settings).folder / "report.pdf"
    assert sum(empty_shares(filled).values()) < sum(empty_shares(bare).values()) - 0.2

    def prose(file):
        return [sorted(re.findall(r"[a-z]{3,}", page.body)) for page in read_pages(file)]

    assert prose(filled) == prose(bare)
    with pdfplumber.open(filled) as opened:
        page = next(page for page in opened.pages if page.search("Signature and date"))
        field = min((each for each in page.annots if "FT" in each["data"]), key=lambda each: each["top"])
        assert abs(field["top"] - page.search("Validator")[0]["top"]) < 6, "the field has not moved with its box"


def test_a_quiet_check_gets_a_line_and_its_exhibits_go_to_the_appendix(quiet):
    for name in ("grades", "stability", "segments"):
        assert captions(quiet, name) == ""
        sent = re.findall(r"Table (A\d+)", captions(quiet, f"{name}-appendix"))
        assert re.search(rf"In the appendix: .*Tables? {sent[0]}", words(quiet.tree.find(f".//*[@id='{name}']")))
    assert "Decile summary, now" in captions(quiet, "deciles")
    assert "To reach 50%" in words(quiet.tree.find(".//*[@id='lift']"))
    assert "Figure" in captions(quiet, "calibration")


def test_exhibits_are_numbered_in_the_order_of_the_page(quiet):
    for kind in ("Table", "Figure"):
        labels = [words(each) for each in quiet.tree.iterfind(".//span[@class='label']")]
        numbers = [label.split()[1] for label in labels if label.startswith(kind)]
        body = sum(number.isdecimal() for number in numbers)
        assert numbers == [*map(str, range(1, body + 1)), *(f"A{n}" for n in range(1, len(numbers) - body + 1))]


def test_a_breach_keeps_its_exhibits_in_the_body(tmp_path):
    now = accounts(2)
    report = built(tmp_path, {"before": accounts(1), "now": now.assign(p=now.p / 3)}, sections=["stability"])
    assert "Each bin’s contribution to PSI" in captions(report, "stability")
    assert "Has the ranking weakened?" in captions(report, "stability-appendix")


def test_grades_that_leave_the_report_inconclusive_keep_their_exhibits_in_the_body(tmp_path):
    levels = {"A": grouped((0.05, 33, 367)), "B": grouped((0.2, 400, 1600)), "C": grouped((0.5, 1000, 1000))}
    report = built(tmp_path, labelled("grade", **levels), grade="grade", sections=["summary", "grades"])
    assert "More data may settle it." in report.section("summary")
    assert "Back-test by grade" in captions(report, "grades")
    assert "In the appendix: Rating grades." in report.section("grades")


def test_a_layout_that_knows_no_appendix_and_a_block_that_goes_there_are_printed(tmp_path):
    (tmp_path / "own" / "sections").mkdir(parents=True)
    (tmp_path / "own" / "layout.html").write_text("{% for part in document.parts %}{{ part.html }}{% endfor %}")
    (tmp_path / "own" / "sections" / "lift.html").write_text(
        '{% extends "default/sections/lift.html" %}{% block depths %}{{ super() }}<p>Our own remark.</p>{% endblock %}'
    )
    text = built(tmp_path, accounts(1), sections=["lift"], brand={"templates": tmp_path / "own"}).text
    assert "Table A1 Gain and lift at each depth" in text
    assert "Our own remark." in text


def test_the_window_leaves_out_periods_whose_outcomes_are_not_due(tmp_path):
    rows = accounts(1).assign(month=[f"2025-0{1 + n % 5}" for n in range(2000)])
    outcome = {"column": "y", "horizon_months": 6}
    report = built(tmp_path, rows, period="month", outcome=outcome, as_of="2025-10-15", sections=["data"])
    cover = words(report.tree.find(".//header"))
    assert "Observation window Jan 2025 to Mar 2025 Outcome horizon 6 months Outcomes as of 15 October 2025" in cover
    assert "Jan 2025 to Mar 2025. Outcome horizon: 6 months. Outcomes as of 15 October 2025." in report.section("data")


@pytest.mark.parametrize("paragraphs", [12, 16])
def test_a_heading_is_on_the_page_of_its_chart(pango, tmp_path, paragraphs):
    """Under this much text there is room for the heading, but not for the chart together with its table."""
    text = {"text": {"title": "Before", "body": "A line.\n\n" * paragraphs}}
    file = built(tmp_path, accounts(1), "pdf", sections=[text, "deciles"]).folder / "report.pdf"
    (page,) = [page.body for page in read_pages(file) if "2 Decile summary" in page.body]
    assert "Figure 1" in page
