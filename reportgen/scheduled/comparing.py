"""Compare two trees of results, value by value."""

import math
from collections.abc import Iterator
from typing import Any

from reportgen.archive.resolved import Keys

RELATIVE, ABSOLUTE = 1e-9, 1e-12
ABSENT = object()


def leaves(tree: object, keys: Keys = ()) -> Iterator[tuple[Keys, Any]]:
    """Every value but the prose of a `reason`, which another release may word differently."""
    if isinstance(tree, dict | list):
        for key, item in tree.items() if isinstance(tree, dict) else enumerate(tree):
            yield from leaves(item, (*keys, key))
    elif not (keys[-1] == "reason" and isinstance(tree, str)):
        yield keys, tree


def agree(old: object, new: object) -> bool:
    if isinstance(old, float) and isinstance(new, float):
        return math.isclose(old, new, rel_tol=RELATIVE, abs_tol=ABSOLUTE)
    return old == new


def differences(then: object, now: object) -> list[Keys]:
    old, new = dict(leaves(then)), dict(leaves(now))
    return [keys for keys in old | new if not agree(old.get(keys, ABSENT), new.get(keys, ABSENT))]
