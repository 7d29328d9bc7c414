"""Draw a chart as repeatable SVG whose text stays text."""

import io
import re
import threading
import warnings
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib import font_manager

from reportgen.figures.chart import Chart
from reportgen.figures.frame import framed
from reportgen.figures.layers import paint
from reportgen.figures.theme import Theme

_SETTINGS: Any = {"svg.fonttype": "none", "svg.hashsalt": "reportgen", "font.family": "DejaVu Sans"}
_NO_METADATA = dict.fromkeys(("Date", "Creator", "Format", "Type"))
_LOCK = threading.Lock()  # matplotlib's settings and caches are global


def svg(chart: Chart, theme: Theme, font_stack: str) -> str:
    """The page's fonts, named in `font_stack`, set the text; matplotlib only says where it goes."""
    with _LOCK, matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()  # a user's matplotlibrc must not restyle the report
        matplotlib.rcParams.update(_SETTINGS)
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        frame = framed(chart, theme)
        paint(frame, chart)
        out = io.StringIO()
        frame.figure.savefig(out, format="svg", transparent=True, metadata=_NO_METADATA)
    text = out.getvalue()
    text = text[text.index("<svg") :].replace("font-family: 'DejaVu Sans'", f"font-family: {font_stack}")
    return re.sub(r'(?<=<path d=")[^"]*', _shortened, text)


def png(chart: Chart, theme: Theme) -> bytes:
    """For mail clients, which show no SVG. It is opaque, so that it can be read on a dark page."""
    with _LOCK, matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams["font.family"] = [*map(_family, theme.font_files), "DejaVu Sans"]
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        frame = framed(chart, theme)
        paint(frame, chart)
        out = io.BytesIO()
        frame.figure.savefig(out, format="png", dpi=270, facecolor="white", metadata={"Software": None})
    return out.getvalue()


@cache
def _family(file: Path) -> str:
    """Make a font file known under a name that no installed font has."""
    name = f"reportgen{len(font_manager.fontManager.ttflist)}"
    font_manager.fontManager.ttflist.append(
        font_manager.FontEntry(fname=str(file), name=name, weight=400, size="scalable")
    )
    return name


def _shortened(path: re.Match[str]) -> str:
    """A hundredth of a point is finer than any printer."""
    return " ".join(re.sub(r"(\.\d\d)\d+", r"\1", path[0]).split())
