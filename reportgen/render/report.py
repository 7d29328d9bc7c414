"""One report: its words, its document and its results.json, which is strict JSON at full precision."""

import dataclasses
import json
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import jinja2
import numpy as np
from markupsafe import Markup
from pydantic import BaseModel

from reportgen.analysis.names import names_in_study
from reportgen.analysis.study import Study
from reportgen.analysis.versions import Term
from reportgen.checks.check import Check
from reportgen.checks.overrides import Override, overrides_of
from reportgen.checks.verdict import Verdict
from reportgen.checks.waivers import WaiverState
from reportgen.config.split import SHARED, Split
from reportgen.figures.chart import Chart
from reportgen.metrics.estimate import Estimate
from reportgen.render.document import BuildInfo, Document
from reportgen.render.environment import LIBRARIES, environment
from reportgen.render.markdown import Markdown, Scope
from reportgen.render.tables import plain
from reportgen.sections.base import BriefSection, Entry, OwnText, Section, slice_entries, under
from reportgen.sections.diagnosis import diagnosis_entry
from reportgen.sections.uplift import experiment_entries
from reportgen.version import RULES_VERSION, SCHEMA_VERSION

WARNING_KEYS = ("code", "reason", "dataset", "model")


def as_json(tree: object) -> bytes:
    return (json.dumps(tree, indent=1, ensure_ascii=False, allow_nan=False) + "\n").encode()


class Report:
    """A study with its verdict, its sections and the templates that put them into words."""

    def __init__(
        self, study: Study, verdict: Verdict, sections: tuple[Section[Any], ...], edition: BuildInfo, raw: bool = False
    ) -> None:
        self.study = study
        self.verdict = verdict
        self.sections = sections
        self.edition = edition
        self._document = Document(sections)
        self._is_raw = raw
        self._overrides = overrides_of(study.config, verdict)
        self._markdown = Markdown()

    @cached_property
    def env(self) -> jinja2.Environment:
        study = self.study
        env = environment(study.config, study.rows_repeat, names=names_in_study(study), raw=self._is_raw)
        env.globals |= {"study": study, "verdict": self.verdict, "document": self._document, "edition": self.edition}
        env.globals["overrides"] = self._overrides
        self._markdown = Markdown(Scope(study, self._document, env))
        env.filters |= {"markdown": self._markdown.render, "with_values": self._markdown.with_values}
        for name in LIBRARIES:
            env.globals[name] = env.get_template(f"macros/{name}.html").module
        return env

    @cached_property
    def unlabelled(self) -> "Report":
        """The same report with every name as the config and the data have it, for what programs read."""
        return self if self._is_raw else Report(self.study, self.verdict, self.sections, self.edition, raw=True)

    def words(self, library: str, macro: str, *arguments: object) -> str:
        """What a macro says, as plain text."""
        return plain(Markup(getattr(self.env.globals[library], macro)(*arguments)))

    @property
    def headline(self) -> str:
        """The verdict in a sentence or two; for a brief, in its reader's words."""
        return self.words("advice" if self._document.part("brief") else "say", "verdict_sentence")

    @property
    def explanation(self) -> str:
        """Where a breach of performance lies, and what would help. A brief's headline says that itself."""
        return "" if self._document.part("brief") else self.words("say", "explanation")

    @cached_property
    def results(self) -> dict[str, Any]:
        """The contents of results.json, at full precision."""
        tree: dict[str, Any] = {}
        for keys, value in [*self._always(), *(entry for section in self.sections for entry in section.results())]:
            node = tree
            for key in keys[:-1]:
                node = node.setdefault(key, {})
            node[keys[-1]] = self._plain(value)
        return tree

    @property
    def document(self) -> Document:
        """The sections, rendered on first use."""
        self._document.render(self.env, self._markdown.resolve)
        return self._document

    def watch_charts(self, watcher: Callable[[Chart], None]) -> None:
        """Render the sections, handing over each chart as soon as it is complete."""
        self._document.watch_charts(watcher)
        self._document.render(self.env, self._markdown.resolve)

    def _always(self) -> Iterator[Entry]:
        study = self.study
        verdict = self.verdict
        yield ("schema_version",), SCHEMA_VERSION
        yield ("rules_version",), RULES_VERSION
        yield ("status",), verdict.status
        for key in ("title", "report", "assessed", "champion", "use"):
            yield (key,), getattr(study.config, key)
        yield ("baseline",), study.reference.name if study.reference else None
        yield ("as_of",), study.config.as_of.isoformat() if study.config.as_of else None
        yield ("period",), study.period
        if study.config.about.report_date:
            yield ("report_date",), study.config.about.report_date.isoformat()
        yield ("checks",), [self._check(check) for check in verdict.checks]
        yield ("warnings",), [{key: getattr(each, key) for key in WARNING_KEYS} for each in verdict.warnings]
        if study.config.waivers:
            yield ("waivers",), [self._waiver(each) for each in verdict.waivers]
        if self._overrides:
            yield ("status_overrides",), [self._override(each) for each in self._overrides]
        if verdict.all_clear:
            yield ("all_clear",), [check.id for check in verdict.all_clear]
        if study.versions.terms:
            yield ("versions",), [self._term(each) for each in study.versions.terms]
        if study.config.split and study.config.split.level:
            yield ("split",), self._for_overview(study.config.split)
        yield ("diagnosis",), diagnosis_entry(verdict.diagnosis)
        for name, counts in study.datasets.items():
            yield ("datasets", name, "rows_read"), counts.rows_read
        for performance in study.wholes:
            yield from slice_entries(under(performance), performance)
            if study.period:  # whose sections look at periods
                performance.counts.tally.release_all()
            yield under(performance, "excluded"), study.datasets[performance.dataset].models[performance.model].excluded
            yield under(performance, "design_effect"), performance.design_effect.value
            yield under(performance, "subjects"), performance.design_effect.subjects
            if rounding := study.rounding(performance):
                yield under(performance, "rounding"), rounding
        for names, experiment in study.experiments.items():
            yield from experiment_entries(under(study.performance(*names)), experiment)
        for assessment in study.by_dataset.values():
            if assessment.drift and assessment.focus is not study.baseline:
                yield under(assessment.focus, "metrics", "psi"), assessment.drift.estimate
        if verdict.records:
            yield under(study.by_dataset[study.config.assessed].focus, "periods"), dict(verdict.records)

    def _waiver(self, found: WaiverState) -> dict[str, object]:
        given = found.waiver.model_dump(by_alias=True)
        return given | {"key": found.key, "state": found.state, "accepted": dict(found.accepted)}

    def _override(self, given: Override) -> dict[str, object]:
        statuses = {"from": given.computed, "to": given.status}
        reason = OwnText(given.reason, "review.status_overrides")
        return {"check": given.check_id, **statuses, "reason": reason, "by": given.by}

    def _term(self, term: Term) -> dict[str, object]:
        given = term.baseline_at(term.periods[-1])
        return {
            "version": term.version,
            "from": term.first,
            "to": term.periods[-1],
            "baseline": self.study.references.name(given),
        }

    def _for_overview(self, split: Split) -> dict[str, object]:
        """What the overview of a split says of this level."""
        study = self.study
        brief = next((section for section in self.sections if isinstance(section, BriefSection)), None)
        return {
            "by": split.by,
            "level": split.level,
            "headline": self.headline,
            "period": study.latest_period,
            "rows": round(study.now.experiment.whole.rows) if study.config.treatment else study.focus.rows,
            **{key: getattr(study.config.economics, key, None) for key in SHARED},
            "profit": brief and brief.promised_profit,
        }

    def _check(self, check: Check) -> dict[str, object]:
        same = {key: getattr(check, key) for key in ("id", "status", "dataset", "model", "period", "slice", "waived")}
        figures = {"value": check.estimate.value, "limits": check.limits, "p": check.p}
        lasted = len(check.lasted) or None
        return (
            same
            | figures
            | {
                "lasted": lasted,
                "periods": check.periods,
                "code": check.code,
                "reason": self.unlabelled.words("say", "check", check),
            }
        )

    def _plain(self, value: object) -> Any:
        if isinstance(value, Estimate):
            if value.value is None:
                code = str(value.reason)
                return {"value": None, "code": code, "reason": self.unlabelled.words("names", "why", code)}
            return {key: number for key, number in vars(value).items() if number is not None}
        if isinstance(value, OwnText):
            return self.unlabelled.env.filters["with_values"](value.text, value.where)
        if isinstance(value, BaseModel):
            return value.model_dump(mode="json")
        if dataclasses.is_dataclass(value):
            return {field.name: self._plain(getattr(value, field.name)) for field in dataclasses.fields(value)}
        if isinstance(value, dict):
            return {str(key): self._plain(item) for key, item in value.items()}
        if isinstance(value, list | tuple | np.ndarray):
            return [self._plain(item) for item in value]
        return value.item() if isinstance(value, np.generic) else str(value) if isinstance(value, str) else value
