"""The reader of a dataset's outcomes as events or amounts, and what is wrong with their labels."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from reportgen.config.data import Dataset, Outcome
from reportgen.errors import ConfigError, DataError, Problem, did_you_mean, quoted
from reportgen.metrics.tally import Flags, Floats
from reportgen.sources.arrays import distinct, texts
from reportgen.sources.cleaning.readers import Readers
from reportgen.sources.columns import Column
from reportgen.sources.notation import MISSING, NO, YES, may_be_event, meaning
from reportgen.sources.rows import Exclusion, Exclusions, exclude_where
from reportgen.sources.table import EXAMPLES, Batch, CellFault

MAX_OUTCOME_SPELLINGS = 1000  # in one batch; beyond this or MAX_LABELS the column is no outcome, and reading stops
MAX_LABELS = 12


@dataclass
class _Label:
    meaning: str
    table: str
    first_place: Callable[[], str]
    rows: int = 0
    spellings: dict[str, None] = field(default_factory=dict)

    @property
    def text(self) -> str:
        return next(iter(self.spellings))

    @property
    def where(self) -> str:
        return f"{self.table}, {self.first_place()}"

    def __str__(self) -> str:
        return f"{quoted(self.text)} ({self.rows:,} row{'s' * (self.rows != 1)})"


class Outcomes:
    def __init__(self, outcome: Outcome, dataset: Dataset) -> None:
        self._outcome = outcome
        self._name = quoted(outcome.column)
        self._events = set(map(meaning, outcome.event or [YES]))
        excluded, non_events = (set(map(meaning, each or ())) for each in (outcome.exclude, outcome.non_event))
        if twice := self._events & non_events or excluded & (self._events | non_events):
            what = f"has labels that all mean {quoted(min(twice))} under more than one of event, non_event and exclude."
            raise ConfigError(Problem("outcome", what, "1, true, yes and y are one label: list it once."))
        self._declared = non_events | (self._events if outcome.event else set())
        missing = {*MISSING, *map(meaning, dataset.missing)} - self._declared
        self._exclusions = dict.fromkeys(missing, Exclusion.MISSING_OUTCOME)
        self._exclusions |= dict.fromkeys(excluded, Exclusion.EXCLUDED_OUTCOME)
        self._blanks = {""} if outcome.blank == "non_event" else set()
        self._most_labels = MAX_LABELS + max(len(self._declared) - 2, 0)
        self._labels: dict[str, _Label] = {}

    def read(self, batch: Batch, column: Column, table: str) -> tuple[Flags, Exclusions]:
        """Which rows are events, and why any have no outcome."""
        self._name = quoted(column.name)
        indices, cells = distinct(batch.columns[column.name])
        if len(cells) > MAX_OUTCOME_SPELLINGS:
            raise DataError(self._not_an_outcome(table, texts(cells[:EXAMPLES])))
        spellings = texts(cells)
        meanings = [meaning(spelling) for spelling in spellings]
        exclusions = [
            Exclusion.NONE if each in self._blanks else self._exclusions.get(each, Exclusion.NONE) for each in meanings
        ]
        for code, rows in enumerate(np.bincount(indices, batch.lines).astype(int).tolist()):
            if rows and not exclusions[code] and meanings[code] not in self._blanks:
                place = partial(batch.place, int((indices == code).argmax()))
                label = self._labels.setdefault(meanings[code], _Label(meanings[code], table, place))
                label.rows += rows
                label.spellings[spellings[code]] = None
        if len(self._labels) > self._most_labels:
            raise DataError(*self.problems())
        is_event = np.array([each in self._events for each in meanings])
        return is_event[indices], np.array(exclusions, np.uint8)[indices]

    def read_amounts(self, batch: Batch, column: Column, readers: Readers) -> tuple[Floats, Exclusions]:
        """Each row's amount, and why any have none."""
        amounts = readers.numbers.read(batch, column)
        if self._blanks:
            indices, cells = distinct(batch.columns[column.name])
            amounts[np.array([not text.strip() for text in texts(cells)])[indices]] = 0.0
        return amounts, exclude_where(np.isnan(amounts), Exclusion.MISSING_OUTCOME)

    def read_predicted(self, batch: Batch, column: Column, readers: Readers) -> tuple[Flags, Flags]:
        """Which rows are predicted to be events, and which have no prediction."""
        indices, cells = distinct(batch.columns[column.name])
        meanings = np.array([meaning(text) for text in texts(cells)], object)
        is_event, is_blank = (np.isin(meanings, [*among]) for among in (self._events, self._exclusions))
        others = {*self._declared, *self._labels} - self._events or ({NO} if YES in self._events else None)
        others = others or {*meanings[~is_event & ~is_blank][:1]}  # no outcome has shown the other label yet
        fault = CellFault("is not one of the outcome's labels", "Write both columns with the same labels.")
        readers.faults.add(batch, column, ~(is_event | is_blank | np.isin(meanings, [*others]))[indices], fault)
        return is_event[indices], is_blank[indices]

    def spellings(self, *, of_event: bool) -> tuple[str, ...]:
        labels = [label for label in self._labels.values() if (label.meaning in self._events) == of_event]
        return tuple(sorted(spelling for label in labels for spelling in label.spellings))

    def problems(self) -> list[Problem]:
        labels = self._likeliest_first()
        rows = [label.rows for label in labels]
        if len(labels) > self._most_labels and sum(rows[:2]) < sum(rows[2:]):
            return [self._not_an_outcome(labels[0].table, [label.text for label in labels[:EXAMPLES]])]
        declared = [label for label in labels if label.meaning in self._declared]
        usual = declared if self._outcome.non_event or (self._blanks and declared) else labels[:2]
        usual = usual + [label for label in labels if self._blanks and label.meaning == NO and label not in usual]
        odd = [label for label in labels if label not in usual]
        problems = [*self._event_problems(usual), *(self._odd_label(label, usual) for label in odd[:EXAMPLES])]
        if rest := odd[EXAMPLES:]:
            problems.append(Problem(rest[0].where, f"{self._name} holds {rest[0]}, one of {len(odd)} odd labels."))
        return problems

    def _likeliest_first(self) -> list[_Label]:
        """The labels, declared and then common ones first, so that the blame falls on the rare."""
        labels = sorted(self._labels.values(), key=lambda label: -label.rows)
        expected = self._declared or ({YES, NO} if labels and labels[0].meaning in (YES, NO) else set())
        return sorted(labels, key=lambda label: label.meaning not in expected)

    def _event_problems(self, labels: list[_Label]) -> Iterator[Problem]:
        event = next(iter(self._outcome.event or ()), None)
        meanings = {label.meaning for label in labels}
        found = f"{self._name} holds {' and '.join(map(str, labels))}"
        if event is None:
            if not meanings <= {YES, NO}:
                mend = f"Name it: outcome: {{column: {self._name}, event: ...}}."
                yield Problem(labels[0].table, f"{found}, and the config does not say which label is the event.", mend)
        elif not self._events & meanings and not self._outcome.non_event:
            what = f"{found}, but outcome.event is {quoted(event)}."
            near = did_you_mean(event, [label.text for label in labels])
            if len(labels) == 2:
                yield Problem(labels[0].table, what, near or "Set it to one of the two.")
            elif labels and may_be_event(labels[0].meaning, meaning(event)):
                mend = f"If every row is a non-event, add non_event: {quoted(labels[0].text)} under outcome."
                yield Problem(labels[0].table, what, f"{near or 'Correct it if these are events.'} {mend}")

    def _odd_label(self, label: _Label, usual: list[_Label]) -> Problem:
        if self._outcome.non_event:
            beside = "neither " + " nor ".join(map(quoted, (*(self._outcome.event or ()), *self._outcome.non_event)))
        else:
            beside = f"a third label beside {' and '.join(map(str, usual))}"
        near = did_you_mean(label.text, [other.text for other in usual])
        mend = "Correct it or leave it blank. If it means no outcome, list it under the dataset's missing: key."
        mend += " If it is a real outcome, list it under the outcome's event:, non_event: or exclude:."
        mend += " For a model of several classes, write kind: class."
        return Problem(label.where, f"{self._name} holds {label}, which is {beside}.", f"{near} {mend}".strip())

    def _not_an_outcome(self, table: str, examples: list[str]) -> Problem:
        what = f"{self._name} holds many different values, such as {', '.join(map(quoted, examples))}."
        kind = "A continuous or many-valued outcome needs its kind, such as outcome: {column: ..., kind: amount}."
        kind += " For several classes, write kind: class."
        return Problem(table, what, f"{kind} Otherwise it has two labels: check that outcome names the right column.")
