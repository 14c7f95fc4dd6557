import json
import shlex
from argparse import Namespace
from importlib import metadata
from pathlib import Path
from urllib.parse import urlsplit

from fabricgen.assets import ACTION, TEMPLATES
from fabricgen.cli.console import printable, tell
from fabricgen.diagnostics import CannotRun
from fabricgen.output.atomic import replace_file
from fabricgen.targets.templating import renderer

_CI: dict[str, dict[str, str | None]] = {
    "github": {".github/workflows/fabricgen.yml": "github.yml.j2", ".github/actions/fabricgen/action.yml": None},
    "gitlab": {".gitlab-ci.yml": "gitlab.yml.j2"},
    "pre-commit": {".pre-commit-config.yaml": "pre-commit.yaml.j2"},
}


def _yaml(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _in_workflow(text: str) -> str:
    return _yaml(text.replace("${{", "${{ '${{' }}"))


def _installed_from() -> str:
    """The git URL and commit of this installation, if a runner could fetch it too."""
    try:
        origin = json.loads(metadata.distribution("fabricgen").read_text("direct_url.json") or "{}")
    except metadata.PackageNotFoundError:
        return ""
    url, vcs = urlsplit(origin.get("url", "")), origin.get("vcs_info", {})
    public = url.scheme == "https" and not url.username and vcs.get("vcs") == "git"
    return f"git+{url.geturl()}@{vcs['commit_id']}" if public else ""


def _write_ci(args: Namespace, spec: Path) -> int:
    """At the top of the repository that holds the spec; outside one, beside the spec."""
    spec = spec.resolve()
    top = next((folder for folder in (spec, *spec.parents) if (folder / ".git").exists()), None)
    top = top or (Path.cwd() if spec.is_relative_to(Path.cwd()) else spec.parent)
    render, source = renderer("ci", {"yaml": _yaml, "actions": _in_workflow}), args.source or _installed_from()
    kept = False
    for system in _CI if args.ci == "all" else [args.ci]:
        for name, template in _CI[system].items():
            values = {"spec": spec.relative_to(top).as_posix(), "source": source}
            text, path = render(template, **values) if template else ACTION.read_text("utf-8"), top / name
            if path.exists() and not args.force and path.read_text("utf-8", "replace") != text:
                kept = True
                tell(f"{path} is already there and is left alone; --force replaces it")
            else:
                replace_file(path, text)
                print(printable(f"Wrote {path}"))
    if not source and args.ci != "pre-commit":
        tell("CI must be told what to install: fill in the empty source there, or give --source git+URL@COMMIT")
    return int(kept)


def run(args: Namespace) -> int:
    starter = (TEMPLATES / "starter.yaml").read_text("utf-8")
    path: Path = args.path or Path()
    if str(path) == "-":
        if args.ci:
            raise CannotRun("--ci writes files, and needs the spec's path")
        print(starter, end="")
        return 0
    folder_spec = args.ci and path.is_dir() and path.resolve() != Path.cwd() and any(path.glob("[!.]*.y*ml"))
    if not folder_spec and (path.is_dir() or (not path.suffix and not path.exists())):
        path /= "fabric.yaml"
    if path.exists() and args.ci:
        return _write_ci(args, path)
    if path.exists() and not args.force:
        tell(f"{path} is already there; give another path, or --force to replace it")
        return 1
    replace_file(path, starter)
    print(printable(f"Wrote {path}. Edit it, then run: fabricgen validate {shlex.quote(str(path))}"))
    return _write_ci(args, path) if args.ci else 0
