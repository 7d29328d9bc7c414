"""What a mix-up of two classes costs: the option `costs` of the section `confusion`."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Annotated

from pydantic import Field

from reportgen.config.fields import ADDED, Name, Settings
from reportgen.errors import Problem, did_you_mean, quoted


class MixUpCost(Settings):
    """What one row costs in some mix-ups."""

    actual: Name | None = None
    """The row's class. Default: any."""
    predicted: Name | None = None
    """The class that it is taken for. Default: any other."""
    cost: float = Field(ge=0, le=1e12)
    """In any unit, the same for all."""

    def cells(self, classes: Sequence[str]) -> set[tuple[int, int]]:
        """The positions of the actual and the predicted class, for each mix-up that it covers."""
        sides = (self.actual, self.predicted)
        rows, columns = ([at for at, name in enumerate(classes) if side in (None, name)] for side in sides)
        return {(row, column) for row, column in product(rows, columns) if row != column}


class ConfusionOptions(Settings):
    costs: Annotated[tuple[MixUpCost, ...], ADDED] = Field((), max_length=1000)
    """A later line overrides an earlier. A mix-up in no line costs 1, or between ordered classes their distance."""

    def problems(self, classes: Sequence[str], key: str) -> Iterator[Problem]:
        """Each line that would change nothing. `key` is the section's place in the config."""
        covered = [line.cells(classes) for line in self.costs]
        for number, (line, cells) in enumerate(zip(self.costs, covered, strict=True), 1):
            where = f"{key}.costs[{number}]"
            named = {"actual": line.actual, "predicted": line.predicted}
            unknown = {side: name for side, name in named.items() if name and name not in classes}
            for side, name in unknown.items():
                mend = did_you_mean(name, classes) or f"They are: {', '.join(classes)}."
                yield Problem(f"{where}.{side}", f"{quoted(name)} is not under outcome.classes.", mend)
            if unknown:
                continue
            if not cells:
                yield Problem(where, "names one class twice, which is no mix-up.", "Remove it: that costs nothing.")
            elif not cells.difference(*covered[number:]):
                yield Problem(where, "is wholly overridden by later lines.", "Put the general lines first.")
