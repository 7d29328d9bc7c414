"""The template files: where they lie, their use outside a report, checks on overrides, and the compiled cache."""

import re
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
from jinja2 import nodes
from jinja2.bccache import Bucket
from jinja2.environment import TemplateModule
from jinja2.runtime import Macro

from reportgen.errors import ConfigError, Problem, did_you_mean, quoted
from reportgen.version import __version__

TEMPLATES = Path(__file__).parent.parent / "templates"
SUFFIXES = (".html", ".css", ".txt")
_DEFINED = re.compile(r"{%[-+]?\s*(?:block|macro)\s+(\w+)")


def render_built_in(name: str, **values: object) -> str:
    """Render a built-in template that needs no config, ignoring any override."""
    return jinja2.Environment().from_string((TEMPLATES / name).read_text("utf-8")).render(values)


def check_overrides(folder: Path) -> Path:
    """Return the folder, or refuse a misspelt file or block in it, which would be ignored without a word."""
    known = [path.relative_to(TEMPLATES).as_posix() for path in TEMPLATES.glob("**/*") if path.is_file()]
    problems: list[Problem] = []
    for path in sorted(folder.glob("**/*")):
        name = path.relative_to(folder)
        if path.suffix not in SUFFIXES or any(part.startswith(("_", ".")) for part in name.parts):
            continue
        if name.as_posix() in known:
            problems += _idle_blocks(path, name.as_posix())
        else:
            mend = did_you_mean(name.as_posix(), known) or "Start a helper's name with _."
            problems.append(Problem(str(path), "overrides no template.", mend))
    if problems:
        raise ConfigError(*problems)
    return folder


def _idle_blocks(path: Path, name: str) -> Iterator[Problem]:
    tree = jinja2.Environment(extensions=["jinja2.ext.do"]).parse(path.read_text("utf-8-sig"), name, str(path))
    parent = tree.find(nodes.Extends)
    if parent and getattr(parent.template, "value", None) == f"default/{name}":
        blocks = _blocks_of(name)
        for block in tree.body:
            if isinstance(block, nodes.Block) and block.name not in blocks:
                mend = did_you_mean(block.name, blocks) or f"Its blocks are: {', '.join(blocks) or 'none'}."
                yield Problem(f"{path}, line {block.lineno}", f"{name} has no block {quoted(block.name)}.", mend)


def _blocks_of(name: str) -> list[str]:
    text = (TEMPLATES / name.removeprefix("shared/")).read_text("utf-8")
    inherited = [block for parent in re.findall(r'{% extends "(.+?)"', text) for block in _blocks_of(parent)]
    return list(dict.fromkeys(re.findall(r"{% block (\w+)", text) + inherited))


def find_hidden_overrides(folder: Path, kinds: Sequence[str]) -> Iterator[Problem]:
    """The user's templates, or their blocks and macros, in whose place a kind of outcome has its own."""
    for path in sorted(folder.glob("**/*.html")):
        name = path.relative_to(folder).as_posix()
        ours = [own for kind in kinds if (TEMPLATES / (own := f"kinds/{kind}/{name}")).is_file()]
        if not ours or any((folder / own).is_file() for own in ours):
            continue
        texts = list(_lineage(ours[0]))
        what = "is not used"
        if any(f'"shared/{name}"' in text for text in texts):
            replaced = {each for text in texts for each in _DEFINED.findall(text)}
            hidden = [each for each in _DEFINED.findall(path.read_text("utf-8-sig")) if each in replaced]
            if not hidden:
                continue
            what = f"is used without its {', '.join(map(quoted, hidden))}"
        mend = f'Override that too; {{% extends "default/{ours[0]}" %}} alone keeps it as it is.'
        if not name.startswith("sections/"):
            mend = "Override that too."
        yield Problem(f"brand.templates, {name}", f"{what}, since this kind of outcome has {ours[0]}.", mend)


def _lineage(name: str) -> Iterator[str]:
    """The text of a kind's template, and of those under kinds/ that it builds on."""
    text = (TEMPLATES / name).read_text("utf-8")
    yield text
    for parent in re.findall(r'{% (?:extends|import) "(kinds/.+?)"', text):
        yield from _lineage(parent)


class Override(jinja2.Template):
    """A template that, where it is a user's copy of a file of macros, also exports what the built-in one has gained."""

    def make_module(self, *args: Any, **kwargs: Any) -> TemplateModule:
        module = super().make_module(*args, **kwargs)
        name = (self.name or "").removeprefix("shared/")
        file = Path(self.filename or "")
        is_copy = (TEMPLATES / name).is_file() and not (file.is_relative_to(TEMPLATES) or file.match("kinds/*/*/*"))
        if is_copy and name.startswith(("macros/", "checks/")):  # any other template adds exhibits when it is run
            built_in = self.environment.get_template(f"default/{name}").make_module(*args, **kwargs)
            for key, ours in vars(built_in).items():
                setattr(module, key, _completed(getattr(module, key, ours), ours))
        return module


def _completed(theirs: Any, ours: Any) -> Any:
    """Their table of names with our further entries, or their macro, but ours for a call that theirs cannot take."""
    if isinstance(theirs, dict) and isinstance(ours, dict):
        return ours | theirs
    if not (isinstance(theirs, Macro) and isinstance(ours, Macro)) or set(ours.arguments) <= set(theirs.arguments):
        return theirs

    def either(*args: Any, **kwargs: Any) -> Any:
        is_taken = len(args) <= len(theirs.arguments) and kwargs.keys() <= {*theirs.arguments, "caller"}
        return (theirs if is_taken else ours)(*args, **kwargs)

    return either


@contextmanager
def blaming_overrides(folder: Path | None) -> Iterator[None]:
    """Report a failure in one of the user's own templates by its file and line."""
    try:
        yield
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        templates = [frame for frame in frames if frame.filename.endswith(SUFFIXES)]
        theirs = [frame for frame in templates if folder and Path(frame.filename).is_relative_to(folder)]
        if folder and isinstance(error, UnicodeDecodeError):
            raise ConfigError(Problem(str(folder), "holds a template that is not UTF-8.", "Save it so.")) from None
        if not theirs or isinstance(error, ConfigError):
            raise
        where = f"{theirs[-1].filename}, line {theirs[-1].lineno}"
        if isinstance(error, RecursionError):
            mend = 'To build on the built-in one, write {% extends "default/..." %}.'
            raise ConfigError(Problem(where, "the template extends itself.", mend)) from None
        raise ConfigError(Problem(where, f"the template failed: {str(error).rstrip('.')}.")) from None


class TemplateCache(jinja2.BytecodeCache):
    """Compiled templates, which save about a second. Jinja compiles an edited template afresh."""

    def __init__(self) -> None:
        self._kept: dict[str, bytes] = {}
        self._disk: jinja2.BytecodeCache | None = None

    def keep_between_runs(self) -> None:
        """Store them on disk too, in Jinja's temporary folder for this user."""
        with suppress(OSError, RuntimeError):
            self._disk = jinja2.FileSystemBytecodeCache(pattern=f"reportgen-{__version__}-{jinja2.__version__}-%s")

    def load_bytecode(self, bucket: Bucket) -> None:
        if bucket.key in self._kept:
            bucket.bytecode_from_string(self._kept[bucket.key])
        elif self._disk:
            with suppress(Exception):  # a damaged entry only means compiling again
                self._disk.load_bytecode(bucket)

    def dump_bytecode(self, bucket: Bucket) -> None:
        self._kept[bucket.key] = bucket.bytecode_to_string()
        if self._disk:
            with suppress(OSError):
                self._disk.dump_bytecode(bucket)


TEMPLATE_CACHE = TemplateCache()


def describe_detail(detail: object) -> str:
    """A `Detail` of how a file was read, in the provenance page's English words, for use outside a report."""
    return str(_load_detail_macros().value(detail))


@cache
def _load_detail_macros() -> Any:
    loader = jinja2.PackageLoader("reportgen")
    env = jinja2.Environment(loader=loader, undefined=jinja2.StrictUndefined, extensions=["jinja2.ext.do"])
    env.filters["quoted"] = quoted
    return env.get_template("macros/details.html", globals={"_": str.format}).module
