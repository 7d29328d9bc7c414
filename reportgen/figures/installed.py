"""The fonts that are installed on this machine."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font


@dataclass(frozen=True)
class InstalledFace:
    family: str
    weight: int
    file: Path


def installed_faces() -> list[InstalledFace]:
    """Upright faces of normal width. The system is asked afresh, since matplotlib's cache misses new fonts."""
    found = []
    for file in sorted(map(Path, font_manager.findSystemFonts())):
        with suppress(OSError, RuntimeError, NotImplementedError):  # a file that FreeType cannot use
            entry = font_manager.ttfFontProperty(FT2Font(str(file)))
            if file.suffix.lower() in (".ttf", ".otf") and entry.style == entry.stretch == "normal":
                weight = font_manager.weight_dict.get(str(entry.weight), entry.weight)
                found.append(InstalledFace(entry.name, int(weight), file))
    return found
