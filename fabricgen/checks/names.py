"""Names that no target could carry. Each target checks its own, narrower limits."""

import re
import unicodedata
from collections.abc import Iterator

from fabricgen.diagnostics import Diagnostic, Related, Rule, SpecPath, quoted
from fabricgen.model.fabric import Fabric
from fabricgen.policy.table import Policy

BAD_NAME = Rule(
    "FG0701",
    "error",
    "A name cannot be used in files and resources",
    "The names of the fabric and of its sites, clusters, pools, links and GPU classes become folders, labels and "
    "resource names. They take letters, digits, `-`, `_` and `.`, start and end with a letter or digit, and are at "
    "most 63 long. A dataset's name may hold anything but a comma, which separates the datasets of a job, and "
    "spaces at its ends.",
)
SAME_NAME = Rule(
    "FG0702",
    "error",
    "Two names differ only in letter case",
    "On macOS and Windows their folders would be one folder, and Slurm reads most names without regard to case.",
)
SHARED_IDENTITY = Rule(
    "FG0703",
    "error",
    "Two tenants have one namespace or account",
    "A cluster learns a job's tenant from its namespace or account, so each can belong to one tenant only. A tenant "
    "that lists none has its own name as both.",
)

_NAME = re.compile("[A-Za-z0-9]([A-Za-z0-9._-]{0,61}[A-Za-z0-9])?")


def check(fabric: Fabric, policy: Policy) -> Iterator[Diagnostic]:
    if not _NAME.fullmatch(fabric.name):
        yield _bad_name(("name",), fabric.name, on_key=False)
    sections: dict[SpecPath, list[str]] = {
        (section,): list(getattr(fabric.written, section)) for section in ("sites", "clusters", "links", "gpu_classes")
    }
    sections |= {(*cluster.path, "pools"): list(cluster.pools) for cluster in fabric.clusters.values()}
    for section, names in sections.items():
        seen: dict[str, str] = {}
        for name in names:
            if not _NAME.fullmatch(name):
                yield _bad_name((*section, name), name, on_key=True)
            elif (first := seen.setdefault(name.lower(), name)) != name:
                message = f"{quoted(name)} and {quoted(first)} differ only in letter case"
                related = [Related((*section, first), "the other one")]
                yield SAME_NAME.at((*section, name), message, "rename one", related=related, spoils=[(*section, name)])
    for name in fabric.datasets:
        if "," in name or name != name.strip(" ") or not name:
            message = f"no list of datasets could name {quoted(name)}"
            yield BAD_NAME.at(("datasets", name), message, "leave out commas, and spaces at either end")
    for tag in fabric.required_tags:
        if tag.startswith("x-"):
            message = f"no job can have the tag {quoted(tag)}: keys that start with `x-` are ignored"
            yield BAD_NAME.at(("required_tags", tag), message, "choose another name")
    yield from _identities(fabric)


def _bad_name(path: SpecPath, name: str, on_key: bool) -> Diagnostic:
    if len(name) > 63:
        message, help = f"the name {quoted(name)} is {len(name)} characters long", "shorten it to 63 or fewer"
    else:
        message = f"{quoted(name)} cannot be used as a name"
        plain = re.sub("[^a-z0-9]+", "-", _unaccented(name.lower())).strip("-")
        help = "use letters, digits, `-`, `_` and `.`" + (f", as in `{plain}`" if plain else "")
    # Targets would object to the same name again. `name` stands for it where the path is the entry itself.
    return BAD_NAME.at(path, message, help, on_key=on_key, spoils=[(*path, "name") if on_key else path])


def _unaccented(text: str) -> str:
    return "".join(char for char in unicodedata.normalize("NFKD", text) if not unicodedata.combining(char))


def _identities(fabric: Fabric) -> Iterator[Diagnostic]:
    for key, noun, fold in (("namespaces", "namespace", str), ("accounts", "account", str.lower)):
        owners: dict[str, tuple[str, SpecPath]] = {}
        for tenant in sorted(fabric.tenants.values(), key=lambda one: key in one.model_fields_set):
            for name in getattr(tenant, key):
                path = ("tenants", tenant.name, key, name)
                owner, first = owners.setdefault(fold(name), (tenant.name, path))
                if owner != tenant.name:
                    yield SHARED_IDENTITY.at(
                        path,
                        f"the {noun} {quoted(name)} belongs to both {quoted(owner)} and {quoted(tenant.name)}",
                        f"give each tenant its own `{key}`",
                        related=[Related(first, f"{quoted(owner)} has it too")],
                        spoils=[path],
                    )
