"""JWTs from an OpenID Connect issuer."""

import http.client
import json
import logging
import threading
import urllib.request
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import jwt

from fabricgen.daemon.api.settings import Settings, is_loopback
from fabricgen.daemon.callers import Denied
from fabricgen.diagnostics import CannotRun, quoted

logger = logging.getLogger("fabricgen.daemon")

_ALGORITHMS = ("RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA")
_FRESH = 300.0
_BETWEEN_TRIES = 10.0
_SKEW = 30
_WHY: dict[type[Exception], str] = {
    jwt.ExpiredSignatureError: "is expired",
    jwt.ImmatureSignatureError: "is not yet valid",
    jwt.InvalidAudienceError: "is for another audience",
    jwt.InvalidIssuerError: "is from another issuer",
    jwt.MissingRequiredClaimError: "lacks `exp`, `iss` or `aud`",
}


class _NoRedirect(urllib.request.HTTPRedirectHandler):
    """One could lead from HTTPS to plain HTTP."""

    def redirect_request(self, *given: Any) -> None:
        return None


def _refusal(why: str) -> Denied:
    return Denied(401, "unauthenticated", f"the token {why}")


class Oidc:
    """An issuer that is away at the start does not keep the daemon from serving those with other credentials."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._source = settings, settings.oidc_jwks or ""
        self._keys: list[jwt.PyJWK] = []
        self._tried, self._turn = -_FRESH, threading.Lock()
        if "://" not in self._source:
            self._keys = self._fetch()
            return
        with suppress(ValueError):
            url = urlsplit(self._source)
            if url.scheme == "https" or (url.scheme == "http" and is_loopback(url.hostname or "")):
                return
        raise CannotRun("--oidc-jwks takes a file or an https URL; plain HTTP is for loopback only")

    def _fetch(self) -> list[jwt.PyJWK]:
        try:
            if "://" in self._source:
                proxies = urllib.request.ProxyHandler(None if self._source.startswith("https:") else {})
                with urllib.request.build_opener(_NoRedirect, proxies).open(self._source, timeout=5) as answer:
                    content = answer.read(2**20)
            else:
                content = Path(self._source).read_bytes()
            signing = [one for one in json.loads(content)["keys"] if one.get("use", "sig") == "sig"]
            keys = [key for key in jwt.PyJWKSet(signing).keys if key.algorithm_name in _ALGORITHMS]
        except (OSError, http.client.HTTPException) as error:
            raise CannotRun(f"cannot read the issuer's keys from {self._source}: {error}") from None
        except (ValueError, LookupError, TypeError, AttributeError, jwt.PyJWTError):
            keys = []
        if not keys:
            raise CannotRun(f"{self._source} is not a JWKS with a public signing key")
        return keys

    def refresh(self, now: float, older_than: float = 0.0) -> None:
        """While there are keys, no request waits for another's fetch, and a failed fetch keeps them."""
        if self._turn.acquire(blocking=not self._keys):
            try:
                if not 0 <= now - self._tried < older_than:
                    self._tried = now
                    self._keys = self._fetch()
            except CannotRun as error:
                logger.error("the issuer's keys cannot be read", extra={"error": str(error)})
            finally:
                self._turn.release()

    def _claims(self, token: str, now: float) -> dict[str, Any]:
        id, given = jwt.get_unverified_header(token).get("kid"), self._settings
        self.refresh(now, _FRESH if any(id in (None, key.key_id) for key in self._keys) else _BETWEEN_TRIES)
        if not self._keys:
            raise Denied(503, "unavailable", "the issuer's keys cannot be read")
        for key in (key for key in self._keys if id in (None, key.key_id)):
            with suppress(jwt.InvalidSignatureError, jwt.InvalidAlgorithmError):
                return jwt.decode(
                    token,
                    key.key,
                    [key.algorithm_name],
                    {"require": ["exp", "iss", "aud"]},
                    audience=given.oidc_audience,
                    issuer=[given.oidc_issuer or ""],
                    leeway=_SKEW,
                )
        raise _refusal("is not signed by a key of the issuer")

    def holder(self, token: str, now: float) -> tuple[str, set[str]]:
        """The person and their groups."""
        try:
            claims = self._claims(token, now)
        except (jwt.PyJWTError, ValueError, TypeError) as error:
            raise _refusal(_WHY.get(type(error), "is neither this daemon's nor a JWT")) from None
        claim = self._settings.oidc_user_claim
        person, groups = claims.get(claim), claims.get(self._settings.oidc_groups_claim, [])
        if not isinstance(person, str) or not person.strip():
            raise _refusal(f"has no {quoted(claim)}, which names the person")
        if claim == "email" and claims.get("email_verified", True) not in (True, "true"):
            raise _refusal("has an email address that is not verified")
        return person, {one for one in (groups if isinstance(groups, list) else [groups]) if isinstance(one, str)}
