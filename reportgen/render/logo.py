"""A brand's logo as a data URI."""

import base64
import io
import re
from pathlib import Path
from xml.etree import ElementTree

from PIL import Image, ImageFile, ImageOps

from reportgen.errors import ConfigError, Problem, quoted

MAX_BYTES = 10 * 1024 * 1024
MAX_PIXELS = 50_000_000
LONGEST_SIDE = 1200  # more than print needs at the size that it is shown


def data_uri(media_type: str, data: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(data).decode()}"


def logo_uri(file: Path) -> str:
    try:
        if file.stat().st_size > MAX_BYTES:
            raise _refused(file, f"is larger than {MAX_BYTES // 2**20} MB.")
        data = file.read_bytes()
    except OSError as error:
        raise _refused(file, f"cannot be read: {error.strerror}.") from None
    return _vector(file, data) if file.suffix.lower() == ".svg" else _raster(file, data)


def _vector(file: Path, data: bytes) -> str:
    try:
        root = ElementTree.fromstring(data)
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise _refused(file, f"is not valid SVG ({error}).") from None
    if root.tag != "{http://www.w3.org/2000/svg}svg":
        raise _refused(file, 'is not SVG: its root is not <svg xmlns="http://www.w3.org/2000/svg">.')
    for element in root.iter():
        links = [value for name, value in element.attrib.items() if name.endswith("href") and element.tag[-2:] != "}a"]
        styles = " ".join([element.text or "", *element.attrib.values()])
        for link in links + re.findall(r"""(?:url\(|@import\s+(?=["']))\s*["']?([^)"']*)""", styles):
            if not link.strip().startswith(("#", "data:")):
                raise _refused(file, f"links to {quoted(link)}, and rendering fetches nothing.")
    return data_uri("image/svg+xml", data)


def _raster(file: Path, data: bytes) -> str:
    """Decoded here and saved as RGB, so that damage is caught and PDF/A's colour rules hold."""
    lenient, ImageFile.LOAD_TRUNCATED_IMAGES = ImageFile.LOAD_TRUNCATED_IMAGES, False  # WeasyPrint sets it on import
    try:
        with Image.open(io.BytesIO(data), formats=["PNG", "JPEG"]) as opened:
            if opened.width * opened.height > MAX_PIXELS:
                raise _refused(file, f"has more than {MAX_PIXELS:,} pixels.")
            is_photo = opened.format != "PNG"
            image = ImageOps.exif_transpose(opened).convert("RGB" if is_photo else "RGBA")
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError):
        raise _refused(file, "is not a whole SVG, PNG or JPEG image.") from None
    finally:
        ImageFile.LOAD_TRUNCATED_IMAGES = lenient
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    image.save(out := io.BytesIO(), "JPEG" if is_photo else "PNG", quality=92, icc_profile=None)
    return data_uri("image/jpeg" if is_photo else "image/png", out.getvalue())


def _refused(file: Path, what: str) -> ConfigError:
    return ConfigError(Problem(f"{file} (brand.logo)", what, "Export the logo again as one self-contained file."))
