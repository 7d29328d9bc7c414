"""Settings for rows that a database or Spark holds. Passwords and tokens come only from the environment."""

import re
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, model_validator

from reportgen.config.fields import Name, Settings, beside_its_file

PLACES = ("path", "sql", "table", "spark")
"""The keys of a dataset that say where its rows are."""
ONLY_FOR_FILES = ("delimiter", "encoding", "sheet", "value_labels", "header_line", "row_names", "totals_row")


def _located(value: Any) -> Any:
    return str(beside_its_file(value)) if isinstance(value, str) and not re.match(r"\w[\w+.-]+:/", value) else value


def check_variable(key: str, value: str | None) -> None:
    """Called for the whole mapping, since an error about one key repeats its value, which here may be a secret."""
    if value is not None and not re.fullmatch(r"[A-Za-z_]\w*", value, re.ASCII):
        raise ValueError(f"{key} takes the name of an environment variable, and not what it holds")


class SparkSource(Settings):
    """A table or path that Spark reads."""

    table: Name | None = None
    """A table or view, such as risk.scores."""
    path: Annotated[str, BeforeValidator(_located)] | None = None
    """A file, a folder or a URI."""
    format: Name | None = None
    """The format at `path`, as Spark names it. Default: parquet."""
    master: Name | None = None
    """Such as `local[4]` or `yarn`. Default: the running session's, or Spark's own."""
    remote: str | None = None
    """A Spark Connect address, such as sc://host:15002."""
    token_env: str | None = None
    """The environment variable that holds the token for `remote`."""

    @model_validator(mode="after")
    def _names_one_place(self) -> Self:
        if (self.table is None) == (self.path is None):
            raise ValueError("needs either table: or path:")
        if self.format and self.table:
            raise ValueError("format goes with path, and not with table. Remove it")
        if self.master and self.remote:
            raise ValueError("has both master and remote. Keep one")
        if self.remote and (not self.remote.startswith("sc://") or re.search(r"token\s*=|@", self.remote, re.I)):
            raise ValueError("remote takes an address such as sc://host:15002. For a token, use token_env")
        check_variable("token_env", self.token_env)
        if self.token_env and not self.remote:
            raise ValueError("token_env needs remote")
        return self
