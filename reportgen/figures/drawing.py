"""Draw a chart as repeatable SVG whose text stays text."""

import io
import re
import threading
import warnings
from typing import Any

import matplotlib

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


def _shortened(path: re.Match[str]) -> str:
    """A hundredth of a point is finer than any printer."""
    return " ".join(re.sub(r"(\.\d\d)\d+", r"\1", path[0]).split())
