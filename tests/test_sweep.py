"""The tracer against cachegrind, and `profile sweep` as a whole."""

import re
from pathlib import Path

import pytest

import generated_programs
from missrate.host import probe
from missrate.tools import valgrind
from support import (
    EVENTS,
    example,
    in_browser,
    measured,
    profile,
    refused,
    result,
    rows,
    run,
    write,
)
from test_own_code import needs_32_bits


def generated(seed):
    return write("made.asm", generated_programs.program(seed, "avx2" in probe.cpu_features()))


def assert_engines_agree(line, events):
    ours, theirs = (
        result(line.replace("sweep", f"sweep --engine {engine}", 1))["measurements"]
        for engine in ("tracer", "cachegrind")
    )
    for one_pass, judge in zip(ours, theirs, strict=True):
        assert (one_pass["engine"], judge["engine"]) == ("tracer", "cachegrind")
        assert one_pass["counts"] == {event: judge["counts"][event] for event in events.split()}
    return len(ours)


D1_EVENTS = "Ir Dr D1mr Dw D1mw"


def test_all_166_points_equal_cachegrinds_on_awkward_accesses():
    assert assert_engines_agree(f"sweep {generated(1)}", D1_EVENTS) == 166


@pytest.mark.parametrize(
    "target", ["rsa --bits 128", "aes --bytes 500 --mode cbc", "salsa20 --bytes 700"]
)
def test_every_kernel_equals_cachegrind(target):
    line = f"sweep {target} --impl all --size 128,768 --assoc 1,12,full --line 64"
    assert assert_engines_agree(line, D1_EVENTS) >= 6


def test_lists_twelve_ways_and_full_equal_cachegrind():
    line = f"sweep {generated(2)} --size 1536,24K --assoc 3,12,full --line 32,128"
    assert assert_engines_agree(line, D1_EVENTS) == 11


def test_i1_and_ll_can_be_swept():
    line = f"sweep {generated(3)} --size 512,8K --assoc 1,4 --line 32,128"
    assert_engines_agree(f"{line} --cache I1", "Ir I1mr Dr Dw")
    assert_engines_agree(f"{line} --cache LL --D1 256,2,64 --I1 512,1,64", " ".join(EVENTS[:9]))


def assert_all_thirteen_agree(line):
    small = "--D1 512,2,64 --I1 256,2,32 --LL 4K,4,128"
    ours, judge = (measured(f"--engine {e} {small} {line}") for e in ("tracer", "cachegrind"))
    assert {event: ours["counts"][event] for event in EVENTS} == judge["counts"]
    for part, key in (("functions", "name"), ("lines", "line")):
        found, due = (
            {(c["file"], c[key]): [c["counts"][event] for event in EVENTS] for c in side[part]}
            for side in (ours, judge)
        )
        assert found == due


def test_all_thirteen_counts_agree_by_function_and_by_line():
    assert_all_thirteen_agree(generated(4))
    assert_all_thirteen_agree(f"{example('matmul.c')} -- 20")


def test_a_dynamically_linked_executable_equals_cachegrind():
    run("gcc", "-O1", example("matmul.c"), "-o", "matmul")
    assert_engines_agree("sweep ./matmul --size 1K --assoc 2 --line 32,128 -- 9", D1_EVENTS)


@needs_32_bits
def test_a_32_bit_program_equals_cachegrind():
    assert_all_thirteen_agree(f"{example('matmul.c')} --arch 32 -- 9")


def test_the_report_names_the_knee_and_has_figures_and_a_csv():
    printed = profile("sweep aes --verify 3 --out out").stdout
    page = in_browser("out/report.html")
    for text in (printed, page):
        assert "A cache of 8 KiB is enough: the tables" in text
        assert "cachegrind measured 3 of the 166 points again" in text
        assert "54 combinations of size, ways and line had to be left out" in text
    assert "More ways stop helping" in Path("out/report.html").read_text()
    assert page.count('<div role="img"') == 3
    assert len(list(Path("out/figures").glob("*.pdf"))) == 3
    header, *table = (line.split(",") for line in Path("out/result.csv").read_text().splitlines())
    assert len(table) == 166
    assert {row[header.index("DLmr")] for row in table} == {""}


def test_misses_against_n_for_two_programs():
    write("copy.c", example("matmul.c").read_text().replace("b[k * n + j]", "b[j * n + k]"))
    found = rows("sweep matmul.c,copy.c --size 1K --assoc 4 --line 64 --out out -- 8..32")
    misses = {(row["target"], row["N"]): int(row["D1mr"]) for row in found}
    assert len(misses) == 6
    assert misses["matmul.c", "32"] > 4 * misses["copy.c", "32"]
    assert any("against-n" in path.name for path in Path("out/figures").iterdir())


def test_without_valgrinds_headers_cachegrind_takes_over_and_says_so():
    installed = valgrind.installation()
    Path("bare/bin").mkdir(parents=True)
    Path("bare/libexec").mkdir()
    Path("bare/libexec/valgrind").symlink_to(installed.library)
    run("cp", installed.launcher, "bare/bin/valgrind")
    env = {
        "PATH": f"{Path('bare/bin').absolute()}:/usr/bin:/bin",
        "VALGRIND_LIB": installed.library,
    }
    line = "sweep salsa20 --bytes 64 --size 1K --assoc 1,2 --line 64"
    found = result(line, env=env)
    assert [each["engine"] for each in found["measurements"]] == ["cachegrind"] * 2
    assert "The tracer cannot be built" in found["notes"][0]
    assert "Cachegrind cannot do FIFO" in refused(f"{line} --replacement fifo", env=env)


def test_verification_fails_when_runs_differ():
    write(
        "grows.c",
        """
        #include <stdio.h>
        int main() {
            FILE *log = fopen("runs", "a");
            for (volatile long n = ftell(log); n > 0; n--);
            fputs("again", log);
        }
        """,
    )
    said = refused("sweep grows.c --size 1K --assoc 1 --line 64 --verify 1", status=1)
    assert re.search("Verification failed at 1K,1,64: Ir is", said)


@pytest.mark.parametrize(
    "body, said",
    [
        ("fork()", "another process"),
        ('execl("/bin/true", "true", NULL)', "replaced itself"),
    ],
)
def test_a_broken_trace_is_never_a_result(body, said):
    write("bad.c", f"#include <unistd.h>\nint main() {{ {body}; }}")
    assert said in refused("sweep bad.c", status=1)


def test_bad_grids():
    assert "No cache of this grid is possible" in refused("sweep aes --size 100")
    assert "must double upwards" in refused("sweep aes --size 64K..64")
    assert "cannot do 8-byte lines" in refused("sweep aes --line 8 --engine cachegrind")
