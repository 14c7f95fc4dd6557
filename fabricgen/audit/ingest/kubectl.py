"""Reads the Pods and Jobs of `kubectl get -o json`."""

import re
from dataclasses import dataclass
from typing import Any

from fabricgen.audit.chain import seconds
from fabricgen.audit.faults import Data
from fabricgen.audit.ingest.runs import Run, plausible
from fabricgen.diagnostics import quoted
from fabricgen.targets.admission.pods import devices


@dataclass(frozen=True, kw_only=True)
class PodRun(Run):
    pod: Data
    """The Pod, or a Job's template."""


def _time(text: Any) -> float | None:
    return plausible(seconds(text)) if text else None


def _pod_times(pod: Data) -> tuple[float | None, float | None, str]:
    """A pod counts from when it has a node, as its volumes may then be mounted."""
    status = pod.get("status", {})
    started = _time(status.get("startTime") or pod["metadata"]["creationTimestamp"])
    phase = str(status.get("phase", ""))
    containers = (*status.get("containerStatuses", ()), *status.get("initContainerStatuses", ()))
    ends = [_time(one.get("state", {}).get("terminated", {}).get("finishedAt")) for one in containers]
    changes = [_time(one.get("lastTransitionTime")) for one in status.get("conditions", ())]
    ended = max(filter(None, ends if any(ends) else changes), default=started)
    return started if pod["spec"].get("nodeName") else None, ended if phase in ("Succeeded", "Failed") else None, phase


def _job_times(job: Data) -> tuple[float | None, float | None, str]:
    status = job.get("status", {})
    for one in status.get("conditions", ()):
        if one["type"] in ("Complete", "Failed") and one["status"] == "True":
            ran = status.get("succeeded") or status.get("failed")
            return _time(status.get("startTime")) if ran else None, _time(one.get("lastTransitionTime")), one["type"]
    ran = any(status.get(count) for count in ("ready", "succeeded", "failed"))
    return _time(status.get("startTime")) if ran else None, None, "Running"


def counts(run: Run) -> dict[str, int] | None:
    """The devices that a pod held. None where that is not known: of a Job without its pods, or of a dynamic claim."""
    assert isinstance(run, PodRun)
    spec = run.pod["spec"]
    if not run.member or spec.get("resourceClaims"):
        return None

    def amounts(container: Data) -> list[str]:
        asked = container.get("resources", {})
        return [str((asked.get("requests", {}) | asked.get("limits", {})).get(name, 0)) for name in devices(spec)]

    main, first = ([amounts(one) for one in spec.get(key, ())] for key in ("containers", "initContainers"))
    if not all(re.fullmatch("[0-9]{1,9}", amount) for one in main + first for amount in one):
        return None
    return {"unit": max([sum(int(amount) for one in main for amount in one), *(sum(map(int, one)) for one in first)])}


def from_json(thing: Data) -> PodRun:
    kind, about = (thing["apiVersion"].rpartition("/")[0], thing["kind"]), thing["metadata"]
    if kind not in (("", "Pod"), ("batch", "Job")):
        raise ValueError(f"it is a {quoted(thing['kind'])} of {quoted(thing['apiVersion'])}; give its pods")
    is_pod, uid, namespace = kind[1] == "Pod", str(about["uid"]), str(about["namespace"])
    pod = thing if is_pod else thing["spec"]["template"]
    started, ended, state = _pod_times(thing) if is_pod else _job_times(thing)
    owner: Data = next((one for one in about.get("ownerReferences", ()) if one.get("controller")), {})
    in_job = is_pod and (owner.get("apiVersion"), owner.get("kind")) == ("batch/v1", "Job")
    return PodRun(
        group=f"{namespace}/{owner['uid'] if in_job else uid}",
        member=uid if is_pod else "",
        name=f"{namespace}/{about['name']}",
        ids=tuple(str(one) for one in (uid, owner.get("uid")) if one),
        claims=tuple(str(one) for one in (about["name"], owner.get("name")) if one),
        identity=namespace,
        nodes=(str(pod["spec"]["nodeName"]),) if is_pod and started else (),
        started=started,
        ended=ended,
        state=state,
        pod=pod,
    )
