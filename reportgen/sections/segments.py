"""Each segment level: its ranking and calibration, and how a cut-off treats it."""

from collections.abc import Iterator
from functools import cached_property

from reportgen.analysis.names import reading_order
from reportgen.checks.segments import LevelTest, Segmentation
from reportgen.config.fields import Number, Settings
from reportgen.metrics.confusion import Confusion
from reportgen.sections.base import EVERY_KIND, Entry, Section, slice_entries, under


class SegmentsOptions(Settings):
    at: Number | None = None
    """The cut-off for the fairness table. Default: the first under `cutoffs`, the one in use, or else KS."""


class Segments(Section[SegmentsOptions]):
    name = "segments"
    kinds = EVERY_KIND
    Options = SegmentsOptions
    checks = ("segments",)
    most_levels_in_body = 8
    """With more, a validation shows the plots, and leaves the table to its appendix."""

    @property
    def belongs(self) -> bool:
        """With segments; without, only where a period has something to report."""
        check = self.verdict.find("segments")
        is_due = self.study.config.segments or (check and (check.status.is_breach or check.code == "not_significant"))
        return bool(is_due) and self.is_news

    @property
    def _tests(self) -> tuple[LevelTest, ...]:
        found = self._evidence("segments", Segmentation)
        return found.tests if found else ()

    @cached_property
    def columns(self) -> dict[str, list[LevelTest]]:
        found: dict[str, list[LevelTest]] = {}
        for test in self._tests:
            found.setdefault(test.column, []).append(test)
        return {column: sorted(tests, key=lambda test: reading_order(test.level)) for column, tests in found.items()}

    def stays_in_body(self, column: str) -> bool:
        """Whether it has a level in breach, unless the diagnosis accounts for that by other columns."""
        found = self.verdict.diagnosis
        is_named = any(each.column == column for cause in found.causes for each in cause.where)
        is_explained = self.name in found.accounts_for and not is_named
        return any(test.status.is_breach for test in self.columns[column]) and not is_explained

    def worst(self, tests: list[LevelTest], faults: tuple[str, ...]) -> LevelTest | None:
        """The worst level with one of these faults, if the figures shown are those that it was judged on."""
        found = (test for test in tests if set(test.faults) & set(faults) and test.judged.own.rows == test.own.rows)
        return min(found, key=lambda test: (test.status.rank, -test.departure), default=None)

    def drawn(self, assessed: list[LevelTest]) -> list[LevelTest]:
        """The levels for a forest plot: all of them, or the thirty worst."""
        return assessed if len(assessed) <= 30 else sorted(assessed, key=lambda test: test.status.rank)[:30]

    def yardsticks(self, column: str) -> tuple[str | None, ...]:
        """Which of baseline and implied its levels have. A period may have the whole's AUC instead."""
        return tuple(sorted({test.yardstick for test in self.columns[column]} & {"baseline", "implied"}, key=str))

    def plot_height(self, levels: int) -> float:
        return 16 + levels * (5 if levels < 12 else 4.2)

    @property
    def cutoff(self) -> float | None:
        if self.study.focus.counts.sums is not None:
            return None
        chosen = (
            at for each in self.study.config.sections or () if each.name == "cutoffs" for at in dict(each.options)["at"]
        )
        in_use = self.study.config.models[self.study.config.champion].cutoff
        usual = self.study.focus.ks_cutoff.value if in_use is None else in_use
        return next(chosen, usual) if self.options.at is None else self.options.at

    @cached_property
    def at_cutoff(self) -> dict[str, dict[str, Confusion]]:
        if (cutoff := self.cutoff) is None:
            return {}
        return {
            name: {test.level: test.own.at_cutoff(cutoff) for test in tests} for name, tests in self.columns.items()
        }

    def results(self) -> Iterator[Entry]:
        for test in self._tests:
            path = under(self.study.focus, "segments", test.column, test.level)
            yield from slice_entries(path, test.own, test.own.level_metrics)
            for key in ("status", "faults", "yardstick", "expected_auc", "fall"):
                yield (*path, key), getattr(test, key)
            yield (*path, "at_cutoff"), self.at_cutoff.get(test.column, {}).get(test.level)
