"""Input past a limit is refused at its place, and input just within it is read."""

import pytest

from fabricgen.spec import hostlist, limits, tree, typed
from tests.support import build, check, errors

HEAD = "fabricgen: 1\nname: n\nsites: {s: {country: DE}}\n"


def only(text):
    [found] = errors(text)
    return found.code, found.span.line


def test_nodes_are_counted_across_the_spec_before_any_is_named():
    pools = "".join(f'      p{n}: {{hosts: "n{n}-[1-3]-[1-65000]"}}\n' for n in range(500))
    assert only(f"{HEAD}clusters:\n  c:\n    pools:\n{pools}") == ("FG0103", 17)
    pools = "".join(f"      p{n}: {{nodes: 200000}}\n" for n in range(500))
    assert only(f"{HEAD}clusters:\n  c:\n    pools:\n{pools}") == ("FG0103", 17)


@pytest.mark.parametrize("text", ["a", "a,b c", "g[01-08,12]", "r[1-2]n[0-3],x[5]"])
def test_a_host_list_is_counted_as_it_expands(text):
    assert hostlist.count(text) == len(hostlist.expand(text))


@pytest.mark.parametrize("anchor", ["TEXT", "[TEXT]", "{a: TEXT}"])
def test_aliases_of_long_text_count_by_its_length(anchor):
    assert only(f"{HEAD}x-a: &a {anchor.replace('TEXT', 'a' * 100_000)}\nx-b: [{'*a,' * 1000}]") == ("FG0103", 5)


def test_values_are_counted_before_they_are_kept(monkeypatch):
    monkeypatch.setattr(tree, "MAX_VALUES", 113)
    assert errors(f"{HEAD}x-a: [{'a,' * 100}]") == []
    assert only(f"{HEAD}x-a: [{'a,' * 101}]") == ("FG0103", 4)


def test_nesting_that_the_parser_itself_refuses():
    assert only(f"{HEAD}x-a: {'[' * 100_000}") == ("FG0103", 4)


def test_a_lineage_has_a_longest(monkeypatch):
    def chain(steps):
        derived = "".join(f"  d{n + 1}: {{classification: public, derived_from: [d{n}]}}\n" for n in range(steps))
        return f"{HEAD}datasets:\n  d0: {{classification: public, at: [s]}}\n{derived}"

    monkeypatch.setattr(limits, "MAX_LINEAGE", 5)
    assert errors(chain(5)) == []
    assert only(chain(6)) == ("FG0103", 11)


def test_a_flood_of_mistakes_is_cut_short_and_says_so(monkeypatch):
    monkeypatch.setattr(typed, "MAX_MISTAKES", 200)
    found = errors(HEAD + "zones:\n" + "".join(f"  z{n}: {{countrie: [DE]}}\n" for n in range(201)))
    assert (len(found), found[0].code) == (101, "FG0103") and "201 keys" in found[0].message


def test_every_unknown_name_is_reported_though_few_get_a_hint():
    zones = "zones: {" + ", ".join(f"zone{n}: {{}}" for n in range(80)) + "}\n"
    found = errors(HEAD + zones + "tenants:\n" + "".join(f"  t{n}: {{zones: [zonn{n}]}}\n" for n in range(80)))
    assert len(found) == 80 and found[0].help == "did you mean `zone0`?"


@pytest.mark.parametrize("space", ["\xa0", "\u202f", "\u3000"])
def test_pasted_spaces_are_spaces(space):
    text = (
        f"{HEAD}tenants:\n  t:\n    weight: 2 # it's 'so'\n    groups:\n    - a\n  u: {{weight: 3, groups: [b, c]}} \n"
    )
    assert build(text.replace(" ", space)) == build(text)


def test_a_no_break_space_in_quotes_stays():
    report = check(f"{HEAD}required_tags:\xa0[\"a:\xa0b\",\xa0'c''\xa0d']")
    assert report.draft.fabric.required_tags == ("a:\xa0b", "c'\xa0d")


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (f"```yaml\n{HEAD}```\n", 1, "code fence"),
        (f"{HEAD}<<<<<<< HEAD\ncurrency: EUR\n=======\ncurrency: USD\n>>>>>>> other\n", 4, "merge conflict"),
        (f"{HEAD}required_tags: [@owner]\n", 4, "starts with @"),
    ],
)
def test_what_came_along_with_a_paste_is_named(text, line, cause):
    [found] = errors(text)
    assert (found.code, found.span.line) == ("FG0101", line) and cause in found.message
