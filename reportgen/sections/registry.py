"""Every section, built in or from another package, and the presets that list them."""

from functools import cache
from importlib import metadata
from typing import Any

from reportgen.analysis.study import Study
from reportgen.checks.verdict import Verdict
from reportgen.config.costs import ConfusionOptions
from reportgen.config.fields import Settings
from reportgen.config.schema import Config
from reportgen.errors import ConfigError, Problem, SetupError, quoted
from reportgen.sections.amounts import AMOUNT_SECTIONS
from reportgen.sections.base import Section
from reportgen.sections.brief import Brief
from reportgen.sections.calibration import Calibration
from reportgen.sections.classes import CLASS_SECTIONS
from reportgen.sections.comparison import Comparison
from reportgen.sections.cutoffs import Cutoffs, NetBenefit
from reportgen.sections.data import DataSummary, Provenance
from reportgen.sections.diagnosis import DiagnosisSection
from reportgen.sections.discrimination import CurvePanel, Discrimination, Imbalance
from reportgen.sections.exposure import ExposureSection
from reportgen.sections.fairness import Fairness
from reportgen.sections.few_defaults import FewDefaults
from reportgen.sections.findings import Findings
from reportgen.sections.flagging import Flagging
from reportgen.sections.grades import Grades
from reportgen.sections.latest import Latest, RateChange
from reportgen.sections.lgd import LGD_SECTIONS
from reportgen.sections.lift import Deciles, Lift, Profit
from reportgen.sections.migration import MigrationSection
from reportgen.sections.notches import Benchmark, Overrides
from reportgen.sections.others import Others
from reportgen.sections.prose import CustomText, Methods, Opinion, Scope
from reportgen.sections.segments import Segments
from reportgen.sections.stability import Features, ScoreDrift, Stability
from reportgen.sections.status import StatusPage
from reportgen.sections.summary import Summary
from reportgen.sections.trends import Trends
from reportgen.sections.uplift import Uplift, UpliftBrief
from reportgen.sections.vintages import Vintages
from reportgen.sections.years import Years
from reportgen.tasks.registry import task_of

_CORE = (Summary, DataSummary, Deciles, Lift, Discrimination, Cutoffs, Calibration, Imbalance, CurvePanel, Grades)
_COMPARISONS = (Stability, Comparison, Segments, Fairness, DiagnosisSection, NetBenefit)
_MONITORING = (StatusPage, Trends, Vintages, Flagging, ScoreDrift, Features, Latest, RateChange, Others)
_RATING = (FewDefaults, Years, ExposureSection, MigrationSection, Overrides, Benchmark)
_BUSINESS = (Profit, Uplift, Brief)
_CLOSING = (Scope, Findings, Opinion, CustomText, Methods, Provenance)
SECTIONS: dict[str, type[Section[Any]]] = {
    section.name: section for section in (*_CORE, *_COMPARISONS, *_MONITORING, *_RATING, *_BUSINESS, *_CLOSING)
}
OF_OTHER_KINDS: tuple[type[Section[Any]], ...] = (*AMOUNT_SECTIONS, *LGD_SECTIONS, *CLASS_SECTIONS)
"""Those that serve no binary outcome. One may have the name of a section that does."""

PRESETS = {
    "validation": "summary diagnosis data uplift deciles lift discrimination cutoffs calibration imbalance "
    "grades exposure stability features comparison segments fairness economics "
    "scope findings opinion methods provenance",
    "monitoring": "status diagnosis uplift trends vintages flagging drift features latest attribution "
    "grades segments fairness others economics findings methods provenance",
    "business": "brief",
    "rating": "summary grades few_defaults years exposure migration overrides benchmark discrimination "
    "stability features comparison segments fairness data scope findings opinion methods provenance",
}
FOR_UPLIFT_MODELS = {"summary", "status", "data", "uplift", "stability", "drift", "features", "fairness", "brief"}
FOR_UPLIFT_MODELS |= {section.name for section in _CLOSING}
"""The presets' other sections hold a score against the outcome, which an uplift model does not predict."""

OPTIONS = {section.name: section.Options for section in (*OF_OTHER_KINDS, *SECTIONS.values())}
GROUP = "reportgen.sections"


def available_sections() -> dict[str, type[Section[Any]]]:
    """The built-in sections and those of other packages. A built-in one keeps its name, whatever is installed."""
    return load_plugins() | SECTIONS


def section_options() -> dict[str, type[Settings]]:
    """Sections of one name share the binary one's options, of which each may take only some."""
    sections = {section.name: section for section in OF_OTHER_KINDS} | available_sections()
    return {name: section.Options for name, section in sections.items()}


def sections_for(config: Config) -> dict[str, type[Section[Any]]]:
    """The sections that serve the config's kind of outcome."""
    sections = (*(available_sections() if config.sections else SECTIONS).values(), *OF_OTHER_KINDS)
    found = {section.name: section for section in sections if task_of(config.outcome).name in section.kinds}
    return found | ({"brief": UpliftBrief} if config.treatment else {})


def check_sections(config: Config) -> None:
    """Refuse a listed section, or an option of one, that does not apply to the kind of outcome."""
    available = sections_for(config)
    kind = f"an outcome of kind: {config.outcome.kind}"
    problems = []
    for number, choice in enumerate(config.sections or (), 1):
        if choice.name not in available:
            mend = f"The sections that do are: {', '.join(available)}."
            problems.append(Problem(f"sections[{number}]", f"{quoted(choice.name)} does not apply to {kind}.", mend))
            continue
        for key in (
            choice.options.model_dump(exclude_defaults=True).keys() - available[choice.name].Options.model_fields
        ):
            problems.append(
                Problem(f"sections[{number}].{choice.name}.{key}", f"does not apply to {kind}.", "Remove it.")
            )
        if isinstance(choice.options, ConfusionOptions):
            problems += choice.options.problems(config.outcome.classes, f"sections[{number}].{choice.name}")
    if problems:
        raise ConfigError(*problems)


def chosen_sections(study: Study, verdict: Verdict) -> tuple[Section[Any], ...]:
    config = study.config
    available = sections_for(config)
    if config.sections is not None:
        chosen = [available[choice.name](study, verdict, choice.options) for choice in config.sections]
        review = config.review
        listed = {choice.name for choice in config.sections}
        # What people wrote in `review` is never left off the page.
        needed: dict[str, object] = {"scope": review.scope, "findings": review.findings or review.previous}
        needed |= {"opinion": review.opinion or review.signers or review.conditions or review.rationale}
        needed["fairness"] = config.fairness
        added = [name for name, given in needed.items() if given and name not in listed]
        return (*chosen, *(SECTIONS[name](study, verdict, OPTIONS[name]()) for name in added))
    listed_by_preset = study.task.presets.get(config.report, PRESETS[config.report]).split()
    names = (name for name in listed_by_preset if not config.is_uplift or name in FOR_UPLIFT_MODELS)
    preset = (available[name](study, verdict, available[name].Options()) for name in names)
    return tuple(section for section in preset if section.belongs)


@cache
def load_plugins() -> dict[str, type[Section[Any]]]:
    found: dict[str, type[Section[Any]]] = {}
    for point in metadata.entry_points(group=GROUP):
        where = f"the section {quoted(point.name)} of the package {point.dist.name if point.dist else point.module}"
        try:
            section = point.load()
        except Exception as error:
            raise SetupError(Problem(where, f"cannot be loaded: {error!r}.", "Mend or uninstall it.")) from None
        if fault := _fault(section, point.name, found):
            raise SetupError(Problem(where, fault, "Mend or uninstall it."))
        found[point.name] = section
    return found


def _fault(section: Any, name: str, others: dict[str, Any]) -> str | None:
    if not (isinstance(section, type) and issubclass(section, Section)):
        return "is not a subclass of reportgen.sections.base.Section."
    if getattr(section, "name", None) != name:
        return "has a `name` that differs from its entry point's."
    if section.template is None:
        return "has no `template`."
    if not section.template.is_file():
        return f"lacks its template, {section.template}, which must be installed as package data."
    return "has the name of another section." if name in others else None
