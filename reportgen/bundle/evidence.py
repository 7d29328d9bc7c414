"""The evidence of a build: all that went into it, the id that follows, and the hashes that bind its files."""

import contextlib
import os
import platform
from collections.abc import Iterator, Mapping
from dataclasses import astuple
from datetime import UTC, datetime
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from reportgen.analysis.baseline import BASELINE
from reportgen.analysis.study import Study
from reportgen.bundle.manifest import MANIFEST, SignatureField, Signing, manifest_of, seal_pdf, sha256
from reportgen.bundle.resolved import OMITTED, REDACTED, files_in, input_paths, redact_config
from reportgen.config.presentation import FONT_SUFFIXES
from reportgen.config.schema import Config
from reportgen.config.tree import dotted
from reportgen.errors import ConfigError, Problem, valid_unicode
from reportgen.metrics.bootstrap import SEED
from reportgen.render.document import BuildInfo, Input
from reportgen.render.report import as_json
from reportgen.version import __version__
from reportgen.writers.assets import OWN, font_faces
from reportgen.writers.registry import PDF, RESULTS
from reportgen.writers.report import ReportWriter

LIBRARIES = (
    "numpy scipy pandas pyarrow chardet python-calamine pyreadstat pydantic "
    "matplotlib jinja2 markdown-it-py babel fonttools weasyprint xlsxwriter python-docx"
)


def collect_build_info(study: Study, more: tuple[Input, ...] = ()) -> BuildInfo:
    """What went into a report, and its id, which ignores where files lie."""
    return build_info_of(study.config, study.period, (*_inputs(study), *more))


def build_info_of(settings: Config, period: str | None, inputs: tuple[Input, ...]) -> BuildInfo:
    """The id that follows from these, and what they are built with. SOURCE_DATE_EPOCH fixes the date."""
    config = sha256(as_json(redact_config(settings)))
    digest = sha256(as_json([__version__, config, period, [astuple(each) for each in inputs]])).upper()
    epoch = os.environ.get("SOURCE_DATE_EPOCH", "")
    created = datetime.fromtimestamp(int(epoch), UTC) if epoch.isdecimal() else datetime.now(UTC)
    report_id = f"{digest[:4]}-{digest[4:8]}-{digest[8:12]}"
    return BuildInfo(report_id, created.replace(microsecond=0), config, inputs, _libraries(), {"bootstrap": SEED})


@cache
def _libraries() -> Mapping[str, str]:
    libraries = {"python": platform.python_version()}
    for name in LIBRARIES.split():
        with contextlib.suppress(metadata.PackageNotFoundError):
            libraries[name] = metadata.version(name)
    return libraries


def _inputs(study: Study) -> Iterator[Input]:
    for name, counts in study.datasets.items():
        for reading in counts.read_log.readings:
            yield Input(f"datasets.{name}", reading.name, reading.sha256)
    for keys, path in input_paths(study.config).items():
        if keys[0] != "datasets":
            yield from _inputs_at(dotted(keys), path)
    brand = study.config.brand
    if brand.font and not brand.font.lower().endswith(FONT_SUFFIXES):  # an installed font
        files = [face.file for face in font_faces(brand) if face.family == OWN and face.file != brand.font_bold]
        yield from (_hash_input("brand.font", file, file.name) for file in files)


def _delta_versions(study: Study) -> Iterator[tuple[str, int]]:
    for name, counts in study.datasets.items():
        for reading in counts.read_log.readings:
            if reading.delta_version is not None:
                yield from ((f"datasets.{name}{key}", reading.delta_version) for key in reading.keys or [""])


def _inputs_at(key: str, path: Path) -> Iterator[Input]:
    if key == "brand.templates":
        names = sorted(file.relative_to(path).as_posix() for file in path.glob("**/*") if file.is_file())
        yield from (_hash_input(key, path / name, name) for name in names if "/." not in f"/{name}")
    elif not path.is_dir():
        yield _hash_input(key, path, path.name)
    elif (path / RESULTS).is_file():  # a built folder; whatever reads it refuses any other kind
        name = BASELINE if key.endswith("baseline.folder") else RESULTS
        yield _hash_input(key, path / name, name)


def _hash_input(key: str, file: Path, name: str) -> Input:
    try:
        return Input(key, valid_unicode(name), sha256(file.read_bytes()))
    except OSError as error:
        raise ConfigError(Problem(str(file), f"cannot be read: {error.strerror}.", f"Check {key}.")) from None


def _without_ids(study: Study) -> dict[str, Any]:
    """The redacted config, less any values under `where` that may be ids. Its hash still covers them."""
    redacted = redact_config(study.config)
    for name, dataset in redacted["config"]["datasets"].items():
        details = (detail for reading in study.datasets[name].read_log.readings for detail in reading.details)
        columns = {detail.column for detail in details if detail.code == "listed_ids"}
        for file in files_in(dataset):
            file["where"] |= dict.fromkeys(columns & file["where"].keys(), OMITTED)
    return redacted


def with_evidence(writer: ReportWriter, files: Mapping[str, bytes], with_pdf: bool) -> dict[str, bytes]:
    """These files, then the PDF that carries their hashes, and the manifest that carries the PDF's too."""
    report = writer.report
    review = report.study.config.review
    boxes = tuple(
        SignatureField(field=f"signature-{n}", role=each.role, name=each.name)
        for n, each in enumerate(review.signers, 1)
    )
    stamp = report.env.get_template("signature.html").render() if boxes and with_pdf else None
    signing = Signing(is_draft=review.opinion is None, seats=boxes, stamp=stamp)
    datasets = report.study.datasets.items()
    queries = {name: each.query for name, counts in datasets for each in counts.read_log.readings if each.query}
    manifest = manifest_of(report.edition, signing, queries).with_outputs(files)
    manifest = manifest.model_copy(update={"delta_versions": dict(_delta_versions(report.study))})
    pdf = {}
    if with_pdf:
        config = as_json(_without_ids(report.study))
        attachments = {REDACTED: config, MANIFEST: manifest.encode(), RESULTS: files[RESULTS]}
        fields = {} if signing.is_draft else {box.field: box.role for box in boxes}
        pdf[PDF] = seal_pdf(writer.pdf(attachments, fields))
    return {**files, **pdf, MANIFEST: manifest.with_outputs(pdf).with_queries(queries.values()).encode()}
