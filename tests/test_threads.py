"""With --cores, threads finish, repeat, and are timed along the path through their waits."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from support import EVENTS, example, measured, refused, result, run, write


def on_cores(way, cores=4):
    return measured(f"threads.c --cores {cores} --timeout 60 -- {way}")


@pytest.fixture
def threads():
    return example("threads.c")


@pytest.mark.parametrize(
    ("way", "printed"),
    [
        ("spin_locks", 2000 * (0 + 1 + 2 + 3)),
        ("spins", 20),
        ("barriers", 50),
        ("conditions", 3210),
        ("sleeps", 3210),
        ("times_out", 3210),
        ("pipes", 200000),
        ("selects", 11),
        ("cancels", 3),
        ("signals", 10 + 12),
        ("sockets", 5),
    ],
)
def test_every_kind_of_wait_ends_on_one_core_and_on_several(threads, way, printed):
    found = result(f"run threads.c --cores 1,3,8 --no-perf --timeout 60 -- {way}")
    assert [each["output"] for each in found["measurements"]] == [str(printed)] * 3
    assert not any(each["caveats"] for each in found["measurements"] if way != "pipes")


@pytest.mark.parametrize("way", ["locks", "races", "reads_seeds"])
def test_counts_and_even_races_repeat_on_a_busy_machine(threads, way):
    def once(number):
        env = {"BUSY": "1"} if number == 0 else None
        found = measured(f"threads.c --cores 3 --out {number} -- {way}", env=env)
        return [found[part] for part in ("output", "counts", "lines", "multicore")]

    with ThreadPoolExecutor(4) as pool:
        first, *others = pool.map(once, range(4))
    assert first[1]["invalidations"] > 10
    assert others == [first] * 3


def test_threads_get_the_cores_in_turn(threads):
    assert int(on_cores("places", 3)["output"]) == 0x1021
    assert on_cores("counts_cores", 37)["output"] == "37"


def test_a_deadlock_names_the_lines_that_wait(threads):
    said = refused("run threads.c --cores 2 -- deadlocks", status=1)
    lines = threads.read_text().splitlines()
    for mark in ("/* first */", "/* second */", "pthread_join"):
        number = next(at for at, line in enumerate(lines, 1) if mark in line)
        assert f"threads.c:{number})" in said
    assert "Deadlock" in said


def test_what_cannot_repeat_is_said(threads):
    assert [caveat["kind"] for caveat in on_cores("draws")["caveats"]] == ["randomness"]
    assert "no system call" in refused("run threads.c --cores 2 -- cancels_a_loop", status=1)


def test_one_thread_on_cores_counts_as_under_cachegrind():
    line = "aes --bytes 2K --D1 1K,2,32"
    theirs, ours = measured(line)["counts"], measured(f"{line} --cores 4")["counts"]
    assert {event: ours[event] for event in EVENTS} == theirs
    assert ours["invalidations"] == ours["transfers"] == 0


SLOTS = """
    #include <pthread.h>
    struct { volatile long count; char pad[PAD]; } slots[2] __attribute__((aligned(64)));
    pthread_barrier_t barrier;
    void *work(void *id) {
        pthread_barrier_wait(&barrier);
        for (int i = 0; i < 100000; i++) slots[SLOT].count++;
        return 0;
    }
    __attribute__((noinline)) void both(void) {
        pthread_t thread;
        pthread_barrier_init(&barrier, 0, 2);
        pthread_create(&thread, 0, work, (void *)1);
        work(0);
        pthread_join(thread, 0);
    }
    int main(void) { both(); }
"""


def slots(pad, slot="(long)id", more=""):
    write("slots.c", f"#define PAD {pad}\n#define SLOT {slot}\n{SLOTS}")
    return measured(f"slots.c --cores 2 {more}")


def test_sharing_is_false_by_the_bytes_that_the_other_core_wrote():
    packed = slots(8)["multicore"]
    assert packed["data"]["slots"]["false_sharing"] > 90000
    assert packed["data"]["slots"]["true_sharing"] == 0
    users = {(user["core"], tuple(user["offsets"])) for user in packed["lines"][0]["users"]}
    assert users == {(0, tuple(range(8))), (1, tuple(range(16, 24)))}
    same = slots(8, "0")["multicore"]["data"]["slots"]
    assert same["true_sharing"] > 90000
    assert same["false_sharing"] == 0
    assert "slots" not in slots(56)["multicore"]["data"]


def test_a_function_includes_the_threads_that_it_starts():
    found = slots(56, more="--function both --only slots")
    assert [core["counts"]["Dw"] for core in found["multicore"]["cores"]] == [100000, 100000]


STAGES = """
    #include <pthread.h>
    pthread_mutex_t lock;
    pthread_spinlock_t spin;
    static void spend(long n) { asm volatile("1: dec %0; jnz 1b" : "+r"(n)); }
    void *work(void *unused) { BEFORE; spend(500000); AFTER; return 0; }
    int main(void) {
        pthread_t threads[3];
        pthread_spin_init(&spin, 0);
        spend(500000);
        for (int i = 0; i < 3; i++) pthread_create(threads + i, 0, work, 0);
        for (int i = 0; i < 3; i++) pthread_join(threads[i], 0);
        spend(500000);
    }
"""


@pytest.mark.parametrize(
    ("before", "after", "millions"),
    [
        ("", "", [5, 4, 3]),
        ("pthread_mutex_lock(&lock)", "pthread_mutex_unlock(&lock)", [5, 5, 5]),
        ("pthread_spin_lock(&spin)", "pthread_spin_unlock(&spin)", [None, None, 5]),
    ],
)
def test_a_runs_length_is_its_longest_path(before, after, millions):
    write("stages.c", f"#define BEFORE {before}\n#define AFTER {after}\n{STAGES}")
    write("m.toml", "[timing]\nclock_mhz = 1000\nmemory = 0")
    found = result("run stages.c --machine m.toml --cores 1,2,4 --no-perf")["measurements"]
    for each, expected in zip(found, millions, strict=True):
        length = max(core["ends"] for core in each["multicore"]["cores"])
        assert not expected or length == pytest.approx(1e6 * expected, abs=40000)


def test_openmp_and_cpp_see_the_simulated_cores():
    write(
        "omp.c",
        """
        #include <stdio.h>
        int main(void) {
            int threads = 0, sum = 0;
        #pragma omp parallel reduction(+ : threads)
            threads++;
        #pragma omp parallel for schedule(dynamic) reduction(+ : sum)
            for (int i = 0; i <= 100; i++) sum += i;
            printf("%d %d", threads, sum);
        }
        """,
    )
    assert measured("omp.c --cflags=-fopenmp --cores 5")["output"] == "5 5050"
    write(
        "async.cpp",
        """
        #include <cstdio>
        #include <future>
        int main() { printf("%u", std::async(std::launch::async, std::thread::hardware_concurrency).get()); }
        """,
    )
    run("g++", "async.cpp", "-o", "async")
    assert measured("./async --cores 7")["output"] == "7"
