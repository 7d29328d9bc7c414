"""What a diagnosis searches for. A kind of outcome gives it additive sums, and the search knows nothing else of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal, TypeAlias

from reportgen.metrics.estimate import Estimate
from reportgen.metrics.groups import BandSums
from reportgen.sources.counting.sums import Terms, UsableRows
from reportgen.tasks.performance import Performance

Fault: TypeAlias = Literal["calibration", "ranking", "slope"]


def figure_of(viewed: Performance, fault: Fault) -> Estimate:
    """The figure that shows a fault."""
    if fault == "calibration":
        return viewed.oe_ratio
    return viewed.gini if fault == "ranking" else viewed.calibration_slope


@dataclass(frozen=True)
class Breach:
    """A check of performance that is in breach."""

    id: str
    code: str
    slice: str | None
    metric: str | None
    fault: Fault

    @property
    def is_inverted(self) -> bool:
        return (self.id, self.code) == ("ranking", "inverted")


@dataclass(frozen=True)
class Target:
    """An outcome with its prediction, and the faults that are looked for. This one is a binary outcome's."""

    faults: tuple[Fault, ...] = ()
    label: str | None = None
    position: int | None = None
    """The class that it is about, and that class's place among all."""
    incidental: tuple[Fault, ...] = ()
    """The faults that no breach shows, and that are named only if the leading check passes without their groups."""

    name: ClassVar[str] = "events"
    sums_type: ClassVar[type[BandSums]] = BandSums
    bands: ClassVar[int] = 20
    needs_baseline: ClassVar[bool] = False
    """Whether each group is held against its own rows in the baseline, whose sums then follow today's."""
    waits_for_rows: ClassVar[bool] = False
    """Whether the further data that a search would need are told in rows, and not in events."""

    def concerns(self, breach: Breach) -> bool:
        """Whether a breach may come from this outcome and prediction."""
        return True

    def terms(self, rows: UsableRows) -> Terms | None:
        """What each row adds to the sums. None for the tally's own events and scores."""
        return None

    def sums_of(self, own: Performance) -> BandSums | None:
        """The sums of some rows in one band, where their tally does not show how far their O/E may scatter."""
        return None

    def view(self, own: Performance) -> Performance:
        """The same rows, as this outcome and prediction."""
        return own

    def figure(self, own: Performance, fault: Fault) -> Estimate:
        return figure_of(self.view(own), fault)


def faults_behind(breaches: Sequence[Breach], is_forecast: bool) -> tuple[Fault, ...]:
    """The faults that could lie behind these breaches. A lost ranking also shows in the slope and in the grades."""
    found: set[Fault] = {each.fault for each in breaches}
    if any(each.id != "calibration_level" for each in breaches):
        found.add("ranking")
    if any(each.id == "segments" for each in breaches):
        found.add("calibration")
    return tuple(sorted(found)) if is_forecast else ("ranking",)


def binary_targets(whole: Performance, breaches: Sequence[Breach], is_forecast: bool) -> list[Target]:
    return [Target(faults_behind(breaches, is_forecast))]
