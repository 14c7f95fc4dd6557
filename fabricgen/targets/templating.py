"""Jinja2, for line formats. Structured formats are built as data and serialised instead."""

from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from fabricgen.assets import TEMPLATES
from fabricgen.targets.base import HEADER


@cache
def template(path: str) -> str:
    """A file of `templates/` that is copied as it is."""
    return (TEMPLATES / path).read_text("utf-8")


def read_yaml(path: Path) -> Any:
    return yaml.load(path.read_text("utf-8"), getattr(yaml, "CSafeLoader", yaml.SafeLoader))


def renderer(folder: str, filters: Mapping[str, Callable[..., str]]) -> Callable[..., str]:
    """`render(name, **values)` for the templates in `templates/FOLDER`, with that format's escaping filters."""

    @cache
    def environment() -> Any:
        import jinja2

        made = jinja2.Environment(
            loader=jinja2.FileSystemLoader(TEMPLATES / folder),
            undefined=jinja2.StrictUndefined,
            autoescape=jinja2.select_autoescape(["html.j2", "svg.j2"]),
            trim_blocks=True,
            lstrip_blocks=True,
            keep_trailing_newline=True,
            auto_reload=False,
        )
        made.filters.update(filters)
        return made

    def render(name: str, /, **values: Any) -> str:
        return str(environment().get_template(name).render(header=HEADER, **values))

    return render
