"""`init` for a predicted amount or LGD: the columns of the actual, of each prediction and of the exposure."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from reportgen import pipeline
from reportgen.errors import quoted
from reportgen.metrics.tally import Tally
from reportgen.scaffold import names, roles
from reportgen.scaffold.draft import Entry, either
from reportgen.scaffold.outcomes import Target, find_counts, is_called_outcome
from reportgen.scaffold.outputs import Output
from reportgen.scaffold.sample import Profile, Sample
from reportgen.scaffold.treatment import find_treatment, treated_labels, treatment_entry
from reportgen.scaffold.trial import Trial
from reportgen.sources.aggregate import count_dataset
from reportgen.tasks.registry import task_of

MAX_MODELS = 4
MOST_APART = 10  # times
SHARES = (-0.5, 1.5)  # where nearly all of an LGD's values lie
KEPT = ("cluster", "id", "period", "segments", "weight")
"""The optional keys that an amount has a use for."""


@dataclass(frozen=True)
class AmountColumns:
    """The columns as proposed."""

    kind: str
    actual: Profile
    predictions: Sequence[Profile]
    """The champion first."""
    guesses: tuple[str, ...]
    is_named: bool
    """Whether the user named the predictions."""
    group: Profile | None = field(default=None, kw_only=True)
    """The column that tells the treated rows from a control group."""

    @property
    def outcome(self) -> Entry:
        return Entry("outcome", {"column": self.actual.name, "kind": self.kind}, self.guesses)

    @property
    def models(self) -> Iterator[Entry]:
        first, *rivals = self.predictions
        others = either([each.name for each in rivals])
        is_plain = self.is_named or not rivals or first.is_called(names.CHAMPION)
        guess = f"{quoted(first.name)} is the model to be assessed, though it could be {others}."
        for each in self.predictions:
            yield Entry(each.name, {"column": each.name, "kind": "amount"}, (guess,) * (each is first and not is_plain))

    def extras(self, sample: Sample) -> list[Entry]:
        spare = [each for each in sample.columns if each not in (self.actual, self.group, *self.predictions)]
        has_uplift = any(each.is_called(names.UPLIFT) for each in self.predictions)
        found = [treatment_entry(self.group, has_uplift)] if self.group else []
        found += self._exposure(spare)
        spare = [each for each in spare if each.name not in (entry.value for entry in found)]
        kept = KEPT[:-1] if self.kind == "lgd" else KEPT
        return found + [
            each for each in roles.extras(spare, self.actual, self.predictions[0], False) if each.key in kept
        ]

    def _exposure(self, spare: Sequence[Profile]) -> Iterator[Entry]:
        vocabulary = names.AT_STAKE if self.kind == "lgd" else names.EXPOSURE
        for column in [each for each in spare if each.is_called(vocabulary) and each.numbers is not None][:1]:
            guess = (
                f"{quoted(self.actual.name)} is each row's total, and the prediction is for one unit of "
                f"{quoted(column.name)}. If the prediction is already the row's total, remove this line."
            )
            stake = f"{quoted(column.name)} is the amount at stake, which weighs loss capture."
            yield Entry("exposure", column.name, (stake if self.kind == "lgd" else guess,))


def find_amounts(sample: Sample, outcome: str | None, given: Sequence[Profile]) -> AmountColumns | None:
    """None unless a column of many numbers is plainly what happened, and another predicts it."""
    numbers = [each for each in sample.columns if each.holds_scores and each not in given and not each.counts_rows]
    named = sample.named(outcome, "--outcome") if outcome else None
    group = find_treatment([each for each in sample.columns if each not in (named, *given)])
    called = [each for each in numbers if _is_prediction(each) or (group and each.is_called(names.UPLIFT))]
    predictions = given or sorted((each for each in called if each is not named), key=_order)[:MAX_MODELS]
    if named:
        actuals = [named] if named.holds_scores else []
    elif any(len(each.labels) == 2 and is_called_outcome(each) for each in sample.columns):
        actuals = []
    else:
        actuals = [each for each in numbers if each not in called and _is_actual(each, predictions)]
        actuals = [each for each in actuals if predictions and _could_predict(predictions[0], each, sample)]
        actuals.sort(key=lambda each: (not _is_named_in(each, predictions), not each.is_called(names.ACTUAL)))
    if not (actuals and predictions) or find_counts(sample.columns, named) or _are_classes(actuals[0], predictions):
        return None
    actual, *rivals = actuals
    kind = "lgd" if _is_lgd(actual, predictions[0], sample) else "amount"
    what = "a realised LGD or CCF. If it is another share, write kind: amount" if kind == "lgd" else "an amount"
    guess = f"{quoted(actual.name)} is the outcome, and is {what}."
    guess += f" It could also be {either([each.name for each in rivals])}." * bool(rivals)
    return AmountColumns(kind, actual, predictions, (guess,), bool(given), group=group if kind == "amount" else None)


def _is_prediction(column: Profile) -> bool:
    is_called = column.is_called(names.PREDICTION | names.ESTIMATE | names.CHAMPION | {"challenger"})
    is_model = bool(column.words) and column.words <= names.ALGORITHM
    return (is_called or is_model) and not column.is_called(names.PROBABILITY | names.BOOKKEEPING)


def _order(column: Profile) -> tuple[bool, bool, bool]:
    return not column.is_called(names.CHAMPION), "challenger" in column.words, not column.is_called(names.UPLIFT)


def _is_named_in(column: Profile, predictions: Sequence[Profile]) -> bool:
    """As price is in predicted_price."""
    return bool(column.words) and any(column.words < each.words for each in predictions)


def _is_actual(column: Profile, predictions: Sequence[Profile]) -> bool:
    is_amount = bool(column.words & names.AMOUNT) and column.words <= names.AMOUNT | names.NUMBER_OF | {"total", "n"}
    return column.is_called(names.ACTUAL) or is_amount or _is_named_in(column, predictions)


def _could_predict(prediction: Profile, actual: Profile, sample: Sample) -> bool:
    """Whether they are alike in size, as a loan's amount and its probability of default are not.

    An uplift may be far smaller, unless it could be that of a rate, in a file that has a column of two labels for it.
    """
    if prediction.numbers is None:
        return False
    if prediction.is_called(names.UPLIFT):
        has_flag = any(len(each.labels) == 2 and not treated_labels(each) for each in sample.columns)
        return bool(np.abs(prediction.numbers).max() > 1 or not has_flag)
    sizes = sorted(np.nanmean(np.abs(each.values)) for each in (actual, prediction))
    return bool(sizes[1] < MOST_APART * sizes[0])


def _are_classes(actual: Profile, predictions: Sequence[Profile]) -> bool:
    """Whether the predictions are among the outcome's few labels, or are named for them."""
    return bool(actual.labels) and any(
        (each.labels and each.meanings <= actual.meanings) or (each.is_fraction and each.is_called(names.PROBABILITY))
        for each in predictions
    )


def _is_lgd(actual: Profile, prediction: Profile, sample: Sample) -> bool:
    words = actual.words | prediction.words | names.words(sample.file.stem)
    ends = np.nanquantile(np.concatenate([actual.values, prediction.values]), (0.02, 0.98))
    return bool(words & names.LGD and SHARES[0] <= ends[0] and ends[1] <= SHARES[1])


@dataclass(frozen=True)
class AmountTrial(Trial):
    """Reads the whole file as a build would, with these keys in place of a binary outcome's."""

    keys: dict[str, Any]

    @classmethod
    def of(cls, sample: Sample, found: AmountColumns) -> "AmountTrial":
        keys = {"outcome": found.outcome.value, "models": {each.key: each.value for each in found.models}}
        return cls(sample, Target(found.actual), keys)

    def count(self, outputs: Sequence[Output], extras: Sequence[Entry] = ()) -> dict[str, Tally]:
        given = {"title": "Trial", "datasets": {"trial": {"path": self.sample.file.absolute(), **self.sample.options}}}
        config = pipeline.read_config(given | self.keys | {each.key: each.value for each in extras})
        counted = count_dataset(config, "trial", task_of(config.outcome).counting(config))
        return {name: counts.whole.tally for name, counts in counted.models.items()}
