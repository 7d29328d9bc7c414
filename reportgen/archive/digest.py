"""The digest: the overview as one email, in which each recipient sees the models whose configs name them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import partial
from pathlib import Path

from pydantic import Field

from reportgen.archive.notices import default_config, email_alone
from reportgen.archive.periods import frequency_of
from reportgen.archive.run import LOCK_WAIT, RunResult, locked, log
from reportgen.bundle.folder import replace_whole
from reportgen.bundle.manifest import UNREADABLE, StoredModel, sha256
from reportgen.config.email import Email, mailbox
from reportgen.delivery.message import compose_message
from reportgen.delivery.smtp import RecipientState, SmtpSender, SmtpServer
from reportgen.errors import DeliveryError, OutputError, Problem
from reportgen.metrics.periods import Frequency, Period
from reportgen.render.report import as_json
from reportgen.writers.email import digest_email
from reportgen.writers.overview import Overview, OverviewRow

RECORD = "digest.json"
VERSION = 1


class _DigestRecord(StoredModel):
    digest_version: int = Field(le=VERSION)
    readers: dict[str, list[str]]
    """By model, the mailboxes that its config named when it last ran."""
    sent: dict[str, str]
    """By mailbox, a hash of the last digest that it had, or may have had."""


@dataclass(frozen=True)
class _Reader:
    """One address, and the first config that names it, which gives the server, the brand and the language."""

    address: str
    email: Email
    result: RunResult


@dataclass
class Digest:
    """The digests of one run. Each is sent once a period, and again only if what it says has changed."""

    results: Sequence[RunResult]
    root: Path
    today: date
    _readers: dict[str, _Reader] = field(default_factory=dict)
    _by_model: dict[str, list[str]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for result in sorted(self.results, key=lambda each: each.revision is None):
            config = result.whole or result.config
            email = config.email if config else email_alone(result.source)
            if email or result.config:
                self._by_model[result.name] = []
            for address in email.digest if email else ():
                assert email is not None
                self._readers.setdefault(mailbox(address).lower(), _Reader(address, email, result))
                self._by_model[result.name].append(mailbox(address).lower())

    @property
    def is_wanted(self) -> bool:
        return bool(self._readers)

    def send(self, lines: Sequence[OverviewRow]) -> list[str]:
        """Say who was sent it. Raises `DeliveryError` once all have been tried, if any was not reached."""
        states: list[RecipientState] = []
        with locked(self.root, LOCK_WAIT):
            record = self._read_record()
            record.readers.update(self._by_model)
            self._keep(record, "", ())
            groups: dict[tuple[str, Path], list[_Reader]] = defaultdict(list)
            shown = {}
            for box, reader in self._readers.items():
                own = [line for line in lines if box in record.readers.get(line.name, ())]
                key = self._hash(own, reader)
                shown[key] = own
                if own and record.sent.get(box) != key:
                    groups[key, reader.result.source].append(reader)
            for (key, _), readers in groups.items():
                states += self._deliver(readers, shown[key], record, key)
        notes = [f"Sent the digest to {each.address}." for each in states if each.state == "accepted"]
        problems = [
            Problem(each.address, f"is not known to have had the digest. {each.state.capitalize()}: {each.reason}")
            for each in states
            if each.state != "accepted"
        ]
        log(self.root, "\n".join(f"email: {each}" for each in (*notes, *problems)))
        if problems:
            raise DeliveryError(*problems)
        return notes

    def _hash(self, lines: Sequence[OverviewRow], reader: _Reader) -> str:
        """It takes in today's period, so that a job that lives is heard from even when its data stand still."""
        config = reader.result.config
        frequency: Frequency = "weekly" if config and frequency_of(config) == "weekly" else "monthly"
        said = [[each.name, each.period, each.status, each.finding, each.value] for each in lines]
        return sha256(as_json([str(Period.containing(self.today, frequency)), said]))

    def _deliver(
        self, readers: Sequence[_Reader], lines: Sequence[OverviewRow], record: _DigestRecord, key: str
    ) -> list[RecipientState]:
        first = readers[0]
        email = first.email.model_copy(update={"to": tuple(each.address for each in readers), "cc": (), "bcc": ()})
        assert email.smtp is not None
        config = (first.result.revision and first.result.config) or default_config()
        message = compose_message(email, digest_email(Overview(config, lines, self.today)))
        sender = SmtpSender(email, SmtpServer.of(email.smtp), message, partial(self._keep, record, key))
        return sender.deliver(email.recipients)

    def _keep(self, record: _DigestRecord, key: str, states: Sequence[RecipientState]) -> None:
        for each in states:
            record.sent[each.address.lower()] = key if each.state in ("accepted", "unknown") else ""
        replace_whole(self.root / RECORD, record.model_dump_json(indent=1).encode() + b"\n")

    def _read_record(self) -> _DigestRecord:
        try:
            return _DigestRecord.model_validate_json((self.root / RECORD).read_bytes())
        except FileNotFoundError:
            return _DigestRecord(digest_version=VERSION, readers={}, sent={})
        except (OSError, ValueError):
            raise OutputError(Problem(str(self.root / RECORD), UNREADABLE, "Remove it to send again.")) from None
