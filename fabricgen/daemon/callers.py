"""Who asks something of the daemon, and how they are refused."""

from dataclasses import dataclass
from typing import Any, Literal

Role = Literal["user", "operator", "auditor"]


@dataclass(frozen=True)
class Caller:
    """A user sees its tenant's jobs. An auditor sees all and changes nothing; an operator also drains and cancels."""

    person: str
    tenant: str | None
    role: Role = "user"

    def sees(self, tenant: str) -> bool:
        return self.role != "user" or tenant == self.tenant

    def must_operate(self, what: str) -> None:
        if self.role != "operator":
            raise Denied(403, "forbidden", f"only an operator may {what}")

    def must_oversee(self, what: str) -> None:
        if self.role == "user":
            raise Denied(403, "forbidden", f"only an auditor or an operator may {what}")


class Denied(Exception):
    """`status` is HTTP's, and `code` a word that never changes."""

    def __init__(self, status: int, code: str, message: str, **more: Any) -> None:
        super().__init__(message)
        self.status, self.code, self.more = status, code, more
