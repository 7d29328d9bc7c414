"""Turn the schema's complaints into messages that name the line, the key, what arrived and the mend."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args, get_origin

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from reportgen.config.tree import Keys, Scalar, Tree, dotted, place
from reportgen.errors import Problem, did_you_mean, quoted

NOT_KEYS = ("[key]", "[name]", "[keys]")  # steps that pydantic adds to a path
EXPECTED = {
    "string_type": "text",
    "string_too_short": "some text",
    "path_type": "a path",
    "int_type": "a whole number",
    "int_parsing": "a whole number",
    "float_type": "a number",
    "float_parsing": "a number, written like 0.25",
    "finite_number": "a finite number",
    "bool_type": "true or false",
    "bool_parsing": "true or false",
    "tuple_type": "a list, such as [a, b]",
    "dict_type": "keys and values, such as {name: value}",
    "model_type": "keys and values, such as {name: value}",
}


@dataclass(frozen=True)
class ConfigTree:
    """A config's merged tree, which can say where any key was written."""

    tree: dict[str, Tree]
    file: Path | None

    def problem(self, keys: Keys, what: str, mend: str = "") -> Problem:
        return Problem(f"{self._place(keys)}: {dotted(keys)}", what, mend)

    def explain(self, error: ValidationError, schema: type[BaseModel], under: Keys = ()) -> Iterator[Problem]:
        details = error.errors(include_url=False)
        for detail in details:
            keys = _keys_of(detail)
            # A list whose only entry is wrong is also reported as too short, which would mislead.
            inner = any(other is not detail and other["loc"][: len(keys)] == keys for other in details)
            if not (detail["type"] == "too_short" and inner):
                yield self.problem(under + keys, *_describe(detail, schema))

    def _place(self, keys: Keys) -> str:
        found = place(self.file)
        node: Tree = self.tree
        for key in keys:
            mark: object
            if isinstance(node, dict) and key in node:
                mark, node = next(item for item in node.items() if item[0] == key)
            elif isinstance(node, list) and isinstance(key, int) and key < len(node):
                node = node[key]
                mark = next(iter(node), None) if isinstance(node, dict) else node
            else:
                break
            found = mark.place if isinstance(mark, Scalar) else found
        return found


def unknown(word: object, choices: list[str], kind: str) -> str:
    """The mend for a word that is not among the choices."""
    return did_you_mean(word, choices) or (f"The {kind} are: {', '.join(choices)}." if choices else "It takes none.")


def _keys_of(detail: ErrorDetails) -> Keys:
    return tuple(key for key in detail["loc"] if key not in NOT_KEYS)


def _describe(detail: ErrorDetails, schema: type[BaseModel]) -> tuple[str, str]:
    kind = detail["type"]
    arrived = detail["input"]
    context = detail.get("ctx", {})
    keys = _keys_of(detail)
    if kind == "missing":
        return ("needs one more value.", "") if isinstance(keys[-1], int) else ("is required.", "Add it.")
    if kind == "extra_forbidden":
        if arrived is None:
            mend = 'Inside { }, write "key: value" with a space, and put quotes round text that holds a comma.'
            return "is not a known key.", did_you_mean(keys[-1], _keys_at(schema, keys[:-1])) or mend
        return "is not a known key.", unknown(keys[-1], _keys_at(schema, keys[:-1]), "keys here")
    if arrived is None:
        return "has no value.", "Give it one or remove it. Text that starts with # needs quotes."
    got = _arrived(arrived)
    if kind == "literal_error":
        choices = re.findall(r"'([^']*)'", context["expected"])
        return f"got {got}; expected {' or '.join(choices)}.", did_you_mean(arrived, choices)
    if kind == "value_error":
        return (f"got {got}; " if isinstance(arrived, str) else "") + f"{context['error']}.", ""
    if kind in EXPECTED:
        return f"got {got}; expected {EXPECTED[kind]}.", ""
    message = re.sub(r"^\w+ should", "it should", detail["msg"]).replace(" after validation", "")
    is_share = kind == "less_than" and context["lt"] == 1
    return f"got {got}; {message}.", "Write a share as 0.3 or 30%." if is_share else ""


def _arrived(value: object) -> str:
    if isinstance(value, dict):
        return "a mapping"
    return "a list" if isinstance(value, list | tuple) else quoted(value)


def _keys_at(annotation: Any, keys: Keys) -> list[str]:
    """The keys that the schema allows at a path."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        fields = {field.alias or name: field for name, field in annotation.model_fields.items()}
        if not keys:
            return list(fields)
        return _keys_at(fields[str(keys[0])].annotation, keys[1:]) if keys[0] in fields else []
    rest = keys[1:] if get_origin(annotation) in (dict, tuple) else keys
    return [key for inner in get_args(annotation) for key in _keys_at(inner, rest)]
