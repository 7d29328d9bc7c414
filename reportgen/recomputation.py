"""`verify`: check a built folder and, on request, compute its figures again from wherever its inputs now are."""

import json
import os
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeAlias

from reportgen.analysis.baseline import BASELINE
from reportgen.bundle import comparison
from reportgen.bundle.comparison import ABSENT, agree, differences, leaves, rules_of
from reportgen.bundle.levels import ListedLevel, listed_levels
from reportgen.bundle.manifest import Manifest, check_folder, check_pdf
from reportgen.bundle.redefinitions import Redefinition
from reportgen.bundle.relocation import hold_to_inputs, relocate
from reportgen.bundle.resolved import RESOLVED, holder_of, unset_default_significance
from reportgen.bundle.signing import Place, Trust, Verification, verification_of
from reportgen.config.tree import dotted
from reportgen.errors import (
    ConfigError,
    DataError,
    Problem,
    VerificationError,
    quoted,
    using_temporary_folder,
)
from reportgen.render.document import Input
from reportgen.render.report import Report
from reportgen.writers.registry import RESULTS

Frames: TypeAlias = Mapping[str, Any] | None
COMPARED = (RESULTS, BASELINE)


def verify(
    path: Place,
    trust: Trust = None,
    recompute: bool = False,
    data: Place | None = None,
    datasets: Frames = None,
    *,
    strict: bool = False,
) -> Verification:
    """Check a built folder or its PDF, and raise `VerificationError` with every fault.

    `data` and `datasets` tell `recompute` where the inputs now are. With `strict`, every role must have signed, each
    with a different, trusted certificate in the name that the page gives.
    """
    found = examine(Path(path), trust, recompute, data, datasets, strict)
    if found.faults:
        raise VerificationError(*found.faults)
    return found


def examine(
    path: Path, trust: Trust, recompute: bool, data: Place | None, datasets: Frames = None, strict: bool = False
) -> Verification:
    """As `verify`, but the faults are returned."""
    if not os.path.exists(path):  # noqa: PTH110 - does not raise
        raise ConfigError(Problem(str(path), "there is no such folder or file.", "Name a built folder or its PDF."))
    if (data is not None or datasets is not None) and not recompute:
        raise ConfigError(Problem("--data", "is used only to recompute.", "Add --recompute."))
    if recompute and not path.is_dir():
        raise ConfigError(Problem(str(path), "does not say where its data are.", "To recompute, name its folder."))
    hashed = check_folder(path) if path.is_dir() else check_pdf(path)
    levels = listed_levels(hashed.intact)
    found = verification_of(hashed, path, trust, strict and not levels)  # nobody signs an overview
    if levels:
        return _with_levels(
            found, path, levels, lambda folder: examine(folder, trust, recompute, data, datasets, strict=strict)
        )
    if not (recompute and hashed.manifest):
        return found
    moved_to = None if data is None else Path(data)
    count, faults, notes = _compare(path, hashed.manifest, hashed.intact, moved_to, datasets or {})
    return replace(found, recomputed=count, faults=(*found.faults, *faults), notes=tuple(notes))


def _with_levels(
    overview: Verification, folder: Path, levels: Sequence[ListedLevel], check: Callable[[Path], Verification]
) -> Verification:
    """An overview's verification, with that of each report that it lists. Its own figures are copies of theirs."""
    faults = {each.level: each.fault(folder) for each in levels if each.folder}
    found = {each.level: check(folder / each.folder) for each in levels if each.folder and not faults[each.level]}
    theirs = [replace(fault, where=f"{name}: {fault.where}") for name, each in found.items() for fault in each.faults]
    counts = [each.recomputed for each in found.values() if each.recomputed is not None]
    return replace(
        overview,
        recomputed=sum(counts) if counts else None,
        faults=(*overview.faults, *filter(None, faults.values()), *theirs),
        notes=tuple(f"{name}: {note}" for name, each in found.items() for note in each.notes),
        levels=found,
    )


def _compare(
    folder: Path, manifest: Manifest, intact: Mapping[str, bytes], data: Path | None, frames: Mapping[str, Any]
) -> tuple[int | None, list[Problem], list[str]]:
    """How many values were compared, those that differ, and what today's rules would judge otherwise."""
    if lost := [name for name in (RESOLVED, *COMPARED) if name not in intact]:
        return None, [Problem(str(folder), f"cannot be recomputed without the {lost[0]} that was built.")], []
    names = [each.key.removeprefix("datasets.") for each in manifest.inputs if each.name is None]
    if any(name not in frames for name in names):
        given = ", ".join(f"{quoted(name)}: frame" for name in names)
        mend = f"Pass the same from Python: reportgen.verify(folder, recompute=True, datasets={{{given}}})."
        raise ConfigError(Problem(str(folder), "was built from a DataFrame, which it does not keep.", mend))
    try:
        with using_temporary_folder(), TemporaryDirectory() as scratch:
            report, again = _recompute(manifest, intact, data, frames, Path(scratch))
    except (ConfigError, DataError) as error:
        return None, [*error.problems, Problem(str(folder), "could not be recomputed, for the reasons above.")], []
    stored, today = ({name: json.loads(files[name]) for name in COMPARED} for files in (intact, again))
    notes = list(_other_judgements(stored[RESULTS], today[RESULTS]))
    redefined = comparison.redefined_since(stored[RESULTS], report)
    notes += _other_definitions(stored[RESULTS], today[RESULTS], redefined)
    today[RESULTS] = comparison.as_stored_then(stored[RESULTS], today[RESULTS], redefined)
    today[BASELINE] = comparison.baseline_as_stored_then(stored[BASELINE], today[BASELINE], redefined)
    count = 0
    faults = list(_changed_inputs(manifest, report.edition.inputs))
    for name in COMPARED:
        then, now = (dict(leaves(files[name])) for files in (stored, today))
        count += len(then)
        for keys in then | now:
            if not agree(old := then.get(keys, ABSENT), new := now.get(keys, ABSENT)):
                what = f"is {_show(old)} in the report, and {_show(new)} recomputed."
                faults.append(Problem(f"{name}, {dotted(keys)}", what))
    return count, faults, notes


def _other_judgements(then: dict[str, Any], now: dict[str, Any]) -> Iterator[str]:
    """What today's rules make of a report that was judged under others."""
    if rules_of(then) == rules_of(now):
        return
    yield (
        f"It was judged under rules version {rules_of(then)}, and this release has version {rules_of(now)}. "
        "Its statuses, and any figure that is now defined otherwise, stand as reported and were not compared."
    )
    if then["status"] != now["status"]:
        yield f"Today's rules would make its status {now['status']}, not {then['status']}."
    reported = {check["id"]: check["status"] for check in then["checks"]}
    for check in now["checks"]:
        before = reported.get(check["id"])
        if check["status"] != (before or "green"):
            yield f"{check['id']} would be {check['status']}, not {before or 'absent'}: {check['reason']}"


def _other_definitions(then: dict[str, Any], now: dict[str, Any], redefined: Sequence[Redefinition]) -> Iterator[str]:
    """Each redefinition under which some value comes out otherwise."""
    plain = comparison.as_stored_then(then, now, ())
    for each in redefined:
        if differences(plain, comparison.as_stored_then(then, now, [each])):
            yield f"Now defined otherwise, and not compared: {each.what}."


def _recompute(
    manifest: Manifest, intact: Mapping[str, bytes], data: Path | None, frames: Mapping[str, Any], scratch: Path
) -> tuple[Report, dict[str, bytes]]:
    """The report from the inputs as they are now, and its figures. What came from the archive is taken as it stands."""
    from reportgen import pipeline  # only here, so that checking hashes does not wait for it
    from reportgen.archive.history import ArchiveEntry, history_within, stamp
    from reportgen.bundle.encodings import with_recorded_encodings

    results = json.loads(intact[RESULTS])
    history = None
    resolved = json.loads(intact[RESOLVED])
    for keys in resolved["paths"]:
        if (version := manifest.delta_versions.get(dotted(keys[:-1]))) is not None:
            holder_of(resolved["config"], keys)["delta_version"] = version
    settings = relocate(resolved, data, frames, scratch / "fetched")
    if rules_of(results) == 1:
        unset_default_significance(settings["policy"])
    if "archive" in results:
        history = history_within(results, json.loads(intact[BASELINE]))
        hold_to_inputs(settings, manifest.inputs, scratch)
    config = with_recorded_encodings(pipeline.read_config(settings, frames), results, json.loads(intact[BASELINE]))
    config = manifest.counting_alike(config)
    amend = partial(stamp, entry=ArchiveEntry.within(results)) if history else None
    report, _ = pipeline.run_stages(config, frames, results["period"], history=history, amend=amend)
    return report, pipeline.computed_files(report)


def _changed_inputs(manifest: Manifest, now: Sequence[Input]) -> Iterator[Problem]:
    counted = {f"datasets.{name}" for name in manifest.queries}
    gone = Counter(manifest.inputs) - Counter(now)
    new = Counter(now) - Counter(manifest.inputs)
    for each in gone:
        is_there = any((other.key, other.name) == (each.key, each.name) for other in new)
        what = "is not the input that the report was built from: its SHA-256 differs." if is_there else "was not found."
        if is_there and each.key in counted:
            what = "no longer gives the counts that the report was built from: their SHA-256 differs."
            yield Problem(_name_of(each), what, "Read a copy of the data as they were then.")
        else:
            yield Problem(_name_of(each), what, "Point --data at a folder that holds the original.")
    for each in new:
        if not any((other.key, other.name) == (each.key, each.name) for other in gone):
            yield Problem(_name_of(each), "was not an input of the report.", "Point --data at a folder without it.")


def _name_of(given: Input) -> str:
    return f"{given.name or 'the DataFrame'} ({given.key})"


def _show(value: object) -> str:
    return "absent" if value is ABSENT else quoted(value) if isinstance(value, str) else json.dumps(value)
