"""Advice on loops is carried out word for word, and the edited program is built and run."""

from pathlib import Path
from textwrap import dedent

import pytest

import missrate
from literal_loops import reordered
from missrate.analyses.loops.bands import band_of
from missrate.analyses.loops.source import Source

PRELUDE = """#include <stdio.h>
enum { N = 60 };
double a[N][N], b[N][N], c[N][N], diagonals[2 * N], total;
double *rows[N];
__attribute__((noinline)) void work(void);
int main(void) {
    unsigned long hash = 0;
    for (int n = 0; n < N * N; n++)
        a[n / N][n % N] = n * 7 % 13, b[n / N][n % N] = n % 11, rows[n % N] = a[n * 37 % N];
    work();
    for (int n = 0; n < N * N; n++)
        hash = 31 * hash + (long)a[n / N][n % N] + 3 * (long)c[n / N][n % N];
    printf("%lu %f", hash, total + diagonals[N / 3]);
}
"""

# How the advice begins, the optimisation, and the body of `work`.
CURABLE = {
    "a product that starts from zero": ("Move line 18 into ", "O0", """
        for (int i = 0; i < 9; i++)
            for (int j = 0; j < N; j++) {
                c[i][j] = 0;
                for (int k = 0; k < N; k++)
                    c[i][j] += a[i][k] * b[k][j];
            }"""),
    "two columns, in vectors": ("Nest the loops in the order k (line 18), i", "O2", """
        for (int i = 0; i < 8; i++)
            for (int j = 0; j < 8; j++)
                for (int k = 0; k < N; k++)
                    c[i][j] += a[k][i] * b[k][j];"""),
    "rows in no order": ("Swap the loops over j (line 16) and i (line 17)", "O2", """
        for (int j = 0; j < N; j++)
            for (int i = 0; i < N; i++)
                total += rows[i][j];"""),
    "a transposition": ("Tile the loops over i (line 16) and j (line 17)", "O2", """
        for (int i = 0; i < N; i++)
            for (int j = 0; j < N; j++)
                c[j][i] = a[i][j];"""),
    "a benchmark's repeats": ("Swap the loops over j (line 17) and i (line 18)", "O1", """
        for (volatile int pass = 0; pass < 9; pass++)
            for (int j = 0; j < N; j++)
                for (int i = 0; i < N; i++)
                    c[i][j] += a[i][j];"""),
}  # fmt: skip


def program(body):
    return f"{PRELUDE}void work(void) {{{dedent(body)}\n}}\n"


def run(source, **options):
    Path("p.c").write_text(source)
    result = missrate.run("p.c", function="work", D1="1K,4,32", no_perf=True, **options).result
    (measurement,) = result.measurements
    return measurement, result


def of_loops(measurement):
    return [advice for advice in measurement.advice if advice.kind in ("interchange", "tile")]


@pytest.mark.parametrize("name", CURABLE)
def test_the_edited_program_has_the_predicted_misses_and_the_same_answer(name):
    start, opt, body = CURABLE[name]
    before, result = run(program(body), opt=opt, explain=True)
    (advice,) = of_loops(before)
    assert advice.change.startswith(start)
    assert ("rounding" in advice.evidence) == ("total" in body)
    assert result.starts == {"tracer": 2}
    after, _ = run(reordered(advice.change, program(body)), opt=opt)
    misses = after.counts["D1mr"] + after.counts["D1mw"]
    assert advice.misses_predicted == pytest.approx(misses, rel=0.1)
    assert misses < 0.8 * advice.misses_now
    assert after.output == before.output


@pytest.mark.parametrize(
    "statement", ["a[i][j] = a[i + 1][j - 1] + 1;", "diagonals[i + j] = a[i][j];"]
)
def test_an_order_that_changes_the_answer_is_told_and_not_advised(statement):
    source = program(f"""
        for (int j = 1; j < N / 2; j++)
            for (int i = 0; i < N - 1; i++)
                {statement}""")
    before, result = run(source, explain=True)
    assert of_loops(before) == []
    (note,) = (note for note in result.notes if "The order of the loops at p.c:16 matters" in note)
    after, _ = run(reordered(note.split("not advised to ")[1], source))
    assert after.output != before.output


def test_a_triangle_keeps_the_advice_that_was_not_simulated():
    source = program("""
        for (int j = 0; j < N; j++)
            for (int i = 0; i < N; i++)
                if (i > j / 8)
                    total += a[i][j];""")
    (advice,) = of_loops(run(source, explain=True)[0])
    assert advice.change.startswith("If the work can be done in another order")
    assert advice.misses_predicted is None


def band(text, lines_run=range(99)):
    source = Source(text, lines_run)
    return band_of(source, source.loops[:2])


HEADERS = "for (j = 0; j < n; j++)\nfor (i = 0; i < n; ++i)\n"


@pytest.mark.parametrize(
    ("body", "sums"),
    [
        ("b[i][j] = 2 * (double)a[i][j]; // h = h * 31", []),
        ("{ t = a[i][j]; b[j][i] = t * t; }", []),
        ("{ double t = a[i][j]; s += t; s -= 1; p->n++; }", ["s", "p->n"]),
        ("x[j] += std::max(a[i][j], 0);", []),
    ],
)
def test_the_source_allows(body, sums):
    assert band(HEADERS + body).sums == sums


@pytest.mark.parametrize(
    "text",
    [
        HEADERS + "h = h * 31 + a[i][j];",
        HEADERS + "h += h * 31 + a[i][j];",
        HEADERS + "{ h += a[i][j]; h ^= 5; }",
        HEADERS + "{ s += a[i][j]; b[i][j] = s; }",
        HEADERS + "b[i][j] = n2++;",
        HEADERS + "*p++ = a[i][j];",
        HEADERS + "{ b[i][j] = last; last = a[i][j]; }",
        HEADERS + "{ if (a[i][j]) t = 1; b[i][j] = t; }",
        HEADERS + "{ long &r = h; r = r * 31 + a[i][j]; }",
        HEADERS + "a[i][j] = draw();",
        HEADERS + "a[i][j] = draw<int>();",
        HEADERS + "{ if (a[i][j]) break; }",
        HEADERS + "s += a[i];",
        "#pragma omp parallel for\n" + HEADERS + "x[j] += a[i][j];",
        "for (j = 0; j < n; j++)\nfor (i = j; i < n; i++)\ns += a[i][j];",
        "for (j = 0; j < n; j++)\nfor (i = 0; i < n; i++, k++)\nb[k] = a[i][j];",
        "for (j = 0; j < n; j++) {\nt = 0;\nfor (i = 0; i < n; i++)\nt += a[i][j];\nx[j] = t;\n}",
        "for (j = 0; j < n; j++) {\nfor (i = 0; i < n; i++)\nx[i] += a[i][j];\ny[j] = x[0];\n}",
    ],
)
def test_the_source_forbids(text):
    assert band(text) is None


def test_only_the_branch_of_an_if_that_ran_is_read():
    swapped = "".join(HEADERS.splitlines(keepends=True)[::-1])
    text = f"#ifdef A\n{HEADERS}#else\n{swapped}#endif\ns += a[i][j];"
    assert band(text, {2, 3, 8}).variables == ["j", "i"]
    assert band(text, {5, 6, 8}).variables == ["i", "j"]
