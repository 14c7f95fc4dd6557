"""A certificate authority of the test's own."""

import ipaddress
import ssl
from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import NameOID

PEM = serialization.Encoding.PEM


class Authority:
    def __init__(self, folder, name):
        self.folder, self.key = folder, ec.generate_private_key(ec.SECP256R1())
        self.name = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, name)])
        self.file, self.serials = self._write(name, self.name, self.key, True)[0], {}

    def _write(self, name, subject, key, authority):
        now, serial = datetime.now(UTC), x509.random_serial_number()
        made = x509.CertificateBuilder(self.name, subject, key.public_key(), serial)
        made = made.not_valid_before(now - timedelta(1)).not_valid_after(now + timedelta(1))
        for extension in (
            x509.BasicConstraints(authority, None),
            x509.KeyUsage(True, False, False, False, False, authority, authority, False, False),
            x509.SubjectKeyIdentifier.from_public_key(key.public_key()),
            x509.AuthorityKeyIdentifier.from_issuer_public_key(self.key.public_key()),
            x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]),
        ):
            made = made.add_extension(extension, isinstance(extension, x509.BasicConstraints))
        files = self.folder / f"{name}.crt", self.folder / f"{name}.key"
        files[0].write_bytes(made.sign(self.key, hashes.SHA256()).public_bytes(PEM))
        files[1].write_bytes(key.private_bytes(PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()))
        return *files, serial

    def issue(self, person, *groups):
        fields = [(NameOID.COMMON_NAME, person), *((NameOID.ORGANIZATION_NAME, group) for group in groups)]
        subject = x509.Name([x509.NameAttribute(*field) for field in fields])
        *files, self.serials[person] = self._write(person, subject, ec.generate_private_key(ec.SECP256R1()), False)
        return files

    def revoke(self, *people):
        now, file = datetime.now(UTC), self.folder / "revoked.pem"
        made = x509.CertificateRevocationListBuilder().issuer_name(self.name).last_update(now)
        for person in people:
            made = made.add_revoked_certificate(x509.RevokedCertificateBuilder(self.serials[person], now).build())
        file.write_bytes(made.next_update(now + timedelta(1)).sign(self.key, hashes.SHA256()).public_bytes(PEM))
        return file

    def client(self, *files):
        context = ssl.create_default_context(cafile=self.file)
        if files:
            context.load_cert_chain(*files)
        return context
