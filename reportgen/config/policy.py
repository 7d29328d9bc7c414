"""The limits that turn a result into a status. A policy names only what it changes."""

from typing import Annotated, Any, ClassVar, Literal, Self, get_args

from pydantic import Field, ValidationInfo, field_validator, model_validator

from reportgen.config.fields import ADDED, Name, Number, Settings, Share

ROUNDING = 1e-12  # a value that is on its limit must not breach it through floating-point error


class _Levels(Settings):
    """An amber and a red limit."""

    shape: ClassVar[str]

    @property
    def edges(self) -> tuple[float, ...]:
        """Every limit that is set."""
        limits = (limit for limit in dict(self).values() if limit is not None)
        return tuple(edge for limit in limits for edge in (limit if isinstance(limit, tuple) else (limit,)))


class Ceiling(_Levels):
    """A value above a limit is a breach."""

    shape = "ceiling"

    amber: Number | None = Field(None, ge=0)
    red: Number | None = Field(None, ge=0)

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.amber is not None and self.red is not None and self.red < self.amber:
            raise ValueError(f"red ({self.red:g}) is below amber ({self.amber:g}). Set both, with red the higher")
        return self

    def breached(self, value: float) -> str | None:
        if self.red is not None and value > self.red + ROUNDING:
            return "red"
        return "amber" if self.amber is not None and value > self.amber + ROUNDING else None


class ShareCeiling(Ceiling):
    """A ceiling on a share of rows. A limit of 5, meant as 5%, could never be breached, so it is refused."""

    @field_validator("amber", "red")
    @classmethod
    def _is_a_share(cls, limit: float | None) -> float | None:
        if limit is not None and limit > 1:
            raise ValueError(f"expected a share from 0 to 1. For {limit:g} percent, write {limit:g}%")
        return limit


class Floor(_Levels):
    """A value below a limit is a breach."""

    shape = "floor"

    amber: Number | None = Field(None, ge=0, le=1)
    red: Number | None = Field(None, ge=0, le=1)

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.amber is not None and self.red is not None and self.red > self.amber:
            raise ValueError(f"red ({self.red:g}) is above amber ({self.amber:g}). Set both, with red the lower")
        return self

    def breached(self, value: float) -> str | None:
        if self.red is not None and value < self.red - ROUNDING:
            return "red"
        return "amber" if self.amber is not None and value < self.amber - ROUNDING else None


class Range(_Levels):
    """A ratio outside a range is a breach."""

    shape = "range"
    centre: ClassVar[float] = 1.0
    example: ClassVar[str] = "[0.9, 1.1]"

    amber: tuple[Number, Number] | None = None
    red: tuple[Number, Number] | None = None

    @model_validator(mode="after")
    def _nested(self) -> Self:
        if any(pair and not pair[0] <= self.centre <= pair[1] for pair in (self.amber, self.red)):
            raise ValueError(f"a range is [low, high] and holds {self.centre:g}, such as {self.example}")
        if self.amber and self.red and not (self.red[0] <= self.amber[0] and self.amber[1] <= self.red[1]):
            raise ValueError(f"red {list(self.red)} must enclose amber {list(self.amber)}. Set both")
        return self

    def breached(self, value: float) -> str | None:
        for level, pair in (("red", self.red), ("amber", self.amber)):
            if pair and not pair[0] - ROUNDING <= value <= pair[1] + ROUNDING:
                return level
        return None

    def upper_side(self) -> "Range":
        """The same, with no lower limits."""
        return Range(amber=self.amber and (0.0, self.amber[1]), red=self.red and (0.0, self.red[1]))


class AucRange(Range):
    """An AUC outside a range around one half is a breach."""

    centre = 0.5
    example = "[0.48, 0.52]"


class AnyFloor(Floor):
    """A floor on any metric. A bare number is the amber limit."""

    shorthand = "amber"

    amber: Number | None = None
    red: Number | None = None


class AnyCeiling(Ceiling):
    """A ceiling on any metric. A bare number is the amber limit."""

    shorthand = "amber"

    amber: Number | None = None
    red: Number | None = None


class Bounds(Settings):
    """The firm's own limits on one metric."""

    floor: AnyFloor | None = None
    """The least that it may be."""
    ceiling: AnyCeiling | None = None
    """The most that it may be."""


class SegmentLimits(Settings):
    """The limits for each segment level."""

    gini_fall: ShareCeiling = ShareCeiling(amber=0.3)
    """The fall in Gini against the level's own yardstick."""
    oe_ratio: Range = Range(amber=(0.8, 1.25))
    """Observed over expected events."""


class LevelLimits(Settings):
    """The limits for one segment level. Those that are left out are the ones under `segments`."""

    gini_fall: ShareCeiling | None = None
    """The fall in Gini against the level's own yardstick."""
    oe_ratio: Range | None = None
    """Observed over expected events."""


class FairnessLimits(Settings):
    """The limits for each group under `fairness`."""

    impact_ratio: Floor = Floor(amber=0.8)
    """The share favoured, over that of the most favoured group."""
    opportunity_gap: ShareCeiling = ShareCeiling(amber=0.1)
    """The gap from the reference, either way, in the share favoured among rows with the favourable outcome."""


Limits = Ceiling | Floor | Range
BinaryMetric = Literal[
    "event_rate", "auc", "gini", "ks", "ks_cutoff", "average_precision", "break_even_point", "top_decile_lift",
    "log_loss", "brier", "mean_predicted", "oe_ratio", "calibration_intercept", "calibration_slope",
    "spiegelhalter_z", "miscalibration", "discrimination", "uncertainty", "psi", "flag_rate", "precision", "recall",
]  # fmt: skip
AmountMetric = Literal[
    "mean_actual", "mean_predicted", "bias", "oe_ratio", "calibration_slope", "gini", "lorenz_gini", "spearman",
    "top_decile_lift", "mae", "rmse", "r2", "poisson_deviance", "poisson_d2", "tweedie_deviance", "tweedie_d2",
    "gamma_deviance", "gamma_d2", "psi",
]  # fmt: skip
LgdMetric = Literal["somers_d", "gauc", "loss_capture_ratio", "loss_shortfall"]
ClassMetric = Literal[
    "accuracy", "accuracy_gain", "balanced_accuracy", "mcc", "kappa", "kappa_linear", "kappa_quadratic",
    "within_one_accuracy", "macro_precision", "macro_recall", "macro_f1", "macro_auc", "weighted_precision",
    "weighted_recall", "weighted_f1", "weighted_auc", "hand_till_auc", "top_2_accuracy", "top_3_accuracy", "log_loss",
    "brier", "mean_confidence", "top_label_oe_ratio", "top_label_miscalibration", "top_label_ece", "psi",
]  # fmt: skip
Metric = Literal[BinaryMetric, AmountMetric, LgdMetric, ClassMetric]
CLASS_METRICS: tuple[str, ...] = get_args(ClassMetric)
BINARY_METRICS: tuple[str, ...] = get_args(BinaryMetric)
AMOUNT_METRICS: tuple[str, ...] = get_args(AmountMetric)
LGD_METRICS = AMOUNT_METRICS + get_args(LgdMetric)


CUTOFF_METRICS = ("flag_rate", "precision", "recall")
"""The figures at the cut-off in use. The first needs no outcomes."""


class Policy(Settings):
    """Limits for each check, as `amber` and `red`."""

    one_sided: Annotated[bool, ADDED] = False
    """For PDs that are conservative on purpose: fewer events than expected are no breach of O/E."""
    ranking: Floor = Floor()
    """A floor on Gini. Without one, the check asks only that the model beats chance."""
    gini_fall: ShareCeiling = ShareCeiling(amber=0.1, red=0.2)
    """The fall in Gini, as a share of the baseline's."""
    leakage: Annotated[ShareCeiling, ADDED] = ShareCeiling(amber=0.98)
    """A ceiling on Gini, above which the score may have seen the outcome."""
    calibration_level: Range = Field(Range(amber=(0.9, 1.1), red=(0.8, 1.25)), validate_default=True)
    """Observed over expected events (O/E)."""
    calibration_slope: Range = Range(amber=(0.9, 1.1), red=(0.8, 1.2))
    """The calibration slope."""
    grade_backtest: Ceiling = Ceiling(amber=1.1, red=1.25)
    """A grade's observed rate over its PD."""
    grade_p_values: Annotated[Floor | None, ADDED] = None
    """In a rating report, limits on each grade's unadjusted Jeffreys p, in place of `grade_backtest`."""
    multi_year: Annotated[Ceiling, ADDED] = Ceiling(amber=1.1, red=1.25)
    """In a rating report, the long-run rate over the mean PD."""
    lgd_backtest: Annotated[Ceiling, ADDED] = Ceiling(amber=1.1, red=1.25)
    """For an LGD, the realised over the estimated mean in a segment of the estimate."""
    segments: SegmentLimits = Field(SegmentLimits(), validate_default=True)
    """The limits for each segment level."""
    assignment: Annotated[AucRange, ADDED] = AucRange(amber=(0.48, 0.52), red=(0.45, 0.55))
    """With `treatment`, the AUC for being treated, which is 0.5 for a random control group."""
    fairness: Annotated[FairnessLimits, ADDED] = FairnessLimits()
    """The limits for each group under `fairness`."""
    score_psi: Ceiling = Ceiling(amber=0.1, red=0.25)
    """The PSI of the score against the baseline."""
    feature_psi: Ceiling = Ceiling(amber=0.25)
    """The PSI of any feature against the baseline."""
    features: Annotated[dict[Name, Ceiling], ADDED] = Field(default_factory=dict)
    """For a feature, the limits on its PSI, in place of `feature_psi`."""
    levels: Annotated[dict[Name, LevelLimits], ADDED] = Field(default_factory=dict)
    """For a level, written `column=level`, its limits in place of `segments`."""
    volume: Floor = Floor(amber=0.5)
    """A period's rows, as a share of the median of the six periods before it."""
    data_quality: ShareCeiling = ShareCeiling(amber=0.01, red=0.05)
    """The share of rows that are unusable."""
    metrics: dict[Metric, Bounds] = Field(default_factory=dict)
    """A `floor` or a `ceiling` on any metric."""
    persistence: int = Field(1, ge=1, le=24)
    """In monitoring, how many periods a breach must last before it is amber or red."""
    significance: Share = 0.01
    """A breach counts only when its p-value is below this. Unless it is set, a report's tests share a chance of 2%."""
    asset_correlation: Annotated[Share | None, ADDED] = None
    """Allows for a shock that all of a period's rows share, as in the one-factor model of defaults."""
    min_events: int = Field(20, ge=2)
    """With fewer events or non-events than this, a performance check is not assessed. For an amount: 100."""
    min_rows: int = Field(100, ge=2)
    """With fewer rows than this on either side, a PSI check is not assessed."""

    @model_validator(mode="before")
    @classmethod
    def _over_the_defaults(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return _over({name: field.default for name, field in cls.model_fields.items()}, given)

    @field_validator("calibration_level", "segments", "levels")
    @classmethod
    def _on_one_side(cls, given: Any, info: ValidationInfo) -> Any:
        return _upper_sides(given) if info.data.get("one_sided") else given

    @field_validator("grade_p_values")
    @classmethod
    def _has_a_limit(cls, given: Floor | None) -> Floor | None:
        if given and not given.edges:
            raise ValueError("expected amber, red or both, such as {amber: 5%, red: 1%}")
        return given

    @field_validator("metrics")
    @classmethod
    def _limits_are_shares(cls, metrics: dict[Metric, Bounds]) -> dict[Metric, Bounds]:
        for name, bounds in metrics.items():
            edges = [edge for limits in (bounds.floor, bounds.ceiling) if limits for edge in limits.edges]
            if name in CUTOFF_METRICS and max(edges, default=0) > 1:
                raise ValueError(f"{name} is a share from 0 to 1. For {max(edges):g} percent, write {max(edges):g}%")
        return metrics

    def is_default(self, name: str, defaults: "Policy | None" = None) -> bool:
        """Whether a check has the usual limits, or those of `defaults`."""
        if name == "grade_backtest" and self.grade_p_values:
            return False
        name = "calibration_level" if name == "class_level" else name
        field = type(self).model_fields.get(name)
        return bool(field and getattr(self, name) == (getattr(defaults, name) if defaults else field.default))


def _upper_sides(given: Any) -> Any:
    """The limits with no lower ones on O/E."""
    if isinstance(given, dict):
        return {name: _upper_sides(limits) for name, limits in given.items()}
    if isinstance(given, Range):
        return given.upper_side()
    return given.model_copy(update={"oe_ratio": given.oe_ratio and given.oe_ratio.upper_side()})


def _over(defaults: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """Each given set of limits, completed from its default."""
    merged = dict(given)
    for name, limits in given.items():
        if isinstance(limits, dict) and isinstance(default := defaults.get(name), Settings):
            merged[name] = default.model_dump() | _over(dict(default), limits)
    return merged
