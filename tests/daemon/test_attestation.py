import copy
import hashlib
import subprocess
from dataclasses import replace

import pytest

from fabricgen.agent import attest
from fabricgen.agent.client import Client
from fabricgen.attestation.messages import ANSWERS, CHALLENGES
from fabricgen.attestation.provers import SoftwareKey, Tpm
from fabricgen.daemon.backends.base import Fence
from fabricgen.daemon.backends.simulated import Simulated
from fabricgen.daemon.service import Service
from fabricgen.database import URL_VARIABLE, Database
from fabricgen.diagnostics import CannotRun
from tests.attestation.swtpm import swtpm
from tests.daemon.nodes import OF_NODES, Caller, Secured, nodes_of, reasons, report, secured, source
from tests.daemon.postgres import postgres
from tests.support import cli


@pytest.fixture
def api(tmp_path):
    with secured(tmp_path, source("key")) as served:
        yield served


def test_jobs_go_only_to_nodes_whose_approved_keys_have_answered_of_late(api):
    rig, node = api.rig, Caller(api, "g2")
    id = rig.submit(duration="1 min")
    assert api.excluded() == dict.fromkeys(["g1", "g2", "g3"], "attestation: it has not answered a challenge")
    assert "awaits" in node.attest()
    rig.run(2)
    assert reasons(rig, id) == ["attestation"]
    assert f"pending  {node.key}" in cli("attest", "list", *api.reach).out
    assert node.decide(token=api.token(None, role="auditor")).status == 403
    assert cli("attest", "approve", "hpc/g1", node.key, *api.reach).status == 1
    assert cli("attest", "approve", "hpc/g2", node.key, *api.reach).status == 0
    for _ in range(3):
        rig.run(2)
    assert nodes_of(rig, id) == ["g2"]

    rig.run(900)
    id = rig.submit()
    assert "stale" in api.excluded()["g2"] and reasons(rig, id) == ["attestation"]
    assert node.attest() is None and "g2" not in api.excluded()
    assert cli("attest", "revoke", "hpc/g2", node.key, *api.reach).status == 0
    assert "revoked" in node.attest() and "revoked" in api.excluded()["g2"]
    assert [one["kind"] for one in rig.audit() if "key_" in one["kind"]] == [
        "key_enrolled",
        "key_approved",
        "key_revoked",
    ]

    node.report(), node.decide(), node.decide("DELETE"), api.call("DELETE", "/v1/reports/hpc/g2", api.operator)
    assert api.answered >= OF_NODES


def test_an_answer_that_is_replayed_stale_or_forged_ends_the_nodes_standing(api):
    node, other = Caller(api, "g1").trusted(), Caller(api, "g2").trusted()

    def refused(answer, words):
        assert words in node.send(answer)
        assert words in api.excluded()["g1"] and words in api.rig.audit("answer_refused")[-1]["data"]["why"]
        assert node.attest() is None and "g1" not in api.excluded()

    used = node.signed()
    assert node.send(used) is None
    refused(used, "replay")
    refused(used.model_copy(update={"nonce": node.challenge().nonce}), "signature")
    refused((node.signed(), node.challenge())[0], "replay")
    refused((node.challenge(), other.signed())[1], "replay")
    refused(other.prover.answer(node.challenge(), report().to_json().encode()), "signature")
    refused(node.signed(report(7)).model_copy(update={"inventory": report().to_json().encode()}), "signature")
    refused(node.signed().model_copy(update={"evidence": b"added"}), "signature")
    refused(node.signed(report(node="g2")), "not its own inventory")
    refused(node.prover.answer(node.challenge(), b"\xff"), "not its own inventory")
    late = node.signed()
    api.rig.run(121)
    refused(late, "stale")
    assert "g2" not in api.excluded()
    for path in (CHALLENGES, ANSWERS):
        bodies = ("", "[]", {"format": 2}, {"format": 1, "level": "tpm", "key": "AAAA"}, {"format": 1, "key": "!"})
        assert {node.post(path, body).status for body in bodies} == {400}


def test_an_inventory_must_show_the_pools_hardware(tmp_path):
    with secured(tmp_path, source(gpu="key", driver={"version": "580"}, power={"cap": "500 W"})) as api:
        node = Caller(api, "g1").trusted()
        for given, words in [
            ({"gpus": 4}, "4 GPUs"),
            ({"gpus": 0}, "0 GPUs"),
            ({"gpus": 1, "attached": 8}, "does not list"),
            ({"gpus": 0, "problems": [{"kind": "error", "message": "x"}]}, "does not settle the GPUs"),
            ({"first": {"model": "NVIDIA A100-SXM4-80GB"}}, "where the spec has h100-sxm"),
            ({"first": {"model": "Something Else"}}, "does not settle the model"),
            ({"first": {"lost": True}}, "does not settle GPU 0"),
            ({"driver": "570.1"}, "the driver is 570.1"),
            ({"driver": None}, "does not settle the driver"),
        ]:
            assert words in node.attest(report(**given))
            assert api.excluded()["g1"].startswith("attestation: its inventory")
        assert node.attest() is None
        api.respec(source(gpu="key", gpus_per_node=4))
        assert "as the spec now has it" in api.excluded()["g1"]
        api.respec(source("tpm", gpu="key"))
        assert "asks for a TPM" in api.excluded()["g1"]


def test_a_key_stands_for_one_node_and_a_pin_goes_before_an_approval(api):
    node, twin = Caller(api, "g1").trusted(), Caller(api, "g2")
    twin.prover = first = node.prover
    assert "approved for another node" in twin.attest()
    node.prover = SoftwareKey(api.rig.folder / "new.key")
    assert "awaits" in node.attest()
    assert [one["state"] for one in node.decide().json["keys"]] == ["revoked", "approved"]
    assert "revoked" in twin.attest()

    twin.prover = SoftwareKey(api.rig.folder / "pinned.key")
    api.respec(source({"level": "key", "keys": {"g1": "0" * 64, "hpc/g2": twin.key}}))
    assert (twin.attest(), node.decide().status) == (None, 409)
    assert "not the one that the spec pins" in api.excluded()["g1"]
    node.prover = twin.prover
    node.attest()
    assert "another node" in api.excluded()["g2"]
    assert (twin.attest(), twin.decide("DELETE").status, twin.attest()) == (None, 200, "its key is revoked")
    assert first.identity() == SoftwareKey(api.rig.folder / "g1.attest").identity()


def test_a_job_that_its_cluster_has_queued_is_taken_back_when_a_node_that_it_may_use_lapses(api):
    rig, node = api.rig, Caller(api, "g1").trusted()
    Caller(api, "g2").trusted()
    running = rig.submit()
    rig.run(2), rig.run(2)
    queued = rig.submit(preemptible=True)
    rig.restart(lambda backend: Slow(backend.cluster, backend.path, backend.clock))
    rig.run(2), rig.run(2)
    assert [rig.job(id)["parts"][0]["phase"] for id in (running, queued)] == ["running", "queued"]
    node.decide("DELETE")
    rig.run(2), rig.run(2)
    assert (rig.job(running)["state"], rig.job(queued)["attempt"]) == ("running", 2)
    assert "g1 in hpc/h100 is not attested" in rig.audit("requeued")[0]["data"]["detail"]


class Slow(Simulated):
    """It starts nothing."""

    def hold(self, launch):
        return super().hold(replace(launch, fence=Fence(allowed=frozenset())))


class Careless(Simulated):
    def hold(self, launch):
        return super().hold(replace(launch, fence=Fence()))


def test_a_job_that_its_cluster_starts_on_an_unattested_node_is_stopped(api):
    Caller(api, "g3").trusted()
    api.rig.restart(lambda backend: Careless(backend.cluster, backend.path, backend.clock))
    id = api.rig.submit()
    for _ in range(4):
        api.rig.run(2)
    assert api.rig.job(id)["state"] == "failed" and "g1 in hpc/h100 is not attested" in api.rig.job(id)["detail"]


def test_the_agent_attests_with_a_tpm_whose_registers_the_spec_lists(tmp_path):
    booted = hashlib.sha256(bytes(32) + b"\x11" * 32).hexdigest()
    spec = source({"level": "tpm", "pcrs": {"7": "0" * 64, "14": ["0" * 64, booted]}})
    with swtpm() as tcti, secured(tmp_path, spec) as api:
        node = Caller(api, "g1")
        node.prover = Tpm(tcti)
        client, options = Client(api.url, *node.files, api.authority.file), attest.Options(node.prover)
        with pytest.raises(CannotRun, match=f"{node.key}, is not attested: its key awaits"):
            attest.answer(client, report(), options)
        assert attest.answer(client, report(), options) is None
        node.decide()
        assert "g1" not in api.excluded()
        for number, attested in ((14, True), (7, False)):
            subprocess.run(["tpm2_pcrextend", "-T", tcti, f"{number}:sha256={'11' * 32}"], check=True)
            assert node.attest() == (None if attested else f"its PCR 7 is {booted}, which the spec does not list")
        assert f"  7: {booted}" in cli("attest", "list", "hpc/g1", *api.reach).out
        api.respec(source({"level": "tpm", "pcrs": {"7": f"0x{booted.upper()}"}}))
        assert "g1" not in api.excluded()


def test_the_vendors_verifier_is_given_the_nonce_and_the_evidence_and_no_secret(tmp_path, monkeypatch):
    monkeypatch.setenv("CLUSTER_TOKEN", "secret")
    script = '[ "$(cat)" = "$FABRICGEN_NODE $FABRICGEN_NONCE$CLUSTER_TOKEN" ] && grep -q H100 "$FABRICGEN_INVENTORY"'
    demand = {"level": "key", "gpu_verifier": ["/bin/sh", "-c", f"{script} || {{ echo not genuine >&2; exit 3; }}"]}
    with secured(tmp_path, source(gpu=demand)) as api:
        node = Caller(api, "g1").trusted()
        assert "--attest-gpus" in api.excluded()["g1"]
        assert "status 3: not genuine" in node.attest(evidence=b"g1 of another day")
        options = attest.Options.of(tmp_path / "g1.attest", False, "sh -c 'echo $FABRICGEN_NODE $FABRICGEN_NONCE'")
        assert "is attested" in attest.answer(Client(api.url, *node.files, api.authority.file), report(), options)
        api.respec(source(gpu=demand | {"gpu_verifier": [str(tmp_path / "absent")]}))
        assert "g1" in api.excluded() and "No such file" in node.attest(evidence=b"x")


def test_two_replicas_share_reports_and_challenges_in_postgresql(tmp_path, monkeypatch):
    with postgres() as server:
        monkeypatch.setenv(URL_VARIABLE, server.url)
        with secured(tmp_path, source("key")) as one:
            rig = copy.copy(one.rig)
            rig.database = Database(tmp_path / "second")
            rig.service = Service(tmp_path / "daemon", rig.database, one.rig.service.signer, True, one.rig.clock)
            with Secured(rig, one.authority) as two:
                node, broken = Caller(one, "g1").trusted(), Caller(two, "g2").trusted()
                broken.report(7)
                answer = node.signed()
                assert node.send(answer, two) is None
                assert {name: why.split(":")[0] for name, why in one.excluded().items()} == {
                    "g2": "health",
                    "g3": "attestation",
                }
                assert "replay" in node.send(answer, one) and "g1" in one.excluded()
                assert len(one.call("GET", "/v1/reports", one.operator).json["reports"]) == 1
                assert len(one.call("GET", "/v1/attestation/keys", one.operator).json["keys"]) == 2
            rig.database.close()
            one.rig.database.close()
