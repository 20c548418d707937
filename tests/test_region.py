"""--warm, --skip-calls, --markers, --skip and --stop-after, and shared libraries."""

import re
from pathlib import Path

import pytest

import missrate
from support import measured, profile, refused, result, rows, run, write

WARMED = """
    static int data[1024] __attribute__((aligned(64)));
    volatile int sink;
    __attribute__((noinline)) void timed(void) {
        for (int i = 0; i < 1024; i += 16) sink += data[i];
    }
    int main(void) {
        for (int i = 0; i < 512; i++) ((volatile int *)data)[i] = 1;
        timed(), timed(), timed();
    }
"""
MARKED = """
    #include <valgrind/callgrind.h>
    volatile long sink;
    #define WORK(n) for (long i = 0; i < n; i++) sink += i
    #define START CALLGRIND_START_INSTRUMENTATION
    #define STOP CALLGRIND_STOP_INSTRUMENTATION
    #define ZERO CALLGRIND_ZERO_STATS
    #define TOGGLE CALLGRIND_TOGGLE_COLLECT
    #define DUMP CALLGRIND_DUMP_STATS
    int main(void) { WORK(5000); %s; WORK(3000); }
"""
NINE = ("Ir", "Dr", "Dw", "D1mr", "D1mw", "I1mr", "Bc", "Bcm", "Bi")


@pytest.mark.parametrize(
    "options, reads, misses",
    [
        # Each call reads 64 lines, and main has loaded the first 32 of them.
        ("", 192, 64),
        ("--warm", 192, 32),
        ("--skip-calls 1", 128, 0),
        ("--skip-calls 2", 64, 0),
    ],
)
def test_a_warm_up_is_simulated_and_not_counted(options, reads, misses):
    line = f"{write('warmed.c', WARMED)} --function timed --only data {options}"
    counts = measured(line)["counts"]
    assert (counts["Dr"], counts["D1mr"]) == (reads, misses)
    (point,) = result(f"sweep {line} --size 32K --assoc 8 --line 64")["measurements"]
    assert (point["counts"]["Dr"], point["counts"]["D1mr"]) == (reads, misses)


def test_a_region_is_named_wherever_its_numbers_are():
    line = f"{write('warmed.c', WARMED)} --function timed --only data --no-perf"
    said = " ".join(profile(f"run {line} --skip-calls 2 --out warm").stdout.split())
    assert "the caches that the run had warmed. The counts leave out the first 2 calls." in said
    assert "skip_calls" in Path("warm/result.csv").read_text()
    profile(f"run {line} --out cold")
    compared = " ".join(profile("compare cold warm").stdout.split())
    assert "They count different parts of the program" in compared
    steps = missrate.step("warmed.c", function="timed", only="data", warm=True, count=33)
    assert [row["outcome"] for row in steps.tables["steps"]] == ["hit"] * 32 + ["miss"]
    write("study.toml", 'title = "T"\ntarget = "warmed.c"\nfunction = "timed"\nskip_calls = 1')
    (row,) = rows("study study.toml")
    assert row["skip_calls"] == "1"


@pytest.mark.parametrize(
    "body, flags",
    [
        ("START; WORK(100); STOP", "--instr-atstart=no"),
        ("START; ZERO; WORK(100); STOP", "--instr-atstart=no"),
        ("START; WORK(100); STOP; WORK(70); START; WORK(9); STOP", "--instr-atstart=no"),
        # By this zeroing, the counts before it have long left the recorder.
        ("START; WORK(90000); ZERO; WORK(100); STOP", "--instr-atstart=no"),
        (
            "for (int n = 0; n < 3; n++) { TOGGLE; WORK(100); TOGGLE; WORK(7); }",
            "--collect-atstart=no",
        ),
        (
            "START; WORK(50); TOGGLE; WORK(100); TOGGLE; STOP",
            "--instr-atstart=no --collect-atstart=no",
        ),
        ("ZERO; WORK(100); DUMP", ""),
    ],
)
def test_markers_count_callgrinds_instructions(body, flags):
    write("marked.c", MARKED % body)
    run("gcc", "-O2", "-g", "-static", "marked.c", "-o", "marked")
    run("valgrind", "--tool=callgrind", "--callgrind-out-file=cg", *flags.split(), "./marked")
    part = Path("cg.1" if "DUMP" in body else "cg").read_text()
    due = int(re.search(r"(?m)^totals: (\d+)", part)[1])
    found = result("run marked --markers --no-perf")
    assert found["measurements"][0]["counts"]["Ir"] == due
    assert found["starts"] == {"tracer": 2 if "90000" in body else 1}
    (point,) = missrate.sweep("marked", markers=True, size="1K", assoc=1, line=64).rows
    assert point["Ir"] == due


def test_markers_that_are_ignored_or_missing_are_spoken_of():
    notes = result(f"run --no-perf {write('marked.c', MARKED % 'START; STOP')}")["notes"]
    assert any("Add --markers" in note for note in notes)
    assert "reached none" in refused(f"run {write('plain.c', MARKED % '')} --markers", status=1)


@pytest.mark.parametrize(
    "target, first", [("walk.c", 20_000), ("walk.c", 1), ("walk.c --arch 32", 1500)]
)
def test_the_skipped_part_and_the_rest_add_up_to_cachegrinds_whole(target, first):
    write("walk.c", MARKED.replace("#include", "//") % "")
    line = f"{target} --D1 256,2,64"
    whole = measured(f"{line} --engine cachegrind")["counts"]
    start = measured(f"{line} --stop-after {first}")["counts"]
    rest = measured(f"{line} --skip {first} --warm")["counts"]
    assert start["Ir"] == first
    assert {n: start[n] + rest[n] for n in NINE} == {n: whole[n] for n in NINE}
    cold = measured(f"{line} --skip {first}")["counts"]
    assert [cold[n] for n in ("Ir", "Dr", "Dw", "Bc")] == [
        rest[n] for n in ("Ir", "Dr", "Dw", "Bc")
    ]
    assert cold["I1mr"] > rest["I1mr"]


def test_a_function_that_is_fallen_into_finds_its_registers():
    write(
        "falls.asm",
        """
        global _start, inner
        _start: mov edi, 7
                mov eax, 1
        inner:  sub edi, 7
                mov eax, 60
                syscall
        """,
    )
    assert measured("falls.asm --function inner")["counts"]["Ir"] == 3
    write("falls.asm", Path("falls.asm").read_text().replace("sub edi, 7", "lea edi, [rax - 1]"))
    assert measured("falls.asm --function inner")["counts"]["Ir"] == 3


def test_an_endless_program_is_stopped_after_what_is_counted():
    write(
        "endless.c",
        "volatile int n; __attribute__((noinline)) void f(void) { n++; } int main(void) { for (;;) f(); }",
    )
    found = measured("endless.c --function f --skip 1M --stop-after 2K")
    assert found["counts"]["Ir"] == 2048
    assert "--stop-after" in found["partial"]
    assert "--stop-after" in measured("aes --stop-after 1K")["partial"]


def test_a_followed_program_has_its_region():
    write("warmed.c", WARMED)
    run("gcc", "-O2", "warmed.c", "-o", "warmed")
    script = Path(write("twice.sh", "#!/bin/sh\n./warmed\n./warmed\n"))
    script.chmod(0o755)
    alone = measured("warmed --function timed --skip-calls 2")["counts"]
    both = measured("twice.sh --follow --function timed --skip-calls 2")["counts"]
    assert both["Ir"] == 2 * alone["Ir"] > 0


@pytest.mark.parametrize(
    "options, status, said",
    [
        ("--skip-calls 1", 2, "Add --function"),
        ("--function timed --skip-calls 3", 1, "no more than the 3 times of --skip-calls"),
        ("--skip 1G", 1, "nothing was left to count"),
        ("--skip soon", 2, "not a whole number"),
        ("--stop-after 0", 2, "a whole number from 1"),
        ("--skip 5 --engine cachegrind", 2, "Cachegrind cannot do --skip"),
    ],
)
def test_a_region_that_cannot_be_is_refused(options, status, said):
    assert said in refused(f"run {write('warmed.c', WARMED)} {options}", status=status)


def test_functions_and_data_of_shared_libraries():
    write(
        "walk.cpp",
        """
        extern "C" { volatile char few[8]; }
        namespace lab {
            alignas(64) volatile char table[640];
            int walk(int n) { int sum = few[0]; while (n--) sum += table[64 * n]; return sum; }
        }
        """,
    )
    write(
        "main.cpp",
        '#include <cstdlib>\nnamespace lab { int walk(int); }\nint main() { return lab::walk(10) + std::atoi(std::getenv("N")); }',
    )
    run("g++", "-O1", "-g", "-shared", "-fPIC", "walk.cpp", "-o", "libwalk.so")
    run("g++", "-O0", "main.cpp", "-L.", "-lwalk", f"-Wl,-rpath,{Path.cwd()},-z,now", "-o", "main")
    flags = ["--tool=callgrind", "--callgrind-out-file=cg", "--toggle-collect=lab::walk*"]
    run("env", "N=0", "valgrind", *flags, "./main")
    due = int(re.search(r"(?m)^totals: (\d+)", Path("cg").read_text())[1])
    counts = measured("main --env N=0 --function lab::walk --only lab::table")["counts"]
    assert (counts["Ir"], counts["Dr"], counts["D1mr"]) == (due, 10, 10)
    assert measured("main --env N=0 --function lab::walk --only few")["counts"]["Dr"] == 1
    names = {cost["name"] for cost in measured("main --env N=0 --function getenv")["functions"]}
    assert "getenv" in names and "main" not in names
    assert "no such function" in refused("run main --env N=0 --function wlak")
    assert "no such global" in refused("run main --env N=0 --only tabel")
    assert "several versions" in refused("run main --env N=0 --function strlen")


LAB = """
    title = "Total"
    files = ["f.c"]
    function = "total"
    uncounted = "make"
    harness = ["harness.c"]
    only = "v"
    %s
    [[case]]
    name = "one"
    [[rubric]]
    name = "misses"
    points = 1
    case = "one"
    metric = "D1mr"
    ramp = { full = 0, none = 100 }
"""
HARNESS = """
    #include <stdio.h>
    int v[64] __attribute__((aligned(64)));
    void (*at_end)(void);
    void make(int *); int total(int *);
    int main(void) { make(v); total(v); printf("%d\\n", total(v)); if (at_end) at_end(); }
"""
TOTAL = "int total(int *v) { int s = 0; for (int i = 0; i < 64; i++) s += ((volatile int *)v)[i]; return s; }\n"
MAKE = "void make(int *v) { for (int i = 0; i < 32; i++) v[i] = i; }\n"


def graded(keys, source=TOTAL + MAKE):
    write("lab/assignment.toml", LAB % keys)
    write("lab/harness.c", HARNESS)
    write("lab/reference/f.c", TOTAL + MAKE)
    return missrate.grade("lab", write("f.c", source)).result


@pytest.mark.parametrize(
    "keys, due", [("", (128, 0, 4)), ("warm = true", (128, 0, 2)), ("skip_calls = 1", (64, 0, 0))]
)
def test_a_set_up_call_is_not_counted(keys, due):
    (measurement,) = graded(keys).measurements
    assert tuple(measurement.counts[event] for event in ("Dr", "Dw", "D1mr")) == due


@pytest.mark.parametrize(
    "source, said",
    [
        (
            TOTAL
            + "extern void (*at_end)(void); static void later(void) {}\n"
            + MAKE.replace("{", "{ at_end = later;", 1),
            "ran outside the call of total or make",
        ),
        (
            "#include <valgrind/callgrind.h>\n"
            + MAKE
            + TOTAL.replace("{", "{ CALLGRIND_STOP_INSTRUMENTATION;", 1),
            "client request",
        ),
    ],
)
def test_set_up_calls_open_no_other_way_round_the_counting(source, said):
    (grade,) = graded("", source).grading.grades
    assert said in grade.reason and grade.score == 0
