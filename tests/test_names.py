"""C++, GNU assembler and clang, and the names of what they make."""

from pathlib import Path

import pytest

from missrate.model.names import meant_by, shortened, split_names
from support import EVENTS, measured, profile, refused, result, run, write


@pytest.mark.parametrize(
    ("whole", "short"),
    [
        ("mont_mul.constprop.0", "mont_mul.constprop.0"),
        ("(below main)", "(below main)"),
        ("geo::fill(int, char const*) [clone .isra.0]", "geo::fill"),
        ("void std::sort<int*, std::less<int> >(int*, int*)", "std::sort<>"),
        ("unsigned long sum<3>(int (*)(int))", "sum<>"),
        ("std::vector<int, std::allocator<int> >::size() const", "std::vector<>::size"),
        ("(anonymous namespace)::Grid::operator()(int, int) &&", "Grid::operator()"),
        ("bool operator< <int>(A<int> const&, A<int> const&)", "operator< <>"),
        ("Out::operator<<(int)", "Out::operator<<"),
        ("operator new(unsigned long)", "operator new"),
        ("operator delete[](void*)", "operator delete[]"),
        ("main::{lambda(int)#1}::operator()(int) const", "main::{lambda#1}::operator()"),
        ("name[abi:cxx11]()", "name"),
        ("walk()::table", "walk::table"),
        ("vtable for Shape<int>", "vtable for Shape<>"),
        ("grid::walk::h0123456789abcdef", "grid::walk"),
        ("<alloc::vec::Vec<T,A> as core::ops::drop::Drop>::drop", "alloc::vec::Vec::drop"),
    ],
)
def test_a_name_is_shortened_to_what_its_author_would_say(whole, short):
    assert shortened(whole) == short
    assert meant_by(short, [whole, "other"]) == meant_by(whole, [whole, "other"]) == [whole]


def test_commas_within_a_name_do_not_end_it():
    assert split_names("f(int, int), g<1, 2>,operator<,h") == [
        "f(int, int)",
        "g<1, 2>",
        "operator<",
        "h",
    ]


SHAPES = """
    #include <algorithm>
    #include <cstdio>
    #define APART __attribute__((noinline))
    namespace geo {
    volatile int table[100];
    int data[50000];
    APART void fill(int n) { for (int i = 0; i < n; i++) table[i] = i; }
    APART void fill(int n, int m) { fill(n), fill(m); }
    template <int N> APART void clear() { for (int i = 0; i < N; i++) table[i] = 0; }
    inline void touch() { table[0] = 1; }
    }
    int main(int count, char **) {
        geo::fill(10 * count, 20 * count), geo::clear<7>(), geo::touch();
        geo::data[count] = 1;
        printf("%ld", std::count(geo::data, geo::data + 50000, count)); // counts
    }
"""


@pytest.mark.parametrize(
    ("function", "writes"),
    [
        ("geo::fill(int, int)", 30),
        ("clear", 7),
        ("geo::clear<>", 7),
        ("_ZN3geo5clearILi7EEEvv", 7),
        ("touch", 1),
    ],
)
def test_a_function_is_chosen_as_printed_or_by_its_last_part(function, writes):
    found = measured("--only table --explain --function", function, write("shapes.cpp", SHAPES))
    assert found["counts"]["Dw"] == writes
    assert list(found["explanation"]["symbols"]) == ["geo::table"]


def test_a_name_that_two_functions_share_lists_both():
    said = refused("run --function fill", write("shapes.cpp", SHAPES))
    assert "geo::fill(int)\n" in said
    assert "geo::fill(int, int)" in said


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_inlined_library_code_is_charged_to_the_line_that_called_it(compiler):
    source = write("shapes.cpp", SHAPES)
    number = source.read_text().split("// counts")[0].count("\n") + 1
    found = measured(f"shapes.cpp --cc {compiler} --opt O1 --out out")
    hottest = max(found["lines"], key=lambda line: line["counts"]["Dr"])
    assert (found["engine"], found["output"]) == ("cachegrind", "1")
    assert (hottest["file"], hottest["line"]) == ("shapes.cpp", number)
    assert hottest["counts"]["Dr"] >= 50000
    assert list(hottest["counts"]) == EVENTS


def test_gnu_assembly_is_built_alone_or_with_c_and_again_when_an_include_changes():
    loop = "mov $TURNS, %ecx\n1: dec %ecx\njnz 1b\n"
    write(
        "alone.s",
        f'.include "turns.inc"\n.globl _start\n_start: {loop}mov $60, %eax\nxor %edi, %edi\nsyscall\n',
    )
    for turns in (10, 20):
        write("turns.inc", f".set TURNS, {turns}\n")
        assert measured("alone.s")["counts"]["Ir"] == 1 + 2 * turns + 3
    write(
        "spin.S",
        f"#define TURNS (5)\n.globl spin\n.type spin, @function\nspin: {loop.replace('$', '$ ')}ret\n.size spin, . - spin\n",
    )
    write("main.c", "void spin(void); int main(void) { spin(); }")
    assert measured("main.c spin.S --function spin")["counts"]["Ir"] == 1 + 2 * 5 + 1


def test_a_librarys_variables_have_names_and_its_stripped_code_has_its_file():
    write(
        "walk.c",
        """
        volatile int grid[100000];
        __attribute__((noinline)) static void hidden(void) { for (int i = 0; i < 100000; i++) grid[i]++; }
        void walk(void) { hidden(), grid[0] = 0; }
        """,
    )
    run("gcc", "-O1", "-shared", "-fPIC", "-s", "walk.c", "-o", "libwalk.so")
    write("main.c", "void walk(void); int main(void) { walk(); }")
    plain, explained = (
        measured(f"main.c --cflags '-L. -lwalk' {more}") for more in ("", "--explain")
    )
    assert (
        max(plain["functions"], key=lambda f: f["counts"]["Ir"])["name"]
        == "(unnamed code in libwalk.so)"
    )
    assert sum(explained["explanation"]["symbols"]["grid (libwalk.so)"].values()) == 200001


def test_the_page_shows_short_names_and_keeps_the_whole():
    profile("run --no-perf --opt O0 --out out", write("shapes.cpp", SHAPES))
    page = Path("out/report.html").read_text()
    assert ">std::__count_if&lt;&gt;<" in page
    assert "__gnu_cxx::__ops::_Iter_equals_val&lt;int const&gt;" in page
    assert page.index(">shapes.cpp<") < page.index("stl_algobase.h<")


def test_compilers_are_compared_and_others_refused():
    write("main.c", "#include <stdio.h>\nint main(void) { puts(__VERSION__); }")
    found = result("run main.c --cc gcc,clang --no-perf")
    assert ["Clang" in each["output"] for each in found["measurements"]] == [False, True]
    assert {"gcc", "clang"} <= found["tools"].keys()
    assert "gcc or clang" in refused("run main.c --cc rm")
    assert "--cc" in refused("run aes --cc clang")
