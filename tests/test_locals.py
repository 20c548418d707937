"""Local arrays and parameters have names and indices. The expected ones are read off the source."""

import csv
from pathlib import Path

import pytest

import missrate
from support import example, measured, profile, rows, run, write

BUILDS = ["gcc -O0", "gcc -O2", "clang -O0", "clang -O2"]
STACK = "stack"
MARKED = [
    *("a[3][5]", "a[31][2]"),
    *("first[7]", "second[0][7]", STACK, "last[7]"),
    *("level[0]", "level[10]", "level[1]", "a[0][11]"),
    *("inlined::twice[11]", "twice[11]", "lined[63]"),
    *(STACK, "fixed[1]"),
    *("left[100]", STACK, "done[100]", STACK),
    *("own[29]", "a[1][1]", "a[0][0]"),
]
COLUMNS = """
    __attribute__((noinline)) int total(int m[64][WIDTH]) {
        int sum = 0;
        for (int pass = 0; pass < 4; pass++)
            for (int j = 0; j < 64; j++)
                for (int i = 0; i < 64; i++)
                    sum += ((volatile int *)m[i])[j];
        return sum;
    }
    int main(void) {
        int a[64][WIDTH] = {0}, b[64][WIDTH] = {0};
        return total(a) + (BOTH ? total(b) : 0);
    }
"""
TURNS = """
    #include <pthread.h>
    void *work(void *sum) {
        volatile int own[30];
        for (int i = 0; i < 2000; i++)
            own[i % 30] = i, *(volatile int *)sum = i;
        return 0;
    }
    int main(void) {
        int sums[8];
        pthread_t first, second;
        pthread_create(&first, 0, work, sums), pthread_create(&second, 0, work, sums + 1);
        pthread_join(first, 0), pthread_join(second, 0);
    }
"""
MIXED = """
    #include <stdlib.h>
    __attribute__((noinline)) void fill(int n, int rows[][8]) {
        for (int i = 0; i < n; i++)
            for (int j = 0; j < 8; j++)
                ((volatile int *)rows[i])[j] = i;
    }
    __attribute__((noinline)) void first(void) { int a[4][8]; fill(4, a); }
    __attribute__((noinline)) void second(void) { int b[4][8]; fill(4, b); }
    int main(void) {
        first(), second();
        void *block = malloc(1024);
        fill(32, block);
        fill(2, (int (*)[8])block + 30);
    }
"""


def built(source, command):
    """Built here, so that `step` does not build it again to check the order of its accesses."""
    run(*command.split(), "-gdwarf-4", "-pthread", source, "-o", "program")
    return "./program"


def written(table):
    return [row["element"] or row["data"] for row in table if row["kind"] == "write"]


def csv_rows(name):
    with Path("out", name).open() as file:
        return list(csv.DictReader(file))


def explained(line):
    profile(f"run --no-perf --explain --out out {line}")
    return {row["data"]: row for row in csv_rows("data.csv")}


@pytest.mark.parametrize("build", BUILDS)
def test_a_local_array_is_named_exactly_while_it_exists(build):
    table = rows(f"step {built(example('locals.c'), build)} --function mark")
    assert written(row for row in table if row["line"] == "14") == MARKED


def test_threads_that_take_turns_keep_their_own_arrays():
    program = built(write("turns.c", TURNS), "gcc -O1")
    data = explained(f"{program} --cores 2")
    assert [data[name]["accesses"] for name in ("own", "sums")] == ["4000", "4000"]


@pytest.mark.parametrize("build", BUILDS)
def test_a_heap_block_is_indexed_as_the_only_parameter_that_points_into_it(build):
    grid, block = "parameters.c:51", "parameters.c:52"
    program = built(example("parameters.c"), build)
    table = rows(f"step {program} --function main --only {grid},{block}")
    assert written(row for row in table if row["file"].endswith("parameters.c")) == [
        *("A[3][5]", "v[9]", "eighth[2]"),
        *("part[1]", block, block),
        *("half[25]", "half[25]"),
        *(block, "v[5]"),
        *(grid, block, block),
    ]


def test_explain_names_locals_and_parameters_and_they_stay_part_of_the_stack():
    program = built(write("mixed.c", MIXED), "gcc -O0")
    data = explained(f"{program} --function fill --only stack,heap")
    assert [data[name]["accesses"] for name in ("a", "b", "mixed.c:11")] == ["32", "32", "272"]
    assert [data[name]["parameter"] for name in ("a", "mixed.c:11")] == ["", "rows in fill"]
    assert "(rows in fill)" in Path("out/report.html").read_text()
    plain = measured(f"{program} --function fill --only stack")["counts"]
    on_stack = sum(int(data[name]["accesses"]) for name in ("a", "b", STACK))
    assert on_stack == plain["Dr"] + plain["Dw"]


def test_padding_a_local_array_saves_what_is_predicted_unless_another_could_move():
    write("columns.c", COLUMNS)
    line = "columns.c --function total --D1 8K,2,64 --cflags"
    explained(f"{line} '-DWIDTH=64 -DBOTH=0'")
    (advice,) = (row for row in csv_rows("advice.csv") if row["kind"] == "pad-rows")
    assert advice["data"] == "a"
    padded = measured(f"{line} '-DWIDTH={64 + int(advice['bytes']) // 4} -DBOTH=0'")["counts"]
    assert int(advice["misses_predicted"]) == pytest.approx(padded["D1mr"] + padded["D1mw"], 0.05)
    both = measured(f"--explain {line} '-DWIDTH=64 -DBOTH=1'")
    assert both["explanation"]["usage"]["b"]["row"] == 256
    assert not [piece for piece in both["advice"] if piece["kind"] in ("pad-rows", "shift")]


def test_the_page_names_a_step_and_a_line_by_what_is_there_at_the_time(open_page):
    program = built(write("mixed.c", MIXED), "gcc -O1")
    stepped = missrate.step(program, function="fill", D1="1K,2,32").save("out")
    elements = [row["element"] for row in csv_rows("steps.csv")]
    page = open_page(stepped)
    page.wait_for_selector(".player[data-step]")

    def story_at(index):
        page.locator(".timeline input").fill(str(index + 1))
        return " ".join(page.inner_text(".story").split())

    for name, gone in ("a", "b["), ("b", "a["):
        assert f"Write {name}[3][5]" in story_at(elements.index(f"{name}[3][5]"))
        held = page.inner_text(".parts")
        assert f"{name}[2][" in held
        assert gone not in held
    assert "Write rows[31][7]" in story_at(elements.index("rows[31][7]"))
    assert "Write rows[1][7] (partway into mixed.c:11)" in story_at(len(elements) - 2)
    assert page.input_value('[data-array="rows"] input') == "8"
