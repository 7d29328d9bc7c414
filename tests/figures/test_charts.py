"""Charts show their labels as written, on axes that hold the data."""

from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest

from reportgen.figures.chart import Axis, Chart
from reportgen.figures.drawing import svg
from reportgen.figures.frame import _extent, fit_scale
from reportgen.figures.theme import Theme, contrast
from reportgen.metrics.estimate import Estimate
from reportgen.render.templates import TEMPLATES
from tests.render.reading import chart_texts

THEME = Theme("#12436D", "#F46A25", (TEMPLATES / "fonts" / "SourceSans3-Regular.ttf",), 174.0)


def drawn(label: str = "Model") -> str:
    chart = Chart(Axis(label, names=[label, "b", "c"]), Axis(label, "percent"))
    chart.line([0, 1, 2], [0.1, None, 0.3], label=label)
    chart.mark(2, 0.3, label)
    return svg(chart, THEME, "sans-serif")


@pytest.mark.parametrize("label", ["$5k_$10k", "$5k to $10k", "_other", "<b>R&D</b>", r"\alpha^{2}", "违约 Ωж"])
def test_a_label_is_text_in_the_key_the_axes_the_ticks_and_a_mark(label):
    assert chart_texts(drawn(label)).count(label) == 5


def test_a_chart_is_repeatable_whatever_the_matplotlibrc():
    first = drawn()
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30, "svg.fonttype": "path"}):
        assert drawn() == first
        assert matplotlib.rcParams["font.size"] == 30


def test_a_chart_is_drawn_at_its_final_size():
    assert float(ElementTree.fromstring(drawn()).get("width").removesuffix("pt")) == pytest.approx(174 * 72 / 25.4)


@pytest.mark.parametrize("kind", ["number", "percent"])
@pytest.mark.parametrize(
    "data",
    [[0, 0], [1, 1], [0, 1], [-0.3, 0.3], [-5, -5], [1e-5, 4e-4], [300, 850], [0.999, 0.9999], [1e12, 1.0002e12]],
    ids=str,
)
def test_an_axis_holds_its_data_and_its_labels_are_its_ticks(data, kind):
    scale = fit_scale(Axis(kind=kind), np.array(data, float), 5, "en")
    assert scale.low <= min(data) <= max(data) <= scale.high
    assert len(set(scale.labels)) == len(scale.labels) >= 2
    assert "-" not in "".join(scale.labels)
    shown = [float(label.replace("−", "-").replace(",", "").rstrip("%")) for label in scale.labels]
    ticks = np.array(scale.ticks) * (100 if kind == "percent" else 1)
    assert shown == pytest.approx(ticks, rel=0, abs=np.ptp(ticks) * 1e-6)


def test_a_rare_event_is_not_a_dot_in_a_corner():
    assert fit_scale(Axis(kind="percent", low=0), np.array([0.001, 0.02]), 5, "en").high < 0.025


def test_a_log_axis_leaves_out_zero():
    scale = fit_scale(Axis(kind="percent", log=True), np.array([0, 1e-5, 0.5]), 5, "en")
    assert scale.labels == ["0.001%", "0.01%", "0.1%", "1%", "10%"]


def test_a_pale_brand_stays_legible_and_series_differ_without_colour():
    theme = Theme("#FFFF99", "#FFFFFF", (), 174.0)
    assert contrast(theme.heading) >= 4.5
    assert min(contrast(theme.pen(series).colour) for series in range(6)) >= 2.5
    assert len({theme.pen(series).dashes for series in range(6)}) == 6


def test_one_thin_period_does_not_set_the_axis():
    chart = Chart(Axis(), Axis())
    chart.points(range(4), [Estimate(1, 0.9, 1.1), Estimate(1, 0.2, 4), Estimate(1, 0.9, 1.1), Estimate(1.2, 1.1, 1.3)])
    assert (_extent(chart, "y").min(), _extent(chart, "y").max()) == (0.9, 1.3)
