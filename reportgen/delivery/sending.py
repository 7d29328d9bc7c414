"""Send a built folder to those who are due it and have not had it, and record each one's state in delivery.json."""

import json
from collections.abc import Collection, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from email.message import EmailMessage
from functools import partial
from pathlib import Path
from typing import Any, Self

from pydantic import Field

from reportgen.bundle.folder import hold_lock, recover, replace_whole
from reportgen.bundle.manifest import UNREADABLE, StoredModel
from reportgen.config.email import Email
from reportgen.config.stored import read_results
from reportgen.delivery.message import VerifiedFolder, compose_message
from reportgen.delivery.news import corrects_a_status, is_news
from reportgen.delivery.smtp import MEGABYTE, RecipientState, SmtpRefusal, SmtpSender, SmtpServer, check_size
from reportgen.errors import ConfigError, DeliveryError, OutputError, Problem
from reportgen.writers.email import EMAIL, PICTURE, EmailContent

RECORD = "delivery.json"
VERSION = 1

DRAFT = "message.eml"
NO_SERVER = "Sending needs email.smtp. Add it to the config, then build again or use send --config CONFIG."
ASK = "It may have arrived. Ask, and if it did not, use reportgen send --resend-unknown."


class _DeliveryRecord(StoredModel):
    delivery_version: int = Field(le=VERSION)
    reports: dict[str, dict[str, RecipientState]]
    """By report id, since a folder can be built again, then by address in lower case."""


def read_states(folder: Path, report_id: str | None = None) -> dict[str, RecipientState]:
    """Each address's state for one report, or for whichever were sent from this folder."""
    reports = _read(folder).items()
    return {key: each for name, found in reports if report_id in (name, None) for key, each in found.items()}


def record_states(folder: Path, report_id: str, new: Sequence[RecipientState]) -> None:
    """Write new states to the disk. Call it only while holding the lock."""
    reports = _read(folder)
    reports.setdefault(report_id, {}).update({each.address.lower(): each for each in new})
    stored = _DeliveryRecord(delivery_version=VERSION, reports=reports)
    replace_whole(folder / RECORD, stored.model_dump_json(indent=1).encode() + b"\n")


def lock_folder(folder: Path) -> AbstractContextManager[None]:
    busy = Problem(str(folder), "is being sent by another process.", "Wait for it to end.")
    return hold_lock(folder / ".delivery.lock", busy)


def _read(folder: Path) -> dict[str, dict[str, RecipientState]]:
    try:
        return _DeliveryRecord.model_validate_json((folder / RECORD).read_bytes()).reports
    except FileNotFoundError:
        return {}
    except (OSError, ValueError):
        mend = "Restore it, or remove it to send to everyone again."
        raise OutputError(Problem(str(folder / RECORD), UNREADABLE, mend)) from None


@dataclass(frozen=True)
class Recipients:
    """Who is due a report, given what this and its period's earlier revisions have told them."""

    standing: dict[str, RecipientState]
    """For these figures, whichever revision carried them."""
    misinformed: frozenset[str]
    """Those who had, or may have had, figures that have since been restated."""

    @classmethod
    def of(cls, verified: VerifiedFolder) -> Self:
        standing = read_states(verified.folder, verified.manifest.report_id)
        misinformed = set[str]()
        is_restated = bool(verified.results.get("restated"))
        for folder in _earlier_revisions(verified):
            if is_restated:
                misinformed |= {key for key, each in read_states(folder).items() if each.state != "refused"}
            else:
                standing = read_states(folder) | standing
                is_restated = bool(read_results(folder, "archive").content["restated"])
        return cls(standing, frozenset(misinformed))

    def due(self, email: Email, with_news: Collection[str]) -> list[str]:
        """The addresses due the report. Even without news, a correction is owed and a begun delivery is finished."""
        owed = self.misinformed | set(self.standing)
        return [address for address in email.recipients if address in with_news or address.lower() in owed]


def _with_news(verified: VerifiedFolder, email: Email, is_backfill: bool) -> Sequence[str]:
    """The recipients to whom the report is news, under `email.when`. A corrected status is news in any period."""
    results = verified.results
    if corrects_a_status(results, email):
        return email.recipients
    if is_backfill:
        return ()
    if email.is_due_at(results["status"]):
        return email.recipients
    if email.when != "changed" and not (email.all_clear and results.get("all_clear")):
        return ()
    last = _last_sent(verified, email.recipients)
    return [each for each in email.recipients if is_news(results, last.get(each.lower()), email)]


def _last_sent(verified: VerifiedFolder, addresses: Sequence[str]) -> dict[str, dict[str, Any]]:
    """For each address, the results of the latest other report in the archive that it has had."""
    folder = verified.folder.resolve()
    if "archive" not in verified.results or folder.parent.name != verified.results["archive"]["period"]:
        return {}
    others = (each for each in folder.parents[1].glob("[0-9]*/r*") if each.name[1:].isdecimal() and each != folder)
    found: dict[str, dict[str, Any]] = {}
    wanted = {address.lower() for address in addresses}
    for other in sorted(others, key=lambda each: (each.parent.name, int(each.name[1:])), reverse=True):
        had = {key for key, each in read_states(other).items() if each.state == "accepted"} & (wanted - found.keys())
        if had and other.parent.name <= folder.parent.name:
            found |= dict.fromkeys(had, read_results(other, "archive").content)
    return found


def _earlier_revisions(verified: VerifiedFolder) -> list[Path]:
    """Newest first. A folder that was moved out of the archive has none."""
    folder = verified.folder.resolve()
    revision = verified.results.get("revision")
    if not revision or (folder.parent.name, folder.name) != (verified.results["archive"]["period"], f"r{revision}"):
        return []
    if (later := folder.with_name(f"r{revision + 1}")).is_dir():
        raise ConfigError(Problem(str(verified.folder), f"has been replaced by {later.name}.", "Send the newest one."))
    return [each for number in range(revision - 1, 0, -1) if (each := folder.with_name(f"r{number}")).is_dir()]


@dataclass(frozen=True)
class Delivery:
    """What came of sending a folder."""

    folder: Path
    receipts: tuple[RecipientState, ...] = ()
    """Where each recipient who is due the report now stands."""
    sent: tuple[str, ...] = ()
    """Those for whom the server accepted it this time."""
    eml: Path | None = None
    """The file written in place of sending."""
    unsent: tuple[str, ...] = ()
    """Those to whom that file would have gone."""
    held: str = ""
    """Why nobody is due it."""
    is_unsigned: bool = False
    has_server: bool = True
    levels: dict[str, "Delivery"] = field(default_factory=dict)
    """For the overview of a split, each level's own."""

    @property
    def problems(self) -> list[Problem]:
        """Who was not reached. The first problem names no address, since the overview of a run shows it."""
        short = [each for each in self.receipts if each.state != "accepted"]
        what = f"is not known to have reached {len(short)} of {len(self.receipts)} recipients."
        each = [Problem(r.address, f"{r.state}: {r.reason}", ASK if r.state == "unknown" else "") for r in short]
        return [Problem(str(self.folder), what), *each] if short else []

    def lines(self) -> Iterator[str]:
        """What happened, short of the problems."""
        if self.sent:
            yield f"Sent to {', '.join(self.sent)}."
        elif self.held:
            yield f"Nothing was sent: {self.held}."
        elif self.eml:
            yield f"Nothing was sent. It would go to {', '.join(self.unsent) or 'nobody new'}."
            yield "Leave out --dry-run to send it." if self.has_server else NO_SERVER
        elif not self.problems:
            yield "Nothing was sent: everyone who is due this report has had it."
        if self.eml:
            yield f"The message is in {self.eml}"


def require_complete(delivery: Delivery) -> Delivery:
    if delivery.is_unsigned and not delivery.eml:
        raise DeliveryError(Problem("email.once_signed", f"{delivery.held}.", "Sign it, and send again."))
    if delivery.problems:
        raise DeliveryError(*delivery.problems)
    return delivery


def deliver(
    folder: Path, email: Email | None, dry_run: bool = False, resend_unknown: bool = False, is_backfill: bool = False
) -> Delivery:
    """As `send`, but a shortfall is returned."""
    recover(folder)
    verified = VerifiedFolder.read(folder)
    email = email or Email.model_validate(verified.config["email"])
    with lock_folder(folder):
        recipients = Recipients.of(verified)
        due = recipients.due(email, _with_news(verified, email, is_backfill))
        delivery = _check_holds(verified, email, is_backfill, due)
        settled = ("accepted",) if resend_unknown else ("accepted", "unknown")
        served = {key for key, each in recipients.standing.items() if each.state in settled}
        addresses = [address for address in due if address.lower() not in served]
        if delivery.held and not dry_run:
            return delivery
        message = partial(_message, verified, email, bool(recipients.misinformed))
        if dry_run or email.smtp is None:
            eml = _write_draft(folder / DRAFT, message(), email)
            return replace(delivery, eml=eml, unsent=tuple(addresses), has_server=email.smtp is not None)
        keep = partial(record_states, folder, verified.manifest.report_id)
        new = SmtpSender(email, SmtpServer.of(email.smtp), message(), keep).deliver(addresses) if addresses else []
    standing = recipients.standing | {each.address.lower(): each for each in new}
    sent = tuple(each.address for each in new if each.state == "accepted")
    return Delivery(folder, tuple(standing[address.lower()] for address in due), sent)


def _check_holds(verified: VerifiedFolder, email: Email, is_backfill: bool, due: list[str]) -> Delivery:
    if not due and is_backfill:
        return Delivery(verified.folder, held="an earlier period is sent only with --email all")
    if not due and email.when == "changed":
        return Delivery(
            verified.folder, held="nothing has changed since the last report sent, and email.when is changed"
        )
    if not due:
        status = verified.results["status"].replace("_", " ")
        return Delivery(verified.folder, held=f"the status is {status}, and email.when is {email.when}")
    if email.once_signed and (awaited := verified.awaited()):
        return Delivery(verified.folder, held=f"the report is not yet signed as {', '.join(awaited)}", is_unsigned=True)
    return Delivery(verified.folder)


def _message(verified: VerifiedFolder, email: Email, is_correction: bool) -> EmailMessage:
    attachments = [verified.attachment(form) for form in dict.fromkeys(email.attach)]
    content = EmailContent(**json.loads(verified.files[EMAIL])["correction" if is_correction else "first"])
    return compose_message(email, content, verified.files.get(PICTURE), attachments)


def _write_draft(file: Path, message: EmailMessage, email: Email) -> Path:
    message["X-Unsent"] = "1"  # Outlook then opens it ready to send
    data = message.as_bytes()
    try:
        check_size(len(data), email.max_mb * MEGABYTE, "email.max_mb")
    except SmtpRefusal as refusal:
        raise DeliveryError(Problem(str(file.parent), str(refusal))) from None
    replace_whole(file, data)
    return file
