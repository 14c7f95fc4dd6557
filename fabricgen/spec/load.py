"""From a source to a typed spec, or to typed jobs."""

from dataclasses import replace
from pathlib import Path

from fabricgen.diagnostics import Diagnostic
from fabricgen.spec import limits
from fabricgen.spec.models.root import Spec
from fabricgen.spec.models.tenants import Job
from fabricgen.spec.source import Source
from fabricgen.spec.typed import BAD_VALUE, MISSING_KEY, typed


def load_spec(source: Source) -> tuple[Spec | None, list[Diagnostic]]:
    """The spec, with stand-ins for what is wrong; None if too much is unknown to check the rest."""
    if past := limits.too_many_nodes(source.root):
        return None, [*source.found, past]
    spec, found = typed(Spec, source.root)
    if version := [one for one in found if one.rule is BAD_VALUE and one.path == ("fabricgen",)]:
        return None, [*source.found, *version]
    if not source.whole:
        return None, [*source.found, *(one for one in found if one.rule is not MISSING_KEY or len(one.path) > 1)]
    derived = {name: one.derived_from for name, one in spec.datasets.items() if one.derived_from} if spec else {}
    if past := limits.too_long_a_lineage(derived):
        return None, [*source.found, *found, past]
    return spec, [*source.found, *found]


def load_jobs(path: Path, text: str | None = None) -> tuple[list[Job], list[Diagnostic]]:
    """The jobs in a file, each with a name, and the file's mistakes with their positions. `text` stands in for it."""
    source = Source.of_jobs(path, text)
    many = isinstance(source.root, list)
    jobs, found = [], list(source.found)
    if many and source.whole and not source.root:
        found.append(MISSING_KEY.at((), "the file holds no job", "write one job, or a list of jobs"))
    for index, tree in enumerate(source.root if many else [source.root]):
        job, mistakes = typed(Job, tree)
        found += [replace(one, path=(index, *one.path)) if many else one for one in mistakes]
        if job:
            jobs.append(job.model_copy(update={"name": job.name or f"job-{index + 1}"}))
    return jobs, source.locate(found)
