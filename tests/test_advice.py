"""Faulty programs, on which the advice is carried out word for word, and sound ones."""

import csv
from pathlib import Path
from typing import get_args

import pytest

import support
from literal_advice import carried_out, counted, write_program
from missrate.model.advice import Kind
from support import profile, write

SMALL, DIRECT = "--D1 4K,2,64", "--D1 4K,1,64"

# The kind of advice, the options, and a source. literal_advice.py says what its macros mean.
FAULTY = {
    "transposition": ("pad-rows", "--D1 4K,2,32", """
        int A[64][64], B[64][64 + PAD(B) / 4];
        void work(void) { FOR(i, 64) FOR(j, 64) B[j][i] = A[i][j]; }"""),
    "heap columns": ("pad-rows", SMALL, """
        enum { ROW = 256 + PAD(m) / 4 };
        void work(void) {
            volatile int *m = BLOCK(int, 32 * ROW);
            FOR(j, 256) FOR(i, 32) sink += m[i * ROW + j]; }"""),
    "mapped columns": ("pad-rows", "", """
        enum { ROW = 512 + PAD(m) / 8 };
        void work(void) {
            volatile double *m = BLOCK(double, 128 * ROW);
            FOR(j, 512) FOR(i, 128) m[i * ROW + j] = 1; }"""),
    "rows of structs": ("pad-rows", SMALL, """
        volatile struct { long a, b, c; } g[16][256 + PAD(g) / 24];
        void work(void) { FOR(r, 3) FOR(j, 256) FOR(k, 4) FOR(i, 16) sink += g[i][j].a + g[i][j].b + g[i][j].c; }"""),
    "ints beside a struct": ("pad-rows", "", """
        enum { STEP = 1024 + GAP(cells, 4096) / 4 };
        __attribute__((noinline)) void now(struct timespec *t) { t->tv_sec = 0; }
        void work(void) { struct timespec t;
            volatile int *cells = BLOCK(int, 16 * STEP);
            now(&t); FOR(r, 3000) FOR(k, 16) cells[k * STEP]++; }"""),
    "dot product": ("shift", DIRECT, """
        volatile int a[4096 + SKIP(a) / 4], b[4096 + SKIP(b) / 4];
        void work(void) { FOR(i, 4096) sink += a[i + SKIP(a) / 4] * b[i + SKIP(b) / 4]; }"""),
    "heap copy": ("shift", DIRECT, """
        void work(void) {
            volatile long *from = BLOCK(long, (1 << 15) + SKIP(from) / 8);
            volatile long *to = BLOCK(long, (1 << 15) + SKIP(to) / 8);
            FOR(i, 1 << 15) to[i + SKIP(to) / 8] = from[i + SKIP(from) / 8]; }"""),
    "particles": ("split-struct", "", """
        struct item { float at[2]; char name[52]; float mass; };
        volatile struct item p[4000];
        void work(void) { FOR(r, 4) FOR(i, 4000) p[i].at[0] += p[i].mass; }"""),
    "records that are filled": ("split-struct", SMALL, """
        struct item { int id; long key; long a; long b; };
        volatile struct item p[3000];
        void work(void) { FOR(i, 3000) p[i].id = p[i].a = p[i].b = i;
            FOR(n, 12) FOR(i, 3000) sink += p[i].key; }"""),
    "fields that are read together": ("split-struct", "--cflags=-O3", """
        struct item { double x; double y; char name[96]; double vx; double vy; };
        struct item p[2000];
        void work(void) { FOR(r, 4) { sink++; __asm__("" ::: "memory");
            FOR(i, 2000) p[i].x += p[i].vx, p[i].y += p[i].vy; } }"""),
    "heap bodies": ("split-struct", "", """
        struct item { double x; char name[80]; double vx; };
        void work(void) {
            volatile struct item *p = BLOCK(struct item, 5000);
            FOR(r, 4) FOR(i, 5000) p[i].x += p[i].vx; }"""),
    "counters": ("pad-sharing", "--cores 4", """
        struct slot { long n; long m; };
        volatile struct slot c[3];
        void *add(void *k) { FOR(i, 3000) c[(long)k].n += c[(long)k].m; return 0; }
        void work(void) { ON_THREADS(add) }"""),
    "plain counters": ("pad-sharing", "--cores 4", """
        enum { STEP = 1 + PAD(c) / 8 };
        volatile long c[3 * STEP];
        void *add(void *k) { FOR(i, 3000) c[(long)k * STEP]++; return 0; }
        void work(void) { ON_THREADS(add) }"""),
    "bytes of no type": ("pad-sharing", "--cores 4", """
        enum { STEP = APART(c, 16) };
        char *c;
        void *add(void *k) { FOR(i, 3000) ++*(volatile long *)(c + (long)k * STEP); return 0; }
        void work(void) {
            c = malloc(3 * STEP);
            ON_THREADS(add) }"""),
    "two fields on the heap": ("pad-sharing", "--cores 4", """
        struct stats { long hits; long misses; long limit; } volatile *s;
        void *add(void *k) { FOR(i, 3000) k == 0 ? s->hits++ : k == (void *)1 ? s->misses++ : s->limit;
            return 0; }
        void work(void) {
            s = calloc(1, sizeof *s);
            ON_THREADS(add) }"""),
    "records of a whole line": ("align", "--cores 4", """
        struct job { long id; long step; long sum[6]; };
        void *add(void *p) { volatile struct job *job = p;
            FOR(i, 600) FOR(n, 6) job->sum[n] += job->step; return 0; }
        void work(void) { pthread_t t[3];
            struct job *jobs = calloc(3, sizeof *jobs);
            if ((long)jobs % 64 == 0 && !CURED) abort();
            FOR(k, 3) pthread_create(t + k, 0, add, jobs + k);
            FOR(k, 3) pthread_join(t[k], 0); }"""),
    "records that start late": ("align", "--cores 4 --cflags=-O2", """
        struct job { long id; long step; long sum[6]; char pad[0]; };
        void *add(void *p) { volatile struct job *job = p;
            FOR(i, 600) FOR(n, 6) job->sum[n] += job->step; return 0; }
        void work(void) { pthread_t t[3];
            char *raw = aligned_alloc(64, 256);
            struct job *jobs = (struct job *)(raw + 32);
            FOR(k, 3) jobs[k].step = k;
            FOR(k, 3) pthread_create(t + k, 0, add, jobs + k);
            FOR(k, 3) pthread_join(t[k], 0); }"""),
    "records from new": ("pad-sharing", "--cores 4", """
        struct slot { long n; long m; } volatile *c;
        void *add(void *k) { FOR(i, 3000) c[(long)k].n = c[(long)k].m + 1; return 0; }
        void work(void) {
            c = new slot[3];
            ON_THREADS(add) }"""),
    "two variables": ("align", "--cores 4", """
        volatile long left;
        volatile long right;
        void *add(void *k) { FOR(i, 3000) k == 0 ? left++ : k == (void *)1 ? right++ : 0; return 0; }
        void work(void) { ON_THREADS(add) }"""),
    "column sums": ("interchange", SMALL, """
        volatile int m[200][200];
        void work(void) { FOR(j, 200) FOR(i, 200) sink += CURED ? m[j][i] : m[i][j]; }"""),
    "heap product": ("interchange", SMALL, """
        void work(void) {
            volatile double *a = BLOCK(double, 70 * 70);
            volatile double *b = BLOCK(double, 70 * 70);
            volatile double *c = BLOCK(double, 70 * 70);
            if (CURED) FOR(i, 70) FOR(k, 70) FOR(j, 70) c[i * 70 + j] += a[i * 70 + k] * b[k * 70 + j];
            else FOR(i, 70) FOR(j, 70) FOR(k, 70) c[i * 70 + j] += a[i * 70 + k] * b[k * 70 + j]; }"""),
    "transposition in two statements": ("tile", SMALL, """
        volatile int A[208][208]; volatile float B[208][208];
        enum { T = CURED ? 64 / sizeof(int) : 208 };
        void work(void) { FOR(y, 208 / T) FOR(x, 208 / T) FOR(i, T) FOR(j, T) {
            int value = A[y * T + i][x * T + j];
            B[x * T + j][y * T + i] = value; } }"""),
    "list": ("pointer-chase", SMALL, """
        struct node { struct node *next; long value; } *all[4000], pool[4000];
        void work(void) {
            FOR(i, 4000) all[i] = CURED ? pool + i : BLOCK(struct node, 1);
            FOR(i, CURED ? 0 : 4000) { long j = draw() % 4000; void *n = all[i]; all[i] = all[j], all[j] = n; }
            FOR(i, 4000) all[i]->next = i < 3999 ? all[i + 1] : 0;
            FOR(r, 20) for (struct node *n = all[0]; n; n = n->next) sink += n->value; }"""),
    "coin": ("unpredictable-branch", "", """
        void work(void) { FOR(i, 50000) { int odd = draw() >> 20 & 1;
            if (CURED) sink += odd; else if (odd) sink++; } }"""),
}  # fmt: skip

SOUND = {
    "row sums": "volatile int m[200][256]; void work(void) { FOR(r, 3) FOR(i, 200) FOR(j, 256) sink += m[i][j]; }",
    "streams": "void work(void) { volatile float *a = BLOCK(float, 50000),\n*b = BLOCK(float, 50000); FOR(r, 3) FOR(i, 50000) a[i] += b[i]; }",
    "small table": "volatile int t[256]; void work(void) { FOR(i, 100000) t[draw() % 256]++; }",
    "large table": "volatile int t[100000]; void work(void) { FOR(i, 100000) t[draw() % 100000]++; }",
    "whole structs": "volatile struct { long a, b, c; } s[9000]; void work(void) { FOR(r, 3) FOR(i, 9000) s[i].a = s[i].b + s[i].c; }",
    "one column": "volatile int m[3000][100]; void work(void) { FOR(r, 9) FOR(i, 3000) sink += m[i][7]; }",
    "padded counters": "_Alignas(64) volatile long c[24]; void *add(void *k) { FOR(i, 3000) c[8 * (long)k]++; return 0; } void work(void) { ON_THREADS(add) }",
    "one counter for all": "_Atomic long n; void *add(void *k) { FOR(i, 3000) n++; return 0; } void work(void) { ON_THREADS(add) }",
    "small columns": "volatile int m[40][40]; void work(void) { FOR(r, 50) FOR(j, 40) FOR(i, 40) sink += m[i][j]; }",
}


def check(name, more=""):
    kind, options, source = FAULTY[name]
    misses, faulty = counted(source, f"{options} {more} --explain")
    advice = faulty["advice"][0]
    assert (advice["kind"], advice["file"][:3], advice["misses_now"]) == (kind, "p.c", misses)
    cured_misses, cured = counted(carried_out(advice["change"], source), f"{options} {more}")
    if kind == "unpredictable-branch":
        assert cured["counts"]["Bcm"] < faulty["counts"]["Bcm"] / 10
    elif kind in ("interchange", "tile", "pointer-chase"):
        assert advice["misses_predicted"] is None
        assert cured_misses < 0.6 * misses
    else:
        assert advice["misses_predicted"] == pytest.approx(cured_misses, rel=0.05)


@pytest.mark.parametrize("name", FAULTY)
def test_the_first_advice_carried_out_word_for_word_comes_true(name):
    check(name)


def test_it_comes_true_with_a_newer_compiler():
    check("two fields on the heap", f"--cc {support.newer_compiler()}")


def test_every_kind_of_advice_is_carried_out():
    # The tests of the TLB carry out the advice on huge pages.
    assert {kind for kind, _, _ in FAULTY.values()} == set(get_args(Kind)) - {"huge-pages"}


@pytest.mark.parametrize("name", SOUND)
def test_sound_code_gets_none(name):
    cores = "--cores 4" if "ON_THREADS" in SOUND[name] else ""
    assert counted(SOUND[name], f"--explain {cores}")[1]["advice"] == []


def test_elements_that_are_dealt_out_in_turn_are_not_to_be_padded():
    write_program("""
        volatile long a[48];
        void *add(void *k) { FOR(r, 200) FOR(i, 16) a[3 * i + (long)k]++; return 0; }
        void work(void) { ON_THREADS(add) }""")
    printed = profile("run p.c --cores 4 --explain --no-perf").stdout
    assert "leave 64 unused bytes between what one core writes" in printed
    assert "Advice" not in printed


def test_the_report_opens_with_the_advice_and_blames_the_rows():
    write_program(FAULTY["transposition"][2])
    printed = profile("run p.c --D1 4K,2,32 --function work --explain --no-perf --out out").stdout
    assert printed.index("Pad each row of B by 32 bytes: ") < printed.index("Why the misses")
    assert "its own rows, 256 bytes apart" in printed
    assert "equal offsets in them collide" not in printed
    with Path("out/advice.csv").open() as file:
        first = next(csv.DictReader(file))
    assert (first["kind"], first["data"], first["bytes"]) == ("pad-rows", "B", "32")


def test_rows_are_those_that_the_code_walks_and_an_assignment_chooses_to_tell():
    profile("assignment export transpose --out lab")
    write(
        "lab/transpose.c",
        """
        void transpose(int rows, int cols, int A[rows][cols], int B[cols][rows]) {
            for (int top = 0; top < rows; top += 8)
                for (int left = 0; left < cols; left += 8)
                    for (int i = top; i < top + 8 && i < rows; i++)
                        for (int j = left; j < left + 8 && j < cols; j++)
                            B[j][i] = A[i][j];
        }
        """,
    )
    profile("grade lab lab/transpose.c --out plain")
    settings = Path("lab/assignment.toml")
    settings.write_text("advice = true\n" + settings.read_text())
    profile("grade lab lab/transpose.c --out told")
    plain, told = (
        next(Path(out, "feedback").glob("*.html")).read_text() for out in ("plain", "told")
    )
    assert "Pad each row" not in plain
    assert "Pad each row of B by 32 bytes: 4,720 misses become" in told
    assert "256 bytes apart" in told
    assert "square tiles" not in told
