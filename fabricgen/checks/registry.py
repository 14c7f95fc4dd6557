"""Every check. One that can spoil what another reads comes first."""

from collections.abc import Callable, Iterable

from fabricgen.checks import (
    addresses,
    attestation,
    data,
    drivers,
    endpoints,
    facility,
    interconnect,
    measured,
    names,
    pools,
    prices,
    projects,
    quotas,
    reliability,
    renames,
    secrets,
    sharing,
    sites,
    storage,
    switches,
    traffic,
    workloads,
)
from fabricgen.diagnostics import Diagnostic
from fabricgen.model.fabric import Fabric
from fabricgen.policy.table import Policy

CHECKS: tuple[Callable[[Fabric, Policy], Iterable[Diagnostic]], ...] = (
    names.check,
    renames.check,
    sites.check,
    sites.check_zones,
    addresses.check,
    pools.check,
    sharing.check,
    reliability.check_spares,
    switches.check,
    data.check_lineage,
    data.check,
    quotas.check,
    prices.check,
    projects.check,
    facility.check_caps,
    facility.check,
    reliability.check,
    drivers.check,
    interconnect.check,
    workloads.check_keys,
    workloads.check,
    measured.check,
    traffic.check,
    storage.check,
    secrets.check,
    endpoints.check,
    attestation.check,
)
