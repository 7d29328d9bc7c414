"""The sections for an LGD or a CCF: the ECB's back-test, the generalised AUC, and loss capture by exposure."""

from collections.abc import Iterator

from reportgen.checks.judging import Judgement
from reportgen.checks.lgd import BackTest
from reportgen.metrics.estimate import Estimate
from reportgen.metrics.ranking import ecb_p
from reportgen.sections.base import Entry, NoOptions, Section, under
from reportgen.tasks.lgd import LgdPerformance


class LgdSection(Section[NoOptions]):
    kinds = ("lgd",)

    @property
    def focus(self) -> LgdPerformance:
        assert isinstance(self.study.focus, LgdPerformance)
        return self.study.focus

    @property
    def everything(self) -> list[LgdPerformance]:
        return [each for each in self.study.everything if isinstance(each, LgdPerformance) and not each.lacking]


class LgdBackTest(LgdSection):
    name = "lgd_backtest"
    checks = ("lgd_backtest",)
    prominence = 3

    @property
    def belongs(self) -> bool:
        return not self.focus.is_waiting

    @property
    def judgements(self) -> dict[int, Judgement]:
        check = self.verdict.find("lgd_backtest")
        return check.evidence.judgements if check and isinstance(check.evidence, BackTest) else {}

    def results(self) -> Iterator[Entry]:
        for performance in self.everything:
            yield under(performance, "lgd_segments"), performance.lgd_segments
            yield under(performance, "lgd_grades"), performance.scale.grades


class GeneralisedAuc(LgdSection):
    name = "gauc"
    checks = ("ranking", "leakage")
    prominence = 2

    @property
    def initial(self) -> Estimate | None:
        return self.study.reference.metrics["gauc"] if self.study.reference else None

    @property
    def ecb_p(self) -> float | None:
        return ecb_p(self.initial, self.focus.gauc) if self.initial else None

    def results(self) -> Iterator[Entry]:
        for performance in self.everything:
            yield under(performance, "contingency"), performance.contingency.table.round().astype(int)
        if self.initial:
            yield under(self.focus, "gauc_test"), {"initial": self.initial, "p": self.ecb_p}


class LossCapture(LgdSection):
    name = "loss_capture"
    prominence = 1
    depth = 0.3

    @property
    def belongs(self) -> bool:
        return bool(self.study.config.exposure)

    def shows(self, check: str) -> bool:
        return check.startswith("loss_")


LGD_SECTIONS = (LgdBackTest, GeneralisedAuc, LossCapture)
