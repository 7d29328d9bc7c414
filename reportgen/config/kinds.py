"""What each kind of outcome means for the rest of a config: its defaults, and the keys that do not apply to it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from pydantic import BaseModel

from reportgen.config.explain import ConfigTree
from reportgen.config.policy import AMOUNT_METRICS, BINARY_METRICS, CLASS_METRICS, LGD_METRICS
from reportgen.config.schema import Config
from reportgen.config.tree import Keys
from reportgen.errors import Problem, did_you_mean, quoted


@dataclass(frozen=True)
class Kind:
    """One kind of outcome, as far as the config and the reading of columns go. `tasks/` has the rest."""

    reports: tuple[str, ...]
    models: tuple[str, ...]
    """The kinds of model, the default first."""
    metrics: tuple[str, ...]
    """Those that a policy may set a floor or a ceiling on."""
    refused: tuple[str, ...]
    """Keys that must stay at their defaults. * stands for any name."""
    holds: Literal["labels", "numbers", "classes"] = "labels"
    """What the outcome's column holds."""
    exposure: Literal["by_grade", "stake", "units"] = "by_grade"
    """Whether an exposure is summed by grade, weighs some figures, or counts the units that a prediction is for."""
    policy: Mapping[str, object] = field(default_factory=dict)
    """The policy's defaults, where it has its own."""


FOR_EVENTS = (
    "count", "grade", "master_scale", "fairness", "economics", "treatment",
    "outcome.event", "outcome.non_event", "outcome.exclude", "outcome.date",
    "datasets.*.true_event_rate", "datasets.*.join.outcome.unmatched",
    "models.*.higher_means", "models.*.calibrated_to", "models.*.predicted", "models.*.probability_of",
    "models.*.percent", "models.*.cutoff", "models.*.element",
    "policy.grade_backtest", "policy.multi_year", "policy.asset_correlation",
    "policy.assignment", "policy.fairness",
)  # fmt: skip
"""Keys that only a binary outcome has a use for."""
WITH_A_CONTROL = ("treatment", "economics", "policy.assignment")
"""Those of them that an amount takes too."""
FOR_AMOUNTS = ("outcome.tweedie_power", "words.amount", "policy.lgd_backtest")
FOR_CLASSES = ("outcome.classes", "outcome.ordered", "models.*.columns")
_ALSO_FOR_CLASSES = ("count", "outcome.exclude", "models.*.predicted", "models.*.percent")

BINARY = Kind(
    reports=("validation", "monitoring", "business", "rating"),
    models=("probability", "score", "uplift"),
    metrics=BINARY_METRICS,
    refused=(*FOR_AMOUNTS, *FOR_CLASSES),
)
AMOUNT = Kind(
    reports=("validation", "monitoring", "business"),
    models=("amount", "uplift"),
    metrics=AMOUNT_METRICS,
    refused=(*(key for key in FOR_EVENTS if key not in WITH_A_CONTROL), *FOR_CLASSES, "policy.lgd_backtest"),
    holds="numbers",
    exposure="units",
    policy={"min_events": 100, "leakage": {"amber": 0.998}},  # a sound forecast of prices may pass 0.98
)
LGD = replace(
    AMOUNT,
    models=("amount",),
    metrics=LGD_METRICS,
    refused=(*FOR_EVENTS, *FOR_CLASSES, "weight"),
    exposure="stake",
    policy={},
)
CLASS = Kind(
    reports=("validation", "monitoring", "business"),
    models=("class", "probability"),
    metrics=CLASS_METRICS,
    refused=(
        *(key for key in FOR_EVENTS if key not in _ALSO_FOR_CLASSES),
        *FOR_AMOUNTS, "exposure", "outcome.blank", "models.*.sentinels", "policy.one_sided", "policy.calibration_slope",
        "words.event", "words.events", "words.compound",
    ),
    holds="classes",
)  # fmt: skip
KINDS = {"label": BINARY, "count": BINARY, "amount": AMOUNT, "lgd": LGD, "class": CLASS}


def kind_for(config: Config) -> Kind:
    return KINDS[config.outcome.kind]


def kind_in(tree: dict[str, Any]) -> Kind:
    """The kind that a config names, before it is validated."""
    outcome = tree.get("outcome")
    return KINDS.get(str(outcome.get("kind")), BINARY) if isinstance(outcome, dict) else BINARY


def default_model_kind(kind: Kind, model: object) -> str:
    """The kind of a model that does not name its own."""
    gives_probabilities = isinstance(model, dict) and (model.get("columns") or model.get("predicted"))
    return "probability" if gives_probabilities and "probability" in kind.models else kind.models[0]


def with_kind_defaults(values: dict[str, Any]) -> dict[str, Any]:
    kind = kind_in(values)
    models = values.get("models")
    policy = values.get("policy", {})
    if kind is not BINARY and isinstance(models, dict):
        spelt_out = {name: {"column": each} if isinstance(each, str) else each for name, each in models.items()}
        mappings = ((name, each) for name, each in spelt_out.items() if isinstance(each, dict))
        own = {name: {"kind": default_model_kind(kind, each)} | each for name, each in mappings}
        values = values | {"models": models | own}
    if kind.policy and isinstance(policy, dict):
        limits = {key: each for key, each in kind.policy.items() if isinstance(each, dict)}
        merged = {key: each | policy[key] for key, each in limits.items() if isinstance(policy.get(key), dict)}
        values = values | {"policy": {**kind.policy, **policy, **merged}}
    return values


def misfits(source: ConfigTree, config: Config) -> Iterator[Problem]:
    """Each setting that the outcome's kind has no use for."""
    kind = kind_for(config)
    name = f"an outcome of kind: {config.outcome.kind}"
    if config.report not in kind.reports:
        mend = f"Write report: {' or '.join(kind.reports)}."
        yield source.problem(("report",), f"is {config.report}, which does not apply to {name}.", mend)
    for model, each in config.models.items():
        if each.kind not in kind.models:
            mend = "Remove it, or correct outcome.kind."
            yield source.problem(("models", model, "kind"), f"is {each.kind}, which does not apply to {name}.", mend)
    for metric in (each for each in config.policy.metrics if each not in kind.metrics):
        what = f"names {quoted(metric)}, which is not measured for {name}."
        yield source.problem(("policy", "metrics", metric), what, f"Its metrics are: {', '.join(kind.metrics)}.")
    if kind is AMOUNT and config.economics and not config.treatment:
        what = f"applies to {name} only with a control group."
        yield source.problem(("economics",), what, "Name one under treatment:, or remove it.")
    if kind is AMOUNT and config.exposure and config.treatment:
        what = "cannot go with treatment, whose groups are compared row for row."
        yield source.problem(("exposure",), what, "Remove it, and predict each row's total.")
    for keys in (keys for path in kind.refused for keys in _changed(config, path.split("."))):
        yield source.problem(keys, f"does not apply to {name}.", "Remove it.")
    if kind is CLASS:
        yield from _models_cover_classes(source, config)


def _models_cover_classes(source: ConfigTree, config: Config) -> Iterator[Problem]:
    classes = config.outcome.classes
    for name, model in config.models.items():
        keys = ("models", name, "columns")
        if model.is_probability and not (model.columns or model.predicted):
            mend = "Give each class's column under columns:, or add predicted: with the column of labels."
            yield source.problem(keys[:2], "has one probability, and does not say of which class.", mend)
        for label in (label for label in model.columns if label not in classes):
            mend = did_you_mean(label, classes) or "Add it there, or remove it here."
            yield source.problem((*keys, label), "is not under outcome.classes.", mend)
        if model.columns and (absent := [label for label in classes if label not in model.columns]):
            yield source.problem(
                keys, f"has no column for {', '.join(map(quoted, absent))}.", "Name one for each class."
            )
        if config.outcome.column.casefold() in map(str.casefold, model.columns.values()):
            yield source.problem(keys, "names the outcome's column.", "Name another column.")


def _changed(node: object, path: list[str], keys: Keys = ()) -> Iterator[Keys]:
    """The settings along a path that differ from their defaults."""
    name, *rest = path
    if isinstance(node, dict):
        for key, item in node.items():
            yield from _changed(item, rest, (*keys, key))
    elif isinstance(node, BaseModel) and rest:
        yield from _changed(getattr(node, name), rest, (*keys, name))
    elif isinstance(node, BaseModel) and name in node.model_dump(exclude_defaults=True):
        yield (*keys, name)
