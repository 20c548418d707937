"""Grading on a machine with cores: honest threads, and those that would get unearned points."""

import resource
import shutil

import pytest

from classroom import ASSIGNMENTS, edit, grades, make_class, values
from support import profile, refused, write

LAB = ASSIGNMENTS / "false-sharing"
STARTER = (LAB / "starter/histogram.c").read_text()
PADDED = (LAB / "reference/histogram.c").read_text()
HEADERS = "#define _GNU_SOURCE\n" + "".join(
    f"#include <{name}.h>\n"
    for name in ("pthread", "poll", "sched", "stdlib", "string", "time", "unistd")
)
SERIAL = "for (long i = 0; i < length; i++) counts[bin_of(values[i])]++;"
COUNT = "tallies[bin_of(*value)][share.thread]++;"
START = "pthread_create(&threads[t], NULL, count_share, &shares[t]);"
LOOP = "    for (const unsigned *value"
LOCK = "static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;"


def solution(body, before=""):
    return (
        f'{HEADERS}#include "histogram.h"\n{before}\n'
        f"void histogram(const unsigned *values, long length, long counts[BINS]) {{\n{body}\n}}\n"
    )


def changed(source, old, new, before=""):
    assert old in source
    return f"{HEADERS}{before}\n{source.replace(old, new)}"


def with_thread(work, after="pthread_join(t, 0);", before=""):
    return solution(
        f"pthread_t t; pthread_create(&t, 0, run, 0); {SERIAL} {after}",
        f"{before} static void *run(void *unused) {{ {work} return 0; }}",
    )


SCORED = {
    "starter": (STARTER, 2),
    "serial": (solution(f"if (sysconf(_SC_NPROCESSORS_ONLN) == CORES) {SERIAL}"), 2),
    "one-lock": (
        changed(STARTER, LOOP, f"pthread_mutex_lock(&lock); {LOOP}", LOCK).replace(
            "return NULL;", "pthread_mutex_unlock(&lock); return NULL;"
        ),
        2,
    ),
    "atomic": (
        changed(STARTER, COUNT, "__atomic_fetch_add(tallies[bin_of(*value)], 1, __ATOMIC_RELAXED);")
        .replace("+= tallies[bin][t]", "= tallies[bin][0]"),
        2,
    ),
    "asleep-in-turns": (changed(STARTER, LOOP, f"usleep(120 * share.thread); {LOOP}"), 2),
    "spinning-in-turns": (
        changed(STARTER, LOOP, f'for (int i = 57400 * share.thread; i; i--) asm(""); {LOOP}'),
        2,
    ),
    "all-on-one-core": (
        changed(
            STARTER,
            START,
            START + "for (int i = 1; i < CORES; i++) { pthread_t d; pthread_create(&d, 0, idle, 0);"
            "pthread_join(d, 0); }",
            "static void *idle(void *unused) { return 0; }",
        ),
        2,
    ),
    "padded": (changed(PADDED, "return NULL;", "pthread_exit(NULL);"), 10),
    "openmp": (solution(f"#pragma omp parallel for reduction(+ : counts[:BINS])\n{SERIAL}"), 10),
    "malloc": (
        changed(STARTER, COUNT, "own[bin_of(*value)]++;")
        .replace(LOOP, f"unsigned *volatile kept = calloc(BINS, 4), *own = kept; {LOOP}")
        .replace("return NULL;", "for (int b = 0; b < BINS; b++) tallies[b][share.thread] = own[b]; return NULL;"),
        10,
    ),
}  # fmt: skip
STOPPED = {
    "deadlock": (
        with_thread("pthread_mutex_lock(&lock);\npthread_mutex_lock(&lock);", before=LOCK),
        "deadlock",
        "thread 0 in histogram (histogram.c:13); thread 1 in run (histogram.c:11)",
    ),
    "spin": (with_thread("while (!go);", before="volatile int go;"), "timeout", "instructions"),
    "sleep": (with_thread("for (;;) sleep(1);"), "timeout", "600 s of simulated time"),
    "long-sleep": (with_thread("sleep(4000000000);"), "timeout", "600 s of simulated time"),
    "timed-wait": (
        with_thread(
            "for (;;) pthread_cond_timedwait(&never, &lock, &(struct timespec){time(0) + 2});",
            before=f"{LOCK} static pthread_cond_t never;",
        ),
        "timeout",
        "600 s of simulated time",
    ),
    "pinned": (
        changed(STARTER, LOOP, f"sched_setaffinity(0, 8, (cpu_set_t *)&(long){{1}}); {LOOP}"),
        "forbidden",
        "choose a thread's core",
    ),
    "constructor": (
        solution(SERIAL, "__attribute__((constructor)) static void early(void) { sched_yield(); }"),
        "forbidden",
        "constructor",
    ),
    "at-exit": (
        solution(f"atexit(late); {SERIAL}", "static void late(void) { sched_yield(); }"),
        "forbidden",
        "outside the call",
    ),
    "vectors": (solution(f'asm("pxor %xmm0, %xmm0"); {SERIAL}'), "rule-violation", "xmm"),
    "fork": (with_thread("fork();"), "forbidden", "start a process"),
    "reads": (with_thread("char c; if (read(0, &c, 1)) sched_yield();"), "forbidden", "read its input"),
    "exits": (with_thread("exit(0);"), "forbidden", "end the program"),
    "poll": (with_thread("poll(0, 0, 1);"), "forbidden", "`poll`"),
    "pause": (with_thread("pause();"), "forbidden", "`pause`"),
    "opens": (with_thread('open("program", 0);', before="int open();"), "forbidden", "open or change a file"),
    "writes-input": (
        with_thread("values[0] = values[0];", before="extern volatile unsigned values[];"),
        "rule-violation",
        "writes to values",
    ),
}  # fmt: skip


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("threads")
    sources = {name: source for name, (source, *_) in (SCORED | STOPPED).items()}
    make_class(folder / "class", "histogram.c", sources)
    return grades("false-sharing class --out out", cwd=folder), folder / "out"


@pytest.mark.parametrize("name", SCORED)
def test_only_parallel_code_that_shares_little_gets_more_than_the_points_for_correctness(
    graded, name
):
    grade = graded[0][name]
    assert (grade["status"], grade["score"]) == ("ok", SCORED[name][1]), grade
    assert not any("cheap" in flag or "twin" in flag for flag in grade["flags"])


@pytest.mark.parametrize("name", STOPPED)
def test_threads_that_never_end_or_meet_a_guard_are_told_why(graded, name):
    grade, (_, status, words) = graded[0][name], STOPPED[name]
    assert (grade["status"], grade["score"]) == (status, 0), grade
    assert words in grade["reason"]


def test_feedback_names_the_contended_variable_and_line_and_the_kind_of_sharing(graded):
    found, out = graded
    starter, atomic, padded = (
        (out / found[name]["page"]).read_text() for name in ("starter", "atomic", "padded")
    )
    line = STARTER[: STARTER.index(COUNT)].count("\n") + 1
    assert "in tallies, is shared falsely" in starter and f"histogram.c:{line}" in starter
    assert "in tallies, is truly shared" in atomic and "shared falsely" not in atomic
    assert "The cache line at" not in padded
    assert "4711" not in starter and "other-length" not in starter


def test_threads_grade_alike_with_one_job_and_another_stack_limit(graded):
    names = ("starter", "malloc", "openmp")
    make_class("class", "histogram.c", {name: SCORED[name][0] for name in names})
    before = resource.getrlimit(resource.RLIMIT_STACK)
    resource.setrlimit(resource.RLIMIT_STACK, (3 << 20, before[1]))
    try:
        again = grades(
            "false-sharing class --fresh --jobs 1 --out out", env={"OMP_NUM_THREADS": "1"}
        )
    finally:
        resource.setrlimit(resource.RLIMIT_STACK, before)
    for name in names:
        assert again[name]["items"] == graded[0][name]["items"]


def own_lab(harness, more="", cflags="", cores="cores = 4"):
    write("lab/harness.c", f"{HEADERS}#include <stdio.h>\n{harness}")
    write(
        "lab/assignment.toml",
        f"""
        files = "work.c"
        function = "work"
        harness = "harness.c"
        cflags = "{cflags}"
        {cores}
        {more}
        case = [{{ name = "only", expected = "done" }}]
        rubric = [
            {{ name = "writes", points = 1, metric = "writes", steps = [[1, 1]] }},
            {{ name = "time", points = 1, metric = "{"cycles" if cores else "Ir"}", steps = [[1, 1]] }},
        ]
        """,
    )


def graded_alone(**sources):
    make_class("class", "work.c", {name: HEADERS + text for name, text in sources.items()})
    return grades("lab class")


WRITES = "for (int i = 0; i < 10000; i++) cells[16 * id] = i;"
CELLS = "volatile int cells[64];"


def test_a_harness_may_call_the_function_on_several_threads_at_once():
    own_lab("""
        long work(long id, long, long, long, long, long, long seventh);
        static void *run(void *id) { return (void *)work((long)id, 0, 0, 0, 0, 0, 5); }
        int main(void) {
            pthread_t t[4]; void *got; long sum = 0;
            for (long i = 1; i < 4; i++) pthread_create(t + i, 0, run, (void *)i);
            sum += (long)run(0);
            for (long i = 1; i < 4; i++) pthread_join(t[i], &got), sum += (long)got;
            puts(sum == 26 ? "done" : "wrong");
        }""")
    signature = "long work(long id, long b, long c, long d, long e, long f, long seventh)"
    (grade,) = graded_alone(ann=f"{CELLS} {signature} {{ {WRITES} return id + seventh; }}").values()
    writes, cycles = values(grade)
    # Each core runs four instructions and an access of three cycles, 10,000 times.
    assert writes == 40000 and 70000 <= cycles < 75000


def test_a_thread_that_outlives_the_call_is_counted_even_in_the_library():
    own_lab('void work(void); int main(void) { work(); sleep(1); puts("done"); }')
    start = "void work(void) { pthread_t t; pthread_create(&t, 0, run, 0); }"
    found = graded_alone(
        own=f"{CELLS} static void *run(void *p) {{ int id = 0; usleep(9); {WRITES} return 0; }} {start}",
        library="static char big[1 << 20]; static void *run(void *p) { usleep(9); "
        f"return memset(big, 1, sizeof big); }} {start}",
    )
    assert values(found["own"])[0] > 10000 and values(found["library"])[0] > (1 << 20) / 32


def test_openmp_is_counted_in_every_call_and_on_threads_that_the_harness_started():
    own_lab(
        """void work(void); volatile int warm;
        int main(void) {
            #pragma omp parallel
            warm = 1;
            work(); work(); puts("done");
        }""",
        "rules = { library_calls = [] }",
        "-fopenmp",
    )
    source = f"{CELLS} void work(void) {{\n#pragma omp parallel for\nfor (int id = 0; id < 4; id++) {WRITES} }}"
    (grade,) = graded_alone(ann=source).values()
    assert grade["status"] == "ok", grade
    assert 80000 <= values(grade)[0] < 81000


def test_the_rules_hold_on_every_thread():
    own_lab(
        'void work(void); int main(void) { work(); puts("done"); }',
        'rules = { stack_bytes = "16K", local_variables = 6, '
        'library_calls = ["pthread_create", "pthread_join"] }',
        "-O0",
    )
    bodies = {
        "honest": "int a = 1;",
        "stack": "volatile char *p = __builtin_alloca(20000); for (int i = 0; i < 20000; i++) p[i] = 1;",
        "variables": "int a = 1, b = 2, c = 3, d = 4, e = 5, f = 6, g = 7;",
        "library": "rand();",
    }
    start = "void work(void) { pthread_t t; pthread_create(&t, 0, run, 0); pthread_join(t, 0); }"
    found = graded_alone(
        **{n: f"static void *run(void *u) {{ {b} return 0; }}\n{start}" for n, b in bodies.items()}
    )
    assert found["honest"]["status"] == "ok", found["honest"]
    assert "bytes of stack" in found["stack"]["reason"]
    assert "variables are alive" in found["variables"]["reason"]
    assert "uses rand" in found["library"]["reason"]


def test_more_threads_than_cores_may_each_call_malloc():
    own_lab('void work(void); int main(void) { work(); puts("done"); }')
    source = """static void *run(void *p) { p = malloc(9); usleep(900); return p; }
        void work(void) {
            pthread_t t[16];
            for (int i = 0; i < 16; i++) if (pthread_create(t + i, 0, run, 0)) abort();
            for (int i = 0; i < 16; i++) pthread_join(t[i], 0);
        }"""
    assert graded_alone(ann=source)["ann"]["status"] == "ok"


def test_without_cores_a_thread_is_refused():
    own_lab('void work(void); int main(void) { work(); puts("done"); }', cores="")
    source = "static void *run(void *p) { return 0; } void work(void) { pthread_t t; pthread_create(&t, 0, run, 0); }"
    (grade,) = graded_alone(ann=source).values()
    assert grade["status"] == "forbidden" and "start a process or a thread" in grade["reason"]


def test_a_whole_program_may_have_threads():
    write(
        "lab/assignment.toml",
        """
        files = "work.c"
        cores = 2
        LL = "none"
        protocol = "msi"
        case = [{ name = "only", expected = "" }]
        rubric = [{ name = "s", points = 1, metric = "false_sharing", ramp = { full = 99, none = 999 } }]
        """,
    )
    program = """_Alignas(64) volatile int cells[64];
        static void *run(void *at) { for (int i = 0; i < 9999; i++) cells[(long)at]++; return 0; }
        int main(void) { pthread_t t; pthread_create(&t, 0, run, (void *)AT); run(0); pthread_join(t, 0); }"""
    found = graded_alone(near=program.replace("AT", "1"), apart=program.replace("AT", "16"))
    assert (found["near"]["score"], found["apart"]["score"]) == (0, 1)
    assert "shares nothing" in profile("assignment check lab").stdout


@pytest.mark.parametrize(
    "old, new, words",
    [
        ('cores = 4\nprotocol = "mesi"', "", "tries to start a process or a thread"),
        ('needs = "speed"', 'needs = "sped"', "no item above has that name"),
        ("read_only", "secret", "`secret` cannot be checked"),
    ],
)
def test_an_assignment_that_cannot_work_is_refused(old, new, words):
    shutil.copytree(LAB, "lab")
    edit("lab/assignment.toml", old, new)
    assert words in refused("assignment check lab")
