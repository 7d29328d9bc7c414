"""The human part of a validation: the opinion, the findings, the overrides and who signs."""

import re
from datetime import date
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from reportgen.config.fields import ADDED, Folder, Name, OneOrMore, Phrase, Prose, Settings

TEXTS = ("detail", "recommendation", "response")
"""The keys of a finding that take Markdown."""
REFERENCE = re.compile(r"<(?:table|figure|section|value):[^<>]*>")


def _written_as_a_date(value: Any) -> Any:
    if isinstance(value, str) and not re.fullmatch(r"\d{4}-\d\d-\d\d( 00:00:00)?", value):
        raise ValueError("expected a date written like 2026-11-30")
    return value


Day = Annotated[date, BeforeValidator(_written_as_a_date)]


class Signer(Settings):
    """Someone who signs the report."""

    role: Phrase
    """Such as validator or approver. `reportgen sign --role` names it."""
    name: Name | None = None
    """Printed beside the signature."""
    title: Name | None = None
    """Their job title."""


class Severities(Settings):
    """A firm's scale for findings."""

    names: tuple[Phrase, ...] = Field(("high", "medium", "low"), min_length=2, max_length=8)
    """The most severe first."""
    red: Phrase | None = None
    """The severity of a red check. Default: the first."""
    amber: Phrase | None = None
    """The severity of any other finding that states none. Default: the middle one, or the lower of two."""

    @model_validator(mode="after")
    def _names_its_own(self) -> Self:
        if len({name.casefold() for name in self.names}) < len(self.names):
            raise ValueError("names lists a severity twice. Keep one")
        for name in (self.red, self.amber):
            if name and self.spelt(name) not in self.names:
                raise ValueError(f'"{name}" is not under names. Write one of: {", ".join(self.names)}')
        return self

    def default(self, is_red: bool) -> str:
        return self.spelt((self.red or self.names[0]) if is_red else (self.amber or self.names[len(self.names) // 2]))

    def spelt(self, name: str) -> str:
        return next((each for each in self.names if each.casefold() == name.casefold()), name)

    def rank(self, name: str) -> int:
        """0 for the most severe. One from an earlier scale comes before it, so that it is seen and restated."""
        return self.names.index(self.spelt(name)) if self.spelt(name) in self.names else -1


class Finding(Settings):
    """An entry in the findings register."""

    title: Name | None = None
    """What was found. Left out when `check` is given, or the `id` of an earlier finding."""
    check: Name | None = None
    """The id of a check, to give its automatic finding an owner, a date, a status or a response."""
    id: Phrase | None = None
    """Your own reference, by which the next report follows it up. Default: the title."""
    detail: Prose | None = None
    """The finding in full, in Markdown."""
    recommendation: Annotated[Prose | None, ADDED] = None
    """What should be done, in Markdown."""
    severity: Phrase | None = None
    """One of `severities`. Default: the previous report's; else high for a red check, and otherwise medium."""
    owner: Name | None = None
    """Who must act."""
    due: Day | None = None
    """By when."""
    status: Literal["open", "in_progress", "accepted", "closed"] = "open"
    """`accepted` means that the risk is accepted."""
    response: Prose | None = None
    """The owner's response, in Markdown."""

    @property
    def key(self) -> str:
        return self.check or self.id or self.title or ""

    @model_validator(mode="after")
    def _is_named(self) -> Self:
        if not self.key:
            raise ValueError("a finding needs a title:, or the check: that it belongs to")
        return self


class StatusOverride(Settings):
    """The validator's status, which is shown beside the computed one."""

    check: Name | None = None
    """The id of the check. Default: the overall status."""
    computed: Literal["green", "amber", "red", "inconclusive", "not_assessed"] = Field(alias="from")
    """The computed status that it was written for. The build fails if that has changed."""
    to: Literal["green", "amber", "red"]
    """The validator's status."""
    reason: Prose = Field(max_length=600)
    """Why, as one paragraph of Markdown."""
    by: Name | None = None
    """Who decided it."""

    @model_validator(mode="after")
    def _changes_something(self) -> Self:
        if self.computed == self.to:
            raise ValueError(f"from and to are both {self.to}. Remove the override")
        return self


class Review(Settings):
    """What people, and not the product, conclude."""

    opinion: Literal["approved", "approved_with_conditions", "rejected"] | None = None
    """Without it, every page of a validation report is marked DRAFT."""
    rationale: Prose | None = None
    """The reasons for the opinion, in Markdown."""
    conditions: OneOrMore[Prose] = ()
    """What the approval depends on."""
    scope: Prose | None = None
    """The validator's own statement of scope, in Markdown."""
    findings: tuple[Finding, ...] = Field((), max_length=100)
    """Your findings, and your additions to the automatic ones."""
    previous: Folder | None = None
    """The built folder of the previous report, whose findings and conditions are carried until they are closed."""
    signers: tuple[Signer, ...] = Field((), max_length=8)
    """Who signs, in order."""
    summary: Annotated[Prose | None, ADDED] = None
    """The validator's own paragraph on the summary page, in Markdown."""
    comments: Annotated[dict[Name, Prose], ADDED] = Field(default_factory=dict)
    """Markdown for the end of each section that it names. Unlike `comment` under `sections`, it keeps the preset."""
    status_overrides: Annotated[tuple[StatusOverride, ...], ADDED] = Field((), max_length=20)
    """Statuses that the validator judges otherwise, each with a reason."""

    @model_validator(mode="after")
    def _agrees_with_itself(self) -> Self:
        if self.opinion == "approved" and self.conditions:
            raise ValueError("has conditions but opinion: approved. Write opinion: approved_with_conditions")
        if not self.previous and not all(each.title or each.check for each in self.findings):
            raise ValueError("a finding needs a title:, or the check: that it belongs to, unless previous: has its id")
        for text in (*self.conditions, *(each.title or "" for each in self.findings)):
            if found := REFERENCE.search(text):
                raise ValueError(f"has {found[0]} in a condition or a title, which are plain text. Write it out")
        for kind, names in (
            ("signers have the role", [signer.role.casefold() for signer in self.signers]),
            ("overrides are for", [each.check or "the overall status" for each in self.status_overrides]),
            ("findings are for", [each.check for each in self.findings if each.check]),
            ("findings are called", [name for each in self.findings if (name := each.id or each.title)]),
        ):
            if repeated := [name for name in names if names.count(name) > 1]:
                raise ValueError(f'two {kind} "{repeated[0]}". Make them differ')
        return self
