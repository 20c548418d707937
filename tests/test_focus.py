"""--function, --only, --explain and textbook caches."""

import pytest

from support import example, in_browser, measured, profile, refused, result, rows, run, write

FOCUS = "--function transpose --only A,B"


def misses(counts):
    return int(counts["D1mr"]) + int(counts["D1mw"])


@pytest.mark.parametrize(
    "shape, due",
    [
        ("32 32 99", 1180),
        ("32 32 8", 340),
        ("32 32 8 held", 284),
        ("64 64 99", 4720),
        ("64 64 4", 1888),
        ("67 61 99", 4420),
        ("67 61 17", 1947),
    ],
)
def test_the_cache_labs_transposition_counts(shape, due):
    example("transpose.c")
    assert (
        misses(measured(f"transpose.c --opt O0 {FOCUS} --D1 1K,1,32 -- {shape}")["counts"]) == due
    )


def test_a_sweep_of_a_position_independent_executable_counts_the_same():
    run("gcc", "-pie", "-fpie", example("transpose.c"), "-o", "moved")
    found = rows(f"sweep ./moved {FOCUS} --size 1K,64K --assoc 1,2 --line 32 -- 32 32 8")
    assert (misses(found[0]), misses(found[-1])) == (340, 2 * 32 * 32 * 4 // 32)
    assert {(row["Dr"], row["Dw"]) for row in found} == {("1024", "1024")}


CALLS = """
    #include <setjmp.h>
    volatile char data[4096] __attribute__((aligned(4096)));
    jmp_buf back;
    void callee(void) { data[64]; }
    void counted(int depth, int jump) {
        data[0], callee();
        if (depth) counted(depth - 1, jump);
        if (jump) longjmp(back, 1);
    }
    int main() {
        data[0], data[64];          /* before the first entry: leaves the cache cold */
        counted(2, 0);              /* 6 reads, 2 misses */
        data[1024];                 /* not counted, but evicts data[0] */
        if (!setjmp(back)) counted(0, 1); /* 2 reads, 1 miss */
        data[128], callee();
    }
"""


def test_callees_recursion_later_calls_and_longjmp():
    write("calls.c", CALLS)
    line = "calls.c --opt O0 --function counted --only data"
    alone = measured(f"{line} --D1 1K,1,64")["counts"]
    (swept,) = rows(f"sweep {line} --size 1K --assoc 1 --line 64")
    assert (alone["Dr"], alone["D1mr"]) == (8, 3)
    assert [int(swept[event]) for event in ("Ir", "Dr", "D1mr")] == [alone["Ir"], 8, 3]


def test_an_inlined_function_is_still_counted_whole():
    write("calls.c", CALLS)
    found = result("run calls.c --no-perf --function callee --only data")
    assert found["measurements"][0]["counts"]["Dr"] == 5
    assert "-fno-inline" in found["notes"][0]


def test_other_threads_are_not_counted():
    write(
        "threads.c",
        """
        #include <pthread.h>
        volatile int data, done;
        void *other(void *unused) { for (int i = 0; i < 500; i++) data; done = 1; return 0; }
        pthread_t t;
        void counted(void) { pthread_create(&t, 0, other, 0); pthread_join(t, 0); data; }
        int main() { counted(); }
        """,
    )
    assert measured("threads.c --opt O0 --function counted --only data")["counts"]["Dr"] == 1


def test_names_that_cannot_be_counted():
    write("calls.c", CALLS + "void unused(void) {}")
    assert "Did you mean counted?" in refused("run calls.c --function countd")
    assert "Did you mean data?" in refused("run calls.c --only dta")
    assert "never called it" in refused("run calls.c --function unused", status=1)


def test_textbook_options_select_the_tracer_and_count_traffic():
    example("counted.asm")
    found = result("run counted.asm --no-perf --only array --D1 4,1,4 --write-through")
    counts = found["measurements"][0]["counts"]
    assert (counts["D1mr"], counts["evictions"], counts["writebacks"]) == (1000, 1999, 0)
    assert "4-byte lines or a cache of a single line or write-through" in found["notes"][0]
    assert "power of two of ways" in refused("run aes --D1 192,3,64 --replacement plru")


def test_explain_shows_that_tiles_of_8_conflict_and_between_what():
    example("transpose.c")
    line = f"run transpose.c --opt O0 {FOCUS} --D1 1K,1,32 --explain --no-perf --out out -- 64 64 8"
    profile(line)
    page = in_browser("out/report.html")
    # Each matrix has 512 lines, and two tiles fit in the cache, so all else is conflict.
    assert f"{(4720 - 1024) / 4720:.0%} of the 4,720 D1 misses are conflict misses" in page
    assert "The conflicts come from B evicting its own lines" in page
    for picture in ("Addresses against time", "Misses by set", "Reuse distance"):
        assert f"<figcaption>{picture}</figcaption>" in page


def test_explain_accounts_for_every_miss_with_stack_and_heap():
    example("matmul.c")
    found = measured("matmul.c --opt O0 --function multiply --D1 1K,2,32 --explain -- 24")
    explanation, counts = found["explanation"], found["counts"]
    assert set(explanation["symbols"]) == {"matmul.c:13", "matmul.c:14", "stack"}
    for parts in (
        explanation["symbols"].values(),
        explanation["sets"],
        [cost["counts"] for cost in found["lines"]],
    ):
        total = sum(part[cause] for part in parts for cause in ("cold", "capacity", "conflict"))
        assert total == misses(counts)
    full = measured("matmul.c --opt O0 --function multiply --D1 1K,full,32 -- 24")["counts"]
    assert dict(explanation["reuse"])[32] == full["Dr"] + full["Dw"] - misses(full)


def test_the_matrices_of_the_matmul_kernel_have_their_own_names():
    kernel = "matmul --impl ikj --n 32 --D1 1K,full,32"
    symbols = measured(f"{kernel} --explain")["explanation"]["symbols"]
    # Each has 256 lines. Rows of A and C stay while they are needed; all of B passes 32 times.
    assert [(symbols[name]["cold"], symbols[name]["capacity"]) for name in "ABC"] == [
        (256, 0),
        (256, 31 * 256),
        (256, 0),
    ]
    assert measured(f"{kernel} --only B")["counts"]["Dr"] == 32**3
