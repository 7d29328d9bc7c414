"""What acting on the top of the list achieves. Each function needs both classes."""

from dataclasses import dataclass

from reportgen.analysis.performance import Performance
from reportgen.metrics import gains
from reportgen.metrics.estimate import Estimate

NEAR = 0.005  # a cut-off that misses the depth by less than this share of the list counts as hitting it


@dataclass(frozen=True)
class Targeting:
    """The top `depth` of the list, with a tied score shared pro rata, and the real cut-off nearest to it."""

    depth: float
    gain: Estimate
    lift: Estimate
    stop: gains.Stop

    @property
    def is_exact(self) -> bool:
        return abs(self.stop.share - self.depth) < NEAR


@dataclass(frozen=True)
class Reach:
    """How deep one must go for a share of the events, and the real cut-off that gets at least that share."""

    gain: float
    depth: Estimate
    stop: gains.Stop

    @property
    def is_exact(self) -> bool:
        return abs(self.stop.share - (self.depth.value or 0.0)) < NEAR


def targeting(one: Performance, depth: float) -> Targeting:
    gain = one.gain_at(depth)
    return Targeting(depth, gain, gain.rescaled(1 / depth), gains.stop_near(one.tally, depth))


def reach(one: Performance, gain: float) -> Reach:
    return Reach(gain, gains.depth_for(one.tally, one.resamples, gain), gains.stop_reaching(one.tally, gain))
