"""Decide how finely an engine counts a dataset, from one look at how many values each column has."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from math import prod
from typing import Any

import pyarrow as pa

from reportgen.config.kinds import kind_for
from reportgen.config.schema import Config
from reportgen.metrics.lgd import MOST_GRADES
from reportgen.sources.columns import Column, ColumnSpec, Role
from reportgen.sources.counting.parts import Part, parts_of
from reportgen.sources.engines import keys
from reportgen.sources.engines.precision import needed_digits
from reportgen.sources.engines.relation import Relation
from reportgen.sources.rows import Plan

MAX_GROUPS = 1_000_000
MOST_CELLS = 100_000  # of one rounded column, however few the columns beside it
FEWEST_DIGITS = 3  # with two, a difference in AUC can move by more than its standard error
MOST_DIGITS = 7
ERROR_DIGITS = 2  # at which grouping by an amount's error keeps all but 1 in 5,000 of its variance
ERROR_CELLS = 400  # about as many as that makes
HEADING = "-- summary "
SCORES = (Role.PROBABILITY, Role.SCORE, Role.AMOUNT)
AMOUNTS = (Role.WEIGHT, Role.EXPOSURE)


def is_large(config: Config, name: str, relation: Relation) -> bool:
    """Whether it has more rows than its limit, or else as it was recorded."""
    stated = relation.dataset.max_groups
    earlier = _recorded(config, name)
    if config.context.queries.get(name) and not stated and not earlier:
        return False
    return earlier.get("max_groups") == (stated or MAX_GROUPS) or relation.lines > (stated or MAX_GROUPS)


def _recorded(config: Config, name: str) -> dict[str, Any]:
    heading = config.context.queries.get(name, "").partition("\n")[0]
    return json.loads(heading.removeprefix(HEADING)) if heading.startswith(HEADING) else {}


def plan_summary(config: Config, name: str, relation: Relation) -> Plan | None:
    """None where all the columns are grouped at once: with few rows, or sums of text that is no plain number."""
    if not is_large(config, name, relation):
        return None
    spec = replace(relation.spec, id=None, cluster=None)
    plan = replace(survey(config, relation, spec), max_groups=relation.dataset.max_groups or MAX_GROUPS)
    holds = kind_for(config).holds
    if holds != "labels" and any(each.name in plan.sizes.keys() - plan.cells.keys() for each in _summed(spec)):
        return None
    plan = _for_amounts(plan, config, relation) if holds == "numbers" else plan
    earlier = _recorded(config, name)
    if earlier and all(earlier[key] == value for key, value in _columns(plan).items()):
        averages = earlier.get("averages", False)
        return replace(plan, digits=earlier["digits"], pair_digits=earlier["pairs"], averages_outcome=averages)
    plan = _with_digits(plan, config, spec)
    return _with_needed_digits(plan, config, relation) if holds == "numbers" else plan


def _summed(spec: ColumnSpec) -> list[Column]:
    """The columns that an outcome which is not binary has the engine do arithmetic on."""
    return [each for each in spec.numbers if each.role not in (Role.WEIGHT, Role.COUNT)]


def _for_amounts(plan: Plan, config: Config, relation: Relation) -> Plan:
    spec = relation.spec
    is_lgd = config.outcome.kind == "lgd"
    few = (each.name for each in spec.scores.values() if 0 < plan.sizes.get(each.name, 0) <= 2 * MOST_GRADES)
    scales = {name: _numbers_in(relation.spellings_of(name).values()) for name in few if is_lgd}
    return replace(plan, averages_outcome=_rates_in(plan, spec) > ERROR_CELLS, scales=scales)


def _with_needed_digits(plan: Plan, config: Config, relation: Relation) -> Plan:
    spec = relation.spec
    if not (plan.digits or plan.pair_digits):
        return plan
    own, gaps = needed_digits(config, relation)
    champion = own.get(spec.scores[config.champion].name, 0)
    pairs = {model: max(gap, champion, own[spec.scores[model].name]) for model, gap in gaps.items()}
    return replace(plan, digits=_at_least(plan.digits, own), pair_digits=_at_least(plan.pair_digits, pairs))


def _at_least(digits: Mapping[str, int], needed: Mapping[str, float]) -> dict[str, int]:
    """A column that needs more than the most digits is not rounded."""
    raised = {name: max(each, needed.get(name, 0)) for name, each in digits.items()}
    return {name: int(each) for name, each in raised.items() if each <= MOST_DIGITS}


def _numbers_in(texts: Iterable[str]) -> list[float]:
    return sorted(float(text) for text in texts if re.match(keys.PLAIN_NUMBER, text))


def _rates_in(plan: Plan, spec: ColumnSpec) -> int:
    """At most how many values an amount has for each unit of exposure. 1 for any other outcome."""
    columns = (each for each in (spec.outcome, spec.exposure) if each and each.role in (Role.AMOUNT, Role.UNITS))
    return prod(plan.sizes.get(each.name, 1) for each in columns)


def digits_of(plan: Plan, model: Column) -> int | None:
    """Those of a model's scores. With a column for each class, the fewest."""
    return min(filter(None, (plan.digits.get(each.name) for each in model.by_class or [model])), default=None)


def heading_of(plan: Plan) -> str:
    """The first line of the recorded queries, from which a later reading takes the same digits."""
    averages = {"averages": True} if plan.averages_outcome else {}
    return HEADING + json.dumps(_columns(plan) | {"digits": plan.digits, "pairs": plan.pair_digits} | averages)


def _columns(plan: Plan) -> dict[str, Any]:
    return {"max_groups": plan.max_groups, "columns": sorted(plan.sizes), "numbers": sorted(plan.cells)}


def label_key(config: Config, relation: Relation, spec: ColumnSpec, name: str) -> tuple[str, pa.DataType | None]:
    """What a column is grouped by where it is not taken as numbers, and the type of that."""
    field = relation.fields[name]
    unit = keys.date_unit(config, spec, name)
    if unit is None or field.number:
        return field.exact, field.type
    key = keys.date_key(relation.dialect, field, relation.dataset, unit == "month")
    return key, pa.string()


def holds_numbers(config: Config, spec: ColumnSpec, column: Column) -> bool:
    """Whether this role reads its column as one number."""
    if column.role == Role.FILTER:
        return spec.filters[column].bounds_numbers and not spec.filters[column].values
    if column.role == Role.FEATURE:
        return all(spec.features.get(each.column) != column for each in config.features if each.kind == "categorical")
    return column.role in (*SCORES, *AMOUNTS, Role.UNITS) and not column.element


def certainty_of(spec: ColumnSpec, name: str) -> int | None:
    probabilities = (each for each in spec.numbers if each.name == name and each.role == Role.PROBABILITY)
    return next((each.certainty for each in probabilities), None)


def survey(config: Config, relation: Relation, spec: ColumnSpec) -> Plan:
    """A plan with no rounding: the sizes, and the cells of each column that the engine can read as numbers."""
    dialect = relation.dialect
    dataset = relation.dataset
    picked = {}
    asked = {}
    for at, name in enumerate(relation.group_keys(spec)):
        field = relation.fields[name]
        columns = [each for each in spec.all_columns if each.name == name]
        roles = {each.role for each in columns if holds_numbers(config, spec, each)}
        picked[f"c{at}"] = label_key(config, relation, spec, name)[0]
        is_summed = field.number and all(each.role in AMOUNTS for each in columns) and len(columns) == 1
        asked[name, "size"] = "1" if is_summed else dialect.distinct(f"c{at}")
        if not roles or field.type == pa.bool_():
            continue
        picked[f"x{at}"] = keys.number_of(dialect, field)
        power, digits = keys.Grain(frozenset(), 2, certainty_of(spec, name)).cell(f"x{at}")
        asked[name, "cells"] = (
            dialect.distinct(f"1000 * {power} + {digits}") if roles & {*SCORES, Role.FEATURE} else "1"
        )
        if not field.number:
            picked[f"n{at}"] = keys.notation_of(dialect, field, dataset)
            asked[name, "notation"] = f"max(n{at})"
    has_text = any(what == "notation" for _, what in asked)
    query = f"SELECT {', '.join(asked.values())}, count(*) FROM {relation.picking(picked, has_text)}"
    [record] = relation.records(query, is_small=True)
    found = {key: int(value or 0) for key, value in zip(asked, record, strict=False)}
    readable: Iterable[int] = (keys.WHOLE, keys.POINT)
    if dataset.decimal or dataset.thousands in (".", ","):
        has_point = dataset.decimal == "." or dataset.thousands == ","
        readable = range(keys.OTHER_TEXT) if has_point else (keys.WHOLE,)
    numbers = [
        name for name, what in found if what == "cells" and found.get((name, "notation"), keys.WHOLE) in readable
    ]
    sizes = {name: max(size, 1) for (name, what), size in found.items() if what == "size"}
    return Plan(MAX_GROUPS, int(record[-1]), sizes, {name: max(found[name, "cells"], 1) for name in numbers})


def _with_digits(plan: Plan, config: Config, spec: ColumnSpec) -> Plan:
    """Each score and feature keeps as many digits as the largest of its parts has room for."""
    rooms: dict[str, float] = {}
    pairs = {}
    for part in parts_of(config, spec):
        names = [name for name in fine_columns(part, spec) if name in plan.cells]
        outcomes = min(_rates_in(plan, spec), ERROR_CELLS) if part.scores else 1
        room = plan.max_groups / _labels_in(plan, part.narrow(spec, config)) / outcomes
        if part.purpose == "pair" and names:
            pairs[part.scores[1]] = names, room
        else:
            rooms |= {name: min(room, rooms.get(name, room)) for name in names}
    found = {name: _digits(plan, [name], room) for name, room in rooms.items()}
    plan = replace(plan, digits={name: digits for name, digits in found.items() if digits})
    pair_digits = {}
    for model, (names, room) in pairs.items():
        own = [plan.digits.get(name) for name in names]
        if digits := min(filter(None, (*own, _digits(plan, names, room))), default=None):
            pair_digits[model] = digits
    return replace(plan, pair_digits=pair_digits)


def fine_columns(part: Part, spec: ColumnSpec) -> list[str]:
    """The names of the columns whose values a part keeps, rounded or not."""
    scores = [spec.scores[model] for model in part.scores if part.purpose != "usable"]
    if part.purpose == "pair":
        scores = [each for each in scores if not each.is_of_class]  # two such models are compared by their labels
    columns = [
        *(each for own in scores for each in own.by_class or [own]),
        *(spec.features[name] for name in part.features),
    ]
    return list(dict.fromkeys(each.name for each in columns))


def _labels_in(plan: Plan, spec: ColumnSpec) -> int:
    """The combinations of a part's other columns. Grades are left out, as they mostly follow the score."""
    names = {each.name for each in spec.all_columns if each.role != Role.GRADE}
    labels = {each.name for each in (*spec.segments.values(), *spec.fairness.values())}
    return prod(plan.sizes.get(name, 1) for name in names if name in labels or name not in plan.cells)


def _digits(plan: Plan, names: Sequence[str], room: float) -> int | None:
    """The digits at which these columns, crossed, fit the room. None if rounding is not needed, or no help."""
    if prod(plan.sizes[name] for name in names) <= room:
        return None
    room = min(room, MOST_CELLS) if len(names) == 1 else room
    fitting = (
        each
        for each in range(MOST_DIGITS, FEWEST_DIGITS, -1)
        if prod(plan.size_at(name, each) for name in names) <= room
    )
    digits = next(fitting, FEWEST_DIGITS)
    return digits if any(plan.size_at(name, digits) < plan.sizes[name] for name in names) else None
