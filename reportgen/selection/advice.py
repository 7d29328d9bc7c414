"""What a built folder says about acting on new scores."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

from reportgen.analysis import baseline
from reportgen.analysis.baseline import Baseline
from reportgen.bundle import resolved
from reportgen.bundle.levels import LEVELS
from reportgen.config.schema import Economics
from reportgen.config.stored import read_results, read_stored
from reportgen.errors import ConfigError, Problem
from reportgen.metrics.tally import Floats
from reportgen.tasks.registry import BINARY

KEY = "FOLDER"
SIDES: tuple[Literal["left", "right"], ...] = ("left", "right")
AGAINST = {
    "no_better": "the model is no better than chance",
    "inverted": "the model's order is wrong",
    "too_few": "there is too little evidence",
    "unknown": "its data allow no judgement",
    "leakage": "the model may have seen the outcome",
    "stale_outcomes": "the outcomes are out of date",
    "none": "the action made no clear difference",
    "harms": "the action did harm",
    "not_random": "the control group does not look random",
    "unreliable": "the figures may say nothing of the next campaign",
    "never_pays": "acting does not pay",
    "doubtful": "the profit could be luck",
}


@dataclass(frozen=True)
class Advice:
    """A built report's settings, and how far down the list it says to go."""

    settings: dict[str, Any]
    """The resolved config."""
    status: str
    reference: Baseline
    economics: Economics | None
    cutoff: float | None
    """Infinite where everyone is to be taken, and None where the report names no cut-off."""
    depth: float | None
    """The share of the report's own rows that it advises acting on."""
    is_partial: bool
    """Whether the report takes only some of the rows at its cut-off, for a reason other than money."""
    against: str | None
    """Why the report advises no action, if it does not."""

    def rows_within(self, keys: Floats, sign: int) -> int:
        """How many of the ranked rows the report's cut-off takes. `keys` rise, and are their scores times `sign`."""
        assert self.cutoff is not None
        above, within = (int(keys.searchsorted(sign * self.cutoff, side)) for side in SIDES)
        return min(max(round(self.depth * len(keys)), above), within) if self.depth and self.is_partial else within

    @classmethod
    def read(cls, folder: Path) -> Self:
        results = read_results(folder, KEY).content
        if LEVELS in results:
            raise ConfigError(Problem(str(folder), "is the overview of a split.", "Name one level's folder in it."))
        settings = read_stored(folder, resolved.RESOLVED, "config_version", resolved.VERSION, KEY).content["config"]
        stored = read_stored(folder, baseline.BASELINE, "baseline_version", baseline.VERSION, KEY).content
        reference = baseline.from_stored(stored)
        if reference.kind != BINARY.name:
            what = f"is the report of an outcome of kind: {reference.kind}, and select serves only binary ones."
            raise ConfigError(Problem(str(folder), what, "Sort the new file by its prediction, highest first."))
        model = results["datasets"][results["assessed"]]["models"][results["champion"]]
        entries = (*model.get("periods", {}).values(), model)
        found = {key: each[key] for each in entries for key in ("brief", "economics") if key in each}
        brief = found.get("brief", {})
        money = found.get("economics", {})
        reasons = (brief.get("answer"), brief.get("reservation"), money.get("outcome"))
        against = next((AGAINST[reason] for reason in reasons if reason in AGAINST), None)
        step = {} if against else brief.get("recommended") or money.get("best") or {}
        own = settings["models"][results["champion"]].get("cutoff")
        cutoff = step.get("cutoff", None if against else own)
        if step.get("depth") == 1:
            cutoff = -math.inf if reference.higher_is_event else math.inf
        economics = settings["economics"] and Economics.model_validate(settings["economics"])
        is_partial = step.get("is_partial") and not math.isclose(step["depth"], money.get("limit") or 0)
        return cls(
            settings, results["status"], reference, economics, cutoff, step.get("depth"), bool(is_partial), against
        )
