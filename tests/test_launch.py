"""A program's name, environment and libraries, and where its stack lies."""

import os
import shutil
from pathlib import Path

import pytest

from missrate.host import probe
from support import measured, refused, result, rows, run, write

WHERE = """
    #include <stdio.h>
    #include <stdlib.h>
    int main(int count, char **words) {
        printf("%s %ld %s", words[0], (long)words, getenv("SIZE") ? getenv("SIZE") : "-");
    }
"""


@pytest.mark.parametrize("linking", ["-static", "-no-pie"])
def test_an_executable_sees_its_own_name_and_its_stack_stays(linking):
    write("where.c", WHERE)
    _, usual, _ = measured("where.c")["output"].split()
    for name, pages in (("t", 0), ("elevenchars", 0), ("a-name-that-is-much-longer", 1)):
        run("gcc", "-O2", linking, "where.c", "-o", name)
        path, stack, _ = measured(f"./{name}")["output"].split()
        assert Path(path).name == name
        assert int(usual) - int(stack) == 4096 * pages


def test_variables_reach_the_program_and_move_its_stack_by_whole_pages():
    write("where.c", WHERE)
    plain = measured("where.c")["output"].split()
    found = result("run where.c --param N=7,200000 --env SIZE={N} --env OTHER=x")["measurements"]
    printed = [each["output"].split() for each in found]
    assert [words[2] for words in (plain, *printed)] == ["-", "7", "200000"]
    assert {int(plain[1]) - int(words[1]) for words in printed} == {4096}
    assert "NAME=VALUE" in refused("run where.c --env SIZE")
    assert "sets that itself" in refused("run where.c --env VALGRIND_LIB=x")


def test_a_shared_library_of_ones_own():
    write("twice.c", "int twice(int n) { return 2 * n; }")
    write("main.c", '#include <stdio.h>\nint twice(int);\nint main() { printf("%d", twice(21)); }')
    counts = []
    for folder in ("lib", "a/much/longer/way/to/lib"):
        Path(folder).mkdir(parents=True)
        run("gcc", "-shared", "-fpic", "twice.c", "-o", f"{folder}/libtwice.so")
        (found,) = result(f"run main.c --cflags '-L {folder} -ltwice'")["measurements"]
        assert found["output"] == "42"
        counts.append(found["counts"])
    assert counts[0] == counts[1]
    run("gcc", "main.c", "-Llib", "-ltwice", "-o", "main")
    assert "--env LD_LIBRARY_PATH=" in refused("run ./main", status=1)
    assert measured("./main --env LD_LIBRARY_PATH=lib")["output"] == "42"


@pytest.mark.skipif(not shutil.which("clang"), reason="clang is not installed")
def test_debugging_information_that_valgrind_cannot_read():
    if tuple(map(int, probe.version("valgrind").split("."))) >= (3, 20):
        pytest.skip("this Valgrind reads it")
    write("a.c", "int f(void); int main(void) { return f(); }")
    write("b.c", "int f(void) { return 0; }")
    run("clang", "-gdwarf-5", "a.c", "b.c", "-o", "two")
    assert "-gdwarf-4" in refused("run ./two")


def test_a_source_above_the_limit_is_refused():
    write("huge.c", "int main(){}")
    os.truncate("huge.c", 17 << 20)
    assert "larger than the limit of 16 MiB" in refused("run huge.c")


def test_a_list_given_twice_takes_both_and_a_value_named_twice_is_measured_once():
    found = rows("run aes --no-perf --bytes 16 --opt O0 --opt 0,O2 --machine default,Default")
    assert [row["opt"] for row in found] == ["O0", "O2"]


def test_ones_own_machine_or_study_wins_over_a_shipped_one_but_never_becomes_the_default():
    write("default.toml", 'D1 = "1K,1,32"')
    write("loop-order.toml", 'target = "copy"\nbytes = 16')
    named = result("run copy --no-perf --machine default")
    assert named["measurements"][0]["machine"]["D1"]["size"] == 1024
    assert "your own machine ./default.toml" in named["notes"][0]
    assert measured("copy")["machine"]["D1"]["size"] == 32768
    studied = result("study loop-order")
    assert [m["machine"]["D1"]["size"] for m in studied["measurements"]] == [32768]
    assert "your own study ./loop-order.toml" in studied["notes"][0]
