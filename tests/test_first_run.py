"""What keeps the first `profile run` quick: it imports little, and compiles nothing twice."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

import support
from missrate.host import resources
from missrate.report.document import Cell, Listing, Page, Section
from missrate.report.formats import html

FIRST_RUN = "run rsa --bits 512 --D1 64,2,32"
LISTS_ITS_MODULES = """
import atexit, json, sys
atexit.register(lambda: print(json.dumps(list(sys.modules)), file=sys.stderr))
from missrate.cli.main import main
main()
"""
NOT_NEEDED = [
    r"Crypto|elftools\.elf\.elffile|elftools\.dwarf|pygments\.lexers",
    r"missrate\.grading|missrate\.report\.(charts|explorer|step)",
    r"missrate\.report\.pages\.(?!run_page)",
    r"missrate\.targets\.(aes|salsa20|micro|own_parts|symbols)",
    r"missrate\.analyses\.|missrate\.tools\.tracer|missrate\.host\.sandbox",
]
MOST_OWN_MODULES = 150


def test_the_first_run_imports_only_what_it_needs():
    support.profile(FIRST_RUN, "--no-perf")
    done = subprocess.run(
        [sys.executable, "-c", LISTS_ITS_MODULES, *FIRST_RUN.split()],
        capture_output=True,
        text=True,
        check=True,
    )
    modules = json.loads(done.stderr)
    assert "missrate.report.pages.run_page" in modules
    assert [name for name in modules if re.match("|".join(NOT_NEEDED), name)] == []
    assert sum(name.startswith("missrate") for name in modules) <= MOST_OWN_MODULES


def drawn_by_a_new_command():
    html._template.cache_clear()
    listing = Listing("c/a.c", "int a;", ["Misses"], {1: [Cell("7")]})
    return html.render(Page("A page", "", [Section("Source", [listing])]))


def test_a_page_is_the_same_whatever_state_the_cache_is_in(monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(cache := Path("cache").absolute()))
    page = drawn_by_a_new_command()
    assert '<span class="kt">int</span> a;' in page
    stored = {path: path.read_bytes() for path in cache.glob("missrate/*/*")}
    assert {path.parent.name for path in stored} == {"templates", "colours"}

    with monkeypatch.context() as patched:
        patched.setattr(resources.files, "write_atomically", lambda path, _: pytest.fail(str(path)))
        assert drawn_by_a_new_command() == page

    for path, content in stored.items():
        path.write_bytes(content[:-9])
    assert drawn_by_a_new_command() == page

    monkeypatch.setenv("XDG_CACHE_HOME", str(support.write(Path("file").absolute(), "no folder")))
    assert drawn_by_a_new_command() == page
