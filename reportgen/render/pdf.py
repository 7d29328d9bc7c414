"""Export tagged PDF/A-3 with WeasyPrint, which is imported only here and only when needed."""

import contextlib
import io
import logging
import re
import sys
import threading
import unicodedata
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any

from reportgen.errors import ConfigError, Problem, SetupError, quoted

PANGO = {
    "darwin": "brew install pango",
    "win32": "install MSYS2, run `pacman -S mingw-w64-x86_64-pango`, and set WEASYPRINT_DLL_DIRECTORIES to its "
    "mingw64\\bin folder",
    "linux": "sudo apt-get install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0 (Debian, Ubuntu), or "
    "sudo dnf install pango (Fedora, RHEL)",
}
ARCHIVAL = {"pdf_variant": "pdf/a-3a"}
_AHEAD: dict[str, Any] = {}
_LOCK = threading.Lock()  # the log that is caught below is global


def weasyprint() -> Any:
    try:
        with contextlib.redirect_stdout(io.StringIO()):  # it prints advice of its own before it raises
            import weasyprint
    except OSError:
        mend = f"To install it: {PANGO.get(sys.platform, PANGO['linux'])}. Or build without: --format html,xlsx."
        raise SetupError(Problem("PDF export", "needs the Pango library, which was not found.", mend)) from None
    return weasyprint


def export(
    page: str,
    created: datetime,
    attachments: Mapping[str, bytes],
    customised: bool = False,
    fields: Mapping[str, str] | None = None,
) -> bytes:
    """`customised` says that a user's templates or logo are in the page, and so may be to blame for a complaint.

    `fields` maps the id of each box that takes a digital signature to its label.
    """
    library = weasyprint()
    files = [
        library.Attachment(file_obj=io.BytesIO(data), name=name, created=created, modified=created, relationship="Data")
        for name, data in attachments.items()
    ]

    def finish(document: Any, pdf: Any) -> None:
        from reportgen.render.boxes import add_fields

        _uninterpolated(document, pdf)
        add_fields(document, pdf, fields or {})

    document = _AHEAD.pop(page, None) or _laid_out(page, customised, **ARCHIVAL)
    with _guarded(customised):
        return bytes(document.write_pdf(attachments=files, finisher=finish, **ARCHIVAL))


def lay_out_ahead(page: str, customised: bool) -> None:
    """The slow half of `export`, which needs no attachment."""
    _AHEAD.clear()
    _AHEAD[page] = _laid_out(page, customised, **ARCHIVAL)


def plain_pdf(page: str) -> bytes:
    """A PDF to be placed inside another."""
    document = _laid_out(page, True)
    with _guarded(True):
        return bytes(document.write_pdf(finisher=_uninterpolated))


def _laid_out(page: str, customised: bool, **options: object) -> Any:
    library = weasyprint()
    fetcher = library.urls.URLFetcher(allowed_protocols={"data"}, fail_on_errors=True)
    with _guarded(customised):
        return library.HTML(string=page, url_fetcher=fetcher).render(**options)


@contextlib.contextmanager
def _guarded(customised: bool) -> Iterator[None]:
    with _LOCK, _complaints() as complaints:
        try:
            yield
        except weasyprint().urls.FatalURLFetchingError as error:
            what = f"{quoted(error, 200)}, but rendering fetches nothing."
            raise ConfigError(Problem("brand.templates", what, "Embed the file as a data: URI.")) from None
    _refuse(complaints, customised)


def _uninterpolated(document: Any, pdf: Any) -> None:
    """WeasyPrint asks viewers to smooth raster images, such as a logo, which PDF/A forbids."""
    for item in pdf.objects:
        getattr(item, "extra", {}).pop("Interpolate", None)


def _refuse(complaints: list[str], customised: bool) -> None:
    """WeasyPrint carries on after a missing glyph or a broken image; a report must not."""
    glyphs = {chr(int(code, 16)) for text in complaints if ".notdef" in text for code in re.findall(r"U\+(\w+)", text)}
    if glyphs:
        what = f"no installed font has {quoted(''.join(sorted(glyphs)), 20)}."
        raise SetupError(Problem("PDF export", what, _font_advice(min(glyphs))))
    if complaints and customised:
        mend = "Mend the logo or the template that holds this."
        raise ConfigError(*(Problem("brand", f"the PDF renderer says: {text[:300]}", mend) for text in complaints[:5]))
    if complaints:
        raise RuntimeError(f"WeasyPrint complained: {complaints[0][:300]}")


def _font_advice(char: str) -> str:
    name = unicodedata.name(char, "TANGUT" if unicodedata.category(char) == "Lo" else "")  # the one unnamed script
    if not name:
        return f"U+{ord(char):04X} is not a printable character; remove it from the config or the data."
    if name.startswith(("CJK", "HIRAGANA", "KATAKANA", "HANGUL", "IDEOGRAPHIC", "FULLWIDTH")):
        return "Install Noto Sans CJK (Debian, Ubuntu: fonts-noto-cjk), or name a font that has it in brand.font."
    if unicodedata.category(char) == "So":
        return "Install Noto Sans Symbols or Symbola (Debian, Ubuntu: fonts-noto-core, fonts-symbola)."
    return f"Install Noto Sans {name.split()[0].title()} (Debian, Ubuntu: fonts-noto-core), or set brand.font."


@contextlib.contextmanager
def _complaints() -> Iterator[list[str]]:
    messages: list[str] = []

    class Collector(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            if record.getMessage() not in messages:
                messages.append(record.getMessage())

    logger, collector = logging.getLogger("weasyprint"), Collector(logging.WARNING)
    level, propagate = logger.level, logger.propagate
    logger.addHandler(collector)
    logger.setLevel(logging.WARNING)
    logger.propagate = False
    try:
        yield messages
    finally:
        logger.removeHandler(collector)
        logger.setLevel(level)
        logger.propagate = propagate
