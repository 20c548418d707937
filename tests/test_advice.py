"""Faulty programs, each with its cured twin, and sound ones."""

import csv
from pathlib import Path

import pytest

from support import measured, profile, write

PRELUDE = """
#include <pthread.h>
#include <stdlib.h>
#define FOR(i, n) for (long i = 0; i < (n); i++)
#define BLOCK(type, count) ((type *)malloc(sizeof(type) * (count)))
volatile long sink;
static unsigned seed = 1;
static unsigned draw(void) { return (seed = seed * 1664525 + 1013904223) >> 8; }
#define ON_THREADS(body) pthread_t t[3]; \\
    FOR(k, 3) { pthread_create(t + k, 0, body, (void *)k); } FOR(k, 3) pthread_join(t[k], 0);
__attribute__((noinline)) void work(void);
int main(void) { work(); }
"""
SMALL, DIRECT = "--D1 4K,2,64", "--D1 4K,1,64"

# The cure, the options, and a source in which CURE is 0, or else the advice's bytes or 1.
FAULTY = {
    "transposition": ("pad-rows", "--D1 4K,2,32", """
        int A[64][64], B[64][64 + CURE / 4];
        void work(void) { FOR(i, 64) FOR(j, 64) B[j][i] = A[i][j]; }"""),
    "heap columns": ("pad-rows", SMALL, """
        enum { ROW = 256 + CURE / 4 };
        void work(void) {
            volatile int *m = BLOCK(int, 32 * ROW);
            FOR(j, 256) FOR(i, 32) sink += m[i * ROW + j]; }"""),
    "mapped columns": ("pad-rows", "", """
        enum { ROW = 512 + CURE / 8 };
        void work(void) {
            volatile double *m = BLOCK(double, 128 * ROW);
            FOR(j, 512) FOR(i, 128) m[i * ROW + j] = 1; }"""),
    "stencil": ("pad-rows", SMALL, """
        volatile float g[32][512 + CURE / 4];
        void work(void) { FOR(i, 30) FOR(j, 512) sink += g[i][j] + g[i + 1][j] + g[i + 2][j]; }"""),
    "dot product": ("shift", DIRECT, """
        volatile int a[4096 + CURE / 4], b[4096 + CURE / 4];
        void work(void) { FOR(i, 4096) sink += a[i] * b[i]; }"""),
    "heap copy": ("shift", DIRECT, """
        void work(void) {
            volatile long *from = BLOCK(long, 1 << 15);
            volatile long *to = BLOCK(long, (1 << 15) + CURE / 8) + CURE / 8;
            FOR(i, 1 << 15) to[i] = from[i]; }"""),
    "particles": ("split-struct", "", """
        volatile struct { float x, vx; char name[CURE ? 0 : 56]; } p[4000];
        void work(void) { FOR(r, 4) FOR(i, 4000) p[i].x += p[i].vx; }"""),
    "records": ("split-struct", SMALL, """
        volatile struct { char text[CURE ? 0 : 90]; long key; int rare[CURE ? 0 : 6]; } r[3000];
        void work(void) { FOR(n, 3) FOR(i, 3000) sink += r[i].key; }"""),
    "heap bodies": ("split-struct", "", """
        typedef struct { double x; char name[CURE ? 0 : 80]; double vx; } body;
        void work(void) { volatile body *b = BLOCK(body, 5000);
            FOR(r, 4) FOR(i, 5000) b[i].x += b[i].vx; }"""),
    "counters": ("pad-sharing", "--cores 4", """
        volatile struct { long n; char pad[CURE]; } c[3] __attribute__((aligned(64)));
        void *add(void *k) { FOR(i, 30000) c[(long)k].n++; return 0; }
        void work(void) { ON_THREADS(add) }"""),
    "heap counters": ("pad-sharing", "--cores 4", """
        volatile struct slot { int n, m; char pad[CURE]; } *c;
        void *add(void *k) { volatile struct slot *s = c + (long)k; FOR(i, 30000) s->n++; return 0; }
        void work(void) { c = aligned_alloc(64, 3 * sizeof *c);
            ON_THREADS(add) }"""),
    "column sums": ("interchange", SMALL, """
        volatile int m[200][200];
        void work(void) { FOR(j, 200) FOR(i, 200) sink += CURE ? m[j][i] : m[i][j]; }"""),
    "heap product": ("interchange", SMALL, """
        void work(void) {
            volatile double *a = BLOCK(double, 70 * 70);
            volatile double *b = BLOCK(double, 70 * 70);
            volatile double *c = BLOCK(double, 70 * 70);
            if (CURE) FOR(i, 70) FOR(k, 70) FOR(j, 70) c[i * 70 + j] += a[i * 70 + k] * b[k * 70 + j];
            else FOR(i, 70) FOR(j, 70) FOR(k, 70) c[i * 70 + j] += a[i * 70 + k] * b[k * 70 + j]; }"""),
    "large transposition": ("tile", SMALL, """
        volatile int A[200][200], B[200][200];
        enum { T = CURE ? 20 : 200 };
        void work(void) { FOR(y, 200 / T) FOR(x, 200 / T) FOR(i, T) FOR(j, T)
            B[x * T + j][y * T + i] = A[y * T + i][x * T + j]; }"""),
    "list": ("pointer-chase", SMALL, """
        struct node { struct node *next; long value; } *all[4000];
        void work(void) {
            FOR(i, 4000) all[i] = BLOCK(struct node, 1);
            FOR(i, CURE ? 0 : 4000) { long j = draw() % 4000; void *n = all[i]; all[i] = all[j], all[j] = n; }
            FOR(i, 4000) all[i]->next = i < 3999 ? all[i + 1] : 0;
            FOR(r, 20) for (struct node *n = all[0]; n; n = n->next) sink += n->value; }"""),
    "coin": ("unpredictable-branch", "", """
        void work(void) { FOR(i, 50000) { int odd = draw() >> 20 & 1;
            if (CURE) sink += odd; else if (odd) sink++; } }"""),
}  # fmt: skip

SOUND = {
    "row sums": "volatile int m[200][256]; void work(void) { FOR(r, 3) FOR(i, 200) FOR(j, 256) sink += m[i][j]; }",
    "streams": "void work(void) { volatile float *a = BLOCK(float, 50000),\n*b = BLOCK(float, 50000); FOR(r, 3) FOR(i, 50000) a[i] += b[i]; }",
    "small table": "volatile int t[256]; void work(void) { FOR(i, 100000) t[draw() % 256]++; }",
    "large table": "volatile int t[100000]; void work(void) { FOR(i, 100000) t[draw() % 100000]++; }",
    "whole structs": "volatile struct { long a, b, c; } s[9000]; void work(void) { FOR(r, 3) FOR(i, 9000) s[i].a = s[i].b + s[i].c; }",
    "one column": "volatile int m[3000][100]; void work(void) { FOR(r, 9) FOR(i, 3000) sink += m[i][7]; }",
    "small columns": "volatile int m[40][40]; void work(void) { FOR(r, 50) FOR(j, 40) FOR(i, 40) sink += m[i][j]; }",
}


def counted(source, options, cure=0):
    write("p.c", f"#define CURE {cure}\n{PRELUDE}{source}")
    found = measured(f"p.c --opt O1 --function work {options}")
    return found["counts"]["D1mr"] + found["counts"]["D1mw"], found


@pytest.mark.parametrize("name", FAULTY)
def test_the_first_advice_is_the_cure_and_a_prediction_comes_true(name):
    kind, options, source = FAULTY[name]
    misses, faulty = counted(source, f"{options} --explain")
    advice = faulty["advice"][0]
    assert (advice["kind"], advice["file"], advice["misses_now"]) == (kind, "p.c", misses)
    cured_misses, cured = counted(source, options, advice["bytes"] or 1)
    if kind in ("pad-rows", "shift", "pad-sharing", "split-struct"):
        assert advice["misses_predicted"] == pytest.approx(cured_misses, rel=0.05)
    elif kind == "unpredictable-branch":
        assert cured["counts"]["Bcm"] < faulty["counts"]["Bcm"] / 10
    else:
        assert advice["misses_predicted"] is None
        assert cured_misses < 0.6 * misses


@pytest.mark.parametrize("name", SOUND)
def test_sound_code_gets_none(name):
    assert counted(SOUND[name], "--explain")[1]["advice"] == []


def test_the_report_opens_with_the_advice_and_blames_the_rows():
    write("p.c", f"#define CURE 0\n{PRELUDE}{FAULTY['transposition'][2]}")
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
