"""The sections that are mostly words: scope, opinion, methods and the user's own text."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Self

from pydantic import model_validator

from reportgen.checks.check import Check, Status
from reportgen.checks.judging import EARLY_SIGN, FEWEST_EXPECTED
from reportgen.checks.quality import MOST_LAG
from reportgen.config.fields import File, Name, Prose, Settings
from reportgen.config.kinds import kind_for
from reportgen.config.markdown import MAX_BYTES
from reportgen.config.policy import Policy
from reportgen.config.schema import FALSE_ALARMS
from reportgen.config.tree import read_text
from reportgen.metrics import bootstrap, recalibration
from reportgen.sections.base import EVERY_KIND, Entry, NoOptions, Section


class Scope(Section[NoOptions]):
    name = "scope"
    kinds = EVERY_KIND

    @property
    def untested(self) -> list[str]:
        """The topics for which the config gives nothing to test."""
        config = self.study.config
        given = {"stability": self.study.reference, "segments": config.segments, "comparison": len(config.models) > 1}
        return [topic for topic, is_given in (given | {"duplicates": config.id}).items() if not is_given]


class Opinion(Section[NoOptions]):
    name = "opinion"
    kinds = EVERY_KIND

    @property
    def overridden(self) -> list[Check]:
        """The red checks that an approval was given over."""
        is_approved = self.study.config.review.opinion in ("approved", "approved_with_conditions")
        return [check for check in self.verdict.checks if is_approved and check.status == Status.RED]

    def results(self) -> Iterator[Entry]:
        yield ("review", "opinion"), self.study.config.review.opinion
        yield ("review", "conditions"), self.study.config.review.conditions
        yield ("review", "approved_over"), [check.id for check in self.overridden]


class Methods(Section[NoOptions]):
    name = "methods"
    kinds = EVERY_KIND
    is_reference = True
    replicates = bootstrap.REPLICATES
    cells = bootstrap.CELLS
    period_cells = bootstrap.CELLS_IN_A_PERIOD
    seed = bootstrap.SEED
    folds = recalibration.FOLDS
    false_alarms = FALSE_ALARMS
    fewest_expected = FEWEST_EXPECTED

    def as_in_policy(self, check: Check) -> Check:
        """The check with the limits of all features or levels, where it has those of its worst one."""
        policy = self.study.config.policy
        return replace(check, limits=getattr(policy, check.id)) if check.id in ("feature_psi", "segments") else check

    def is_default(self, name: str) -> bool:
        """Whether a check's limits are the default for this kind of outcome."""
        config = self.study.config
        own = kind_for(config).policy
        return config.policy.is_default(name, Policy.model_validate(dict(own)) if name in own else None)

    early_sign = EARLY_SIGN
    most_lag = MOST_LAG


class TextOptions(Settings):
    title: Name
    """The section's heading."""
    file: File | None = None
    """A Markdown file."""
    body: Prose | None = None
    """Markdown written in the config, instead of `file`."""

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.file is None) == (self.body is None):
            raise ValueError("needs either file: or body:, and not both")
        return self


class CustomText(Section[TextOptions]):
    name = "text"
    kinds = EVERY_KIND
    Options = TextOptions

    @cached_property
    def markdown(self) -> str:
        return read_text(self.options.file, MAX_BYTES) if self.options.file else self.options.body or ""
