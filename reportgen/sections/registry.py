"""Every section, and the presets that list them."""

from typing import Any

from reportgen.analysis.study import Study
from reportgen.checks.verdict import Verdict
from reportgen.sections.base import Section
from reportgen.sections.calibration import Calibration
from reportgen.sections.curves import Curves
from reportgen.sections.cutoffs import Cutoffs
from reportgen.sections.data import Data
from reportgen.sections.deciles import Deciles
from reportgen.sections.discrimination import Discrimination
from reportgen.sections.imbalance import Imbalance
from reportgen.sections.lift import Lift
from reportgen.sections.methods import Methods
from reportgen.sections.provenance import Provenance
from reportgen.sections.summary import Summary
from reportgen.sections.text import Text

SECTIONS: dict[str, type[Section[Any]]] = {
    section.name: section
    for section in (
        Summary,
        Data,
        Deciles,
        Lift,
        Discrimination,
        Cutoffs,
        Calibration,
        Imbalance,
        Curves,
        Text,
        Methods,
        Provenance,
    )
}

PRESETS = {
    "validation": "summary data deciles lift discrimination cutoffs calibration imbalance methods provenance",
}

OPTIONS = {name: section.Options for name, section in SECTIONS.items()}


def chosen_sections(study: Study, verdict: Verdict) -> tuple[Section[Any], ...]:
    config = study.config
    if config.sections is not None:
        return tuple(SECTIONS[choice.name](study, verdict, choice.options) for choice in config.sections)
    preset = (SECTIONS[name](study, verdict, OPTIONS[name]()) for name in PRESETS[config.report].split())
    return tuple(section for section in preset if section.belongs)
