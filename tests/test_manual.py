"""The manual's links lead somewhere, and its lists and examples are the product's."""

import re
from collections import defaultdict
from typing import get_args

import pytest
from pydantic import BaseModel

import missrate
from missrate.grading.setting.assignment_file import AssignmentFile
from support import ROOT

DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]
FIRST_PAGES = {DOCS / "student.md", DOCS / "instructor.md", DOCS / "development.md"}


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text())


def links(page):
    """Each as the file and the anchor that it leads to."""
    for address in re.findall(r"\]\(([^)]+)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
        if not address.startswith("https://"):
            name, _, anchor = address.partition("#")
            yield (page.parent / name).resolve() if name else page, anchor


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.+)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def tables(page):
    """Each as its rows of cells, with the header first."""
    for table in re.findall(r"(?m)(?:^\|.*\n)+", prose(page)):
        header, _, *rows = table.splitlines()
        yield [[cell.strip() for cell in row.split("|")[1:-1]] for row in (header, *rows)]


def test_every_link_and_anchor_leads_somewhere():
    broken = [
        f"{page.name}: {target.name}#{anchor}"
        for page in PAGES
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []


def test_the_readme_leads_to_each_reader_and_they_lead_to_every_page():
    assert {target for target, _ in links(ROOT / "README.md")} >= FIRST_PAGES
    reached = {target for page in FIRST_PAGES for target, _ in links(page)}
    assert set(DOCS.glob("*.md")) - FIRST_PAGES - reached == set()


def test_the_pages_that_the_source_names_exist():
    sources = [*ROOT.glob("runner/missrate/**/*.py"), *ROOT.glob("c/**/*.[ch]")]
    named = {name for path in sources for name in re.findall(r"docs/[\w-]+\.md", path.read_text())}
    assert named and [name for name in named if not (ROOT / name).exists()] == []


def models_in(annotation):
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return [annotation]
    return [model for part in get_args(annotation) for model in models_in(part)]


def keys_within(annotation):
    return {
        key
        for model in models_in(annotation)
        for name, field in model.model_fields.items()
        for key in (name, *keys_within(field.annotation))
    }


def documented_keys():
    """What the page says of each key, by the TOML table that holds it. The top level is ""."""
    found = defaultdict(dict)
    for header, *rows in tables(DOCS / "assignment-keys.md"):
        if place := re.fullmatch(r"Key(?: of `\[+(\w+)\]+`)?", header[0]):
            for keys, *meaning in rows:
                for key in re.findall(r"`(\w+)`", keys):
                    found[place[1] or ""][key] = " ".join(meaning)
    return found


@pytest.mark.parametrize("table", ["", "case", "rubric", "rules", "limits", "late"])
def test_one_page_has_every_key_of_an_assignment_and_no_other(table):
    documented = documented_keys()
    (model,) = models_in(AssignmentFile.model_fields[table].annotation if table else AssignmentFile)
    assert set(documented[table]) == set(model.model_fields)
    for key, field in model.model_fields.items():
        if table or key not in documented:
            # A small table such as `ramp` names its keys in its row, unless they have rows.
            in_row = re.findall(r"\w+", " ".join(re.findall(r"`(.*?)`", documented[table][key])))
            known = {*in_row, *documented[table], *documented[""]}
            if key == "simulate":
                known |= keys_within(AssignmentFile.model_fields["policy"].annotation)
                known |= keys_within(AssignmentFile.model_fields["timing"].annotation)
            assert keys_within(field.annotation) - known == set(), key


def test_the_primers_table_is_what_its_command_gives():
    primer = DOCS / "primer.md"
    addresses, cache = re.search(r"--addresses (\S+) --D1 (\S+)", primer.read_text()).groups()
    steps = missrate.step(addresses=addresses, D1=cache).tables["steps"]
    columns = ("address", "tag", "set", "offset", "outcome")
    _, *rows = next(tables(primer))
    assert [row[:5] for row in rows] == [[str(step[name]) for name in columns] for step in steps]
    assert [step["cause"] for step in steps if step["cause"]] == ["cold"] * 4 + ["conflict"]
