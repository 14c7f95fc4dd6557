"""A daemon that takes nodes' certificates, and nodes that call it."""

from contextlib import contextmanager
from datetime import UTC, datetime

from fabricgen.agent.report import Report
from fabricgen.attestation.messages import ANSWERS, CHALLENGES, Challenge
from fabricgen.attestation.provers import SoftwareKey
from fabricgen.attestation.verifier import fingerprint
from tests.daemon.authority import Authority
from tests.daemon.served import Served
from tests.daemon.support import Rig, write_table

OF_NODES = {"report", "forget", "challenge", "answer", "approveKey", "revokeKey"}


def source(site=None, gpu=None, scheduler="slurm", **pool):
    """`site` and `gpu` are what each demands."""
    pool = {"gpu": "h100", "gpus_per_node": 8, "cpus": 64, "memory": "1 TB", "hosts": "g[1-3]"} | pool
    return {
        "fabricgen": 1,
        "name": "test",
        "gpu_classes": {"h100": {"model": "h100-sxm"} | ({"attestation": gpu} if gpu else {})},
        "sites": {"fra": {"country": "DE"} | ({"attestation": site} if site else {})},
        "clusters": {"hpc": {"site": "fra", "scheduler": scheduler, "pools": {"h100": pool}}},
        "tenants": {"imaging": {}},
        "daemon": {"client_certificates": True},
    }


def report(gpus=8, first=None, **more):
    """`first` changes the first GPU."""
    gpu = {"vendor": "nvidia", "model": "NVIDIA H100 80GB HBM3", "memory_bytes": 81559 * 2**20}
    listed = [gpu | {"index": index} | ({} if index else first or {}) for index in range(gpus)]
    return Report.from_data({"version": 1, "source": "nvml", "driver": "580.95.05", "gpus": listed} | more)


class Caller:
    """One node."""

    def __init__(self, api, name, cluster="hpc"):
        self.api, self.name, self.cluster = api, name, cluster
        self.files = api.authority.issue(name, f"fabricgen:agents:{cluster}")
        self.tls, self.prover = api.authority.client(*self.files), SoftwareKey(api.rig.folder / f"{name}.attest")

    def post(self, path, body, api=None):
        return (api or self.api).call("POST", path, body=body, tls=self.tls)

    def report(self, *given, **more):
        return self.post("/v1/reports", report(*given, **more).to_json())

    @property
    def key(self):
        return fingerprint(self.prover.identity())

    def challenge(self):
        return Challenge.model_validate(self.post(CHALLENGES, self.prover.identity().model_dump_json()).json)

    def signed(self, inventory=None, evidence=b""):
        return self.prover.answer(self.challenge(), (inventory or report()).to_json().encode(), evidence)

    def send(self, answer, api=None):
        """Why it is not attested."""
        reply = self.post(ANSWERS, answer.model_dump_json(), api).json
        return reply["why"] if "why" in reply else reply["message"]

    def attest(self, *given, **more):
        return self.send(self.signed(*given, **more))

    def decide(self, method="PUT", token=None):
        path = f"/v1/attestation/keys/{self.cluster}/{self.name}/{self.key}"
        return self.api.call(method, path, token or self.api.operator)

    def trusted(self):
        self.attest()
        assert self.decide().status == 200
        return self


class Secured(Served):
    def __init__(self, rig, authority=None):
        self.authority = authority or Authority(rig.folder, "ca")
        cert, key = self.authority.issue("server")
        given = {"tls_cert": cert, "tls_key": key, "client_ca": self.authority.file, "operator_group": "sre"}
        super().__init__(rig, self.authority.client(), **given)
        self.operator = self.token(None, role="operator")

    @property
    def reach(self):
        return "--server", self.url, "--ca", self.authority.file, "--token", self.operator

    def excluded(self):
        """By node, after a survey."""
        self.rig.run(2)
        found = self.call("GET", "/v1/exclusions", self.operator).json["excluded"]
        return {one["node"]: f"{one['reason']}: {one['detail']}" for one in found}

    def respec(self, spec):
        write_table(spec, self.rig.folder)
        self.rig.service.reload(at_once=True)
        assert self.rig.service.spec_error is None
        self.rig.restart()


@contextmanager
def secured(folder, spec):
    with Secured(Rig(folder, spec, datetime.now(UTC))) as api:
        yield api


def nodes_of(rig, id):
    return [node for part in rig.job(id)["parts"] for node in part["nodes"]]


def reasons(rig, id):
    return [one["reason"] for one in rig.job(id)["why"]]
