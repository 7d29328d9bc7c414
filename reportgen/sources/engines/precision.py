"""How many digits a predicted amount must keep, so that rounding it changes no error, slope or ranking."""

import math

from reportgen.config.schema import Config
from reportgen.sources.cleaning.numbers import MAX_AMOUNT
from reportgen.sources.columns import Column, Role
from reportgen.sources.engines.keys import SMALLEST, double, missing_codes, number_of
from reportgen.sources.engines.relation import Relation

STEPS = 10  # of the rounding that fit into the mean error, so that it adds under 0.1% to the squared error


def needed_digits(config: Config, relation: Relation) -> tuple[dict[str, float], dict[str, float]]:
    """By column, those for its own errors and spread; and by challenger, those for its gap to the champion."""
    spec = relation.spec
    models = {model: each for model, each in spec.scores.items() if each.name in relation.fields}
    picked = {f"m{at}": amount_of(relation, each) for at, each in enumerate(models.values())}
    aliases = dict(zip(models, picked, strict=True))
    has_units = spec.exposure and spec.exposure.role == Role.UNITS
    picked |= {"y": amount_of(relation, spec.outcome), "e": amount_of(relation, spec.exposure) if has_units else "1"}
    rate = f"CASE WHEN e >= {double(1 / MAX_AMOUNT)} THEN y / e END"
    asked = {}
    for model, m in aliases.items():
        power = f"floor(log10(abs({m}) + {double(SMALLEST)}))"
        step = f"CASE WHEN {m} IS NOT NULL THEN power({double(10)}, {power}) END"  # SQLAlchemy's floor takes no null
        gap = f"abs({m} - {aliases.get(config.champion, m)})"
        square = f"CASE WHEN abs({m}) > {double(1 / MAX_AMOUNT)} THEN {m} * {m} ELSE 0 * {m} END"
        asked[model] = [f"avg({each})" for each in (step, f"abs({rate} - {m})", gap, m, square)]
    query = f"SELECT {', '.join(each for own in asked.values() for each in own)} FROM {relation.picking(picked, True)}"
    [record] = relation.records(query, is_small=True)
    found = (float(each or 0.0) for each in record)
    own = {}
    pairs = {}
    for model, (unit, error, gap, mean, square) in zip(asked, zip(*[found] * 5, strict=True), strict=True):
        spread = math.sqrt(max(square - mean**2, 0.0))
        own[models[model].name] = max(_digits(unit, error), _digits(unit, spread) if spread else math.inf)
        pairs[model] = _digits(unit, gap)
    return own, pairs


def _digits(step: float, size: float) -> float:
    """Those at which the mean `step` of the first digit has shrunk to a small part of this size, if there is one."""
    return 1 + math.ceil(math.log10(STEPS * step / size)) if step and size else 0


def amount_of(relation: Relation, column: Column | None) -> str:
    """Null for a column that is absent, and for a value that stands for none or is refused."""
    if column is None or column.name not in relation.fields:
        return f"CAST(NULL AS {relation.dialect.double})"
    number = number_of(relation.dialect, relation.fields[column.name])
    codes = sorted({*missing_codes(relation.dataset), *column.sentinels})
    is_no_code = f" AND {number} NOT IN ({', '.join(map(double, codes))})" if codes else ""
    return f"CASE WHEN abs({number}) <= {double(MAX_AMOUNT)}{is_no_code} THEN {number} END"
