"""What the compiler calls of its own accord is not the student's call, on any compiler."""

import os
from pathlib import Path

import pytest

from classroom import grades, make_class
from missrate.grading.building.library_rule import is_unasked
from missrate.targets.library_names import written_as
from missrate.targets.own_parts import build_part
from support import newer_compiler, write

CASE = '[[case]]\nname = "a"\nexpected = "6"\n[[rubric]]\nname = "a"\npoints = 1\n'
UNASKED = """#include <optional>
#include <vector>
struct Base { virtual ~Base() {} };
struct Derived : Base {};
static int add(int n) noexcept {
    std::vector<char> numbers(n), zeros(n);
    try { for (int i = 0; i < n; i++) numbers[i] = i; } catch (int) { return 0; }
    thread_local Derived object;
    Base *base = &object;
    std::optional<int> total = numbers == zeros || !dynamic_cast<Derived *>(base);
    for (char number : numbers) total.value() += number;
    return *total;
}
int sum(int n) { return add(n); }
"""
ASKED = """#include <cstdio>
#include <cstring>
#define JOIN(a, b) a##b
extern "C" void *JOIN(__libc_, malloc)(unsigned long);
extern "C" void *__cxa_get_globals();
int sum(int n) {
    if (n < 0) throw n;
    std::sscanf("6", "%d", &n);
    return n + !JOIN(__libc_, malloc)(1) + !__cxa_get_globals() + std::memcmp(&n, "abcd", n - 6);
}
"""


@pytest.mark.parametrize("compiler", ["gcc", "newer gcc", "clang"])
def test_only_the_calls_that_a_student_wrote_break_the_rule(compiler):
    folder = newer_compiler().parent if compiler == "newer gcc" else None
    write(
        "lab/assignment.toml",
        f'files = "sum.cpp"\nfunction = "sum"\nharness = "main.cpp"\ncc = "{compiler.split()[-1]}"\n'
        'opt = "O0"\ncflags = "-std=c++17 -D_GLIBCXX_ASSERTIONS -fstack-protector-all"\n'
        f'measure = false\n[rules]\nlibrary_calls = ["std::vector"]\n{CASE}',
    )
    write("lab/main.cpp", '#include <cstdio>\nint sum(int);\nint main() { printf("%d", sum(4)); }')
    make_class("class", "sum.cpp", {"unasked": UNASKED, "asked": ASKED})
    found = grades("lab class", env=folder and {"PATH": f"{folder}:{os.environ['PATH']}"})
    assert (found["unasked"]["status"], found["unasked"]["reason"]) == ("ok", "")
    assert found["asked"]["reason"] == (
        "The code uses __cxa_get_globals (sum.cpp:9), __libc_malloc (sum.cpp:9), memcmp "
        "(sum.cpp:9), sscanf (sum.cpp:8), throw (sum.cpp:7). Of the library it may use std::vector."
    )


@pytest.mark.parametrize(
    ("symbol", "name", "is_excused"),
    [
        ("__cxa_vec_new", "__cxa_vec_new", True),
        ("_Unwind_Backtrace", "_Unwind_Backtrace", True),
        ("_ZSt17__throw_bad_allocv", "std::__throw_bad_alloc", True),
        ("_ZNSt13random_device9_M_getvalEv", "std::random_device::_M_getval", False),
        ("__libc_malloc", "__libc_malloc", False),
    ],
)
def test_the_compilers_own_libraries_say_which_names_are_its(symbol, name, is_excused):
    assert is_unasked(symbol, name, set(), "g++") == is_excused
    assert not is_unasked(symbol, name, {symbol}, "g++")


@pytest.mark.parametrize(
    ("symbol", "word"),
    [
        ("__isoc23_strtol", "atoi"),
        ("__isoc99_scanf", "scanf"),
        ("__printf_chk", "printf"),
        ("_IO_getc", "getchar"),
        ("__ctype_b_loc", "isdigit"),
        ("_exit", "_exit"),
    ],
)
def test_a_symbol_is_named_as_the_source_has_it(symbol, word):
    assert written_as(symbol, {word, "main", "exit"}) == [word]


def test_code_that_never_runs_costs_a_predictor_nothing():
    write(
        "lab/assignment.toml",
        """files = "predictor.c"
        budget_bits = 64
        case = [{ name = "open", kernel = "rsa --bits 128" }]
        rubric = [{ name = "few", points = 5, metric = "Bcm", ramp = { full = 0, none = 9000 } }]""",
    )
    plain = """#include <stdio.h>
        static bool last;
        bool predict(uint64_t address, uint64_t target) { return last; }
        void update(uint64_t address, bool taken) { last = taken; }\n"""
    main = """int main(void) {
        static char line[999];
        for (FILE *log = fopen("log", "w"); scanf("%s", line) == 1; fputs(line, log)) update(0, *line);
    }"""
    sources = {
        "plain": plain,
        "main": plain + main,
        "reads": plain.replace("last = taken;", 'int n; last = scanf("%d", &n);'),
    }
    found = grades(f"lab {make_class('class', 'predictor.c', sources)}")
    assert found["main"]["status"] == "ok" and found["main"]["items"] == found["plain"]["items"]
    assert "predictor.c uses scanf, which" in found["reads"]["reason"]
    assert build_part(Path("class/main/predictor.c"), "predictor").built.bits == 8
