"""Compare stored results with today's, value by value, allowing for what an upgrade changes."""

import math
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

from reportgen.analysis.baseline import as_stored, from_stored
from reportgen.bundle.redefinitions import AUCS, Redefinition, is_auc_near_boundary, redefinitions
from reportgen.checks.warnings import DOUBTFUL_SETTING, GUESSED_ENCODING, UNTRANSLATED
from reportgen.config.tree import Keys
from reportgen.render.report import Report

RELATIVE = 1e-9
ABSOLUTE = 1e-12
ABSENT = object()
NOT_ABOUT_FIGURES = (UNTRANSLATED, DOUBTFUL_SETTING, GUESSED_ENCODING)
"""Warnings that a stored config and its data need not give again."""

# Paths are written with * for any key, a|b for either, and ** for any keys before a number.
# "model" stands for the entry of any model, or of one of its periods.
ADDED_TO_RESULTS = (
    "rules_version",
    "warnings",
    "diagnosis",
    "checks/*/waived",
    "model/beside_champion",
    "model/design_effect",
    "model/grades/*/assigned_pd|exposure|most_prudent_pd|fails_at",
    "model/grade_tests/level_fails_at",
    "model/few_defaults|years|exposure|transitions|overrides|benchmark",
    "model/subjects",
    "datasets/*/features/*/power",
    "model/segments",
    "model/segments/*",
    "model/stability/score_bins/noise",
    "model/economics/hindsight",
    "model/brief/reservation",
    "model/brief/periods",
    "model/brief/segments/*/gini",
    "model/brief/change/*/gini",
)
"""What the first release did not store."""
ADDED_TO_BASELINE = ("feature_powers", "vintage")
"""The same for baseline.json."""
JUDGEMENTS = (
    "status",
    "checks",
    "warnings",
    "diagnosis",
    "findings",
    "previous",
    "split/headline|profit",
    "model/statuses",
    "model/segments/*/*/status",
    "model/segments/*/*/faults",
    "model/calibration/answer",
    "model/brief",
    "model/economics/outcome",
    "datasets/*/comparisons/*/conclusion",
)
"""What follows from the rules, and not from a figure's definition alone."""


def rules_of(results: Mapping[str, Any]) -> int:
    return int(results.get("rules_version", 1))


def redefined_since(then: Mapping[str, Any], report: Report) -> list[Redefinition]:
    """What the rules have redefined in this report since those results were stored."""
    if rules_of(then) > 1:
        return []
    study = report.study
    baseline = as_stored(study.reference) if study.reference else {}
    is_near_boundary = any(
        keys[-1] == "value" and keys[-2] in AUCS and is_auc_near_boundary(keys, {"value": value})
        for keys, value in leaves([report.results, baseline])
    )
    return list(redefinitions(study, is_near_boundary))


def as_stored_then(then: dict[str, Any], now: dict[str, Any], redefined: Sequence[Redefinition]) -> dict[str, Any]:
    """Today's results with all that an upgrade may have changed set back, so that any difference left is real."""
    changed: Sequence[str] = ("rules_version", *JUDGEMENTS) if rules_of(then) != rules_of(now) else ()
    if _about_data(then) == _about_data(now):  # any release may add messages, which a user's catalogue then lacks
        changed = (*changed, "warnings")
    return dict(_set_back(then, now, (), [Redefinition("judgements", tuple(changed)), *redefined]))


def baseline_as_stored_then(
    then: dict[str, Any], now: dict[str, Any], redefined: Sequence[Redefinition]
) -> dict[str, Any]:
    """The same for baseline.json. Bins are merged where the stored ones lack an edge, so that they are compared."""
    if redefined:
        now = as_stored(from_stored(now).binned_like(from_stored(then)))
    stored = then["baseline"]
    now = now | {
        "baseline": {
            key: each for key, each in now["baseline"].items() if key in stored or key not in ADDED_TO_BASELINE
        }
    }
    return dict(_set_back(then, now, (), redefined)) if redefined else now


def _about_data(results: Mapping[str, Any]) -> dict[Keys, Any]:
    return dict(leaves([each for each in results.get("warnings", ()) if each["code"] not in NOT_ABOUT_FIGURES]))


def _set_back(then: Any, now: Any, keys: Keys, changed: Sequence[Redefinition]) -> Any:
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        return [_set_back(*pair, (*keys, index), changed) for index, pair in enumerate(zip(then, now, strict=True))]
    if not (isinstance(then, dict) and isinstance(now, dict)):
        return now
    spelt = {_composed(key): key for key in now}
    then = {spelt.get(_composed(key), key): value for key, value in then.items()}
    result = {}
    for key, item in (then | now).items():
        here = (*keys, key)
        is_added = key not in then and _is_among(here, item, ADDED_TO_RESULTS)
        possible = (each for each in changed if not (each.is_about_presence and key in then and key in now))
        if is_added or any(_is_among(here, item, each.paths) and each.holds_at(here, now) for each in possible):
            value = then.get(key, ABSENT)
        else:
            value = _set_back(then.get(key), now.get(key, ABSENT), here, changed)
        if value is not ABSENT:
            result[key] = value
    return result


def _composed(value: Any) -> Any:
    """Text with each accent and its letter as one character. The first release stored levels as a file had them."""
    return unicodedata.normalize("NFC", value) if isinstance(value, str) else value


def _is_among(keys: Keys, item: object, paths: tuple[str, ...]) -> bool:
    if len(keys) > 4 and (keys[0], keys[2]) == ("datasets", "models"):
        keys = ("model", *keys[6 if keys[4] == "periods" and len(keys) > 6 else 4 :])
    for pattern in _patterns(paths):
        ending = keys
        if "**" in pattern[0] and not isinstance(item, dict):  # a model or a level may be called "p" or "low" too
            pattern = pattern[1:]
            ending = keys[-len(pattern) :]
        if len(ending) == len(pattern) and all(
            "*" in names or key in names for names, key in zip(pattern, ending, strict=True)
        ):
            return True
    return False


@lru_cache(64)
def _patterns(paths: tuple[str, ...]) -> list[list[list[str]]]:
    return [[part.split("|") for part in path.split("/")] for path in paths]


def leaves(tree: object, keys: Keys = ()) -> Iterator[tuple[Keys, Any]]:
    """Every value but the prose of a `reason`, which another release may word differently."""
    if isinstance(tree, dict | list):
        for key, item in tree.items() if isinstance(tree, dict) else enumerate(tree):
            yield from leaves(item, (*keys, _composed(key)))
    elif not (keys[-1] == "reason" and isinstance(tree, str)):
        yield keys, _composed(tree)


def agree(old: object, new: object) -> bool:
    if isinstance(old, float) and isinstance(new, float):
        return math.isclose(old, new, rel_tol=RELATIVE, abs_tol=ABSOLUTE)
    return old == new


def differences(then: object, now: object) -> list[Keys]:
    old = dict(leaves(then))
    new = dict(leaves(now))
    return [keys for keys in old | new if not agree(old.get(keys, ABSENT), new.get(keys, ABSENT))]
