"""`init` for several classes: the column of the actual class, and each model's probabilities or labels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.analysis.names import reading_order
from reportgen.errors import quoted
from reportgen.scaffold import names
from reportgen.scaffold.amounts import MAX_MODELS, AmountColumns
from reportgen.scaffold.draft import Entry, either
from reportgen.scaffold.outcomes import is_called_outcome
from reportgen.scaffold.sample import MARKERS, Profile, Sample
from reportgen.sources.cleaning.readers import level_key
from reportgen.sources.notation import MISSING

FEWEST = 3  # classes; two are a binary outcome
NEAR_ONE = 0.03  # wide enough for probabilities with two decimals, which the report then counts out
CONFIDENCE = names.PROBABILITY | {"confidence", "score"}
UNORDERED = "If they run from low to high, list them in that order and add ordered: true."


@dataclass(frozen=True)
class ClassColumns(AmountColumns):
    """The columns as proposed. `predictions` are all that the models are read from."""

    classes: tuple[str, ...]
    entries: tuple[Entry, ...]
    is_ordered: bool

    @property
    def outcome(self) -> Entry:
        keys = {"column": self.actual.name, "kind": "class", "classes": self.classes}
        return Entry("outcome", keys | ({"ordered": True} if self.is_ordered else {}), self.guesses)

    @property
    def models(self) -> Iterator[Entry]:
        return iter(self.entries)

    def _exposure(self, spare: Sequence[Profile]) -> Iterator[Entry]:
        return iter(())


@dataclass(frozen=True)
class _Family:
    """Columns that are named alike and add up to 1, by the class that each is for."""

    name: str
    columns: dict[str, Profile]
    is_by_position: bool

    @property
    def totals(self) -> np.ndarray:
        return np.asarray(np.sum([each.values for each in self.columns.values()], axis=0))

    @property
    def is_percent(self) -> bool:
        return bool(np.mean(np.abs(self.totals / 100 - 1) < NEAR_ONE) > 0.5)

    @property
    def adds_up(self) -> bool:
        return self.is_percent or bool(np.mean(np.abs(self.totals - 1) < NEAR_ONE) > 0.5)

    def agreement(self, column: Profile) -> float:
        """The share of rows in which a column names the likeliest class."""
        likeliest = np.argmax([each.values for each in self.columns.values()], axis=0)
        return float(sum(np.mean(column.holds(label) & (likeliest == at)) for at, label in enumerate(self.columns)))

    def is_copy_of(self, column: Profile) -> bool:
        """Whether these are a column's one-hot codes."""
        return not any(each.holds_scores for each in self.columns.values()) and self.agreement(column) == 1

    @property
    def entry(self) -> Entry:
        columns = {label: each.name for label, each in self.columns.items()}
        guess = "these columns follow the classes in sorted order, as scikit-learn writes them."
        return Entry(
            self.name,
            {"columns": columns} | ({"percent": True} if self.is_percent else {}),
            (guess,) * self.is_by_position,
        )


def find_classes(sample: Sample, outcome: str | None, given: Sequence[Profile]) -> ClassColumns | None:
    """None unless a column of several labels has a probability for each, or is plainly predicted by another."""
    named = sample.named(outcome, "--outcome") if outcome else None
    labelled = [each for each in sample.columns if len(each.labels) >= FEWEST and not each.is_fraction]
    if not named and any(
        len(each.labels) == 2 and each.is_called(names.TRUTH | names.EVENT) for each in sample.columns
    ):
        return None
    candidates = [each for each in labelled if each is named or not (named or each in given or _is_prediction(each))]
    for actual in sorted(candidates, key=lambda each: (not each.is_called(names.TRUTH), not is_called_outcome(each))):
        others = [each for each in sample.columns if each is not actual]
        families = [each for each in _families(actual, others) if not each.is_copy_of(actual)]
        if not (named or is_called_outcome(actual)) and any(each.agreement(actual) > 0.99 for each in families):
            continue  # it is the predicted label
        families = [each for each in families if not given or set(given) & set(each.columns.values())]
        labels = [each for each in given or filter(_is_prediction, others) if _predicts(each, actual)]
        is_plain = (
            named or is_called_outcome(actual) or any(actual.words < each.words for each in labels if actual.words)
        )
        if families or (labels and is_plain):
            return _proposed(sample, actual, families[:MAX_MODELS], labels)
    return None


def _is_prediction(column: Profile) -> bool:
    return column.is_called(names.PREDICTION | names.CHAMPION | {"challenger"})


def _predicts(column: Profile, actual: Profile) -> bool:
    """Whether it holds mostly the same labels."""
    shared = len(column.meanings & actual.meanings)
    return shared >= FEWEST - 1 and shared >= len(column.meanings) - 1 and not column.is_fraction


def _families(actual: Profile, columns: Sequence[Profile]) -> list[_Family]:
    numbers = [each for each in columns if each.numbers is not None]
    found = list(_named_after(actual.labels, numbers))
    if found:
        return sorted(found, key=lambda each: not names.words(each.name) & names.CHAMPION)
    labels = sorted(actual.labels, key=reading_order if actual.numbers is not None else str)
    by_position = _named_after([str(position) for position in range(len(labels))], numbers)
    complete = (each for each in by_position if len(each.columns) == len(labels))
    if not is_called_outcome(actual):
        return []
    ordered = ((each, [each.columns[str(at)] for at in range(len(labels))]) for each in complete)
    return [_Family(each.name, dict(zip(labels, own, strict=True)), True) for each, own in ordered]


def _named_after(labels: Sequence[str], columns: Sequence[Profile]) -> Iterator[_Family]:
    """Where the labels' own columns fall short of 1, others of their pattern are for classes that do not occur."""
    by_stem: dict[tuple[str, str], dict[str, Profile]] = {}
    for column in columns:
        for label in labels:
            for stem in sorted(names.stems(column.name, label)):
                by_stem.setdefault(stem, {})[label] = column
    for (before, after), own in by_stem.items():
        if len(set(own.values())) < len(labels):
            continue
        alike = (each for each in columns if each not in own.values() and each.is_fraction)
        parts = ((each.name[len(before) : len(each.name) - len(after)], each) for each in alike if before or after)
        absent = {part: each for part, each in parts if part and (before, after) in names.stems(each.name, part)}
        name = " ".join(f"{before} {after}".replace("_", " ").split())
        name = "model" if names.words(name) <= names.SCORE - names.CHAMPION - {"challenger"} | {"class"} else name
        families = (
            _Family(name, dict(sorted(each.items(), key=lambda item: item[1].position)), False)
            for each in (own | absent, own)
        )
        yield from [each for each in families if each.adds_up][:1]


def _proposed(sample: Sample, actual: Profile, families: Sequence[_Family], labels: Sequence[Profile]) -> ClassColumns:
    """A column of labels that only repeats the probabilities is no model of its own."""
    families = [each for each in families if each.columns.keys() == families[0].columns.keys()]
    own = [each for each in labels if not any(family.agreement(each) > 0.99 for family in families)]
    used = [*(each for family in families for each in family.columns.values()), *labels]
    entries = {each.name: each.entry for each in reversed(families)}
    models = [*reversed(entries.values()), *(Entry(each.name, each.name) for each in own)]
    sure = [each for each in sample.columns if each.is_fraction and each.is_called(CONFIDENCE)]
    if not families and len(own) == len(sure) == 1:
        guess = f"{quoted(sure[0].name)} is the probability of the predicted class."
        models = [Entry(own[0].name, {"column": sure[0].name, "predicted": own[0].name}, (guess,))]
        used += sure
    classes = tuple(families[0].columns) if families else _all_labels(sample, [actual, *own])
    ordered = names.in_order(classes, actual.words)
    order = "They are ordered as listed. If not, remove ordered: true." if ordered else UNORDERED
    guesses = [f"{quoted(actual.name)} is the outcome, with {len(classes)} classes. {order}"]
    if rivals := [each.key for each in models[1:]]:
        guesses.append(f"the model to be assessed is the first, and not {either(rivals)}.")
    kept = tuple(models[:MAX_MODELS])
    return ClassColumns("class", actual, used, tuple(guesses), True, ordered or classes, kept, bool(ordered))


def _all_labels(sample: Sample, columns: Sequence[Profile]) -> tuple[str, ...]:
    """Those of the whole file, in one spelling each."""
    cells = (text for counts in sample.count_cells(columns).values() for text, _ in counts.most_common())
    found = {level_key(text): text for text in reversed(list(cells))}
    return tuple(sorted((text for key, text in found.items() if key not in (*MISSING, *MARKERS)), key=reading_order))
