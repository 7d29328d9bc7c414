"""The frame of a chart: its scales, key, axis titles, grid and ticks, laid out in points at the final size."""

import math
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

import numpy as np
from babel.numbers import format_decimal, format_percent
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon
from matplotlib.ticker import MaxNLocator

from reportgen.figures.chart import Axis, Chart, Layer
from reportgen.figures.text import LEADING, Box, TextLayout
from reportgen.figures.theme import GRID, MUTED, Pen, Theme
from reportgen.metrics.tally import Floats

POINTS_PER_MM = 72 / 25.4
GUTTER = 7.0  # millimetres between charts that stand side by side
STRIP = 30.0  # points for the counts beneath a plot
KEY_SYMBOL = 20.0
KEY_ROW = LEADING + 3
LONGEST_WHISKER = 6  # times the median one


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    ticks: list[float]
    labels: list[str]
    log: bool = False

    def share(self, values: Floats) -> Floats:
        """Where values lie along the axis, from 0 to 1."""
        if not self.log:
            return (values - self.low) / (self.high - self.low)
        return np.log(np.maximum(values, self.low / 10) / self.low) / math.log(self.high / self.low)


def fit_scale(axis: Axis, data: Floats, most_ticks: int, locale: str) -> Scale:
    if axis.names is not None:
        return Scale(-0.6, len(axis.names) - 0.4, list(range(len(axis.names))), [str(name) for name in axis.names])
    data = data[np.isfinite(data) & ((data > 0) | (not axis.log))]
    data = data if len(data) else np.array([1.0])
    low = float(data.min()) if axis.low is None else axis.low
    high = float(data.max()) if axis.high is None else axis.high
    if axis.log:
        low, high = low / 1.25, 1.0 if axis.kind == "percent" and high > 0.5 else high * 1.25
        ticks = _log_ticks(low, high, most_ticks)
    else:
        low, high, ticks = _linear(axis, low, high, most_ticks)
    return Scale(low, high, ticks, _labels(ticks, axis, locale), axis.log)


def _linear(axis: Axis, low: float, high: float, most_ticks: int) -> tuple[float, float, list[float]]:
    span = high - low if high - low > 1e-9 * abs(high) else abs(high) / 2 or 1.0
    if axis.high is None or high <= low:
        high = min(high + 0.04 * span, 1.0) if axis.kind == "percent" and low < high <= 1 else high + 0.04 * span
    if axis.low is None:
        low = max(low - 0.04 * span, 0.0) if low >= 0 else low - 0.04 * span
    ticks = np.array(MaxNLocator(most_ticks, steps=[1, 2, 2.5, 5, 10]).tick_values(low, high))
    if axis.high is None and high - ticks[ticks <= high].max(initial=low) > 0.7 * (ticks[1] - ticks[0]):
        high = max(high, float(ticks[-1]))  # data far above the last label are hard to read
    slack = (high - low) * 1e-9
    return low, high, [float(tick) for tick in ticks if low - slack <= tick <= high + slack]


def _log_ticks(low: float, high: float, most_ticks: int) -> list[float]:
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    for steps in ((1, 1.5, 2, 3, 5, 7), (1, 2, 5), (1, 3), (1,)):
        ticks = [tick for power in powers for step in steps if low <= (tick := float(f"{step}e{power}")) <= high]
        if len(ticks) <= most_ticks + 2:
            return ticks
    return ticks[:: math.ceil(len(ticks) / most_ticks)]


def _labels(ticks: list[float], axis: Axis, locale: str) -> list[str]:
    size = max(map(abs, ticks), default=0.0)
    exact = [Decimal(f"{0.0 if abs(tick) < size * 1e-12 and not axis.log else tick:.12g}") for tick in ticks]
    if axis.kind == "percent":
        labels = [format_percent(tick, locale=locale, decimal_quantization=False) for tick in exact]
    elif size >= 1e12 or 0 < size < 1e-7:
        labels = [f"{tick.normalize():e}" if tick else "0" for tick in exact]
    else:
        places = 0 if axis.log else max((-int(tick.normalize().as_tuple().exponent) for tick in exact), default=0)
        pattern = "#,##0" + ("." + "0" * places if places > 0 else "")
        labels = [format_decimal(tick, pattern, locale=locale, decimal_quantization=False) for tick in exact]
    return [label.replace("-", "−") + ("×" if axis.kind == "times" else "") for label in labels]


@dataclass
class Frame:
    """A figure with its scales and plot area. It draws in points, and `at` turns data into points."""

    figure: Figure
    layout: TextLayout
    theme: Theme
    x: Scale
    y: Scale
    plot: Box
    levels: list[float] = field(default_factory=list)
    """The heights of the rules drawn so far, which values over bars keep clear of."""
    stretch: float = 1.0
    """How many times as high the plot is for its chart's `extra_height`."""

    def at(self, x: Floats, y: Floats) -> Floats:
        left, bottom, right, top = self.plot
        shares = (np.clip(scale.share(values), 0, 1) for scale, values in ((self.x, x), (self.y, y)))
        return np.column_stack((left + next(shares) * (right - left), bottom + next(shares) * (top - bottom)))

    def stroke(self, path: Any, pen: Pen, **more: Any) -> None:
        x, y = np.asarray(path, dtype=float).reshape(-1, 2).T / 72
        line = Line2D(x, y, color=pen.colour, linewidth=pen.width, transform=self.figure.dpi_scale_trans)
        line.set(**{"linestyle": pen.dashes, "solid_capstyle": "butt", "solid_joinstyle": "round"} | more)
        self.figure.add_artist(line)

    def dots(self, points: Any, pen: Pen, size: float = 4.6) -> None:
        style = {"markersize": size, "markeredgecolor": "white", "markeredgewidth": 0.5}
        if pen.is_hollow:
            style.update(markersize=size * 0.8, markerfacecolor="white", markeredgecolor=pen.colour)
            style.update(markeredgewidth=0.8)
        self.stroke(points, pen, linestyle="none", zorder=2.5, marker=pen.marker, **style)

    def fill(self, outline: Any, colour: str, opacity: float = 1.0, zorder: float = 1.0) -> None:
        corners = np.asarray(outline, dtype=float) / 72
        transform = self.figure.dpi_scale_trans
        shape = Polygon(corners, facecolor=colour, alpha=opacity, linewidth=0, transform=transform, zorder=zorder)
        self.figure.add_artist(shape)

    def block(self, box: Box, colour: str, zorder: float = 1.0) -> None:
        left, bottom, right, top = box
        self.fill([(left, bottom), (right, bottom), (right, top), (left, top)], colour, zorder=zorder)


def is_keyed(layer: Layer) -> bool:
    """Whether the key names a layer. Reference lines, stripes and marks are named where they lie."""
    return bool(layer.label) and layer.kind in ("line", "bars", "points") and layer.style not in ("reference", "ideal")


def draw_frame(chart: Chart, theme: Theme) -> Frame:
    figure = Figure()
    layout = TextLayout(figure, theme.font_files)
    wide = ((theme.text_width + GUTTER) * chart.width - GUTTER) * POINTS_PER_MM
    x = fit_scale(chart.x, _extent(chart, "x"), 5 if wide < 330 else 10, theme.locale)
    y = fit_scale(chart.y, _extent(chart, "y"), 5 if chart.square or chart.height > 45 else 4, theme.locale)
    if chart.y.names is not None:  # rows read from the top down
        y = Scale(y.high, y.low, y.ticks, [layout.shorten(label, wide * 0.4) for label in y.labels])
    at_left = [*y.labels, chart.beneath[2]] if chart.beneath else y.labels
    left = max([20.0, *map(layout.width, at_left)]) + 5
    right = wide - max(4.0, layout.width(x.labels[-1]) / 2 + 1 if x.labels and chart.x.names is None else 0)
    if chart.x.ends_on_last and x.labels:
        right = min(right, wide - layout.width(x.labels[-1]) / 2 + 0.6 * (wide - left) / (len(x.labels) + 2))
    bottom = 15 + (13 if chart.x.label else 0) + (STRIP if chart.beneath else 0)
    key = _key_rows(chart, layout, wide)
    # The key goes beside the y title or under the plot, so that plots that stand side by side start level.
    key_width = max((at + KEY_SYMBOL + layout.width(label) for row in key for at, label, _ in row), default=0)
    key_on_top = chart.width > 0.6 and len(key) == 1 and layout.width(chart.y.label) + 14 + key_width < right
    under = 0 if key_on_top else KEY_ROW * len(key)
    bottom += under
    above = 6 + KEY_ROW * bool(chart.y.label or key_on_top)
    high = (chart.height + chart.extra_height) * POINTS_PER_MM + under
    if chart.square:
        high = bottom + (right - left) + above + chart.extra_height * POINTS_PER_MM
    figure.set_size_inches(wide / 72, high / 72)
    frame = Frame(figure, layout, theme, x, y, (left, bottom, right, high - above))
    if not chart.square:
        tall = frame.plot[3] - frame.plot[1]
        frame.stretch = tall / (tall - chart.extra_height * POINTS_PER_MM)
    _draw_key(frame, key, (right - key_width, high - 7) if key_on_top else (0, under - 7))
    _draw_axes(frame, chart, wide, under)
    return frame


def _extent(chart: Chart, axis: str) -> Floats:
    """All that an axis has to hold."""
    parts = [np.empty(0)]
    for layer in chart.layers:
        if (axis == "y") == bool(layer.options.get("across")):
            reach = layer.options.get("width", 0) / 2
            parts += [layer.x - reach, layer.x + reach]
        else:
            ends = [layer.y, *_usual_ends(layer)]
            parts += ends + [values * 1.09 for values in ends if layer.texts or layer.kind == "mark"]
    return np.concatenate(parts)


def _usual_ends(layer: Layer) -> list[Floats]:
    """The ends of its intervals. One far longer than the others, as of a thin period, runs off the chart."""
    if layer.low is None or layer.high is None or layer.kind != "points":
        return [values for values in (layer.low, layer.high) if values is not None]
    lengths = layer.high - layer.low
    known = lengths[lengths > 0]
    is_outlying = lengths > (LONGEST_WHISKER * np.median(known) if len(known) > 2 else np.inf)
    return [layer.low[~is_outlying], layer.high[~is_outlying]]


def _key_rows(chart: Chart, layout: TextLayout, wide: float) -> list[list[tuple[float, str, Layer]]]:
    rows: list[list[tuple[float, str, Layer]]] = []
    at = math.inf
    for layer in filter(is_keyed, chart.layers):
        label = layout.shorten(layer.label, wide - KEY_SYMBOL - 2)
        if at + KEY_SYMBOL + layout.width(label) > wide:
            rows.append([])
            at = 0.0
        rows[-1].append((at, label, layer))
        at += KEY_SYMBOL + layout.width(label) + 12
    return rows


def _draw_key(frame: Frame, rows: list[list[tuple[float, str, Layer]]], corner: tuple[float, float]) -> None:
    for index, row in enumerate(rows):
        y = corner[1] - index * KEY_ROW
        for offset, label, layer in row:
            x = corner[0] + offset
            pen = frame.theme.pen(layer.style)
            if layer.kind == "bars":
                frame.block((x + 4, y - 3.5, x + 16, y + 3.5), pen.colour)
            if layer.kind == "line" or layer.options.get("joined"):
                frame.stroke([(x, y), (x + 16, y)], pen)
            if layer.kind == "points":
                frame.dots([(x + 8, y)], pen)
            frame.layout.write(x + KEY_SYMBOL, y, label)


def _draw_axes(frame: Frame, chart: Chart, wide: float, under: float) -> None:
    left, bottom, right, top = frame.plot
    write = frame.layout.write
    grid = Pen(GRID, 0.5)
    spine = Pen("#8A929A", 0.6)
    base = bottom - (STRIP if chart.beneath else 0)
    ys = frame.at(np.full(len(frame.y.ticks), frame.x.low), np.array(frame.y.ticks, dtype=float))[:, 1]
    for y, label in zip(ys, frame.y.labels, strict=True):
        frame.stroke([(left, y), (right, y)], grid, zorder=0.5)
        write(left - 4, y, label, "right", MUTED)
    for y in {bottom, base}:
        frame.stroke([(left, y), (right, y)], spine)
    xs = frame.at(np.array(frame.x.ticks, dtype=float), np.full(len(frame.x.ticks), frame.y.low))[:, 0]
    labels = [frame.layout.shorten(label, 90) for label in frame.x.labels]
    room = max(map(frame.layout.width, labels), default=0) + 5
    every = math.ceil(room / max(np.diff(xs).min(), 0.1)) if len(xs) > 1 else 1
    for x, label in list(zip(xs, labels, strict=True))[(len(xs) - 1) % every if chart.x.ends_on_last else 0 :: every]:
        frame.stroke([(x, base), (x, base - 2.5)], spine)
        half = frame.layout.width(label) / 2
        write(min(max(x, half), wide - half), base - 9, label, "center", MUTED)
    if chart.x.label:
        write(right, under + 6, frame.layout.shorten(chart.x.label, right), "right", MUTED)
    if chart.y.label:
        write(0, top + 12, frame.layout.shorten(chart.y.label, wide), colour=MUTED)
