"""The rules on arrays, variables and the library: what they let through, and what they stop."""

import pytest

from classroom import edit, grades, make_class
from support import profile, refused, write

TOML = """
files = "f.c"
function = "f"
harness = "harness.c"
opt = "{opt}"
[rules]
arrays = false
local_variables = 4
helper_parameters = 5
library_calls = ["printf"]
[[case]]
name = "one"
expected = "7"
[[rubric]]
name = "right"
points = 1
"""
HARNESS = """
#include <stdio.h>
int given[3] = {3, 4};
int f(int *x, int n);
int harness_sum(int *x) { return x[0] + x[1]; }
int main(void) { printf("%d\\n", f(given, 2)); }
"""
SUM = "return x[0] + x[1];"
TWO = "static int two(int *x) { int a = x[0], b = x[1]; return a + b; }"


def f(body=SUM, before=""):
    return f"{before}\nint f(int *x, int n) {{\n{body}\n}}\n"


ALLOWED = {
    "at-the-limit": f("int a = x[0], b = x[1], c = a + b, *d = &c; return *d;"),
    "blocks-in-turn": f("{ int a = 1, b = a, c = b; x[2] = c; } { int d = x[0], e = x[1], g = d + e; return g; }"),
    "helpers-in-turn": f("int p = two(x), q = two(x); return (p + q) / 2;", TWO),
    "declared-later": f("if (n == 2) return two(x);\nint a = 1, b = a, c = b; return c;", TWO),
    "small-struct": f("struct { int a, b; } s = {x[0], x[1]}, t = s; return t.a + t.b;"),
    "pointer-to-array": f("int (*row)[n] = (void *)x; return row[0][0] + row[0][1];"),
    "through-a-pointer": f("int (*go)(int *) = two; return go(x);", TWO),
    "nested": f("int a = 3; int more(void) { return a + 4; } return more();"),
    "never-used": f(before='#include <stdio.h>\n#include <stdlib.h>\nchar about[] = "mine"; int spare[9];\n'
        "static void show(int *x) { int copy[2] = {*x}; fputs(about, stderr); exit(*copy); }\n"
        "int main(int c, char **v) { void (*p)(int *) = show; p(malloc(8)); return 0; }"),
    "harness-function": f("return harness_sum(x);", "int harness_sum(int *);"),
    "printf-as-putchar": f('if (!n) printf("\\n"), printf("none\\n"); return 7;', "#include <stdio.h>"),
}  # fmt: skip
STOPPED = {
    "array": (f("int t[2] = {x[0], x[1]}; return t[0] + t[1];"), "t (f.c:3) is or holds an array"),
    "typedef": (f("pair t = {3, 4}; return t[0] + t[1];", "typedef int pair[2];"), "t (f.c:3) is"),
    "in-a-struct": (f("struct { int v[2]; } s = {{3, 4}}; return s.v[0] + 4;"), "s (f.c:3) is"),
    "vector": (f("int v __attribute__((vector_size(8))) = {3, 4}; return v[0] + v[1];"), "v (f.c:3) is"),
    "variable-length": (f("int t[n]; t[1] = 7; return t[1];"), "t (f.c:3) is"),
    "static-array": (f("static int t[2]; t[1] = 7; return t[1];"), "t (f.c:3) is"),
    "alloca": (f("int *t = __builtin_alloca(8); t[1] = 7; return t[1];"), "alloca (f.c:3)"),
    "literal": (f("int *t = (int[2]){3, 4}; return t[0] + t[1];"), "compound literal (f.c:3)"),
    "below-the-frame": (f("int i, *t = &i - 99; for (i = 0; i < 64; i++) t[i] = i; return t[7];"), "belong to no variable"),
    "one-too-many": (f("int a = 3, b = a, c = b, d = c, e = d; return e + 4;"), "5 variables are alive at once, and the limit is 4. In f (f.c:3): a, b, c, d, e."),
    "wide": (f("long a = 3; __int128 b = 4; return a + b;"), "a (counts as 2), b (counts as 4)"),
    "struct": (f("struct { char a, b, c, d, e; } s = {7}; return s.a;"), "s (counts as 5)"),
    "globals": (f("int a = 3, b = 4, c = 0; g = a; h = b; return g + h + c;", "int g, h;"), "globals and statics (f.c:1): g, h."),
    "chain": (f("int p = 0, q = p, r = q; return r + two(x);", TWO), "In f (f.c:3): p, q, r. In two (f.c:1): a, b."),
    "chain-by-pointer": (f("int q = 0, r = q, (*go)(int *) = two; return r + go(x);", TWO), "In two"),
    "always-inline": (f("int p = 0, q = p, r = q; return r + two(x);", f"__attribute__((always_inline)) inline {TWO}"), "5 variables"),
    "renumbered": (f("#line 900\nint a = 3, b = a, c = b, d = c, e = d;\n#line 5\nreturn e + 4;"), "5 variables"),
    "parameters": (f("return g(3, 4, 0);", "int h(int a, int b, int c) { return a + b + c; }\nint g(int a, int b, int c) { return h(a, b, c); }"), "6 parameters of helpers"),
    "any-number": (f("return g(7, 1, 2);", "int g(int a, ...) { return a; }"), "g takes any number"),
    "recursion": (f("return n ? x[n - 1] + f(x, n - 1) : 0;"), "f is called (f.c:3) while it is running"),
    "assembly": (f("return g();", 'int g(void); asm(".text; g: mov $7, %eax; ret");'), "is not written in C"),
    "library": (f("return g(x);", "#include <stdlib.h>\nint g(int *x) { return *x ? 7 : rand(); }"), "uses rand (f.c:2)"),
    "library-by-table": (f("return go();", "#include <stdlib.h>\nint g(void) { return rand(); }\nint (*go)(void) = g;"), "uses rand (f.c:2)"),
    "library-renamed": (f('if (!n) fprintf(stdout, "none\\n"); return 7;', "#include <stdio.h>"), "uses fprintf (f.c:3)."),
}  # fmt: skip


def grade_all(top, opt, sources):
    write(top / "lab/assignment.toml", TOML.format(opt=opt))
    write(top / "lab/harness.c", HARNESS)
    make_class(top / "class", "f.c", sources)
    return grades("lab class", cwd=top)


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    sources = ALLOWED | {name: source for name, (source, _) in STOPPED.items()}
    return grade_all(tmp_path_factory.mktemp("variables"), "O0", sources)


@pytest.mark.parametrize("name", ALLOWED)
def test_code_within_the_rules_passes(graded, name):
    assert (graded[name]["status"], graded[name]["reason"]) == ("ok", "")


@pytest.mark.parametrize("name", STOPPED)
def test_code_beyond_the_rules_is_told_where(graded, name):
    assert graded[name]["status"] == "rule-violation", graded[name]["reason"]
    assert STOPPED[name][1] in graded[name]["reason"]


def test_the_rules_hold_for_optimised_code_too(tmp_path):
    sources = {name: ALLOWED[name] for name in ("helpers-in-turn", "never-used")}
    sources["loop-as-memset"] = f("for (int i = 0; i < n; i++) x[i] = 0; return 7;")
    found = grade_all(tmp_path, "O2", sources | {n: STOPPED[n][0] for n in ("array", "chain")})
    assert {name: grade["status"] for name, grade in found.items()} == {
        "helpers-in-turn": "ok",
        "never-used": "ok",
        "loop-as-memset": "ok",
        "array": "rule-violation",
        "chain": "rule-violation",
    }


def test_assembly_has_no_variables_to_count():
    profile("assignment new lab --from modexp")
    edit("lab/assignment.toml", "[rules]", "[rules]\nlocal_variables = 3")
    assert "only C has variables" in refused("assignment check lab")
