"""The worked example in docs/extending.md, installed as a package of its own."""

import re
import tomllib
from pathlib import Path

import pytest
import yaml

import reportgen
from reportgen.sections.plugins import GROUP, registered
from tests.render.reading import built
from tests.support.samples import simulated

MANUAL = (Path(__file__).parents[2] / "docs" / "extending.md").read_text(encoding="utf-8")
BLOCKS = dict(re.findall(r"```(\w+)\n(.*?)```", MANUAL, re.DOTALL))


@pytest.fixture
def install(tmp_path, monkeypatch):
    def as_pip_would(points):
        site = tmp_path / "site"
        files = {
            "top_share/__init__.py": BLOCKS["python"],
            "top_share/top_share.html": BLOCKS["jinja"],
            "top_share-1.0.dist-info/METADATA": "Name: top-share\nVersion: 1.0\n",
            "top_share-1.0.dist-info/entry_points.txt": f"[{GROUP}]\n"
            + "".join(f"{k} = {v}\n" for k, v in points.items()),
        }
        for name, text in files.items():
            (site / name).parent.mkdir(parents=True, exist_ok=True)
            (site / name).write_text(text, encoding="utf-8")
        monkeypatch.syspath_prepend(site)
        registered.cache_clear()

    yield as_pip_would
    registered.cache_clear()


def test_the_example_adds_its_page_and_its_results(install, tmp_path):
    install(tomllib.loads(BLOCKS["toml"])["project"]["entry-points"][GROUP])
    rows = simulated(1, 2000, 12)
    report = built(tmp_path, rows, **yaml.safe_load(BLOCKS["yaml"]))
    expected = rows.nlargest(200, "p").y.sum() / rows.y.sum()
    assert report.results["datasets"]["data"]["models"]["m"]["top_share"]["value"] == pytest.approx(expected)
    assert f"The top 10% hold {expected:.0%} of all events." in report.section("top_share")
    with pytest.raises(reportgen.ConfigError, match='Did you mean "depth"'):
        built(tmp_path, rows, sections=[{"top_share": {"dept": 0.1}}])


@pytest.mark.parametrize(
    ("points", "message"),
    [({"top_share": "top_share:Absent"}, "cannot be loaded"), ({"other": "top_share:TopShare"}, "`name` that differs")],
)
def test_a_broken_package_is_named(install, tmp_path, points, message):
    install(points)
    with pytest.raises(reportgen.SetupError, match=f"of the package top-share: .*{message}"):
        built(tmp_path, simulated(1, 50, 4))
