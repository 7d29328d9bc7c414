"""Each level's folder and its own config, which holds its share of the money and nothing of another level."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from reportgen.analysis.names import names_in_config, reading_order
from reportgen.bundle.manifest import sha256
from reportgen.config.baselines import OtherBaseline
from reportgen.config.data import Dataset
from reportgen.config.fields import Condition
from reportgen.config.schema import Config, Economics
from reportgen.config.split import Split
from reportgen.config.waivers import Waiver
from reportgen.delivery.levels import email_for_level
from reportgen.errors import ConfigError, DataError, Problem, ReportgenError, did_you_mean, quoted
from reportgen.render.labels import tidy
from reportgen.sources.cleaning.readers import level_key
from reportgen.sources.columns import folded
from reportgen.sources.holding import HeldSource
from reportgen.sources.reading import Frames
from reportgen.sources.splitting import LevelRows, SplitRows, split_rows

CENTS = 100
LONGEST_FOLDER = 50
_UNSAFE = re.compile(r'[\x00-\x1f\x7f/\\:*?"<>|]|^\.|[. ]$|\.(?=(json|pdf|html|xlsx|docx|eml|log)$)', re.IGNORECASE)
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)  # no folder can have these on Windows


@dataclass(frozen=True)
class Level:
    name: str
    folder: str
    """The name of its folder."""
    config: Config
    frames: Frames = field(default_factory=dict, repr=False)
    """Its rows, by dataset."""
    error: ReportgenError | None = None
    """Why it can have no report."""


@dataclass(frozen=True)
class Levels:
    every: list[Level]
    unassigned: int
    """The assessed rows that have no level, and so are in no report."""
    row_filter: list[tuple[str, Condition | None]]
    """As a study's, for all the levels."""

    @property
    def are_in_memory(self) -> bool:
        """False if an engine is to pick out each level's rows."""
        built = (level for level in self.every if not level.error)
        return all(isinstance(level.frames.get(name), HeldSource) for level in built for name in level.config.datasets)


def read_levels(config: Config, frames: Frames) -> Levels:
    """Read the data once. A level that has recipients and no rows comes with an error."""
    split = config.split
    assert split
    rows = split_rows(config, frames)
    shares = _share_economics(config.economics, [each.size for each in rows.levels], rows.unassigned_size)
    levels = [
        Level(each.name, folder_name(each.name), _config_of(config, rows, each, share), each.sources)
        for each, share in zip(rows.levels, shares, strict=True)
    ]
    names = [each.name for each in levels]
    for name in (name for name in split.to if name not in names):
        what = f"no row has {quoted(name)} in {quoted(split.by)}, so its recipients get no report."
        error = DataError(Problem("split.to", what, did_you_mean(name, names) or "Check the data, or remove it."))
        own = _config_of(config, rows, LevelRows(name, 0, {}, frozenset()), None)
        levels.append(Level(name, folder_name(name), own, error=error))
    where = config.datasets[config.assessed].where
    row_filter = [(column, None if column in rows.listed_ids else each) for column, each in where.items()]
    return Levels(sorted(levels, key=lambda level: reading_order(level.name)), rows.unassigned, row_filter)


def folder_name(level: str) -> str:
    """The level itself, if any system allows that. Otherwise a hash keeps it apart, whatever other levels there are."""
    safe = _UNSAFE.sub("_", level[:LONGEST_FOLDER])
    safe = f"_{safe}" if _DEVICE.fullmatch(safe) else safe
    return level if safe == level else f"{safe}-{sha256(level_key(level).encode())[:6]}"


def share_out(total: int, sizes: Sequence[float], rest: float = 0.0) -> list[int]:
    """Whole shares in proportion to the sizes, by largest remainder, and none below 1. `rest` keeps its share back."""
    sizes = sizes if sum(sizes) else [1.0] * len(sizes)
    given = max(round(total * sum(sizes) / (sum(sizes) + rest)), len(sizes))
    exact = [given * size / sum(sizes) for size in sizes]
    shares = [max(math.floor(each), 1) for each in exact]
    while step := (given > sum(shares)) - (given < sum(shares)):
        movable = (index for index, share in enumerate(shares) if share + step)
        shares[max(movable, key=lambda index: step * (exact[index] - shares[index]))] += step
    return shares


def _share_economics(given: Economics | None, sizes: Sequence[float], rest: float) -> list[Economics | None]:
    if given is None:
        return [None] * len(sizes)
    cents = None if given.budget is None else round(given.budget * CENTS)
    totals = {"population": given.population, "capacity": given.capacity, "budget": cents}
    shares: dict[str, Sequence[float]] = {}
    for key, total in totals.items():
        if total is not None and total < len(sizes):
            what = f"is too small to share among {len(sizes)} levels."
            raise ConfigError(Problem(f"economics.{key}", what, "Give the total for all of them."))
        if total is not None:
            whole = share_out(total, sizes, rest)
            shares[key] = [each / CENTS for each in whole] if key == "budget" else whole
    return [given.model_copy(update={key: each[at] for key, each in shares.items()}) for at in range(len(sizes))]


def _config_of(config: Config, rows: SplitRows, level: LevelRows, economics: Economics | None) -> Config:
    assert config.split
    by = config.split.by
    folder = folder_name(level.name)
    label = config.labels.get(f"{by}={level.name}") or config.labels.get(level.name) or tidy(level.name).heading
    own_names = set[str]().union(*names_in_config(config).values())

    def is_foreign(name: str) -> bool:
        column, _, value = name.partition("=")
        return name not in own_names and level_key(value if column in own_names else name) in level.foreign

    def applies(waiver: Waiver) -> bool:
        column = waiver.feature or (waiver.level or "").partition("=")[0]
        return folded(column) != folded(by) and not (waiver.level and is_foreign(waiver.level))

    previous = config.review.previous
    changes = {
        "title": f"{config.title[:130]}: {label[:68]}",
        "name": f"{config.name[:60]}-{folder}",
        "split": Split(by=by, level=level.name),
        "datasets": {name: _narrow_filter(each, by, level.name) for name, each in rows.datasets.items()},
        "baseline": _baseline_in(config.baseline, folder),
        "baselines": tuple(
            each.model_copy(update={"baseline": _baseline_in(each.baseline, folder)}) for each in config.baselines
        ),
        "waivers": tuple(each for each in config.waivers if applies(each)),
        "segments": tuple(each for each in config.segments if folded(each) != folded(by)),
        "features": tuple(each for each in config.features if folded(each.column) != folded(by)),
        "labels": {name: text for name, text in config.labels.items() if not is_foreign(name)},
        "economics": economics,
        "review": config.review.model_copy(update={"previous": previous and previous / folder}),
        "email": email_for_level(config, level.name),
    }
    return config.model_copy(update=changes)


def _narrow_filter(dataset: Dataset, by: str, level: str) -> Dataset:
    """The dataset, with a list of values of the split's column cut down to what it says of this level."""
    column = {folded(old): new for old, new in dataset.columns.items()}.get(folded(by), by)
    where = {}
    for name, condition in dataset.where.items():
        if folded(name) != folded(column) or condition.bounds:
            where[name] = condition
        elif (level_key(level) in map(level_key, condition.values)) == bool(condition.not_in):
            where[name] = Condition.model_validate({"not_in": level})
    return dataset.model_copy(update={"where": where})


def _baseline_in(given: str | OtherBaseline | None, folder: str) -> str | OtherBaseline | None:
    """The baseline setting, with a built folder replaced by the level's own beneath it."""
    if isinstance(given, OtherBaseline) and given.folder:
        return given.model_copy(update={"folder": given.folder / folder})
    return given
