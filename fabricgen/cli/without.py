"""What `--without` names."""

from fabricgen.capacity.failures import Failure, single_failures
from fabricgen.cli import loading
from fabricgen.model.fabric import Fabric
from fabricgen.network.wan import Wan


def named_failures(fabric: Fabric, names: list[str]) -> list[Failure]:
    """A name may have its kind before it, as in `conduit:east`; without, a link comes before a conduit or a site."""
    every = single_failures(fabric, Wan.of(fabric))
    known = {one.name: one for one in reversed(every)} | {f"{one.kind}:{one.name}": one for one in every}
    plain = [name for name in known if name == known[name].name]
    return [known.get(name) or loading.unknown("link, conduit or site", name, plain) for name in names]
