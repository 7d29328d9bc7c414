"""When freed memory is looked for, and given back to the system."""

import ctypes
import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

SELDOM = (200_000, 20, 20)  # thresholds of the search for garbage: imports and templates make many objects that last


def release() -> None:
    """Arrow and glibc both keep what many small arrays have freed, and a large array can use neither's."""
    if arrow := sys.modules.get("pyarrow"):
        arrow.default_memory_pool().release_unused()
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


@contextmanager
def seldom_collecting() -> Iterator[None]:
    """Search for garbage as seldom as the command line does, and then as the calling program had it."""
    before = gc.get_threshold()
    if is_often := 0 < before[0] < SELDOM[0]:
        gc.set_threshold(*SELDOM)
    try:
        yield
    finally:
        if is_often:
            gc.set_threshold(*before)


@contextmanager
def without_collection() -> Iterator[None]:
    """Pause the search for garbage, for work such as page layout, which makes millions of objects that stay alive."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
