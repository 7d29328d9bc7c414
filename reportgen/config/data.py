"""Settings that say where the rows are and what their columns mean."""

from typing import Literal, Self

from pydantic import model_validator

from reportgen.config.fields import AnyPath, Name, Settings


class Dataset(Settings):
    """A named set of rows."""

    shorthand = "path"

    path: AnyPath | None = None
    """A file, or a glob of files. Left out only when a DataFrame is passed from Python."""


class Outcome(Settings):
    """The column that holds what happened."""

    shorthand = "column"

    column: Name
    """The column's name."""
    event: Name | None = None
    """The label of the event. It may be left out for 0/1, true/false and yes/no."""


class Model(Settings):
    """The column that holds one model's output."""

    shorthand = "column"

    column: Name
    """The column's name."""
    kind: Literal["probability", "score"] = "probability"
    """`probability` of the event, from 0 to 1, or a `score` on any scale."""
    higher_means: Literal["event", "non_event"] | None = None
    """What a higher score points to. Required with `kind: score`; never guessed from the data."""

    @model_validator(mode="after")
    def _direction_is_declared(self) -> Self:
        if self.kind == "score" and self.higher_means is None:
            raise ValueError("kind: score needs a direction. Add higher_means: event, or higher_means: non_event")
        if self.is_probability and self.higher_means == "non_event":
            raise ValueError("a probability is that of the event, so higher_means: non_event needs kind: score")
        return self

    @property
    def is_probability(self) -> bool:
        return self.kind == "probability"

    @property
    def higher_is_event(self) -> bool:
        return self.higher_means != "non_event"
