"""`reportgen init`: from a prediction file to a config that builds."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import get_args

from pydantic import ValidationError

from reportgen.config.data import Dataset
from reportgen.config.fields import spelt, store_of
from reportgen.config.kinds import KINDS
from reportgen.config.schema import Config
from reportgen.errors import ConfigError, DataError, OutputError, Problem, quoted
from reportgen.scaffold import names, roles
from reportgen.scaffold.amounts import MAX_MODELS, AmountColumns, AmountTrial, find_amounts
from reportgen.scaffold.classes import find_classes
from reportgen.scaffold.draft import Ask, Draft, Entry, either
from reportgen.scaffold.outcomes import RARER, Target, find_target
from reportgen.scaffold.outputs import Output, Rank, find_outputs, predicted_labels, unexplained
from reportgen.scaffold.sample import Profile, Sample, take_sample
from reportgen.scaffold.treatment import find_treatment, treatment_entry, uplift_entry
from reportgen.scaffold.trial import Trial, model_entry
from reportgen.sources.cleaning.dates import period_in_name
from reportgen.sources.formats.stores import local_copy

MAX_ANSWERS = 9
NAME_IT = "Name the column that holds the model's output with --score COLUMN."
UNSPLIT = (
    "all rows are assessed together, though {} seems to mark training rows, "
    "which flatter a model. Give each part a dataset of its own, with where."
)
WRAPPERS = (".gz", ".zip")
AS_FLAGS = (
    (r" under the dataset, as in (sheet|encoding):", r" with --\1, as in --\1"),
    (r"(?:config key|with) (sheet)\b:?", r"with --\1"),
    (r"set encoding: under the dataset", "set --encoding"),
    (r"Check sheet: and header_line: under the dataset", "Check --sheet, or write a config with header_line"),
)


def stem_of(file: Path) -> str:
    return (Path(file.stem) if file.suffix.lower() in WRAPPERS else file).stem or "report"


@dataclass(frozen=True)
class Request:
    """What the user has said."""

    outcome: str | None = None
    scores: Sequence[str] = ()
    options: Mapping[str, str] = field(default_factory=dict)
    """How the file is read."""
    report: str = "validation"
    ask: Ask = lambda question, answers: None


def write_config(file: Path, target: Path, request: Request) -> Draft:
    if os.path.lexists(target):
        raise OutputError(Problem(str(target), "exists, and is never overwritten.", "Name another file with --out."))
    presets = get_args(Config.model_fields["report"].annotation)
    if request.report not in presets:
        raise ConfigError(Problem("--report", f"{quoted(request.report)} is no preset.", f"Name {either(presets)}."))
    try:
        with local_copy(file) as copy:
            draft = propose(copy, target.parent, request, spelt(file) if store_of(file) else None)
    except DataError as error:  # the readers point to keys of a config, and there is none yet
        reworded = (Problem(each.where, _as_flags(each.what), _as_flags(each.mend)) for each in error.problems)
        raise DataError(*reworded) from None
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with target.open("x", encoding="utf-8") as stream:
            stream.write(draft.text)
    except OSError as error:
        mend = "Name another file with --out."
        raise OutputError(Problem(str(target), f"cannot be written: {error.strerror}.", mend)) from None
    return draft


def propose(file: Path, folder: Path, request: Request, address: str | None = None) -> Draft:
    """A config to be saved in `folder`. It names the `address`, if the file is a copy of what is there."""
    ask = request.ask
    sample = take_sample(file, request.options, ask)
    given = list(dict.fromkeys(sample.named(name, "--score") for name in request.scores))
    path = address or _path_from(folder, file)
    if other := find_classes(sample, request.outcome, given) or find_amounts(sample, request.outcome, given):
        return _for_other_kind(sample, other, path, request.report)
    named = [*given, *([sample.named(request.outcome, "--outcome")] if request.outcome else [])]
    group = find_treatment([column for column in sample.columns if column not in named])
    no_outcomes = [*given, group] if group else given
    target = _settle_event(sample, find_target(sample, request.outcome, no_outcomes, ask), given, ask)
    found = find_outputs([column for column in sample.columns if column is not group], target, given)
    chosen, doubts = (found, []) if given else _choose_models(sample, target, found, ask)
    used = [target.column, target.count, *(each.column for each in chosen), *predicted_labels(sample.columns, target)]
    spare = [column for column in sample.columns if column not in (*used, group)]
    if stack := roles.stack(spare, target.column):
        sample = _with_one_model(sample, stack, ask)
        spare.remove(stack)
    if split := roles.split(spare):
        sample = sample.with_options(UNSPLIT.format(quoted(split.name)))
    trial = Trial(sample, target)
    try:
        trial, tallies = trial.mended(chosen)
    except DataError:  # a fault in the champion is the user's to mend, and a faulty challenger is left out
        trial, _ = trial.mended(chosen if given else chosen[:1])
        faults = {each: trial.fault([each]) for each in chosen[1:]}
        doubts += [f"{quoted(each.name)} is no challenger: {fault}" for each, fault in faults.items() if fault]
        chosen = [each for each in chosen if not faults.get(each)]
        tallies = trial.count(chosen)
    extras = list(roles.extras(spare, target.column, chosen[0].column, bool(stack)))
    if target.count:
        extras = [Entry("count", target.count.name), *(each for each in extras if each.key not in ("id", "count"))]
    uplifts = [each for each in chosen if each.column.is_called(names.UPLIFT)]
    extras += [treatment_entry(group, bool(uplifts))] if group else []
    tested = trial.tested(chosen[0], extras)
    uplifts *= _has_control(tested)
    return Draft(
        _title_of(file),
        request.report,
        _dataset_entry(trial.sample, path),
        Entry("outcome", target.settings, target.guesses),
        tuple(
            uplift_entry(each.column)
            if each in uplifts
            else model_entry(each, tallies[each.name], doubts * (each is chosen[0]), ask)
            for each in chosen
        ),
        _with_period(tested, file) if request.report == "monitoring" else tested,
    )


def _title_of(file: Path) -> str:
    """A name that is only a date would not suit the next period's report."""
    title = stem_of(file).replace("_", " ").strip()[:200]
    return title if any(map(str.isalpha, title)) else "Model report"


def _dataset_entry(sample: Sample, path: str) -> Entry:
    return Entry("predictions", {"path": path, **sample.options} if sample.options else path, sample.guesses)


def _for_other_kind(sample: Sample, found: AmountColumns, path: str, report: str) -> Draft:
    if report not in KINDS[found.kind].reports:
        what = f"is {report}, but {quoted(found.actual.name)} seems to be of kind: {found.kind}."
        raise ConfigError(Problem("--report", what, f"Name {either(KINDS[found.kind].reports)}."))
    if split := roles.split(sample.columns):
        sample = sample.with_options(UNSPLIT.format(quoted(split.name)))
    outputs = [Output(each, each.values, Rank.SCORE) for each in found.predictions]
    trial, _ = AmountTrial.of(sample, found).mended(outputs)
    extras = trial.tested(outputs[0], found.extras(sample))
    extras = _with_period(extras, sample.file) if report == "monitoring" else extras
    dataset = _dataset_entry(trial.sample, path)
    uplifts = [each for each in found.predictions if each.is_called(names.UPLIFT) and _has_control(extras)]
    instead = {each.name: uplift_entry(each) for each in uplifts}
    models = tuple(instead.get(each.key, each) for each in found.models)
    return Draft(_title_of(sample.file), report, dataset, found.outcome, models, extras, is_binary=False)


def _has_control(extras: Sequence[Entry]) -> bool:
    return any(each.key == "treatment" and not each.off_because for each in extras)


def _settle_event(sample: Sample, target: Target, given: Sequence[Profile], ask: Ask) -> Target:
    """Where the labels give no hint, the event is the one whose probability the file holds."""
    if target.basis == RARER:
        first = next(iter(find_outputs(sample.columns, target, given)), None)
        if first and first.is_of_event is False and first.name != "distribution":  # Weka's holds both labels
            target = target.swapped(f"because {quoted(first.name)} is for that label")
    if target.basis and len(target.column.labels) > 1:
        answer = ask(f"Which label of {quoted(target.column.name)} is the event?", [target.event, target.other])
        return target if answer is None else target.swapped("") if answer else replace(target, basis="")
    return target


def _choose_models(sample: Sample, target: Target, found: list[Output], ask: Ask) -> tuple[list[Output], list[str]]:
    """The champion and its challengers, and the guess that names what else could have been the champion."""
    unread = [each.name for each in unexplained(sample.columns, target, found)]
    repeated = [name for name in dict.fromkeys(sample.repeated) if names.words(name) & names.SCORE]
    found = [each for each in found if each.rank != Rank.UNNAMED or found[0].rank >= Rank.LABEL]
    if not found or (found[0].rank >= Rank.INPUT and unread) or (found[0].rank >= Rank.UNNAMED and repeated):
        why = f"{either(unread)} is named like a model's output, but holds no numbers. " * bool(unread)
        raise sample.error("has no column that looks like a score.", why + NAME_IT)
    champion, *rivals = found
    is_plain = champion.column.is_called(names.CHAMPION) and champion.rank <= Rank.SCORE
    answer = None
    if rivals and not is_plain:
        answer = ask("Which column is the score to be assessed?", [each.name for each in found[:MAX_ANSWERS]])
        champion = found[answer or 0]
    name = quoted(champion.name)
    doubts = [f"{sample.repeats(each)} If it is the score, rename one." for each in repeated]
    if answer is None and rivals and not is_plain:
        doubts.append(
            f"{name} is the model to be assessed, though it could be {either([each.name for each in rivals])}."
        )
    elif answer is None and champion.rank >= Rank.INPUT:
        doubts.append(f"{name} is the score, since no other column could be. Check that it is not an input.")
    challengers = [each for each in found if each is not champion and each.rank <= Rank.SCORE]
    return [champion, *challengers][:MAX_MODELS], doubts


def _with_one_model(sample: Sample, stack: Profile, ask: Ask) -> Sample:
    first, *rest = stack.labels
    answer = ask(f"Which model in {quoted(stack.name)} is to be assessed?", stack.labels) if rest else None
    guess = (
        f"{quoted(stack.name)} seems to stack several models' scores of the same rows, which must not be pooled. "
        f"Only {quoted(first)} is assessed{f', though it could be {either(rest)}' * bool(rest)}. "
        "To compare them, give each model a column."
    )
    return sample.with_options(guess * (answer is None), where={stack.name: stack.labels[answer or 0]})


def _with_period(extras: tuple[Entry, ...], file: Path) -> tuple[Entry, ...]:
    """Monitoring needs periods. Without a column of them, they come from the files' names."""
    if any(each.key == "period" and not each.off_because for each in extras):
        return extras
    guess = "each file's name gives its period, since no column could be read as dates."
    if not period_in_name(file.name, "monthly", str(file), False):
        guess += " Before building, rename the file as in scores_2026-01.csv, or name a column here."
    return (*extras, Entry("period", {"from": "file_name"}, (guess,)))


def _path_from(folder: Path, file: Path) -> str:
    """Relative where the two are near each other, so that they can move together."""
    start, end = (Path(os.path.normpath(path.absolute())) for path in (folder, file))
    is_near = any(end.is_relative_to(root) and root != root.parent for root in (start, start.parent))
    return (Path(os.path.relpath(end, start)) if is_near else end).as_posix()


def reading_options(sheet: str | None, encoding: str | None) -> dict[str, str]:
    given = {key: value for key, value in (("sheet", sheet), ("encoding", encoding)) if value is not None}
    try:
        Dataset.model_validate(given)
    except ValidationError as error:
        key = str(error.errors()[0]["loc"][0])
        mend = "Name one such as utf-8, windows-1252 or gbk." if key == "encoding" else "Name it as its tab does."
        raise ConfigError(Problem(f"--{key}", f"{quoted(given[key])} names no {key}.", mend)) from None
    return given


def _as_flags(text: str) -> str:
    for pattern, flag in AS_FLAGS:
        text = re.sub(pattern, flag, text)
    return text
