"""What is known of each cloud, in a file of its name. One is imported only for a fabric that has a site there."""

from functools import cache
from importlib import import_module

from fabricgen.model.clouds.facts import OWN_NODES, Facts, Nodes
from fabricgen.model.fabric import Site


@cache
def facts_of(provider: str) -> Facts:
    found: Facts = import_module(f"fabricgen.model.clouds.{provider}").FACTS
    return found


def nodes_at(site: Site) -> Nodes:
    """The site need not be in a cloud."""
    return facts_of(site.provider).nodes if site.in_cloud else OWN_NODES
