"""The figures that rules version 2 defines otherwise, which are not compared with those of an earlier report.

Each is listed only for a study whose data call for it. Paths are written as in `comparison`.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from reportgen.analysis.study import Study
from reportgen.config.tree import Keys
from reportgen.metrics.ranking import NEAR_BOUNDARY

AUCS = ("auc", "gini", "auc_before", "auc_now", "expected_auc")
INTERVAL = "low|high|se"
PROFITS = "profit|return_on_spend|over_random|over_everyone"
OF_ALL_ROWS = ("scored", "rows", "events", "metrics", "excluded", "rounding", "periods")
BINNED = "edges|expected|actual|contributions|estimate|is_floored"


@dataclass(frozen=True)
class Redefinition:
    """Figures whose definition has changed."""

    what: str
    paths: tuple[str, ...]
    holds_at: Callable[[Keys, Mapping[str, Any]], bool] = lambda keys, holder: True
    """Narrows the paths, given the keys and today's mapping in which the last one stands."""
    is_about_presence: bool = False
    """Whether the figures are unchanged, and are compared wherever both sides have them."""


def is_auc_near_boundary(keys: Keys, estimate: Mapping[str, Any]) -> bool:
    if (value := estimate.get("value")) is None:
        return False
    return bool(0.5 - abs(value / 2 if keys[-2] == "gini" else value - 0.5) < NEAR_BOUNDARY)


PSI_TEST = Redefinition(
    "the p-value of PSI",
    ("model/stability/score_bins/p", "datasets/*/features/*/p", "datasets/*/features/*/periods/*/p"),
)
SHOWN = Redefinition(
    "the figures of a page that appears under only one of the two rules",
    ("model/grades|grade_tests|migration|segments|attribution",),
    is_about_presence=True,
)
GAIN = Redefinition(
    "the intervals of gain and lift, where nearly all events or none are caught",
    (
        "model/deciles/*/cumulative_gain_low|cumulative_gain_high|cumulative_lift_low|cumulative_lift_high",
        f"model/lift/depths/*/gain|lift/{INTERVAL}",
        f"**/top_decile_lift|break_even_point/{INTERVAL}",
    ),
)
AUC = Redefinition(
    "the interval of an AUC near 0 or 1",
    (f"**/{'|'.join(AUCS)}/{INTERVAL}",),
    is_auc_near_boundary,
)
FALL = Redefinition(
    "the test of a fall in Gini, from or to an AUC near 0 or 1",
    ("**/fall|gini_fall|ecb/p", f"**/fall|gini_fall/estimate/{INTERVAL}"),
)
DEPENDENT_ROWS = Redefinition(
    "intervals and tests, since rows share a subject",
    (
        f"**/{INTERVAL}|p|adjusted_p|binomial_p|jeffreys_p|squares",
        "**/event_rate_low|event_rate_high|lift_low|lift_high",
        "**/spiegelhalter_z|delong_p/value",
        "**/spiegelhalter|hosmer_lemeshow/statistic|p/value",
        "model/lift/breaks",
        "model/grade_tests/reversals",
    ),
)
SCORE_BINS = Redefinition("the PSI of a top-heavy score", ("model/metrics/psi", f"model/stability/score_bins/{BINNED}"))
SHARES = Redefinition("the business case, since the weights are shares", ("model/economics",))


def redefinitions(study: Study, is_near_boundary: bool) -> Iterator[Redefinition]:
    """Those that concern this study. `is_near_boundary` says whether any of its AUCs is."""
    yield from (PSI_TEST, SHOWN, GAIN, AUC)
    if is_near_boundary:
        yield FALL
    if _has_dependent_rows(study):
        yield DEPENDENT_ROWS
    if reference := study.reference:
        if reference.score_bins.has_top_bin:
            yield SCORE_BINS
        if columns := {column for column, bins in reference.numeric_features.items() if bins.has_top_bin}:
            yield _feature_bins(columns)
    if case := study.business_case:
        if case.best:
            yield _hindsight(case.best.depth)
        if study.count_scale != 1:
            yield SHARES
    if study.recent_change:
        yield _recent(study.config.assessed, study.config.champion)


def _has_dependent_rows(study: Study) -> bool:
    """Whether a design effect enters, from the rows or from a stored baseline."""
    totals = study.reference.score_bins.totals if study.reference else ()
    is_inflated = any(each.rows == each.weight < each.squares for each in totals)
    return is_inflated or any(each.design_effect.subjects for each in study.wholes)


def _feature_bins(columns: set[str]) -> Redefinition:
    paths = (
        "model/features/*",
        f"datasets/*/features/*/metrics|{BINNED}",
        f"datasets/*/features/*/periods/*/metrics|{BINNED}",
    )
    return Redefinition(
        "the PSI of a top-heavy feature", paths, lambda keys, _: keys[3 if keys[2] == "features" else -1] in columns
    )


def _recent(dataset: str, model: str) -> Redefinition:
    def rests_on_them(keys: Keys, _: object) -> bool:
        is_own = (keys[1], keys[3]) == (dataset, model) and keys[4] not in OF_ALL_ROWS
        return is_own or keys[4] == "at_first_cutoff"  # the other datasets take that cut-off too

    return Redefinition("a brief's tables, which now rest on its recent periods", ("model/*",), rests_on_them)


def _hindsight(best_depth: float) -> Redefinition:
    return Redefinition(
        "the profit at the best depth, now corrected for hindsight",
        (f"model/economics/best|everyone/{PROFITS}", f"model/economics/depths/*/{PROFITS}"),
        lambda _, campaign: campaign.get("depth") == best_depth,
    )
