"""What a user writes is shown, and never run or fetched."""

import openpyxl
import pytest

from reportgen import ConfigError
from reportgen.render.markdown import markdown
from tests.render.reading import built
from tests.support.samples import simulated

TAG = '<u id="x">R&D</u> {n}'


def test_text_stays_text_on_the_page_in_charts_and_in_the_workbook(tmp_path):
    names = ["$5k_$10k", "_other", "=SUM(A1:A9)", "<u>R&D</u>"]
    report = built(
        tmp_path,
        {name: simulated(seed) for seed, name in enumerate(names)},
        "html,xlsx",
        title=f"Title {TAG}",
        about={"owner": f"Owner {TAG}"},
        brand={"name": f"Firm {TAG}", "classification": f"Class {TAG}"},
        words={"subject": "<u>firm"},
        sections=["summary", "data", "discrimination", {"text": {"title": f"Heading {TAG}", "body": f"Body {TAG}"}}],
    )
    assert report.tree.find(".//u") is None
    assert "&lt;" not in " ".join([report.text, *report.alt_texts, *report.chart_texts])
    for place in ("Title", "Owner", "Firm", "Class", "Heading", "Body"):
        assert f"{place} {TAG}" in report.text
    assert [name for name in names if not any(name in text for text in report.chart_texts)] == []
    book = openpyxl.load_workbook(report.folder / "tables.xlsx")
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
    assert {cell.data_type for cell in cells if cell.value == "=SUM(A1:A9)"} == {"s"}
    assert any(cell.value == "<u>R&D</u>" for cell in cells)


def test_markdown_is_set_below_the_sections_heading():
    html = markdown("# One\n\n## Two\n\n**bold**\n\n| a |\n|---|\n| 1 |")
    assert all(part in html for part in ("<h3>One", "<h4>Two", "<strong>bold", "<td>1"))


def test_raw_html_in_markdown_stays_text():
    assert markdown("<script>go()</script>").strip() == "<p>&lt;script&gt;go()&lt;/script&gt;</p>"


def test_markdown_keeps_only_links_that_a_reader_can_follow():
    assert 'href="mailto:risk@example.com"' in markdown("[us](mailto:risk@example.com)")
    assert "href" not in markdown("[notes](notes.md) [run](javascript:go())")


def test_an_image_in_markdown_is_refused_by_line(server):
    with pytest.raises(ConfigError, match=r"scope\.md, line 3: has the image"):
        markdown(f"Text\n\n![plot]({server.url}/plot.png)", "scope.md")
    assert server.requests == []
