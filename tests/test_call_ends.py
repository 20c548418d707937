"""--function across threads, signals and other stacks; --only and --explain across mappings."""

import shutil

import pytest

from releases import stored
from support import measured, profile, rows, run, write

TOUCH = """
    #define _GNU_SOURCE
    #include <setjmp.h>
    #include <signal.h>
    #include <stdlib.h>
    #include <ucontext.h>
    volatile char data[64];
    void touch(int times) { while (times--) data[0] = 0; }
"""


def counted(source, flags=""):
    write("calls.c", TOUCH + source)
    found = measured(f"calls.c --opt O0 --function work --only data --cflags '{flags}'")
    return found["counts"]["Dw"], {caveat["kind"] for caveat in found["caveats"]}


@pytest.mark.parametrize("threads", [1, 3])
def test_parallel_regions_and_tasks_are_part_of_their_function(threads):
    source = """
        void callee(void) {
        #pragma omp parallel for num_threads(T)
            for (int i = 0; i < 12; i++) touch(10);
        }
        void work(void) {
            callee();
        #pragma omp parallel num_threads(T)
        #pragma omp single
            for (int i = 0; i < 5; i++)
        #pragma omp task
                touch(1);
        }
        int main(void) { callee(), work(), callee(); }
    """
    writes, caveats = counted(source, f"-fopenmp -DT={threads}")
    assert (writes, "uncounted-threads" in caveats) == (125, threads > 1)


def test_a_thread_that_is_not_counted_is_mentioned():
    source = """
        #include <pthread.h>
        void *other(void *unused) { touch(100); return 0; }
        void work(void) { pthread_t t; pthread_create(&t, 0, other, 0); pthread_join(t, 0); touch(1); }
        int main(void) { work(); }
    """
    assert counted(source) == (1, {"threads", "uncounted-threads"})


@pytest.mark.parametrize("ending", ["", "siglongjmp(back, 1)"])
@pytest.mark.parametrize("storage", ["auto", "static"])
def test_a_handler_on_a_stack_of_its_own_does_not_end_the_call(storage, ending):
    source = f"""
        sigjmp_buf back;
        void handler(int unused) {{ touch(10); {ending}; }}
        void work(void) {{ if (!sigsetjmp(back, 1)) raise(SIGUSR1); touch(100); }}
        int main(void) {{
            {storage} char stack[65536];
            sigaltstack(&(stack_t){{stack, 0, sizeof stack}}, 0);
            sigaction(SIGUSR1, &(struct sigaction){{.sa_handler = handler, .sa_flags = SA_ONSTACK}}, 0);
            for (int i = 0; i < 3; i++) work(), touch(1000);
        }}
    """
    assert counted(source) == (330, set())


COROUTINE = """
    ucontext_t home, away;
    void start(char *stack, void (*body)(void)) {
        getcontext(&away);
        away.uc_stack = (stack_t){stack, 0, 32768}, away.uc_link = &home;
        makecontext(&away, body, 0);
    }
"""


@pytest.mark.parametrize("storage", ["auto", "static"])
def test_a_call_that_yields_is_counted_when_it_runs_again(storage):
    source = f"""
        void work(void) {{ touch(1); swapcontext(&away, &home); touch(10); }}
        void body(void) {{ touch(5000); work(); touch(5000); }}
        int main(void) {{
            {storage} char stack[32768];
            start(stack, body);
            swapcontext(&home, &away); touch(1000); swapcontext(&home, &away); touch(1000);
        }}
    """
    assert counted(COROUTINE + source) == (11, {"stack-switches"})


@pytest.mark.parametrize("storage", ["auto", "static"])
def test_a_call_includes_the_coroutine_that_it_runs(storage):
    source = f"""
        void body(void) {{ touch(100); swapcontext(&away, &home); touch(5000); }}
        void work(void) {{ touch(1); swapcontext(&home, &away); touch(10); }}
        int main(void) {{
            {storage} char stack[32768];
            start(stack, body);
            work(); touch(1000); swapcontext(&home, &away);
        }}
    """
    assert counted(COROUTINE + source) == (111, {"stack-switches"})


def test_arrays_of_variable_length_and_longjmp_are_no_switch():
    source = """
        jmp_buf back;
        void work(int n) { for (int i = 1; i < n; i++) { volatile char a[i]; a[0] = 0; touch(1); } longjmp(back, 1); }
        void deep(int n) { for (int i = 1; i < 3; i++) { volatile char a[i]; a[0] = 0; if (n) deep(n - 1); } touch(1); }
        int main(void) { if (!setjmp(back)) work(8); deep(6); }
    """
    assert counted(source) == (7, set())


@pytest.mark.skipif(not shutil.which("go"), reason="Go is not installed")
def test_a_stack_that_moves_as_it_grows():
    write(
        "grow.go",
        """
        package main
        var data [5000]int32
        //go:noinline
        func fill(n int) { for i := 0; i < n; i++ { data[i] = 1 } }
        //go:noinline
        func deep(k int) int { var pad [64]int; pad[k%64] = k; if k == 0 { return 0 }; return deep(k-1) + pad[k*7%64] }
        //go:noinline
        func outer() { deep(200); fill(1000) }
        func main() { outer(); fill(5000) }
        """,
    )
    run("go", "build", "-o", "grow", "grow.go")
    found = measured(
        "./grow --function main.outer --only main.data --env GODEBUG=asyncpreemptoff=1"
    )
    assert found["counts"]["Dw"] == 1000


MAPS = """
    #include <fcntl.h>
    #include <stdlib.h>
    #include <sys/mman.h>
    void work(volatile char *bytes, int count) { while (count--) bytes[count * 64]; }
    int main(void) {
        for (int i = 0; i < 300; i++) mmap(0, 4096, PROT_READ, MAP_PRIVATE, open("table.bin", O_RDONLY), 0);
        char *file = mmap(0, 2 << 20, PROT_READ, MAP_PRIVATE, open("table.bin", O_RDONLY), 0);
        work(file, 700);
        munmap(file, 2 << 20);
        work(malloc(1 << 20), 9000);
    }
"""


def test_a_mapped_file_has_its_name_and_its_place_becomes_heap_again():
    write("maps.c", MAPS)
    write("table.bin", "x" * (2 << 20))
    line = "maps.c --opt O0 --function work"
    symbols = measured(f"{line} --explain")["explanation"]["symbols"]
    assert (symbols["table.bin"]["cold"], "shared libraries" in symbols) == (700, False)
    assert measured(f"{line} --only heap")["counts"]["Dr"] == 9000
    assert rows(f"sweep {line} --only heap --size 1K --assoc 1 --line 64")[0]["Dr"] == "9000"


def test_with_only_the_last_levels_rate_is_that_of_the_chosen_data():
    line = "matmul --n 16 --only B --D1 64,2,32 --I1 64,2,32 --LL 4K,4,64"
    counts = measured(line)["counts"]
    said = f"{counts['DLmr'] + counts['DLmw']:,} misses in {counts['D1mr']:,} D1 misses"
    assert counts["ILmr"] and said in profile(f"run --no-perf {line}").stdout


def test_a_list_that_is_explained_has_its_causes_in_the_table():
    line = "run matmul --no-perf --impl ijk,ikj --n 32 --D1 1K,2,32 --explain"
    printed = profile(f"{line} --out out").stdout
    assert "Conflict" in printed
    ijk, ikj = stored("out")["measurements"]
    for counts in (ijk["counts"], ikj["counts"]):
        assert all(f"{counts[cause]:,}" in printed for cause in ("capacity", "conflict"))
