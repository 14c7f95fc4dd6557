"""The top level of a spec."""

from typing import Annotated, Any, ClassVar, Literal, get_args

from fabricgen.diagnostics import quoted
from fabricgen.spec.models.agent import Agent
from fabricgen.spec.models.base import Choice, Map, Model, Names, key
from fabricgen.spec.models.cloud import Terraform
from fabricgen.spec.models.clusters import Cluster
from fabricgen.spec.models.compliance import Dataset, ExportClass, Zone
from fabricgen.spec.models.daemon import Daemon
from fabricgen.spec.models.hardware import CatalogAdditions, GpuClass
from fabricgen.spec.models.measured import Measured
from fabricgen.spec.models.monitoring import Monitoring
from fabricgen.spec.models.planning import Planning
from fabricgen.spec.models.prices import Pricing
from fabricgen.spec.models.scheduling import Priority
from fabricgen.spec.models.sites import Link, Site
from fabricgen.spec.models.software import GitOps
from fabricgen.spec.models.tenants import Tenant
from fabricgen.spec.models.workloads import Workload
from fabricgen.spec.scalars import Currency, Margin, Money, Scalar, Text
from fabricgen.spec.units import Invalid

FORMAT = 1

Criterion = Literal["data", "cost", "finish"]
CRITERIA: tuple[Criterion, ...] = get_args(Criterion)


def _format(text: str) -> int:
    if text.strip() != str(FORMAT):
        raise Invalid(
            f"this release reads format {FORMAT}, not {quoted(text)}",
            f"write `fabricgen: {FORMAT}`, or upgrade fabricgen if the spec was written for a later release",
        )
    return FORMAT


Format = Annotated[int, Scalar("a format version", _format, {"enum": [FORMAT, str(FORMAT)]})]


class Placement(Model):
    """How `place` chooses among the pools that admit a job."""

    rank_by: tuple[Choice[Criterion], ...] = key(
        "Bytes to move, cost and finish time, the first deciding first. Those left out follow, then the pool's name.",
        CRITERIA,
    )


class Waiver(Model):
    """Accepts a warning or a note. Errors cannot be waived."""

    stand_ins: ClassVar[dict[str, Any]] = {"code": "?", "reason": "?"}

    code: Text = key("The rule's code, such as `FG0402`.")
    reason: Text = key("Why it is acceptable.")
    path: Text | None = key("Waives only findings at or under this dotted path, such as `sites.fra`.", None)


class Spec(Model):
    """A GPU fabric: its sites, hardware, links, data and tenants."""

    stand_ins: ClassVar[dict[str, Any]] = {"fabricgen": "1", "name": "unnamed"}

    fabricgen: Format = key("The version of the spec format.")
    name: Text = key("The fabric's name. It goes into the names of cloud resources.")
    currency: Currency = key("The currency of every price.", "USD")
    pricing: Pricing | None = key("A base rate, and the price of each kind of isolation.", None)
    monthly_budget: Money | None = key("The most that the fabric may cost a month. `plan` holds changes to it.", None)
    required_tags: Names = key("The tags that every job must have.", ())
    zones: Map[Zone] = key("Compliance zones, by name.", {})
    export_classes: Map[ExportClass] = key("Export controls, by name.", {})
    gpu_classes: Map[GpuClass] = key("Kinds of GPU, by the name that pools and jobs use.", {})
    sites: Map[Site] = key("Places, by name.", {})
    clusters: Map[Cluster] = key("Schedulers, by name.", {})
    links: Map[Link] = key("Connections between sites, by name.", {})
    datasets: Map[Dataset] = key("Data, by name.", {})
    tenants: Map[Tenant] = key("Teams, by name.", {})
    priorities: Map[Priority] = key("Classes of urgency, by name.", {})
    workloads: Map[Workload] = key("Standing needs, by name.", {})
    headroom: Margin = key("The bandwidth that a workload must have to spare, over what it needs.", 0.25)
    measured: Measured | None = key("What the network was seen to do. `fabricgen net calibrate` writes it.", None)
    placement: Placement | None = key("How pools are ranked for a job.", None)
    daemon: Daemon | None = key("Settings of the placement daemon.", None)
    agent: Agent | None = key("Deploys the agent, which reports each node's GPUs.", None)
    planning: Planning | None = key("Demand to come, and ways to meet it, for `fabricgen forecast`.", None)
    terraform: Terraform | None = key("Your own state backend, and tags for everything.", None)
    monitoring: Monitoring | None = key("How alerts and dashboards fit into your Prometheus.", None)
    gitops: GitOps | None = key("Argo CD or Flux, to install the output.", None)
    catalog: CatalogAdditions | None = key("Additions and corrections to the built-in catalog.", None)
    waivers: tuple[Waiver, ...] = key("Warnings that have been accepted, each with its reason.", ())
