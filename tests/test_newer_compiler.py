"""Threads in C++, with a compiler whose library is built otherwise than the system's."""

import os
import tempfile
from pathlib import Path

import pytest

from classroom import grades
from support import measured, newer_compiler, write

THREADED = """#include <cstdio>
#include <thread>
int main() { int answer = 0; std::thread([&] { answer = 42; }).join(); std::printf("%d", answer); }
"""


@pytest.fixture
def newer():
    """Only g++ is replaced, so our own C need not be built again. All users can enter /var/tmp."""
    compiler = newer_compiler().with_name("g++")
    with tempfile.TemporaryDirectory(dir="/var/tmp") as top:
        folder = Path(top, "bin")
        folder.mkdir()
        (folder / "g++").symlink_to(compiler)
        for path in (folder.parent, folder):
            path.chmod(0o755)
        yield {"PATH": f"{folder}:{os.environ['PATH']}"}


def test_a_thread_runs_in_a_static_program_and_in_a_graded_one(newer):
    source = write("a.cpp", THREADED)
    assert measured("a.cpp", env=newer)["counts"]["Ir"] > 0
    write(
        "lab/assignment.toml",
        'files = "a.cpp"\ncores = 2\ncase = [{ name = "a", expected = "42" }]\n'
        'rubric = [{ name = "a", points = 1 }]',
    )
    (grade,) = grades("lab", source, env=newer).values()
    assert (grade["status"], grade["score"]) == ("ok", 1)
