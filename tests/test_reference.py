"""docs/reference.md is made from the product's tables, and --help is grouped by purpose."""

import json
import re
import runpy

import click
import pytest

from missrate.cli.main import profile as commands
from releases import SECOND
from support import ROOT

REFERENCE = ROOT / "docs/reference.md"
RELEASED_OPTIONS = json.loads((SECOND / "options.json").read_text())


@pytest.fixture(scope="module")
def script():
    return runpy.run_path(str(ROOT / "scripts/reference.py"))


def test_the_reference_is_up_to_date(script):
    assert REFERENCE.read_text() == script["page"](), "Run: .venv/bin/python scripts/reference.py"


def test_the_reference_has_every_released_option():
    named = set(re.findall(r"(?<![\w-])--?[\w-]+", REFERENCE.read_text()))
    released = {option for options in RELEASED_OPTIONS.values() for option in options}
    assert {option for option in released if option.startswith("-")} <= named


def test_a_column_without_a_meaning_stops_the_script(script):
    with pytest.raises(SystemExit, match="Describe the column"):
        script["check_described"]({"target"}, script["stored_results"]()[:1])


@pytest.mark.parametrize(
    "name, first", [("run", "--machine"), ("sweep", "--size"), ("step", "--addresses")]
)
def test_help_opens_with_the_usual_options_and_ends_with_the_kernels(name, first):
    command = commands.get_command(None, name)
    text = command.get_help(click.Context(command))
    _, *groups = re.split(r"\n\n(?=\S.*:\n)", text)
    assert groups[0].startswith(f"The usual options:\n  {first}")
    assert groups[-1].startswith("The kernels") and "--bits" in groups[-1]
    rows = [re.findall(r"(?m)^  (-[\w-]+(?:(?:,| /) -[\w-]+)*)", group) for group in groups]
    assert len(rows[0]) <= 12
    shown = [option for group in rows for row in group for option in re.findall(r"-[\w-]+", row)]
    assert len(shown) == len(set(shown))
    assert {option for option in RELEASED_OPTIONS[name] if option.startswith("-")} <= set(shown)
