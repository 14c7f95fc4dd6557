"""Sets aside the warnings and notes that the spec accepts."""

import re
from collections.abc import Sequence

from fabricgen.diagnostics import Diagnostic, Rule, dotted, has_errors, quoted
from fabricgen.spec.models.root import Waiver

BAD_WAIVER = Rule(
    "FG0721",
    "error",
    "A waiver names an error or an unknown code",
    "Only warnings and notes can be waived. An error means that the output would be wrong or would be refused.",
)
IDLE_WAIVER = Rule(
    "FG0722",
    "note",
    "A waiver matches nothing",
    "What it accepted is gone, or its `path` is wrong. Left in place, it would hide the next such finding unreviewed.",
)


def _for_drift(waiver: Waiver) -> bool:
    """Only `drift` loads these rules, and has the evidence to match them."""
    return re.fullmatch("FG26[01][0-9]", waiver.code.upper()) is not None


def invalid(waivers: Sequence[Waiver]) -> list[Diagnostic]:
    found = []
    for index, waiver in enumerate(waivers):
        rule, path = Rule.known.get(waiver.code.upper()), ("waivers", index, "code")
        if _for_drift(waiver):
            continue
        if rule is None:
            found.append(
                BAD_WAIVER.at(path, f"no rule has the code {quoted(waiver.code)}", "`fabricgen explain` lists them")
            )
        elif rule.severity == "error":
            found.append(BAD_WAIVER.at(path, f"{rule.code} is an error, and cannot be waived", "mend what it reports"))
    return found


def apply(
    waivers: Sequence[Waiver], located: Sequence[Diagnostic]
) -> tuple[list[Diagnostic], list[tuple[Diagnostic, Waiver]], list[Diagnostic]]:
    """The findings that stand, those that are waived, and notes on idle waivers."""
    standing, waived, used = [], [], set()
    for found in located:
        matching = [index for index, waiver in enumerate(waivers) if _covers(waiver, found)]
        used.update(matching)
        if matching:
            waived.append((found, waivers[matching[0]]))
        else:
            standing.append(found)
    # An error can hide the finding that a waiver is for.
    used.update(index for index, waiver in enumerate(waivers) if _for_drift(waiver))
    idle = [] if has_errors(standing) else [index for index in range(len(waivers)) if index not in used]
    notes = [
        IDLE_WAIVER.at(("waivers", index, "code"), f"this waiver of {waivers[index].code} matches nothing", "remove it")
        for index in idle
    ]
    return standing, waived, notes


def _covers(waiver: Waiver, found: Diagnostic) -> bool:
    under = waiver.path is None or f"{dotted(found.path)}.".startswith(f"{waiver.path}.")
    return under and found.severity != "error" and found.code == waiver.code.upper()
