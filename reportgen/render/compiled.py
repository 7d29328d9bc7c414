"""Keep compiled templates, since compiling them takes about a second."""

import contextlib

import jinja2
from jinja2.bccache import Bucket

from reportgen.version import __version__


class Compiled(jinja2.BytecodeCache):
    """Jinja checks each entry against its template's text, so an edited template is compiled afresh."""

    def __init__(self) -> None:
        self._kept: dict[str, bytes] = {}
        self._disk: jinja2.BytecodeCache | None = None

    def keep_between_runs(self) -> None:
        """In Jinja's own folder for this user, under the temporary one. The command line asks for it."""
        with contextlib.suppress(OSError, RuntimeError):
            self._disk = jinja2.FileSystemBytecodeCache(pattern=f"reportgen-{__version__}-{jinja2.__version__}-%s")

    def load_bytecode(self, bucket: Bucket) -> None:
        if bucket.key in self._kept:
            bucket.bytecode_from_string(self._kept[bucket.key])
        elif self._disk:
            with contextlib.suppress(Exception):  # a damaged entry only means compiling again
                self._disk.load_bytecode(bucket)

    def dump_bytecode(self, bucket: Bucket) -> None:
        self._kept[bucket.key] = bucket.bytecode_to_string()
        if self._disk:
            with contextlib.suppress(OSError):
                self._disk.dump_bytecode(bucket)


COMPILED = Compiled()
