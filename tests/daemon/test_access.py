import json
import ssl
import threading
import time
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, HTTPServer

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import ec, rsa

from tests.daemon.authority import Authority
from tests.daemon.served import JOB, Served
from tests.daemon.support import HARBOUR, Rig
from tests.support import cli

SPEC = (
    HARBOUR.read_text()
    .replace("  imaging:\n", "  imaging:\n    groups: [radiology]\n")
    .replace("  clinic:\n", "  clinic:\n    groups: [wards]\n")
)
ROLES = {"operator_group": "sre", "auditor_group": "audit"}


@pytest.fixture
def rig(tmp_path):
    return Rig(tmp_path, SPEC, datetime.now(UTC))


def who(api, *given, **more):
    reply = api.call("GET", "/v1/whoami", *given, **more)
    return tuple(reply.json.values()) if reply.status == 200 else (reply.status, reply.json["message"])


def test_a_token_is_kept_as_a_hash_and_expires_or_is_revoked(rig):
    state = ("--state", rig.state)
    short = cli("token", *state, "--tenant", "imaging", "--user", "ada", "--ttl", "1h").out.strip()
    made = cli("token", "create", *state, "--role", "auditor", "--user", "eve", "--format", "json").json
    with Served(rig) as api:
        assert (who(api, short), who(api, made["token"])) == (("ada", "imaging", "user"), ("eve", None, "auditor"))
        rig.now += 3700
        assert (
            cli("token", *state, "revoke", made["id"]).status == cli("token", "revoke", made["id"], *state).status == 0
        )
        for token, word in ((short, "expired"), (made["token"], "revoked"), ("fgt_other", "unknown"), (None, "Bearer")):
            status, message = who(api, token)
            assert status == 401 and word in message
    assert [one["status"] for one in cli("token", "list", *state, "--format", "json").json["tokens"]] == [
        "valid",
        "revoked",
    ]
    assert [one["kind"] for one in rig.audit()[1:]] == ["token_issued", "token_issued", "token_revoked"]
    assert not any(short.encode() in path.read_bytes() for path in rig.state.iterdir())
    assert cli("token", "revoke", "nothing", *state).status == 1
    assert "did you mean `imaging`" in cli("token", *state, "--tenant", "imagng", "--user", "ada").err


@pytest.mark.parametrize(
    "flags", ["--user a", "--tenant t", "--user a --tenant t --ttl 0", "--user a --ttl soon", "list"]
)
def test_a_token_command_that_makes_no_sense_leaves_nothing(tmp_path, flags):
    ran = cli("token", "--state", tmp_path / "state", *flags.split())
    assert (ran.status, ran.out, list(tmp_path.iterdir())) == (2, "", [])


@pytest.fixture
def secured(rig):
    ca = Authority(rig.folder, "ca")
    cert, key = ca.issue("server")
    with Served(
        rig, ca.client(), tls_cert=cert, tls_key=key, client_ca=ca.file, client_crl=ca.revoke(), **ROLES
    ) as api:
        yield api, ca


def test_a_certificate_names_the_person_and_the_tenant(secured):
    api, ca = secured
    for groups, expected in {
        ("imaging",): ("ada", "imaging", "user"),
        ("wards",): ("ada", "clinic", "user"),
        ("sre", "audit"): ("ada", None, "operator"),
        ("visitors",): (403, "`ada` is in no group that a tenant's `groups` names"),
    }.items():
        assert who(api, tls=ca.client(*ca.issue("ada", *groups))) == expected
    assert who(api)[0] == 401 and api.call("GET", "/healthz").status == 200
    assert who(api, api.token(person="bob"), tls=ca.client(*ca.issue("proxy", "sre"))) == ("bob", "imaging", "user")

    cert, key = ca.issue("ada", "imaging", "clinic")
    flags = ("--server", api.url, "--cert", cert, "--key", key, "--gpus", 1, "-t", "1h", "--tag", "project=x")
    assert "certificate verify failed" in cli("submit", *flags).err
    assert "choose one with --tenant" in cli("submit", *flags, "--ca", ca.file).err
    assert api.rig.job(cli("submit", *flags, "--ca", ca.file, "--tenant", "clinic").out.strip())["tenant"] == "clinic"


def test_old_tls_and_another_authoritys_certificate_get_no_answer(secured):
    api, ca = secured
    old = ca.client()
    old.maximum_version = ssl.TLSVersion.TLSv1_2
    for context in (old, ca.client(*Authority(ca.folder, "other").issue("ada", "sre"))):
        with pytest.raises(OSError):
            api.call("GET", "/healthz", tls=context)


def test_revocation_and_expiry_reach_a_connection_that_is_open(secured):
    api, ca = secured
    with closing(api.connect(ca.client(*ca.issue("ada", "imaging")))) as connection:

        def ask():
            connection.request("GET", "/v1/whoami")
            return json.load(connection.getresponse()).get("message")

        assert ask() is None
        api.rig.now += 2 * 86400
        assert ask() == "the certificate is expired"
        ca.revoke("ada")
        api.api.reload()
        assert ask() == "the certificate is revoked"


def test_a_renewed_certificate_is_taken_and_a_broken_one_is_not(secured, caplog):
    api, ca = secured

    def serial():
        with closing(api.connect()) as connection:
            connection.connect()
            return int(connection.sock.getpeercert()["serialNumber"], 16)

    cert, _ = ca.issue("server")
    api.api.reload(everything=False)
    assert serial() == ca.serials["server"]
    assert who(api, tls=ca.client(*ca.issue("ada", "imaging"))) == ("ada", "imaging", "user")
    cert.write_text("half written")
    api.api.reload(everything=False)
    assert serial() == ca.serials["server"] and "the old ones stay" in caplog.text


ISSUER = {"oidc_issuer": "https://id.example", "oidc_audience": "fabric", **ROLES}


def signed(key, id="one", algorithm="ES256", **claims):
    usual = {"iss": "https://id.example", "aud": "fabric", "exp": time.time() + 600, "sub": "ada"}
    given = usual | {"groups": ["radiology"]} | claims
    return jwt.encode({name: one for name, one in given.items() if one is not None}, key, algorithm, {"kid": id})


def key_set(**keys):
    def public(key):
        kind = "RS256" if isinstance(key, rsa.RSAPrivateKey) else "ES256"
        return jwt.get_algorithm_by_name(kind).to_jwk(key.public_key(), as_dict=True)

    return json.dumps({"keys": [public(key) | {"kid": id} for id, key in keys.items()]})


def test_only_a_sound_jwt_of_the_issuer_is_taken(rig):
    key, other = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
    large = rsa.generate_private_key(65537, 2048)
    (rig.folder / "jwks.json").write_text(key_set(one=key, large=large))
    with Served(rig, oidc_jwks=rig.folder / "jwks.json", **ISSUER) as api:
        assert who(api, signed(key)) == who(api, signed(large, "large", "RS256")) == ("ada", "imaging", "user")
        assert who(api, signed(key, groups="audit", aud=["mail", "fabric"])) == ("ada", None, "auditor")
        assert who(api, signed(key, groups=["imaging"]))[0] == 403
        assert who(api, api.token(person="bob")) == ("bob", "imaging", "user")
        for token, words in {
            signed(key, exp=time.time() - 120): "expired",
            signed(key, nbf=time.time() + 120): "not yet valid",
            signed(key, exp=None): "lacks",
            signed(key, aud="mail"): "another audience",
            signed(key, iss="https://id"): "another issuer",
            signed(key, sub=None): "has no `sub`",
            signed(other): "not signed",
            signed(key, "unknown"): "not signed",
            signed(None, algorithm="none"): "not signed",
            signed("s" * 32, algorithm="HS256"): "not signed",
            "a.b.c": "nor a JWT",
        }.items():
            status, message = who(api, token)
            assert status == 401 and words in message

        both = signed(key, groups=["radiology", "wards"])
        assert api.refusal("POST", "/v1/jobs", both, JOB) == (400, "tenant_needed")
        assert who(api, both, headers={"Fabricgen-Tenant": "clinic"}) == ("ada", "clinic", "user")
        assert who(api, both, headers={"Fabricgen-Tenant": "students"})[0] == 403


@contextmanager
def issuer(pages):
    """Serves the last of `pages`; None is an outage."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(200 if pages[-1] else 500)
            self.end_headers()
            self.wfile.write((pages[-1] or "").encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/keys", asked
        finally:
            server.shutdown()


def test_the_issuers_keys_are_followed_through_a_rotation_and_an_outage(rig):
    old, new = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
    pages = [None]
    with issuer(pages) as (url, asked), Served(rig, oidc_jwks=url, **ISSUER) as api:

        def after(seconds, page, *token):
            rig.now += seconds
            pages.append(page)
            return api.call("GET", "/v1/whoami", signed(*token)).status, len(asked)

        assert after(0, None, old) == (503, 1)
        assert after(11, key_set(one=old), old) == (200, 2)
        assert after(1, key_set(one=old, two=new), new, "two") == (401, 2)
        assert after(10, key_set(one=old, two=new), new, "two") == (200, 3)
        assert after(301, None, old) == (200, 4)
        assert after(301, key_set(two=new), old) == (401, 5)
