"""Connect and log in to a mail server. A connection that cannot be secured is never used."""

import os
import smtplib
import ssl
from base64 import b64encode
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from typing import Self

from reportgen.config.email import PORTS, Smtp
from reportgen.errors import ConfigError, Problem


class Refusal(Exception):
    """The server has certainly not taken the message."""

    def __init__(self, reason: str, is_temporary: bool = False) -> None:
        super().__init__(reason)
        self.is_temporary = is_temporary


@dataclass(frozen=True)
class Server:
    smtp: Smtp
    context: ssl.SSLContext
    secret: str = field(repr=False)

    @classmethod
    def of(cls, smtp: Smtp) -> Self:
        secret = os.environ.get(smtp.secret_env, "") if smtp.secret_env else ""
        if smtp.secret_env and not secret:
            key = "password_env" if smtp.password_env else "token_env"
            what = f"names the variable {smtp.secret_env}, which is not set."
            raise ConfigError(Problem(f"email.smtp.{key}", what, "Set it where reportgen runs."))
        try:
            return cls(smtp, ssl.create_default_context(cafile=smtp.ca_file), secret)
        except OSError:
            what = f"{smtp.ca_file} cannot be read as certificates."
            raise ConfigError(Problem("email.smtp.ca_file", what, "Name a PEM file.")) from None

    @contextmanager
    def session(self) -> Iterator[smtplib.SMTP]:
        """Whatever goes wrong on the wire leaves it as a `Refusal`."""
        try:
            with closing(self._connected()) as client:
                client.ehlo_or_helo_if_needed()
                if self.smtp.security == "starttls":
                    self._secure(client)
                if self.smtp.user:
                    self._log_in(client, self.smtp.user)
                yield client
                with suppress(OSError):
                    client.quit()
        except OSError as error:
            raise self._explained(error) from None

    def refusal(self, code: int, reply: bytes | str, mend: str = "") -> Refusal:
        return Refusal(f"the server said {code} {self.quoted(reply)}. {mend}".strip(), code < 500)

    def quoted(self, reply: object) -> str:
        """On one line, and without the secret, should the server repeat it."""
        text = reply.decode(errors="replace") if isinstance(reply, bytes) else str(reply)
        for secret in (*self._logins(self.smtp.user or "").values(), [self.secret]) if self.secret else ():
            text = text.replace(secret[-1], "(secret)")
        return " ".join("".join(char if char.isprintable() else " " for char in text).split())[:300].rstrip(".")

    def _connected(self) -> smtplib.SMTP:
        host, port = self.smtp.host, self.smtp.port or PORTS[self.smtp.security]
        if self.smtp.security == "tls":
            return smtplib.SMTP_SSL(host, port, timeout=self.smtp.timeout, context=self.context)
        return smtplib.SMTP(host, port, timeout=self.smtp.timeout)

    def _secure(self, client: smtplib.SMTP) -> None:
        if not client.has_extn("starttls"):
            raise Refusal("the server does not offer STARTTLS. Check email.smtp.port and email.smtp.security.")
        client.starttls(context=self.context)
        client.ehlo()

    def _logins(self, user: str) -> dict[str, list[str]]:
        """What each mechanism sends. smtplib's own login takes only ASCII."""
        if self.smtp.token_env:
            return {"XOAUTH2": [_encoded(f"user={user}\1auth=Bearer {self.secret}\1\1")]}
        return {"PLAIN": [_encoded(f"\0{user}\0{self.secret}")], "LOGIN": [_encoded(user), _encoded(self.secret)]}

    def _log_in(self, client: smtplib.SMTP, user: str) -> None:
        logins, offered = self._logins(user), client.esmtp_features.get("auth", "").upper().split()
        mechanism = next((name for name in logins if name in offered), None)
        if mechanism is None:
            others = self.quoted(", ".join(offered)) or "none"
            raise Refusal(f"the server offers no {' or '.join(logins)} login (it has: {others}). Check email.smtp.")
        code, reply = client.docmd("AUTH", mechanism)
        for answer in (*logins[mechanism], ""):  # XOAUTH2 gives its refusal only after an empty line
            if code == 334:
                code, reply = client.docmd(answer)
        if code != 235:
            raise self.refusal(code, reply, f"Check email.smtp.user and the variable {self.smtp.secret_env}.")

    def _explained(self, error: OSError) -> Refusal:
        if isinstance(error, smtplib.SMTPResponseException):
            return self.refusal(error.smtp_code, error.smtp_error)
        if isinstance(error, ssl.SSLCertVerificationError):
            mend = "Check email.smtp.host, or name its authority in email.smtp.ca_file."
            return Refusal(f"the server's certificate is not trusted: {self.quoted(error.verify_message)}. {mend}")
        if isinstance(error, ssl.SSLError) and not isinstance(error, ssl.SSLEOFError):
            return Refusal(f"TLS failed: {error.reason}. Check email.smtp.port and email.smtp.security.")
        what = f"the connection to {self.smtp.host} failed: {self.quoted(error.strerror or error)}."
        return Refusal(f"{what} Check email.smtp.host, port and security.", is_temporary=True)


def _encoded(text: str) -> str:
    return b64encode(text.encode(errors="surrogateescape")).decode()
