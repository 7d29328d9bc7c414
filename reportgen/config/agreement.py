"""Checks between keys. They read the raw tree, so they run even when other keys are wrong."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import pairwise

from reportgen.config.data import PLACES
from reportgen.config.email import mailbox
from reportgen.config.explain import ConfigTree, unknown
from reportgen.config.kinds import default_model_kind, kind_in
from reportgen.config.policy import CUTOFF_METRICS
from reportgen.config.review import Severities
from reportgen.config.schema import Config, SectionChoice
from reportgen.config.tree import Tree
from reportgen.errors import Problem, quoted


def names_under(tree: dict[str, Tree], key: str) -> list[str]:
    node = tree.get(key)
    return list(node) if isinstance(node, dict) else []


def entries_under(tree: dict[str, Tree], key: str) -> list[Tree]:
    """The entries of a list, which may be written as its one entry."""
    node = tree.get(key)
    return node if isinstance(node, list) else [] if node is None else [node]


def at(node: Tree, *keys: object) -> Tree:
    for key in keys:
        node = node.get(key) if isinstance(node, dict) and isinstance(key, str) else None
    return node


def _column_at(tree: Tree, *keys: object) -> Tree:
    """The column of a setting that may be written as its column alone."""
    return at(tree, *keys, "column") or at(tree, *keys)


def _champion_of(tree: dict[str, Tree]) -> object:
    return tree.get("champion") or next(iter(names_under(tree, "models")), None)


def _folded(name: object) -> str:
    return str(name).strip().casefold()


def _fairness_columns(tree: dict[str, Tree]) -> list[Tree]:
    groupings = (each for each in entries_under(tree, "fairness") if isinstance(each, dict))
    return [name for each in groupings for name in entries_under(each, "column")]


def kind_of(tree: dict[str, Tree], model: object) -> object:
    return at(tree, "models", model, "kind") or default_model_kind(kind_in(tree), at(tree, "models", model))


def disagreements(source: ConfigTree, frames: Collection[str], sections: Sequence[SectionChoice]) -> Iterator[Problem]:
    yield from _references(source)
    yield from _periods_are_given(source)
    yield from _versions_are_told_apart(source)
    yield from _parts_are_watched(source)
    yield from _grades_are_given(source)
    yield from _datasets_have_rows(source, frames)
    yield from _champion_suits_its_use(source, sections)
    yield from _limits_have_a_cutoff(source)
    yield from _groupings_are_sound(source)
    yield from _severities_are_known(source)
    yield from _columns_have_one_role(source)
    yield from _labels_suit_their_roles(source)
    yield from _counted_events_have_rows(source)
    yield from _treatment_can_be_measured(source)
    yield from _split_is_sound(source)
    for name in names_under(source.tree, "datasets"):
        yield from _joins_have_keys(source, name)
        for keys in (("datasets", name), *_joined(source.tree, name)):
            yield from _renames_are_sound(source, keys)


def _references(source: ConfigTree) -> Iterator[Problem]:
    tree = source.tree
    for key, among in (("baseline", "datasets"), ("assessed", "datasets"), ("champion", "models")):
        name = tree.get(key)
        names = names_under(tree, among)
        if isinstance(name, str) and names and name not in names:
            mend = unknown(name, names, among)
            yield source.problem((key,), f"got {quoted(name)}, which is not under {among}.", mend)


def rates_by_assigned_pds(tree: dict[str, Tree]) -> bool:
    """Whether a rating report has PDs to judge, whatever its champion gives."""
    grades = names_under(tree, "master_scale")
    return tree.get("report") == "rating" and any(at(tree, "master_scale", name, "pd") for name in grades)


def _grades_are_given(source: ConfigTree) -> Iterator[Problem]:
    tree = source.tree
    report = tree.get("report", "validation")
    scale = [at(tree, "master_scale", name) for name in names_under(tree, "master_scale")]
    is_by_grade = tree.get("exposure") and kind_in(tree).exposure == "by_grade"
    long_forms = [each for each in scale if isinstance(each, dict)]
    if tree.get("grade") and scale and not long_forms:
        mend = "Keep one. To declare the order and PDs of the column's grades, write each like A: {pd: 0.3%}."
        yield source.problem(("master_scale",), "and grade both say where the grades come from.", mend)
    if scale and not tree.get("grade") and long_forms == scale and not any("up_to" in each for each in long_forms):
        mend = "Give each grade its up_to, or name the column of grades under grade:."
        yield source.problem(("master_scale",), "does not say which rows have which grade.", mend)
    if not (tree.get("grade") or tree.get("master_scale")):
        mend = "Add grade: with the column of grades, or a master_scale."
        if report == "rating":
            yield source.problem(("report",), "is rating, which needs grades.", mend)
        elif is_by_grade:
            yield source.problem(("exposure",), "is summed by grade, but there are no grades.", mend)
    if tree.get("treatment") and report == "rating":
        yield source.problem(("treatment",), "has no place in a rating report.", "Write report: validation.")
    if is_by_grade and report in ("monitoring", "business"):
        yield source.problem(("exposure",), "is shown only in a validation or a rating report.", "Remove it.")
    for keys in (("model_grade",), ("outside_grade",), ("policy", "grade_p_values")):
        if at(tree, *keys) and report in ("validation", "monitoring", "business"):  # a misspelt one has its own error
            yield source.problem(keys, "is used only in a rating report.", "Write report: rating, or remove it.")
        elif at(tree, *keys) and len(keys) == 1 and not scale:
            mend = "List the grades under master_scale, best first."
            yield source.problem(keys, "is compared in notches, which need the order of the grades.", mend)


def falling_pds(source: ConfigTree, config: Config) -> Iterator[Problem]:
    """A scale that is written from its worst grade would turn every move and override round."""
    for (better, low), (worse, high) in pairwise(config.scale.pds.items()):
        if high < low:
            what = f"is {high:g}, which is below the {low:g} of the better grade {better}."
            mend = "Correct it. Without up_to, list the grades best first."
            yield source.problem(("master_scale", worse, "pd"), what, mend)
            return


def _periods_are_given(source: ConfigTree) -> Iterator[Problem]:
    tree = source.tree
    mend = "Add period: with the column of dates, or period: {from: file_name}."
    if not tree.get("period"):
        if tree.get("report") == "monitoring":
            yield source.problem(("report",), "is monitoring, which needs periods.", mend)
        elif at(tree, "baseline", "from"):
            yield source.problem(("baseline",), "is a range of periods, but the config has none.", mend)
        elif at(tree, "outcome", "date"):
            yield source.problem(("outcome", "date"), "needs to know when each row was scored.", mend)
    if at(tree, "baseline", "from") and tree.get("report", "validation") in ("validation", "rating"):
        mend = "Make the range a dataset of its own, with where:, or write report: monitoring."
        yield source.problem(("baseline",), "is a range of periods, which a validation would assess too.", mend)


def _versions_are_told_apart(source: ConfigTree) -> Iterator[Problem]:
    tree = source.tree
    for key in ("version_column", "baselines"):
        if tree.get(key) and tree.get("report") != "monitoring":
            mend = "Write report: monitoring, or keep one version's rows with where: under the dataset."
            yield source.problem((key,), "follows versions from period to period, which only monitoring does.", mend)
    needed = "version" if tree.get("version_column") else "since"
    datasets = names_under(tree, "datasets")
    seen = set()
    for index, entry in enumerate(entries_under(tree, "baselines")):
        name = at(entry, "baseline")
        when = (str(at(entry, needed)).casefold(), str(at(entry, "since")))
        if isinstance(entry, dict) and at(entry, needed) is None:
            mend = "Give each entry its version:, with version_column, or else the period that it starts in, as since:."
            yield source.problem(("baselines", index), f"has no {needed}.", mend)
        elif when in seen:
            yield source.problem(("baselines", index), f"has the {needed} of an earlier entry.", "Keep one.")
        if isinstance(name, str) and datasets and name not in datasets:
            what = f"got {quoted(name)}, which is not under datasets."
            yield source.problem(("baselines", index, "baseline"), what, unknown(name, datasets, "datasets"))
        seen.add(when)


def _parts_are_watched(source: ConfigTree) -> Iterator[Problem]:
    """A limit or a waiver for a feature or level that is not checked would do nothing."""
    tree = source.tree
    named: list[tuple[tuple[str | int, ...], str, object]] = []
    for key, among in (("features", "features"), ("levels", "segments")):
        given = at(tree, "policy", key)
        for column in given if isinstance(given, dict) else ():
            named.append((("policy", key, column), among, column))
    for index, entry in enumerate(entries_under(tree, "waivers")):
        named.append((("waivers", index, "feature"), "features", at(entry, "feature")))
        named.append((("waivers", index, "level"), "segments", at(entry, "level")))
    for keys, among, name in named:
        columns = [str(_column_at(each)).strip() for each in entries_under(tree, among)]
        if not isinstance(name, str):
            continue
        column, equals, _ = name.partition("=") if among == "segments" else (name, "=", "")
        if not equals:
            yield source.problem(keys, f"got {quoted(name)}.", "Write the column and the level, as in region=North.")
        elif column.strip() not in columns:
            mend = unknown(column, columns, among) if columns else f"List it under {among}."
            yield source.problem(keys, f"names {quoted(column)}, which is not under {among}.", mend)


def _datasets_have_rows(source: ConfigTree, frames: Collection[str]) -> Iterator[Problem]:
    for name in names_under(source.tree, "datasets"):
        dataset = at(source.tree, "datasets", name)
        if isinstance(dataset, dict) and all(dataset.get(key) is None for key in PLACES) and name not in frames:
            yield source.problem(("datasets", name), "has no path.", "Add path: with the prediction file.")


def _champion_suits_its_use(source: ConfigTree, sections: Sequence[SectionChoice]) -> Iterator[Problem]:
    tree = source.tree
    champion = _champion_of(tree)
    if kind_of(tree, champion) in ("score", "uplift", "class"):
        if tree.get("use") == "probability" and not rates_by_assigned_pds(tree):
            what = f"is probability, but the champion {quoted(champion)} is kind: {kind_of(tree, champion)}."
            yield source.problem(("use",), what, "Write use: ranking, or name a model that gives probabilities.")
        return
    entries = tree.get("sections")
    for choice in sections:
        cutoffs = getattr(choice.options, "at", None) or ()
        for cutoff in cutoffs if isinstance(cutoffs, tuple) else (cutoffs,):
            if not 0 <= cutoff <= 1 and isinstance(entries, list):
                index = next(index for index, entry in enumerate(entries) if at(entry, choice.name, "at"))
                what = f"got {cutoff:g}, but the champion gives probabilities."
                yield source.problem(("sections", index, choice.name, "at"), what, "Write cut-offs from 0 to 1.")


def _limits_have_a_cutoff(source: ConfigTree) -> Iterator[Problem]:
    tree = source.tree
    champion = _champion_of(tree)
    for metric in CUTOFF_METRICS:
        if at(tree, "policy", "metrics", metric) and at(tree, "models", champion, "cutoff") is None:
            mend = f"Add cutoff: under models.{champion}."
            yield source.problem(("policy", "metrics", metric), "is measured at the cut-off in use.", mend)


def _groupings_are_sound(source: ConfigTree) -> Iterator[Problem]:
    tree = source.tree
    champion = _champion_of(tree)
    taken = {_folded(_column_at(tree, key)): key for key in ("outcome", "id") if key in tree}
    seen = set()
    for index, entry in enumerate(entries_under(tree, "fairness")):
        if not isinstance(entry, dict):
            continue
        keys = ("fairness", index)
        columns = frozenset(_folded(each) for each in entries_under(entry, "column"))
        cutoff = entry.get("cutoff")
        if kind_of(tree, champion) == "uplift":
            yield source.problem(keys, "needs a model of the outcome, and the champion predicts uplift.", "Remove it.")
        elif cutoff is None and at(tree, "models", champion, "cutoff") is None:
            yield source.problem(keys, "is measured at a cut-off.", f"Add cutoff: here, or under models.{champion}.")
        with suppress(ValueError):  # a percentage, or a fault that the schema reports
            if kind_of(tree, champion) == "probability" and not 0 <= float(str(cutoff)) <= 1:
                what = f"got {cutoff}, but the champion gives probabilities."
                yield source.problem((*keys, "cutoff"), what, "Write a cut-off from 0 to 1.")
        if columns in seen:
            yield source.problem(keys, "has the columns of an earlier entry.", "Keep one.")
        for name in sorted(columns & taken.keys()):
            what = f"names {quoted(name)}, which is already the {taken[name]}."
            yield source.problem((*keys, "column"), what, "Name a column of groups.")
        seen.add(columns)


def _severities_are_known(source: ConfigTree) -> Iterator[Problem]:
    own = at(source.tree, "severities", "names")
    names = [str(each).strip() for each in (own if isinstance(own, list) else Severities().names)]
    findings = at(source.tree, "review", "findings")
    for index, entry in enumerate(findings if isinstance(findings, list) else ()):
        given = at(entry, "severity")
        if isinstance(given, str) and _folded(given) not in map(str.casefold, names):
            mend = f"Write one of: {', '.join(names)}. A firm names its own under severities."
            yield source.problem(("review", "findings", index, "severity"), f"got {quoted(given)}.", mend)


def _columns_have_one_role(source: ConfigTree) -> Iterator[Problem]:
    """A score, weight or count that is really the outcome would give a plausible, wrong report."""
    tree = source.tree
    roles = [("outcome",), ("weight",), ("count",), *(("models", name) for name in names_under(tree, "models"))]
    taken: dict[str, str] = {}
    for keys in (*roles, *[("exposure",)] * (kind_in(tree).exposure == "units")):
        column = _column_at(tree, *keys)
        if not isinstance(column, str):
            continue
        role = taken.setdefault(_folded(column), keys[0])
        if role != keys[0]:
            yield source.problem(keys, f"names {quoted(column)}, which is already the {role}.", "Name another column.")
    for keys in roles[3:]:
        label = at(tree, *keys, "predicted")
        if isinstance(label, str) and _folded(label) in taken:
            what = f"names {quoted(label)}, which is already read as another column."
            yield source.problem((*keys, "predicted"), what, "Name the column of labels that the model predicted.")


def _labels_suit_their_roles(source: ConfigTree) -> Iterator[Problem]:
    """A period may be a segment too, and a score a grade, but no label is the outcome or the id."""
    tree = source.tree
    labels = [(key, _column_at(tree, key)) for key in ("outcome", "id", "period", "grade")]
    labels += [("segments", name) for name in entries_under(tree, "segments")]
    taken: dict[str, str] = {}
    for key, column in labels:
        if not isinstance(column, str):
            continue
        name = _folded(column)
        if taken.get(name) == "segments":
            yield source.problem((key,), f"lists {quoted(column)} twice.", "Keep one.")
        elif taken.get(name) in ("outcome", "id"):
            mend = "Name a column with a few levels, such as a region." if key == "segments" else "Name another column."
            yield source.problem((key,), f"names {quoted(column)}, which is already the {taken[name]}.", mend)
        else:
            taken[name] = key
    cluster = tree.get("cluster")
    if isinstance(cluster, str) and taken.get(_folded(cluster)) == "outcome":
        what = f"names {quoted(cluster)}, which is already the outcome."
        yield source.problem(("cluster",), what, "Name the column that says whose each row is.")


def _counted_events_have_rows(source: ConfigTree) -> Iterator[Problem]:
    if at(source.tree, "outcome", "kind") != "count":
        return
    if not source.tree.get("count"):
        yield source.problem(("outcome", "kind"), "is count, but no column counts the rows.", "Name it under count:.")
    if source.tree.get("id"):
        yield source.problem(("id",), "cannot go with a count of events, where a line is many subjects.", "Remove it.")


def _treatment_can_be_measured(source: ConfigTree) -> Iterator[Problem]:
    tree = source.tree
    models = names_under(tree, "models")
    if not tree.get("treatment"):
        mend = "Name it, as in treatment: {column: group, treated: Mailed}."
        for name in (name for name in models if kind_of(tree, name) == "uplift"):
            yield source.problem(("models", name, "kind"), "is uplift, which needs a control group.", mend)
        return
    for keys in (("weight",), *(("datasets", name, "true_event_rate") for name in names_under(tree, "datasets"))):
        if at(tree, *keys):
            what = "cannot go with treatment, whose groups are compared row for row."
            yield source.problem(keys, what, "Remove it. For lines that stand for several rows, use count:.")
    column = _folded(at(tree, "treatment", "column"))
    roles = [("outcome",), ("count",), ("id",), ("cluster",), ("period",), *(("models", name) for name in models)]
    taken = [(keys[0], _column_at(tree, *keys)) for keys in roles]
    taken += [("segments", name) for name in entries_under(tree, "segments")]
    for key, other in taken:
        if isinstance(other, str) and _folded(other) == column:
            what = f"names {quoted(other)}, which is also under {key}."
            yield source.problem(("treatment", "column"), what, "Name it in one place only.")


def _split_is_sound(source: ConfigTree) -> Iterator[Problem]:
    tree = source.tree
    by = at(tree, "split", "by") or tree.get("split")
    if not isinstance(by, str):
        return
    for key in ("outcome", "id", "cluster", "period", "treatment"):
        if _folded(by) == _folded(_column_at(tree, key) or ""):
            what = f"names {quoted(by)}, which is already the {key}."
            yield source.problem(("split",), what, "Name a column with a few levels, such as a region.")
    if _folded(by) in map(_folded, _fairness_columns(tree)):
        what = f"compares the groups of {quoted(by)}, but under split each report holds only one of them."
        yield source.problem(("fairness",), what, "Compare them in a config without split.")
    for name in names_under(tree, "datasets"):
        if at(tree, "datasets", name, "true_event_rate") and not at(tree, "split", "level"):
            what = "is that of all the rows, and would be wrong for each level of split."
            yield source.problem(("datasets", name, "true_event_rate"), what, "Give a column of weights under weight:.")
    to = at(tree, "split", "to")
    if to and not tree.get("email"):
        yield source.problem(("split", "to"), "needs email.", "Add it, with from:, and to: for the overview.")
    allowed = {domain.lower() for domain in _texts(at(tree, "email", "allowed_domains"))}
    for level, addresses in to.items() if isinstance(to, dict) else ():
        for box in map(mailbox, _texts(addresses)):
            if allowed and box.rpartition("@")[2].lower() not in allowed:
                what = f"has {box}, which is outside email.allowed_domains."
                yield source.problem(("split", "to", level), what, "Remove the address, or add its domain.")


def _texts(node: Tree) -> list[str]:
    return [each for each in (node if isinstance(node, list) else [node]) if isinstance(each, str)]


def _joined(tree: dict[str, Tree], dataset: str) -> list[tuple[str, ...]]:
    join = ("datasets", dataset, "join")
    models = at(tree, *join, "models")
    entries = [(*join, "outcome"), *((*join, "models", name) for name in (models if isinstance(models, dict) else ()))]
    return [keys for keys in entries if at(tree, *keys) is not None]


def _joins_have_keys(source: ConfigTree, dataset: str) -> Iterator[Problem]:
    tree = source.tree
    models = names_under(source.tree, "models")
    for keys in _joined(tree, dataset):
        if not tree.get("id"):
            yield source.problem(keys[:3], "needs a column to match rows on.", "Name it under id:, at the top level.")
        if isinstance(at(tree, *keys), dict) and not (at(tree, *keys, "path") or at(tree, *keys, "table")):
            yield source.problem(keys, "has no path.", "Add path: with the file to join.")
        if keys[3] == "models" and keys[4] not in models:
            yield source.problem(keys, "is not under models.", unknown(keys[4], models, "models"))


def _named_columns(tree: dict[str, Tree]) -> dict[str, str]:
    roles = [(key,) for key in ("outcome", "weight", "count", "id", "cluster", "period", "grade", "version_column")]
    roles += [("treatment",), ("exposure",), ("model_grade",), ("outside_grade",)]
    models = [("models", name) for name in names_under(tree, "models")]
    names = [_column_at(tree, *keys) for keys in (*roles, *models)]
    names += [at(tree, *keys, "predicted") for keys in models]
    names += [name for keys in models if isinstance(own := at(tree, *keys, "columns"), dict) for name in own.values()]
    names += [at(tree, "split", "by") or tree.get("split")]
    names += [at(tree, "outcome", "date"), *entries_under(tree, "segments")]
    names += _fairness_columns(tree)
    return {_folded(name): name for name in names if isinstance(name, str)}


def _renames_are_sound(source: ConfigTree, keys: tuple[str, ...]) -> Iterator[Problem]:
    """A misspelt name would be ignored, and the file may well have another column under the usual one."""
    renames = at(source.tree, *keys, "columns")
    named = _named_columns(source.tree)
    if not isinstance(renames, dict):
        return
    features = (_column_at(each) for each in entries_under(source.tree, "features"))
    known = named | {_folded(name): name for name in features if isinstance(name, str)}
    here = {_folded(old): _folded(new) for old, new in renames.items()}
    outcome = _folded(_column_at(source.tree, "outcome"))
    # A joined file's score may be called what another model's is in the dataset, but never what its outcome is.
    rivals = list(named) if len(keys) == 2 else [outcome] * (keys[3] == "outcome")
    roles = [each[3:] for each in _joined(source.tree, keys[1])] if len(keys) == 2 else []
    joined = {_folded(_column_at(source.tree, *role)) for role in roles}
    for old, new in renames.items():
        name = _folded(old)
        if name not in known:
            mend = f"{unknown(old, list(known.values()), 'columns')} Write the config's name, then the file's."
            yield source.problem((*keys, "columns", old), "is not a column that the config names.", mend)
        elif any(here.get(other, other) == here[name] for other in rivals if other not in (name, *joined)):
            what = f"names {quoted(new)}, which is already read as another column."
            yield source.problem((*keys, "columns", old), what, "Name another column.")
