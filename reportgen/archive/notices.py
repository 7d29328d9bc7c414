"""What a run tells people: each report's email, and word of a failure."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from reportgen import pipeline
from reportgen.archive.run import RunResult, as_error
from reportgen.config.email import Email
from reportgen.config.load import as_mapping, with_parents
from reportgen.config.schema import Config
from reportgen.config.tree import read_tree
from reportgen.delivery.levels import email_for_overview
from reportgen.delivery.message import compose_message
from reportgen.delivery.sending import deliver
from reportgen.delivery.smtp import SmtpSender, SmtpServer
from reportgen.errors import DeliveryError, Problem, ReportgenError
from reportgen.writers.email import EmailContent, failure_email


@dataclass(frozen=True)
class Mailing:
    """The `afterwards` of a run that emails. It uses `email` as it now is, since changing that makes no revision."""

    every_period: bool = False
    _reported: set[Path] = field(default_factory=set)
    """A config's failure is told once a run, however many periods fail."""

    def __call__(self, result: RunResult) -> RunResult:
        email = result.config.email if result.config else email_alone(result.source)
        if email and result.revision:
            result = self._deliver(result, result.revision.folder, email)
        if email and result.overview:
            result = self._deliver(result, result.overview, email_for_overview(email, result.overview))
        email = result.whole.email if result.whole else email
        if email and result.error and not result.is_locked_out and result.source not in self._reported:
            self._reported.add(result.source)
            return replace(result, notes=(*result.notes, *_tell_of_failure(result, result.error, email)))
        return result

    def _deliver(self, result: RunResult, folder: Path, email: Email) -> RunResult:
        try:
            delivery = deliver(folder, email, is_backfill=result.is_backfill and not self.every_period)
        except Exception as error:
            return replace(result, error=as_error(error, result.source))
        shortfall = DeliveryError(*delivery.problems) if delivery.problems else None
        return replace(result, notes=tuple(delivery.lines()), error=shortfall)


def default_config() -> Config:
    """A config that gives only the default look, for when none could be loaded."""
    return pipeline.read_config({"title": "-", "datasets": {"-": "-"}, "outcome": "y", "models": {"-": "p"}})


def email_alone(source: Path) -> Email | None:
    """The `email` of a config that is wrong elsewhere, which can still say whom to tell."""
    try:
        tree = with_parents(as_mapping(read_tree(source, []), source), [], (source.resolve(),))
        return Email.model_validate(tree.get("email"))
    except (ReportgenError, ValueError):
        return None


def _tell_of_failure(result: RunResult, error: ReportgenError, email: Email) -> list[str]:
    if not email.on_failure:
        return []
    if not email.smtp:
        return ["Nobody was told of the failure: there is no email.smtp."]
    notice = email.model_copy(update={"to": email.on_failure, "cc": (), "bcc": ()})
    try:
        server = SmtpServer.of(email.smtp)
        sender = SmtpSender(notice, server, compose_message(notice, _failure_email(result, error.problems)))
    except ReportgenError as obstacle:
        return [f"Nobody was told of the failure: {obstacle}"]
    return [
        f"Told {each.address} of the failure."
        if each.state == "accepted"
        else f"Could not tell {each.address} of the failure: {each.reason}"
        for each in sender.deliver(notice.recipients)
    ]


def _failure_email(result: RunResult, problems: tuple[Problem, ...]) -> EmailContent:
    if result.config:
        with suppress(Exception):  # the user's own templates may be what failed
            return failure_email(result.config, result.name, result.period, problems)
    return failure_email(default_config(), result.name, result.period, problems)
