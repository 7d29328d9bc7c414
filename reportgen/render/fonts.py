"""The fonts of pages and charts, cut down to the characters used and embedded."""

import base64
import io
import string
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from reportgen.config.presentation import FONT_SUFFIXES, Brand
from reportgen.errors import ConfigError, Problem, SetupError, did_you_mean, quoted
from reportgen.render.overrides import TEMPLATES

BUNDLED, OWN = "Report Text", "Report Brand"
# Named, because a fallback that is left to the system may give the Japanese forms of the same characters.
CHINESE = ("Noto Sans CJK SC", "Source Han Sans SC", "PingFang SC", "Microsoft YaHei")
# What CSS itself may print, and what most reports need, so that one subset serves them and can be made in advance.
COMMON = string.printable + "\u00a0\u2002–•…◦‐·‘’“”−×½²βρχ€£"


@dataclass(frozen=True)
class Face:
    family: str
    file: Path
    weight: int = 400
    style: str = "normal"


@dataclass(frozen=True)
class Embedded:
    face: Face
    uri: str


def bundled() -> tuple[Face, ...]:
    folder = TEMPLATES / "fonts"
    return (
        Face(BUNDLED, folder / "SourceSans3-Regular.ttf"),
        Face(BUNDLED, folder / "SourceSans3-Semibold.ttf", 600),
        Face(BUNDLED, folder / "SourceSans3-It.ttf", style="italic"),
    )


def faces(brand: Brand) -> tuple[Face, ...]:
    """The brand's faces, then the bundled ones, which supply any character that the brand's lack."""
    if brand.font is None:
        return bundled()
    regular, bold = (Path(brand.font), None) if brand.font.lower().endswith(FONT_SUFFIXES) else _installed(brand.font)
    own = [
        Face(OWN, _checked(file), weight) for file, weight in ((regular, 400), (brand.font_bold or bold, 600)) if file
    ]
    return (*own, *bundled())


def stack(used: tuple[Face, ...], language: str = "en") -> str:
    families = dict.fromkeys([*(face.family for face in used), *(CHINESE if language.startswith("zh") else ())])
    return ", ".join([*(f"'{family}'" for family in families), "sans-serif"])


def with_common(text: str) -> str:
    return "".join(sorted(set(text + COMMON)))


def embedded(face: Face, text: str, kerned: bool = True) -> Embedded:
    return (_kept_subset if face.family == BUNDLED else _subset)(face, text, kerned)


def _subset(face: Face, text: str, kerned: bool) -> Embedded:
    """Cutting down the kerning is most of the cost."""
    from fontTools import subset
    from fontTools.ttLib import TTFont

    options = subset.Options(layout_features=["kern", "tnum", "lnum", "ccmp", "mark"], hinting=False)
    options.drop_tables += ["FFTM", "BASE", "meta", *(() if kerned else ("GPOS", "GSUB", "GDEF"))]
    options.name_IDs = [0, 1, 2, 3, 4, 5, 6, 13, 14]  # with the copyright and licence notices
    font, out = TTFont(face.file, recalcTimestamp=False, recalcBBoxes=False, lazy=True), io.BytesIO()
    subsetter = subset.Subsetter(options)
    subsetter.populate(text=text)
    subsetter.subset(font)
    font.flavor = "woff"
    font.save(out)
    font.close()
    return Embedded(face, "data:font/woff;base64," + base64.b64encode(out.getvalue()).decode())


_kept_subset = lru_cache(16)(_subset)


def _checked(file: Path) -> Path:
    from fontTools.ttLib import TTFont

    try:
        with TTFont(file, lazy=True) as font:
            readable = bool(font.getBestCmap())
    except Exception:  # fontTools has no one error for a damaged file
        readable = False
    if not readable:
        raise ConfigError(Problem(str(file), "is not a TrueType or OpenType font.", "Check brand.font."))
    return file


def _installed(family: str) -> tuple[Path, Path | None]:
    from reportgen.figures.installed import installed_faces

    everything = installed_faces()
    found = [face for face in everything if face.family.casefold() == family.casefold()]
    if not found:
        mend = did_you_mean(family, {face.family for face in everything})
        mend = mend or "Install it, or give the path of its .ttf or .otf file."
        raise SetupError(Problem("brand.font", f"no installed font is called {quoted(family)}.", mend))
    regular, bold = (min(found, key=lambda face: abs(face.weight - weight)).file for weight in (400, 640))
    return regular, None if bold == regular else bold
