"""TLS 1.3, and whom a client's certificate names."""

import ssl
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from cryptography import x509

from fabricgen.daemon.api.settings import Settings
from fabricgen.daemon.callers import Denied
from fabricgen.diagnostics import CannotRun

_END_OF_LIST = b"-----END X509 CRL-----"


class Tls:
    """`context` listens, and hands each new connection to the one that was loaded last."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._read = self._contents()
        self._latest, self._revoked = self._load()
        self.context = self._latest
        self.context.sni_callback = lambda connection, name, _: setattr(connection, "context", self._latest)

    def _contents(self) -> list[bytes]:
        given = self._settings
        try:
            names = (given.tls_cert, given.tls_key, given.client_ca, given.client_crl)
            return [Path(name).read_bytes() if name else b"" for name in names]
        except OSError as error:
            raise CannotRun(f"cannot read {error.filename}: {error.strerror}") from None

    def _load(self) -> tuple[ssl.SSLContext, frozenset[int]]:
        given, context = self._settings, ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.minimum_version = ssl.TLSVersion.TLSv1_3
        # A resumed session would not be checked against an authority that has since been replaced.
        context.num_tickets = 0
        fault = f"{given.tls_cert} and {given.tls_key} are not a certificate and its unencrypted key, in PEM"
        try:
            context.load_cert_chain(given.tls_cert or "", given.tls_key, password="")
            if given.client_ca:
                fault = f"{given.client_ca} holds no certificate in PEM"
                context.load_verify_locations(given.client_ca)
                context.verify_mode = ssl.CERT_OPTIONAL
            fault = f"{given.client_crl} is not a certificate revocation list in PEM"
            blocks = self._read[-1].split(_END_OF_LIST)[:-1] or [b""] if given.client_crl else []
            lists = [x509.load_pem_x509_crl(block + _END_OF_LIST) for block in blocks]
        except (OSError, ValueError):
            raise CannotRun(fault) from None
        return context, frozenset(entry.serial_number for one in lists for entry in one)

    def reload(self) -> bool:
        """Whether the files have changed. If they are bad it raises, once, and the old ones stay."""
        if (contents := self._contents()) == self._read:
            return False
        self._read = contents
        self._latest, self._revoked = self._load()
        return True

    def holder(self, certificate: Mapping[str, Any], now: float) -> tuple[str, set[str]]:
        """The person and their groups. A connection can outlive its certificate, so each request asks."""
        fields = [field for part in certificate["subject"] for field in part]
        names = [value for name, value in fields if name == "commonName"]
        if int(certificate["serialNumber"], 16) in self._revoked:
            raise Denied(401, "unauthenticated", "the certificate is revoked")
        if now > ssl.cert_time_to_seconds(certificate["notAfter"]):
            raise Denied(401, "unauthenticated", "the certificate is expired")
        if len(names) != 1:
            raise Denied(401, "unauthenticated", "the certificate must have one common name (CN): the person's")
        return names[0], {value for name, value in fields if name == "organizationName"}
