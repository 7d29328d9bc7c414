"""One period's figures as plain data, which can come from the rows or from an earlier build's results."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from reportgen.analysis.moment import Moment
from reportgen.analysis.performance import Performance
from reportgen.metrics.estimate import Estimate, Undefined
from reportgen.metrics.expectation import expected_performance

OUTCOME_METRICS = ("event_rate", "auc", "gini", "ks", "top_decile_lift", "brier", "oe_ratio", "calibration_slope")


@dataclass(frozen=True)
class Record:
    scored: int
    rows: int
    events: int
    mature: bool
    metrics: dict[str, Estimate]
    pooled: dict[str, Estimate] | None
    """Over the rolling window, where there is one."""
    expected: dict[str, Estimate] | None
    """For a period that waits: estimates that assume the baseline's calibration."""
    features: dict[str, Estimate]
    """Each one's PSI."""
    fingerprint: str
    """Equal for two periods with the very same scores."""
    statuses: dict[str, str] = field(default_factory=dict)
    from_archive: bool = False

    @property
    def judged(self) -> dict[str, Estimate]:
        """The figures that the checks used."""
        return self.metrics | (self.pooled or {})


def record_of(moment: Moment, is_mature: bool) -> Record:
    one, reference = moment.current.whole, moment.reference
    metrics = one.metrics(OUTCOME_METRICS) | {"mean_score": one.mean_score, "mean_predicted": _mean_predicted(one)}
    fitted = reference.isotonic_map if reference and not is_mature else None
    population = one.counts.population
    return Record(
        scored=one.counts.scored,
        rows=one.rows,
        events=one.events,
        mature=is_mature,
        metrics=metrics | ({"psi": moment.drift.estimate} if moment.drift else {}),
        pooled=None if moment.focus is one else moment.focus.metrics((*OUTCOME_METRICS, "mean_predicted")),
        expected=expected_performance(population, fitted, one.tally.higher_is_event) if fitted else None,
        features={each.column: each.psi.estimate for each in moment.feature_drifts},
        fingerprint=hashlib.sha256(population.values.tobytes() + population.mass.rows.tobytes()).hexdigest()[:16],
    )


def _mean_predicted(one: Performance) -> Estimate:
    """Over the rows with an outcome, to match the observed rate; where none has one, over all."""
    return one.forecast.mean_score if one.is_probability and not one.rows else one.mean_predicted


def restored(entry: Mapping[str, Any]) -> Record:
    """From a period's entry in results.json."""
    plain: dict[str, Any] = {
        key: entry[key] for key in ("scored", "rows", "events", "mature", "fingerprint", "statuses")
    }
    estimates: dict[str, Any] = {
        key: entry[key] and {name: _estimate(each) for name, each in entry[key].items()}
        for key in ("metrics", "pooled", "expected", "features")
    }
    return Record(**plain | estimates, from_archive=True)


def _estimate(entry: Mapping[str, Any]) -> Estimate:
    if entry["value"] is None:
        return Estimate.undefined(Undefined(entry["code"]))
    return Estimate(*(entry.get(key) for key in ("value", "low", "high", "se")))
