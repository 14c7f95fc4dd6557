"""Bearer tokens. Only a hash of each is kept, and any replica sees a revocation at once."""

import hashlib
import secrets
from typing import Any

from fabricgen.audit import log
from fabricgen.daemon.callers import Caller, Denied, Role
from fabricgen.database import Database

PREFIX = "fgt_"


def _hashed(secret: str) -> str:
    """A secret has 256 random bits, so a slow hash would add nothing."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def create(database: Database, now: float, person: str, tenant: str | None, role: Role, ttl: float) -> dict[str, Any]:
    id, secret = secrets.token_hex(6), PREFIX + secrets.token_urlsafe(32)
    about = {"id": id, "person": person, "tenant": tenant, "role": role, "expires": log.timestamp(now + ttl)}
    with database.write() as tx:
        values = (id, _hashed(secret), person, tenant, role, now, now + ttl)
        tx.run("INSERT INTO tokens VALUES (?, ?, ?, ?, ?, ?, ?, NULL)", *values)
        log.append(tx, now, "token_issued", about)
    return about | {"token": secret}


def revoke(database: Database, now: float, id: str) -> bool:
    """Whether there is such a token."""
    with database.write() as tx:
        row = tx.row("SELECT person, tenant, role, revoked FROM tokens WHERE id = ?", id)
        if row and row[3] is None:
            tx.run("UPDATE tokens SET revoked = ? WHERE id = ?", now, id)
            log.append(tx, now, "token_revoked", {"id": id, "person": row[0], "tenant": row[1], "role": row[2]})
    return bool(row)


def _status(now: float, expires: float, revoked: float | None) -> str:
    return "revoked" if revoked is not None else "expired" if now >= expires else "valid"


def listing(database: Database, now: float) -> list[dict[str, Any]]:
    with database.read() as tx:
        rows = tx.rows("SELECT id, person, tenant, role, created, expires, revoked FROM tokens ORDER BY created, id")
    return [
        {"id": id, "person": person, "tenant": tenant, "role": role}
        | {"created": log.timestamp(made), "expires": log.timestamp(ends), "status": _status(now, ends, revoked)}
        for id, person, tenant, role, made, ends, revoked in rows
    ]


def holder(database: Database, now: float, secret: str) -> Caller:
    with database.read() as tx:
        row = tx.row("SELECT person, tenant, role, expires, revoked FROM tokens WHERE hash = ?", _hashed(secret))
    status = _status(now, *row[3:]) if row else "unknown"
    if status != "valid":
        raise Denied(401, "unauthenticated", f"the token is {status}; `fabricgen token` makes a new one")
    return Caller(*row[:3])
