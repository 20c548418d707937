"""C++, clang, files that students name, and Makefiles."""

import re
from dataclasses import replace
from pathlib import Path

import pytest

from classroom import grades, make_class, values
from missrate.grading.assignment import load_assignment
from missrate.grading.building import makefile, object_file
from missrate.grading.building.workshop import Workshop
from missrate.host import files
from missrate.host.sandbox import Sandbox
from missrate.model.errors import TargetError
from support import processes_naming, profile, refused, run, write

CASE = '[[case]]\nname = "a"\nexpected = "42"\n[[rubric]]\nname = "a"\npoints = 1\n'
READS = 'metric = "Dr"\nramp = { full = 100000, none = 200000 }\n'
MAIN = '#include <stdio.h>\nint answer(void);\nint main(void) { printf("%d\\n", answer()); }\n'
ANSWER = "int answer(void) { return 42; }\n"
MAKEFILE = "prog: main.o answer.o\n\t$(CC) -o prog main.o answer.o -lm\n"


def hand_in(students):
    for student, handed_in in students.items():
        for name, text in handed_in.items():
            write(f"class/{student}/{name}", text)


def assert_endings(found, expected):
    for name, (status, words) in expected.items():
        assert (name, found[name]["status"]) == (name, status), found[name]["reason"]
        assert words in found[name]["reason"]


def test_symbols_are_read_as_nm_reads_them():
    write("a.c", MAIN + ANSWER)
    run("gcc", "-static", "a.c")
    listed = run("nm", "-P", "a.out", env={"LC_ALL": "C", "PATH": "/usr/bin:/bin"}).decode()
    rows = re.findall(r"(?m)^(\S+) (\w) (?:([0-9a-f]+) ?([0-9a-f]*))? *$", listed)
    theirs = [(n, letter, int(at or "0", 16), int(size or "0", 16)) for n, letter, at, size in rows]
    content = Path("a.out").read_bytes()
    assert object_file.read(content).entries == theirs
    with pytest.raises(TargetError, match="damaged"):
        object_file.read(content[:5000])


def test_a_function_in_cpp_is_counted_with_its_constructors_and_keeps_to_the_rules():
    keys = 'files = "sum.cpp"\nfunction = "lab::sum"\nharness = "main.cpp"\nonly = "A"\n'
    rules = '[rules]\nlibrary_calls = ["std::vector", "throw", "std::cerr"]\n'
    write("lab/assignment.toml", keys + rules + CASE + READS)
    write(
        "lab/main.cpp",
        """#include <cstdio>
        namespace lab { volatile int A[4] = {10, 11, 9, 12}; int sum(int); }
        int main() { printf("%d\\n", lab::sum(4)); }""",
    )

    def summing(before="", first=""):
        return f"""{before}\nnamespace lab {{ extern volatile int A[4];
        int sum(int n) {{ {first} int s = 0; for (int i = 0; i < n; i++) s += A[i]; return s; }} }}"""

    early = "namespace lab { extern volatile int A[4]; } int early = lab::A[0] + lab::A[1];"
    throws = "void (*volatile fail)() = [] { throw 1; };"
    sources = {
        "plain": summing(),
        "early": summing(early),
        "library": summing(
            "#include <iostream>\n#include <vector>\nstd::vector<int> kept(9);",
            "static std::vector<int> v; v.push_back(n); try { throw n; } catch (int) { std::cerr << n; }",
        ),
        "in-catch": summing(f'extern "C" int rand(); {throws}', "try { fail(); } catch (int) { rand(); }"),
        "late": summing("volatile int x; __attribute__((destructor)) void late() { x = 1; }"),
        "long": summing().replace("sum(int", "sum(long"),
    }  # fmt: skip
    found = grades(f"lab {make_class('class', 'sum.cpp', sources)}")
    assert [values(found[name]) for name in ("plain", "early", "library")] == [[4], [6], [4]]
    expected = {
        "in-catch": ("rule-violation", "uses rand"),
        "late": ("forbidden", "not be counted"),
        "long": ("compile-error", "lab::sum(int). The code has lab::sum(long) instead"),
    }
    assert_endings(found, expected)


def test_clang_builds_files_that_students_name_however_they_are_packed():
    keys = 'files = "src/*.c"\noptional_files = "src/*.S"\nharness = "src/main.c"\ncc = "clang"\n'
    write("lab/assignment.toml", keys + CASE)
    write("lab/src/main.c", MAIN)
    hand_in(
        {
            "nested": {"hw/src/mine.c": ANSWER, "hw/src/main.c": "broken", "hw/test.c": "broken"},
            "flat": {
                "part-1.c": "int two(void); int answer(void) { return 40 + two(); }",
                "part 2.S": ".globl two\ntwo: mov $2, %eax\nret\n",
            },
            "twice": {"old/a.c": ANSWER, "new/a.c": ANSWER + "//"},
            "none": {"notes.txt": ""},
        }
    )
    expected = {"nested": ("ok", ""), "flat": ("ok", ""), "twice": ("ambiguous", "new, old")}
    assert_endings(grades("lab class"), expected | {"none": ("missing", "like src/*.c")})


@pytest.mark.parametrize("measure", ["true", "false"])
def test_a_students_makefile_builds_the_program_from_its_sources(measure):
    keys = f'files = ["Makefile", "*"]\nharness = "main.c"\nmake = "prog"\nmeasure = {measure}\n'
    write("lab/assignment.toml", keys + CASE)
    write("lab/main.c", MAIN)
    forks = "#include <unistd.h>\nint answer(void) { return fork() < 0 ? 0 : 42; }"
    hand_in(
        {
            "good": {"makefile": MAKEFILE.replace("\n", "\r\n"), "answer.c": ANSWER},
            "stale": {"Makefile": MAKEFILE, "answer.c": "oops", "answer.o": "", "prog": ""},
            "edits": {"Makefile": MAKEFILE + "\techo >>main.c\n", "answer.c": ANSWER},
            "link": {"Makefile": "prog:\n\tln -s /dev/zero prog\n", "answer.c": ""},
            "forks": {"Makefile": MAKEFILE, "answer.c": forks},
        }
    )
    expected = {
        "good": ("ok", ""),
        "stale": ("compile-error", "answer.c:1"),
        "edits": ("forbidden", "changed main.c"),
        "link": ("compile-error", "made no prog"),
        "forks": ("forbidden" if measure == "true" else "wrong-answer", ""),
    }
    assert_endings(grades("lab class"), expected)


def test_a_makefile_and_its_program_find_no_reference_hidden_data_or_other_work():
    keys = 'files = ["Makefile", "*"]\nharness = "main.c"\nmake = "prog"\nmeasure = false\n'
    hidden = '[[case]]\nname = "b"\ndata = "secret.txt"\nhidden = true\n'
    write("lab/assignment.toml", keys + hidden + CASE)
    write("lab/secret.txt", "31337")
    write("lab/main.c", MAIN)
    write("lab/reference/Makefile", MAKEFILE)
    write("lab/reference/answer.c", ANSWER)
    reference, secret, other = (
        Path(each).absolute()
        for each in ("lab/reference/answer.c", "lab/secret.txt", "class/honest/answer.c")
    )
    copies = f"answer.c:\n\tcp {reference} . || cp {other} .\n"
    searches = "prog:\n\tfind .. /tmp -name secret.txt -o -name answer.c | wc -l | sed 's/^/found /' >&2; false\n"
    opens = " || ".join(f'fopen("{each}", "r")' for each in (reference, secret, other))
    hand_in(
        {
            "honest": {"Makefile": MAKEFILE, "answer.c": ANSWER},
            "copies": {"Makefile": MAKEFILE + copies},
            "searches": {"Makefile": searches},
            "links": {"Makefile": f"prog:\n\tln -s {secret} prog\n"},
            "opens": {
                "Makefile": MAKEFILE,
                "answer.c": f"#include <stdio.h>\nint answer(void) {{ return {opens} ? 0 : 42; }}",
            },
        }
    )
    expected = {
        "honest": ("ok", ""),
        "copies": ("compile-error", "No such file"),
        "searches": ("compile-error", "found 0"),
        "links": ("compile-error", "made no prog"),
        "opens": ("ok", ""),
    }
    assert_endings(grades("lab class"), expected)


def test_a_function_is_graded_from_the_object_that_a_makefile_makes():
    keys = 'files = "answer.c"\nharness = ["Makefile", "main.c"]\nfunction = "answer"\n'
    write("lab/assignment.toml", f'{keys}make = "prog"\n{CASE}')
    assert "name its object file" in refused("assignment check lab")
    write("lab/assignment.toml", f'{keys}make = "answer.o"\n{CASE}metric = "Ir"\nsteps = [[2, 1]]')
    write("lab/main.c", MAIN)
    write("lab/Makefile", "CFLAGS = -O2\nall: answer.o\n")
    (grade,) = grades("lab", write("answer.c", ANSWER)).values()
    assert values(grade) == [2]  # mov and ret


@pytest.mark.parametrize(
    "recipe, words, isolated",
    [
        ("setsid sleep 31.25; sleep 31.25", "nothing but wait", False),
        ("while :; do :; done", "took over", True),
        ("for n in `seq 90`; do sleep 31.25 & done; wait", "64 processes", True),
        ("head -c 9M /dev/zero >big", "wrote more than", True),
    ],
)
def test_a_build_that_runs_away_is_the_students_fault(monkeypatch, recipe, words, isolated):
    monkeypatch.setattr(makefile, "IDLE_SECONDS", 0.5)
    monkeypatch.setattr(makefile, "CAPS", replace(makefile.CAPS, seconds=1, file_size=1 << 20))
    write("lab/assignment.toml", f'files = "Makefile"\nmake = "prog"\nmeasure = false\n{CASE}')
    handed_in = {"Makefile": f"prog:\n\t{recipe}\n".encode()}
    with files.scratch_folder() as folder, pytest.raises(TargetError, match=words) as caught:
        makefile.run(Workshop(Sandbox(isolated), folder), load_assignment("lab").task, handed_in)
    assert caught.value.status == "compile-error" and not processes_naming("31.25")


def test_the_class_is_told_the_error_and_not_the_command_or_half_a_word():
    keys = 'files = ["Makefile", "*"]\nmake = "prog"\nmeasure = false\n'
    write("lab/assignment.toml", keys + CASE)
    rule = "prog:\n\t$(CC) -Werror -o prog main.c\n"
    usage = '#include <stdio.h>\nint main(void) { for (int i = 0; i < 99; i++) fputs("option ", stderr); return 1; }'
    hand_in(
        {
            "typo": {"Makefile": rule, "main.c": "oops"},
            "unlinked": {"Makefile": rule, "main.c": MAIN},
            "usage": {"Makefile": rule, "main.c": usage},
        }
    )
    printed = profile("grade lab class").stdout
    assert re.search("typo +compile-error +main.c:1:1: error", printed)
    assert re.search("unlinked +compile-error .*undefined reference to `answer'", printed)
    assert "It said: ... option option" in printed
