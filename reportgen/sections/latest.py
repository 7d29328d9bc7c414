"""Deciles and calibration for the latest mature period, on its own cut-offs and on the baseline's."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from reportgen.metrics.estimate import Estimate, rate
from reportgen.metrics.probability import mean_predicted
from reportgen.sections.base import Entry, NoOptions, Section, band_row, under


@dataclass(frozen=True)
class FrozenRow:
    """One of the baseline's bands. The last is open-ended, so it has no cut-off."""

    band: int
    cutoff: float | None
    share_before: float
    rate_before: Estimate
    n: float
    share: float
    event_rate: Estimate
    predicted: float | None


class Latest(Section[NoOptions]):
    name = "latest"
    checks = ("calibration_slope",)

    @cached_property
    def frozen(self) -> list[FrozenRow]:
        one, reference = self.study.focus, self.study.reference
        if not (reference and reference.bands and one.rows):
            return []
        cutoffs = [band.cutoff for band in reference.bands[:-1]]
        ends = [0, *map(one.tally.cells_flagged_at, cutoffs), len(one.tally)]
        rows = []
        for index, (band, cutoff) in enumerate(zip(reference.bands, [*cutoffs, None], strict=True)):
            part = one.forecast.tally[ends[index] : ends[index + 1]]
            rows.append(
                FrozenRow(
                    band=index + 1,
                    cutoff=cutoff,
                    share_before=(band.events + band.non_events).weight
                    / (reference.events + reference.non_events).weight,
                    rate_before=rate(band.events, band.non_events),
                    n=part.total.weight,
                    share=part.total.weight / one.tally.total.weight,
                    event_rate=rate(part.events.total, part.non_events.total),
                    predicted=mean_predicted(part).value if one.is_probability else None,
                )
            )
        return rows

    def results(self) -> Iterator[Entry]:
        one = self.study.focus
        yield under(one, "deciles"), [band_row(band) for band in one.bands()]
        yield under(one, "baseline_bands"), self.frozen
