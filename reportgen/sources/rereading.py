"""Read a dataset again, for counts that depend on what the first reading found."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from reportgen import memory
from reportgen.config.data import Join
from reportgen.config.schema import Config
from reportgen.sources.cleaning.readers import Spellings, level_key
from reportgen.sources.columns import feature_key
from reportgen.sources.counting.arms import with_judged_outcomes
from reportgen.sources.counting.binning import Binning
from reportgen.sources.counting.groups import BinnedRows
from reportgen.sources.counting.parts import Part
from reportgen.sources.counting.slicing import assign_grades
from reportgen.sources.counting.sums import Counting
from reportgen.sources.counts import DatasetCounts
from reportgen.sources.reading import Frames, open_sources
from reportgen.sources.rows import Labels, Rows
from reportgen.sources.summary import read_parts

MOST_KEPT = 256 * 2**20  # bytes of binned rows, beyond which each count reads the source anew


class SourceChanged(Exception):
    """The source no longer holds what was first counted."""


class Rereader:
    """Passes a dataset's binned rows to one count after another. Of the features, only `kept` keep their values."""

    def __init__(
        self,
        config: Config,
        frames: Frames,
        name: str,
        counted: DatasetCounts,
        binnings: Sequence[Binning],
        kept: Collection[str] = (),
        counting: Counting | None = None,
    ) -> None:
        wanted = {*kept, *(each.column for each in binnings if each.role == "feature")}
        needed = {
            "features": tuple(each for each in config.features if each.column in wanted),
            "id": config.id if config.datasets[name].join != Join() else None,
            "cluster": None,
        }
        self._config = config.model_copy(update=needed)
        self._frames = frames
        self._name = name
        self._counted = counted
        self._binnings = binnings
        self._kept = kept
        self._counting = counting
        self._batches: list[BinnedRows] | None = None

    def __call__(self, consume: Callable[[BinnedRows], None], parts: Sequence[Part]) -> None:
        """An engine that counts in parts is asked for these. Any other source gives all the columns at once."""
        if self._batches is None:
            self._batches = self._read(consume, parts)
            return
        for batch in self._batches:
            consume(batch)

    def _read(self, consume: Callable[[BinnedRows], None], parts: Sequence[Part]) -> list[BinnedRows] | None:
        """Read the source, and return its batches if they are few enough to keep."""
        config = self._config
        batches: list[BinnedRows] = []
        row_size = len(self._binnings) + 4 * len(config.segments) + 9 * (len(config.models) + len(self._kept)) + 30
        row_size += 16 + 8 * len(config.outcome.classes) * len(config.models) if self._counting else 0
        size = 0
        least_size = len(self._counted.models[config.champion].whole.tally) * row_size
        plan = self._counted.read_log.readings[0].plan
        kept = [replace(part, features=(name,)) for part in parts if part.purpose == "feature" for name in self._kept]
        parts = [*(part for part in parts if part.purpose != "feature"), *kept]
        if plan and not parts:
            return None

        def add(part: Part | None, rows: Rows) -> None:
            nonlocal size
            if not rows.is_filtered:
                batches.append(self._bin(rows, part))
                consume(batches[-1])
                size += len(rows.exclusions) * row_size
                if plan or max(size, least_size) > MOST_KEPT:
                    batches.clear()

        kinds = {
            feature_key(column): "numeric" if any(len(each.numbers) for each in parts.values()) else "categorical"
            for column, parts in self._counted.features.items()
        }
        memory.release()
        with open_sources(config, self._frames) as sources:
            again = read_parts(config, self._name, sources[self._name], plan, parts, add, Spellings(kinds))
        if again.identity != self._counted.read_log.identity:
            raise SourceChanged
        memory.release()
        return batches if max(size, least_size) <= MOST_KEPT and not plan else None

    def _bin(self, rows: Rows, part: Part | None) -> BinnedRows:
        rows = with_judged_outcomes(self._counting.prepare(rows) if self._counting else rows, self._config)
        champion = self._counted.models[self._config.champion]
        slim = replace(
            rows,
            ids=None,
            version=None,
            fairness={},
            exposure=rows.exposure if self._counting else None,
            grade=assign_grades(rows, self._config),
            segments={name: _spelt(each, champion.segments.get(name, ())) for name, each in rows.segments.items()},
            features={
                name: values
                for name, values in rows.features.items()
                if name in (part.features if part else self._kept)
            },
        )
        return BinnedRows(slim, {binning: binning.codes(rows) for binning in self._binnings}, part)


def _spelt(labels: Labels, like: Collection[str]) -> Labels:
    """The labels as the first reading spelt them, which may have followed another dataset."""
    known = {level_key(level): level for level in like}
    return Labels(labels.codes, tuple(known.get(level_key(level), level) for level in labels.levels))
