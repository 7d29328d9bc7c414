"""Hand one message to the server, trying again only where that cannot deliver it twice."""

import smtplib
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from email.message import EmailMessage
from functools import cached_property

from reportgen.config.email import Email, mailbox
from reportgen.delivery.record import Receipt, State
from reportgen.delivery.server import Refusal, Server

MEGABYTE = 1_000_000
INTERRUPTED = "the sending stopped before the server answered."


@dataclass
class Courier:
    email: Email
    server: Server
    message: EmailMessage
    keep: Callable[[Sequence[Receipt]], None] = lambda receipts: None
    """Told of every change, before the next step is taken."""
    receipts: dict[str, Receipt] = field(default_factory=dict)
    _deferred: list[str] = field(default_factory=list)

    def deliver(self, boxes: Sequence[str]) -> list[Receipt]:
        self._deferred = list(boxes)
        for number in range(self.server.smtp.retries + 1):
            if number and self._deferred:
                time.sleep(self.server.smtp.retry_wait * 2 ** (number - 1))
            if self._deferred:
                waiting, self._deferred = self._deferred, []
                self._attempt(waiting)
        return [self.receipts[box] for box in boxes]

    @cached_property
    def _data(self) -> bytes:
        return self.message.as_bytes()

    def _attempt(self, waiting: list[str]) -> None:
        try:
            check_size(len(self._data), self.email.max_mb * MEGABYTE, "email.max_mb")
            with self.server.session() as client:
                self._announce(client)
                for box in tuple(waiting):
                    code, reply = client.rcpt(box)
                    if code not in (250, 251):
                        waiting.remove(box)
                        self._refuse([box], self.server.refusal(code, reply))
                if waiting:
                    self._hand_over(client, waiting)
        except Refusal as refusal:
            self._refuse(waiting, refusal)

    def _announce(self, client: smtplib.SMTP) -> None:
        limit = client.esmtp_features.get("size", "")
        if limit.isdecimal() and int(limit):
            check_size(len(self._data), int(limit), "the server")
        code, reply = client.mail(mailbox(self.email.sender), [f"SIZE={len(self._data)}"] if limit else [])
        if code != 250:
            raise self.server.refusal(code, reply, "Check email.from and the login.")

    def _hand_over(self, client: smtplib.SMTP, boxes: list[str]) -> None:
        """From here until the server answers, it may have the message."""
        self._note(boxes, "unknown", INTERRUPTED)
        try:
            code, reply = client.data(self._data)
        except smtplib.SMTPDataError:  # it declined to be sent the message at all
            raise
        except OSError as error:
            self._note(boxes, "unknown", f"the server did not answer the message: {self.server.quoted(error)}.")
            return
        if code >= 400:
            raise self.server.refusal(code, reply)
        self._note(boxes, "accepted" if code == 250 else "unknown", str(self.server.refusal(code, reply)))

    def _refuse(self, boxes: list[str], refusal: Refusal) -> None:
        self._note(boxes, "refused", str(refusal))
        if refusal.is_temporary:
            self._deferred += boxes

    def _note(self, boxes: list[str], state: State, reason: str) -> None:
        name = str(self.message["Message-ID"])
        new = [Receipt(address=box, state=state, reason=reason, message_id=name) for box in boxes]
        self.keep(new)
        self.receipts |= {each.address: each for each in new}


def check_size(size: int, limit: float, whose: str) -> None:
    if size > limit:
        what = f"the message is {size / MEGABYTE:.3g} MB, and {whose} allows {limit / MEGABYTE:.3g} MB."
        raise Refusal(f"{what} Attach less, with email.attach.")
