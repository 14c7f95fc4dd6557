"""Kueue and Volcano, by the Kubernetes API.

To end a job for good, the daemon deletes it. A finalizer keeps the object, and with it how the job ended, until a
survey no longer asks about it.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property

from fabricgen.daemon.backends.base import Launch, Observed, Phase, Rejected, Survey, Unreachable
from fabricgen.daemon.backends.common import Owner, stopping, wary
from fabricgen.daemon.backends.kubernetes import machines, progress
from fabricgen.daemon.backends.kubernetes.api import Absent, Api, Conflict, Data
from fabricgen.daemon.backends.kubernetes.credentials import Credentials
from fabricgen.daemon.backends.kubernetes.kinds import Kind, KueueJob, VolcanoJob, is_going
from fabricgen.daemon.backends.kubernetes.pods import KEY_LABEL
from fabricgen.diagnostics import quoted
from fabricgen.model.catalog import Catalog
from fabricgen.model.fabric import Cluster, Fabric
from fabricgen.targets.kubernetes.dispatch import OWNER_LABEL, namespace_of
from fabricgen.targets.kubernetes.syntax import NAMESPACE

_STAGE = "fabricgen/stage"
"""A label: `held`, `released`, and `settled` once the daemon has its end, after which surveys do not list it."""
_SEAL, _ENDED, _FINALIZER = "fabricgen/seal", "fabricgen/ended", "fabricgen/receipt"
_LIVE = "status.phase!=Succeeded,status.phase!=Failed"
_TRIES = 5


def _handle(job: Data) -> str:
    return "{namespace}/{name}/{uid}".format_map(job["metadata"])


@dataclass(frozen=True)
class Kubernetes:
    fabric: Fabric
    cluster: Cluster
    owner: Owner
    credentials: Credentials

    @cached_property
    def _kind(self) -> Kind:
        return KueueJob() if self.cluster.scheduler == "kueue" else VolcanoJob()

    @cached_property
    def _catalog(self) -> Catalog:
        return Catalog(self.fabric.catalog)

    @contextmanager
    def _open(self) -> Iterator[Api]:
        with closing(Api(self.credentials)) as api, wary():
            yield api

    def _path(self, handle: str) -> str:
        namespace, name, _ = handle.split("/")
        return f"/apis/{self._kind.api}/namespaces/{namespace}/jobs/{name}"

    def _find(self, api: Api, handle: str) -> Data | None:
        job = api.get(self._path(handle)) if handle.count("/") == 2 else None
        return job if job and _handle(job) == handle else None

    def _is_ours(self, job: Data) -> bool:
        about = job["metadata"]
        return bool(about.get("annotations", {}).get(_SEAL) == self.owner.seal(about["namespace"], about["name"]))

    def _is_held(self, job: Data) -> bool:
        return (
            job["metadata"].get("labels", {}).get(_STAGE) == "held" and self._kind.is_still(job) and not is_going(job)
        )

    def _patch(self, api: Api, job: Data, patch: Data) -> Data:
        """Only if the object is as it was read."""
        about = patch.get("metadata", {}) | {key: job["metadata"][key] for key in ("uid", "resourceVersion")}
        return api.call("PATCH", self._path(_handle(job)), patch | {"metadata": about})

    def survey(self, handles: Collection[str]) -> Survey:
        """Pods are read after their jobs, so that none of a job that had ended by then is missed."""
        try:
            with self._open() as api:
                selector, asked = f"{OWNER_LABEL}={self.owner.seal()},{_STAGE}!=settled", set(handles)
                jobs = {_handle(one): one for one in api.items(f"/apis/{self._kind.api}/jobs", labelSelector=selector)}
                jobs |= {handle: job for handle in asked - jobs.keys() if (job := self._find(api, handle))}
                pods, by_job = api.items("/api/v1/pods", fieldSelector=_LIVE), defaultdict(list)
                for pod in pods:
                    for reference in pod["metadata"].get("ownerReferences", ()):
                        by_job[reference["uid"]].append(pod)
                seen = dict.fromkeys(handles, Observed("missing"))
                for handle, job in jobs.items():
                    if handle in asked:
                        seen[handle] = self._observe(api, job, by_job[job["metadata"]["uid"]])
                    elif self._is_ours(job) and self._is_held(job):
                        seen[handle] = Observed("held")
                    elif self._is_ours(job):
                        self._settle(api, job)
                nodes = api.items("/api/v1/nodes")
                return Survey(machines.states(self.cluster, nodes, pods, self._catalog.gpu_names), seen)
        except Rejected as error:
            raise Unreachable(str(error)) from None

    def _ending(self, job: Data) -> tuple[Phase, str] | None:
        why = job["metadata"].get("annotations", {}).get(_ENDED)
        if why == "preempted":
            return "preempted", "its queue took it back, or it lost a pod"
        own = self._kind.ending(job)
        # A controller may count the pods that a deletion stops as failed.
        if (why or is_going(job)) and not (own and own[0] == "succeeded"):
            return "cancelled", ""
        return own

    def _observe(self, api: Api, job: Data, live: list[Data]) -> Observed:
        """It has ended only when no pod of it is left running, and the cluster can make no more."""
        if not (ending := self._ending(job)):
            return progress.observed("held" if self._is_held(job) else "queued", "", live)
        about = job["metadata"]
        every = api.items(f"/api/v1/namespaces/{about['namespace']}/pods", labelSelector=f"{KEY_LABEL}={about['name']}")
        pods = [
            pod
            for pod in every
            if any(one["uid"] == about["uid"] for one in pod["metadata"].get("ownerReferences", ()))
        ]
        phase, detail = ending
        if phase in ("preempted", "cancelled") and not is_going(job):
            with stopping(_handle(job)):
                self._end(api, _handle(job), phase)
            # Kueue may have started it again just before, so look once more.
            return progress.observed("queued", "", pods)
        return progress.observed("queued" if any(map(progress.is_live, pods)) else phase, detail, pods)

    def _settle(self, api: Api, job: Data) -> None:
        """Lets go of a job that the daemon has no more use for. It is tried again at the next survey."""
        with suppress(Rejected, Conflict):
            if is_going(job) and _FINALIZER in (finalizers := job["metadata"].get("finalizers", [])):
                self._patch(api, job, {"metadata": {"finalizers": [one for one in finalizers if one != _FINALIZER]}})
            elif not is_going(job) and (ending := self._kind.ending(job)) and ending[0] != "preempted":
                self._patch(api, job, {"metadata": {"labels": {_STAGE: "settled"}}})

    def hold(self, launch: Launch) -> str:
        if NAMESPACE.fault(namespace := namespace_of(self.cluster, launch.tenant)):
            raise Rejected(f"{quoted(namespace)} cannot be a namespace; give the tenant `namespaces`")
        with self._open() as api:
            labels, notes, spec = self._kind.held(api, self.cluster, launch, namespace)
            labels |= {OWNER_LABEL: self.owner.seal(), _STAGE: "held"}
            notes |= {_SEAL: self.owner.seal(namespace, launch.key)}
            about = {"name": launch.key, "namespace": namespace, "labels": labels, "annotations": notes}
            path = f"/apis/{self._kind.api}/namespaces/{namespace}/jobs"
            thing = {"apiVersion": self._kind.api, "kind": "Job", "metadata": about, "spec": spec}
            try:
                return _handle(api.call("POST", f"{path}?fieldValidation=Strict", thing))
            except Conflict:
                if not (job := api.get(f"{path}/{launch.key}")) or is_going(job):
                    raise
            if not self._is_ours(job):
                raise Rejected(f"the namespace {namespace} has another's job named {launch.key}")
            return _handle(job)

    def release(self, handle: str) -> None:
        with self._open() as api:
            for _ in range(_TRIES):
                if not (job := self._find(api, handle)) or not self._is_held(job) or self._ending(job):
                    return
                patch = self._kind.released(job)
                patch.setdefault("metadata", {}).setdefault("labels", {})[_STAGE] = "released"
                with suppress(Conflict, Absent):
                    self._patch(api, job, patch)
                    return
            raise Unreachable(f"{handle} keeps changing")

    def stop(self, handle: str) -> None:
        with self._open() as api, stopping(handle):
            self._end(api, handle, "cancelled")

    def _end(self, api: Api, handle: str, phase: Phase) -> None:
        for _ in range(_TRIES):
            if not (job := self._find(api, handle)) or is_going(job):
                return
            how, about = (self._ending(job) or (phase, ""))[0], job["metadata"]
            if how in ("succeeded", "failed"):
                return
            finalizers = sorted({*about.get("finalizers", ()), _FINALIZER})
            options = {"propagationPolicy": "Foreground", "preconditions": {"uid": about["uid"]}}
            with suppress(Conflict, Absent):
                self._patch(api, job, {"metadata": {"annotations": {_ENDED: how}, "finalizers": finalizers}})
                api.call("DELETE", self._path(handle), options)
                return
        raise Unreachable(f"{handle} keeps changing")
