"""Read a dataset's outcome column, and judge its labels once all of them have been seen."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.config.data import Dataset, Outcome
from reportgen.errors import DataError, Problem, did_you_mean, quoted
from reportgen.metrics.tally import Flags
from reportgen.sources.arrays import as_text, codes, decoded
from reportgen.sources.faults import EXAMPLES
from reportgen.sources.labels import NO, YES, may_be_event, meaning
from reportgen.sources.notation import MISSING
from reportgen.sources.table import Batch

MAX_SPELLINGS = 1000  # in one batch; beyond this or MAX_LABELS the column is no outcome, and reading stops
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
        self._outcome, self._name = outcome, quoted(outcome.column)
        self._event = meaning(outcome.event) if outcome.event else YES
        self._declared = {meaning(label) for label in (outcome.event, outcome.non_event) if label}
        self._missing = {*MISSING, *map(meaning, dataset.missing)} - self._declared
        self._labels: dict[str, _Label] = {}

    def read(self, batch: Batch, table: str) -> tuple[Flags, Flags]:
        """Which rows are events, and which have no outcome."""
        encoded = _encoded(batch.columns[self._outcome.column])
        if len(encoded.dictionary) > MAX_SPELLINGS:
            raise DataError(self._not_an_outcome(table, as_text(encoded.dictionary[:EXAMPLES]).to_pylist()))
        spellings = [(text or "").strip() for text in as_text(encoded.dictionary).to_pylist()]
        meanings = [meaning(spelling) for spelling in spellings]
        indices = codes(encoded)
        for code, rows in enumerate(np.bincount(indices).tolist()):
            if rows and meanings[code] not in self._missing:
                place = partial(batch.place, int((indices == code).argmax()))
                label = self._labels.setdefault(meanings[code], _Label(meanings[code], table, place))
                label.rows += rows
                label.spellings[spellings[code]] = None
        if len(self._labels) > MAX_LABELS:
            raise DataError(*self.problems())
        is_event = np.array([each == self._event for each in meanings])
        return is_event[indices], np.array([each in self._missing for each in meanings])[indices]

    def spellings(self, *, of_event: bool) -> tuple[str, ...]:
        labels = [label for label in self._labels.values() if (label.meaning == self._event) == of_event]
        return tuple(sorted(spelling for label in labels for spelling in label.spellings))

    def problems(self) -> list[Problem]:
        labels = self._likeliest_first()
        if len(labels) > MAX_LABELS and sum(label.rows for label in labels[:2]) < sum(x.rows for x in labels[2:]):
            return [self._not_an_outcome(labels[0].table, [label.text for label in labels[:EXAMPLES]])]
        usual = [label for label in labels[:2] if not self._outcome.non_event or label.meaning in self._declared]
        odd = [label for label in labels if label not in usual]
        problems = [*self._event_problems(usual), *(self._odd_label(label, usual) for label in odd[:EXAMPLES])]
        if rest := odd[EXAMPLES:]:
            problems.append(Problem(rest[0].where, f"{self._name} holds {rest[0]}, one of {len(odd)} odd labels."))
        return problems

    def _likeliest_first(self) -> list[_Label]:
        """Declared labels and then common ones come first, so that the blame falls on the rare."""
        labels = sorted(self._labels.values(), key=lambda label: -label.rows)
        expected = self._declared or ({YES, NO} if labels and labels[0].meaning in (YES, NO) else set())
        return sorted(labels, key=lambda label: label.meaning not in expected)

    def _event_problems(self, labels: list[_Label]) -> Iterator[Problem]:
        event, meanings = self._outcome.event, {label.meaning for label in labels}
        found = f"{self._name} holds {' and '.join(map(str, labels))}"
        if event is None:
            if not meanings <= {YES, NO}:
                mend = f"Name it: outcome: {{column: {self._name}, event: ...}}."
                yield Problem(labels[0].table, f"{found}, and the config does not say which label is the event.", mend)
        elif self._event not in meanings and not self._outcome.non_event:
            what = f"{found}, but outcome.event is {quoted(event)}."
            near = did_you_mean(event, [label.text for label in labels])
            if len(labels) == 2:
                yield Problem(labels[0].table, what, near or "Set it to one of the two.")
            elif labels and may_be_event(labels[0].meaning, self._event):
                mend = f"If every row is a non-event, add non_event: {quoted(labels[0].text)} under outcome."
                yield Problem(labels[0].table, what, f"{near or 'Correct it if these are events.'} {mend}")

    def _odd_label(self, label: _Label, usual: list[_Label]) -> Problem:
        if self._outcome.non_event:
            beside = f"neither {quoted(self._outcome.event)} nor {quoted(self._outcome.non_event)}"
        else:
            beside = f"a third label beside {' and '.join(map(str, usual))}"
        near = did_you_mean(label.text, [other.text for other in usual])
        mend = "Correct it or leave it blank. If it means no outcome, list it under the dataset's missing: key."
        return Problem(label.where, f"{self._name} holds {label}, which is {beside}.", f"{near} {mend}".strip())

    def _not_an_outcome(self, table: str, examples: list[str]) -> Problem:
        what = f"{self._name} holds many different values, such as {', '.join(map(quoted, examples))}."
        return Problem(table, what, "An outcome has two labels: check that outcome names the right column.")


def _encoded(array: pa.Array) -> pa.Array:
    """Labels are judged once for each distinct value, and never row by row."""
    array = decoded(array)
    hashable = pa.types.is_integer(array.type) or array.type in (pa.bool_(), pa.float32(), pa.float64())
    return pc.dictionary_encode(array if hashable else as_text(array), null_encoding="encode")
