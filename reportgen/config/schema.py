"""The whole config, with the settings for monitoring and for costs: one file, one report."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal, Self

from babel.numbers import is_currency
from pydantic import AfterValidator, Field, PrivateAttr, SerializeAsAny
from pydantic.json_schema import SkipJsonSchema

from reportgen.config.baselines import BaselineSetting, VersionBaseline, name_of
from reportgen.config.data import Dataset, Model, Outcome, PeriodColumn
from reportgen.config.email import Email
from reportgen.config.fairness import Grouping
from reportgen.config.fields import ADDED, AnyPath, File, FolderName, Name, Number, OneOrMore, Prose, Settings
from reportgen.config.policy import Policy
from reportgen.config.presentation import About, Brand, LocaleCode, Words, attitude
from reportgen.config.rating import GradeScale, MasterScale
from reportgen.config.review import Day, Review, Severities
from reportgen.config.split import Split
from reportgen.config.treatment import Treatment
from reportgen.config.waivers import Waiver
from reportgen.errors import Problem

LARGEST = 1e15


class Feature(Settings):
    """A column whose distribution is watched."""

    shorthand = "column"

    column: Name
    """The column's name."""
    kind: Literal["numeric", "categorical"] | None = None
    """Default: numeric if the baseline's values are numbers."""


def _currency(code: str) -> str:
    if not is_currency(code.upper()):
        raise ValueError("expected a currency's three-letter code, such as EUR or USD")
    return code.upper()


class Economics(Settings):
    """The figures from which profit is worked out."""

    currency: Annotated[str, AfterValidator(_currency)] | None = None
    """A three-letter code, such as EUR."""
    cost_per_action: float = Field(ge=0, le=LARGEST)
    """What it costs to act on one row."""
    value_per_event: float = Field(gt=0, le=LARGEST)
    """What is gained, or what loss is avoided, when acting on an event succeeds. For an amount, for each unit."""
    success_rate: Number = Field(1.0, gt=0, le=1)
    """The share of the events acted on for which the value is realised."""
    budget: float | None = Field(None, gt=0, le=LARGEST)
    """The most that may be spent."""
    capacity: int | None = Field(None, gt=0, le=int(LARGEST))
    """The most rows that can be acted on."""
    population: int | None = Field(None, gt=0, le=int(LARGEST))
    """The size of the list to scale to. Default: the rows assessed, or the sum of their weights."""

    @property
    def most_actions(self) -> float:
        """How many rows the budget and the capacity allow."""
        is_limited = self.budget and self.cost_per_action
        affordable = math.floor((self.budget or 0) / self.cost_per_action + 1e-9) if is_limited else math.inf
        return min(affordable, self.capacity or math.inf)


FALSE_ALARMS = 0.02  # the chance that a sound model's report is amber or red
TESTS = 5  # the fall in Gini, level, slope, grades and segments; monitoring makes each on two windows


class Commented(Settings):
    """What any section takes beside its own options."""

    comment: Prose | None = None
    """The validator's own Markdown, set apart at the end of the section."""


class SectionChoice(Settings):
    """One entry of `sections`, with its options checked against that section's own schema."""

    name: str
    options: SerializeAsAny[Settings]
    comment: Annotated[Prose | None, ADDED] = None


@dataclass(frozen=True)
class Context:
    """What is known about a config beside its settings. None of it is stored or hashed."""

    doubts: tuple[Problem, ...] = ()
    """What is valid, but probably not what its writer meant."""
    encodings: Mapping[Path, str] = field(default_factory=dict)
    """For files whose encoding is guessed, the one that a stored report read them in."""
    is_scheduled: bool = False
    """Whether `check` took `as_of` from the data, as only `run` does."""
    versions: Mapping[str, str] = field(default_factory=dict)
    """For each period that several versions of the model scored, the one whose rows count."""
    queries: Mapping[str, str] = field(default_factory=dict)
    """By dataset, the statements with which an engine counted it for a stored report."""


class Config(Settings):
    """Every setting. `load_config` fills in those whose default depends on another."""

    title: Name
    """The report's title, usually the model's name."""
    name: FolderName
    """Names the output folder. Default: the config file's stem."""
    report: Literal["validation", "monitoring", "business", "rating"] = "validation"
    """The preset list of sections."""
    sections: tuple[SectionChoice, ...] | None = None
    """Replaces the preset's list. Each entry is a name, or a name with options."""

    datasets: dict[Name, Dataset] = Field(min_length=1, max_length=6)
    """The datasets, by name."""
    baseline: BaselineSetting | None = None
    """What to compare with: a dataset, a range of periods or a folder. Default: the first of several datasets."""
    baselines: Annotated[tuple[VersionBaseline, ...], ADDED] = Field((), max_length=50)
    """In monitoring, the baselines of later versions of the model."""
    version_column: Annotated[Name | None, ADDED] = None
    """In monitoring, a column that says which version of the champion scored the row."""
    assessed: Name
    """The dataset that the verdict is about. Default: the last."""
    outcome: Outcome
    """The outcome column."""
    models: dict[Name, Model] = Field(min_length=1, max_length=12)
    """The models, by name."""
    champion: Name
    """The model that the verdict is about. Default: the first."""
    use: Literal["probability", "ranking"]
    """With `ranking`, calibration is shown but sets no status; with `probability`, the predicted values count too,
    be they probabilities or amounts. Default: by the champion's `kind`."""
    weight: Name | None = None
    """A column of sampling weights."""
    count: Name | None = None
    """A column that says how many rows each row stands for."""
    id: Name | None = None
    """A column that identifies the subject of each row."""
    cluster: Annotated[Name | None, ADDED] = None
    """A column whose value is shared by rows that are not independent, such as a customer's. Default: `id`."""
    treatment: Annotated[Treatment | None, ADDED] = None
    """The column that tells the rows acted on from a random control group."""
    period: PeriodColumn | None = None
    """A column of dates or periods."""
    as_of: Day | None = None
    """When the outcomes were observed; never taken from the clock."""
    grade: Name | None = None
    """A column of rating grades."""
    master_scale: MasterScale | None = None
    """The grades in order, each with its upper bound on the champion's score, or with `up_to` and `pd`."""
    exposure: Annotated[Name | None, ADDED] = None
    """A column of the amount at stake, which is summed by grade. For an amount, the units that a row covers."""
    model_grade: Annotated[Name | None, ADDED] = None
    """In a rating report, a column of the grades before any override."""
    outside_grade: Annotated[Name | None, ADDED] = None
    """In a rating report, a column of outside ratings, written as grades of the master scale."""
    segments: OneOrMore[Name] = Field((), max_length=20)
    """Columns whose levels are each assessed apart."""
    features: OneOrMore[Feature] = Field((), max_length=200)
    """Columns whose distribution is compared with the baseline's."""
    fairness: Annotated[OneOrMore[Grouping], ADDED] = Field((), max_length=10)
    """Groups whose treatment at a cut-off is compared."""

    about: About = About()
    """Document control."""
    words: Words = Words()
    """The nouns and the verb that sentences use."""
    labels: Annotated[dict[Name, Name], ADDED] = Field(default_factory=dict)
    """How a dataset, model, column, level or grade is printed. `column=level` names a level of one column."""
    brand: Brand = Brand()
    """The house style."""
    language: LocaleCode = "en"
    """The report's language: `en`, `zh`, `de`, or one that a catalogue in `brand.templates` adds."""
    locale: LocaleCode | None = None
    """How numbers, dates and money are written, such as de_CH. Default: as in `language`."""
    policy: Policy = Policy()
    """The limits of the checks."""
    waivers: Annotated[tuple[Waiver, ...], ADDED] = Field((), max_length=50)
    """Breaches that are accepted for a time. They are shown, and set no status."""
    economics: Economics | None = None
    """The cost of acting and the value of an event."""
    severities: Annotated[Severities, ADDED] = Severities()
    """The firm's own names for the severity of a finding."""
    review: Review = Review()
    """The opinion, the findings and the signers."""
    email: Email | None = None
    """Who is sent the report, and how."""
    split: Annotated[Split | None, ADDED] = None
    """A column for each of whose levels a report is built, and who is sent each."""
    output: AnyPath
    """Where builds go. Default: `outputs` beside the config."""
    images: Annotated[SkipJsonSchema[dict[str, File]], ADDED] = Field(default_factory=dict)
    """The images that the Markdown names, by their path from the config's folder. `load_config` fills it in."""

    _context: Context = PrivateAttr(default_factory=Context)

    @property
    def context(self) -> Context:
        return self._context

    def with_context(self, context: Context) -> Self:
        copy = self.model_copy()
        copy._context = context
        return copy

    @property
    def significance(self) -> float:
        """The p-value below which a deviation counts: the policy's, or else one test's share of the report's risk."""
        if "significance" in self.policy.model_fields_set:
            return self.policy.significance
        return FALSE_ALARMS / (TESTS * (2 if self.report == "monitoring" else 1))

    @property
    def number_locale(self) -> str:
        return self.locale or self.language

    @property
    def language_tag(self) -> str:
        """The language as HTML writes it."""
        return "zh-Hans" if self.language == "zh" else self.language.replace("_", "-")

    @property
    def baseline_name(self) -> str | None:
        """The baseline's name; None without one, or for a folder, whose own record names it."""
        return name_of(self.baseline)

    @property
    def has_versions(self) -> bool:
        return bool(self.version_column or self.baselines)

    @property
    def is_uplift(self) -> bool:
        """Whether the champion predicts the action's effect, and not the outcome."""
        return self.models[self.champion].is_uplift

    @property
    def aims_lower(self) -> bool:
        """Whether the treatment is meant to prevent events."""
        goal = self.treatment and self.treatment.goal
        return goal == "lower" if goal else attitude(self.words) == "avoided"

    @property
    def judged_arm(self) -> str:
        """The rows on which a score is held against the outcomes: treated, control or both."""
        if self.treatment is None or self.is_uplift:
            return "both"
        return self.treatment.judged_on or ("control" if self.aims_lower else "treated")

    @property
    def is_validation(self) -> bool:
        """Whether the report is one to sign off, about a whole dataset. A rating report is."""
        return self.report in ("validation", "rating")

    @property
    def scale(self) -> GradeScale:
        return GradeScale.of(self.master_scale or {}, self.models[self.champion].higher_is_event)

    @property
    def is_split(self) -> bool:
        """Whether it describes a report for each level, and not one report."""
        return self.split is not None and self.split.level is None

    @property
    def has_grades(self) -> bool:
        return bool(self.grade or self.master_scale)
