"""A cloud or a scheduler that the spec takes is known everywhere, and the manual names each place that knows one."""

import json
import re
import subprocess
import sys
from types import SimpleNamespace
from typing import get_args

import pytest

from fabricgen.cli.commands import drift_live
from fabricgen.daemon.backends.kubernetes.backend import Kubernetes
from fabricgen.drift import queues
from fabricgen.importers import cards
from fabricgen.model.clouds import facts_of
from fabricgen.spec.models.clusters import Scheduler
from fabricgen.spec.models.sites import CLOUDS
from fabricgen.targets.kubernetes.schedulers import SCHEDULERS
from fabricgen.targets.monitoring.scrapes import service_monitors
from fabricgen.targets.terraform.clouds import cloud_of
from tests.support import ROOT
from tests.terraform.links.support import VPN, spec

ON_KUBERNETES = [name for name in get_args(Scheduler) if name != "slurm"]


def places(heading):
    """The paths that a section of the manual names."""
    section = (ROOT / "docs/architecture.md").read_text().split(f"## {heading}\n")[1].split("\n## ")[0]
    return [path for path in re.findall("`([^` ]+)`", section) if "/" in path]


@pytest.mark.parametrize("cloud", CLOUDS)
def test_a_cloud_has_its_records_catalog_and_modules(cloud):
    storage = facts_of(cloud).storage
    groups = {"bucket", "prefix", *["container"] * bool(storage.container)}
    assert {frozenset(re.compile(url).groupindex) for url in storage.urls} == {frozenset(groups)}
    assert cards.catalog().regions(cloud)
    assert cards.catalog().instances(cloud)
    assert list((ROOT / "templates/terraform/modules").glob(f"{cloud}-*"))
    assert f"terraform-provider-{cloud_of(cloud).provider}=" in (ROOT / ".ci/tools").read_text()


@pytest.mark.parametrize("cloud", CLOUDS)
def test_what_reads_other_tools_knows_the_cloud(cloud):
    entry = f'"{cloud_of(cloud).provider}": "{cloud}"'
    assert entry in (ROOT / "policies/rego/fabricgen/plans/plans.rego").read_text()
    assert entry in (ROOT / "policies/checkov/fabricgen_zones.py").read_text()
    assert f': "{cloud}"' in (ROOT / "fabricgen/importers/kubernetes/nodes.py").read_text()
    assert f"`{cloud}`" in (ROOT / "fabricgen/checks/sites.py").read_text()


def test_validate_imports_only_the_clouds_that_the_spec_uses(tmp_path):
    path = tmp_path / "fabric.yaml"
    path.write_text(json.dumps(spec({"gcp-fra": VPN})))
    script = "import sys; from fabricgen import api; assert api.validate(sys.argv[1])['valid']; print(*sys.modules)"
    ran = subprocess.run([sys.executable, "-c", script, path], capture_output=True, text=True, check=True, cwd=ROOT)
    parts = {part for name in ran.stdout.split() if name.startswith("fabricgen.") for part in name.split(".")}
    assert parts & set(CLOUDS) == {"gcp"}


def test_each_scheduler_has_a_record_and_is_known_to_drift():
    assert list(SCHEDULERS) == [one.chart.name for one in SCHEDULERS.values()] == ON_KUBERNETES
    assert queues.KINDS.keys() == drift_live._GROUPS.keys() == SCHEDULERS.keys()


def test_the_daemon_has_a_kind_of_job_for_each_scheduler():
    kinds = {type(Kubernetes(None, SimpleNamespace(scheduler=name), None, None)._kind) for name in ON_KUBERNETES}
    assert len(kinds) == len(ON_KUBERNETES)


@pytest.mark.parametrize("name", ON_KUBERNETES)
def test_a_scheduler_s_own_metrics_are_scraped(name):
    monitors = service_monitors(SimpleNamespace(name="lab", scheduler=name), {}, scheduler=True, agents=False)
    own = [one["spec"] for one in monitors if one["metadata"]["name"].startswith(f"fabricgen-{name}")]
    assert {space for one in own for space in one["namespaceSelector"]["matchNames"]} == {
        SCHEDULERS[name].chart.namespace
    }


@pytest.mark.parametrize(("heading", "names"), [("Add a cloud", CLOUDS), ("Add a scheduler", ON_KUBERNETES)])
def test_the_manual_names_each_file_that_knows_one_by_name(heading, names):
    package = ROOT / "fabricgen"
    named = tuple({path.replace("NAME", name) for path in places(heading) for name in names})
    assert [path for path in named if not (package / path).exists() and not (ROOT / path).exists()] == []
    spelt = re.compile("|".join(f'"{name}"' for name in names))
    knowing = [file.relative_to(package).as_posix() for file in package.rglob("*.py") if spelt.search(file.read_text())]
    assert knowing
    assert [path for path in knowing if not path.startswith(named)] == []
