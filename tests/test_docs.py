"""The references come from the code, and what the README shows is what happens."""

import argparse
import re

import pytest

from fabricgen.cli.parser import build_parser
from fabricgen.cli.rules import all_rules
from fabricgen.spec.jsonschema import json_schema
from tests.plan.support import edited, loaded, run_plan
from tests.support import ROOT, cli, errors

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
NOTICE = "<!-- Written from the code by `pytest --update`. -->\n"


def test_the_rule_reference_is_current(golden):
    rules = all_rules().values()
    lines = [NOTICE, "# Rules\n", "`fabricgen explain CODE` prints the same text. A code never changes its meaning.\n"]
    lines += ["| Code | Severity | Finds |", "|---|---|---|"]
    lines += [f"| [{rule.code}](#{rule.code.lower()}) | {rule.severity} | {rule.summary} |" for rule in rules]
    for rule in rules:
        lines += [f"\n## {rule.code}\n", f"**{rule.summary}** ({rule.severity}). {rule.explanation}"]
        if cases := sorted((ROOT / "tests/errors").glob(f"{rule.code}-*.txt")):
            lines.append(
                "\nExamples: " + ", ".join(f"[{case.stem[7:]}](../tests/errors/{case.name})" for case in cases)
            )
    golden(ROOT / "docs/rules.md", "\n".join(lines) + "\n")


def kind_of(schema):
    if schema is True:
        return "anything"
    if "$ref" in schema:
        name = schema["$ref"].split("/")[-1]
        return f"[{name}](#{name.lower()})"
    if "title" in schema:
        return re.sub("^an? ", "", schema["title"])
    if "enum" in schema or "const" in schema:
        return ", ".join(f"`{option}`" for option in schema.get("enum") or [schema["const"]])
    if "anyOf" in schema:
        return ", or ".join(map(kind_of, schema["anyOf"]))
    return (
        f"list of {kind_of(schema['items'])}"
        if "items" in schema
        else f"map of {kind_of(schema['additionalProperties'])}"
    )


def test_the_key_reference_is_current(golden):
    spec, job = json_schema("spec"), json_schema("job")["$defs"]
    lines = [NOTICE, "# Keys\n", "Every key of a spec and of a job. [The spec](spec.md) says how values are written."]
    entries, waiting = spec["$defs"] | job | {"Spec": spec}, ["Spec", "Job"]
    for name in waiting:
        entry = entries[name]
        lines += [f"\n## {name}\n", entry["description"], "\n| Key | Value | Meaning |", "|---|---|---|"]
        for key, schema in entry["properties"].items():
            default = schema.get("default")
            note = " Required." if key in entry.get("required", ()) else ""
            note += (
                f" Default: `{str(default).lower() if isinstance(default, bool) else default}`."
                if isinstance(default, str | int | float)
                else ""
            )
            lines.append(f"| `{key}` | {kind_of(schema)} | {schema['description']}{note} |")
            waiting += [inner for inner in re.findall(r"\[(\w+)\]", kind_of(schema)) if inner not in waiting]
    golden(ROOT / "docs/keys.md", "\n".join(lines) + "\n")


def commands_under(parser):
    for action in parser._actions:
        for inner in action.choices.values() if isinstance(action, argparse._SubParsersAction) else ():
            yield inner
            yield from commands_under(inner)


def flag_rows(parser):
    for action in parser._actions:
        if action.dest != "help" and action.help not in (None, argparse.SUPPRESS):
            value = "" if action.nargs == 0 else "|".join(action.choices or [action.metavar or action.dest.upper()])
            written = f"{', '.join(action.option_strings)} {value}".strip()
            cells = (f"`{written}`", action.help.replace("%%", "%").replace("<", "&lt;").replace("*", "\\*"))
            yield "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def test_the_flag_reference_is_current(golden):
    lines = [NOTICE, "# Flags\n", "As `--help` gives them. [Commands](commands.md) has the exit status and the JSON."]
    for parser in commands_under(build_parser()):
        lines += [f"\n## {parser.prog}\n", parser.description]
        lines += ["\n| Argument | Meaning |", "|---|---|", *rows] if (rows := list(flag_rows(parser))) else []
    golden(ROOT / "docs/flags.md", "\n".join(lines) + "\n")


def test_the_readme_s_diagram_is_current(golden):
    drawn = cli("net", "report", ROOT / "specs/harbour.yaml", "--format", "svg", "--now", "2030-01-01T00:00:00Z")
    golden(ROOT / "docs/harbour.svg", drawn.out)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_and_codes_resolve(page):
    text = page.read_text()
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", text)
    assert [target for target in targets if not (page.parent / target).exists()] == []
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#([^)]+)\)", text):
        headings = re.findall(r"(?m)^#+ (.*)", (page.parent / (target or page.name)).read_text())
        assert anchor in {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}, target
    assert set(re.findall(r"FG\d{4}\b", text)) <= all_rules().keys()
    assert page == PAGES[0] or f"({page.relative_to(ROOT).as_posix()})" in PAGES[0].read_text()


def test_ci_runs_the_readme_s_two_commands():
    block = re.search(r"```sh\n(.*?)```", PAGES[0].read_text(), re.DOTALL)[1]
    commands = [line for line in block.splitlines() if line and not line.startswith("#")]
    assert len(commands) == 2
    assert set(commands) <= set((ROOT / ".ci/run").read_text().splitlines())


def test_the_readme_s_diagnostic_is_real(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    spec = (ROOT / "specs/harbour.yaml").read_text().replace("region: eu-west-1", "region: eu-west-2")
    (tmp_path / "fabric.yaml").write_text(spec)
    shown = re.search(r"```text\n(error.*?)```", PAGES[0].read_text(), re.DOTALL)[1]
    assert shown in cli("validate", "fabric.yaml").out


def test_the_readme_s_plan_is_real(tmp_path):
    old = edited(loaded(), {"sites.cork": {"country": "IE", "zones": ["eu"]}})
    link = {"between": ["oul", "cork"], "kind": "wavelength", "encryption": "macsec", "bandwidth": "10 Gbps"}
    edits = {"links.oul-cork": link | {"monthly_price": 4000}, "clusters.burst.pools.spot.spot": False}
    shown = re.search(r"```text\n(Access opened.*?)```", PAGES[0].read_text(), re.DOTALL)[1]
    printed = run_plan(tmp_path, old, edited(old, edits)).out
    assert [part in printed for part in shown.split("...\n")] == [True, True]


def test_the_spec_page_s_examples_are_valid_together():
    blocks = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/spec.md").read_text(), re.DOTALL)
    assert len(blocks) > 1
    assert errors("\n".join(blocks)) == []
