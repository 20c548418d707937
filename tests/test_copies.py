"""Submissions that are much alike: what is seen through, and what is left alone."""

import itertools
import json
import random
import re
import time
from pathlib import Path

import pytest

from classroom import ASSIGNMENTS, REFERENCE, make_class, tiled
from missrate.grading.copies import traits
from missrate.grading.copies.finder import Comparison, used_by
from missrate.model.grades import Grade
from support import profile

TILES = """void turn(int n, int *from, int *to) {
    int i, j, top, left;
    for (top = 0; top < n; top += 4)
        for (left = 0; left < n; left += 4)
            for (i = top; i < top + 4; i++)
                for (j = left; j < left + 4; j++) {
                    int value = from[i * n + j];
                    int row = n - 1 - j;
                    to[row * n + i] = value;
                }
}
"""
PLAIN = """void turn(int n, int *from, int *to) {
    for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) to[(n - 1 - j) * n + i] = from[i * n + j];
}
"""
MODEXP = (ASSIGNMENTS / "modexp/reference/modexp.asm").read_text()
PREDICTOR = (ASSIGNMENTS / "predictor/reference/predictor.c").read_text()


def changed(source, *pairs):
    for old, new in pairs:
        assert old in source
        source = source.replace(old, new)
    return source


def renamed(source, **names):
    return re.sub(r"\w+", lambda word: names.get(word[0], word[0]), source)


def traits_of(source, name="a.c", outside=("turn",)):
    return set(traits.read({name: source}, outside).traits)


def flagged(sources, starter="", reference="", outside=("turn", "transpose"), order=None):
    def files(source):
        return {"a.c": source.encode()} if source else {}

    comparison = Comparison(files(starter), files(reference), set(outside))
    grades = [Grade(student=name, status="ok") for name in sources]
    for at in order or range(len(grades)):
        comparison.take(at, {"a.c": sources[grades[at].student]})
    likeness = comparison.flag(grades)
    return {grade.student: " ".join(grade.flags) for grade in grades if grade.flags}, likeness


FIRST = "int i, j, top, left;"
DISGUISES = {
    "names": renamed(TILES, i="j", j="i", top="r0", value="v", to="dst", n="size"),
    "declarations": changed(TILES, (FIRST, "long left; register int j, top; size_t i;")),
    "declared where used": changed(TILES, (FIRST, ""), ("for (", "for (int ")),
    "statements": re.sub(r"(int value.*)\n(.*)", r"\2\n\1", TILES),
    "comments": changed(TILES, ("\n", ' /* x = "1; */ // y++;\r\n')),
    "layout": " ".join(TILES.split()),
    "brackets": changed(TILES, ("row * n", "((int)row * (n))"), ("int value", "; {} int value")),
    "unused variables": changed(TILES, (FIRST, f"{FIRST} int spare = n, more[9]; more[n] = spare++, (void)0;"), ("spare++", "spare")),
    "a counter that nobody reads": changed(TILES, (FIRST, f"{FIRST} int c = 0;"), ("int row", "c++; int row")),
    "a loop without effect": changed(TILES, (FIRST, f"{FIRST} int s = 0; for (int k = 0; k < n; k++) s += from[k];")),
    "unused functions": f"int a(int x) {{ return b(x); }}\n{TILES}int b(int x) {{ return a(x) + 1; }}",
    "if (0)": changed(TILES, (FIRST, f"{FIRST} if (0) {{ to[0] = 1; }} while (false) to[1] = 2;")),
    "#if 0": changed(TILES, (FIRST, f"{FIRST}\n#if 0\nto[0] = 1;\n#endif\n#ifdef LOUD\nputs(s);\n#else\n")) + "#endif",
    "constants": "enum { T = 0x4 };\n" + changed(TILES, ("+= 4", "+= T"), ("+ 4", "+ size"), (FIRST, f"{FIRST} const int size = 4u;")),
    "macros": "#define T 4\n#define AT(m, r, c) \\\n m[(r) * n + (c)]\n#define EACH(v, a) for (v = a; v < a + T; v++)\n"
    + changed(TILES, ("from[i * n + j]", "AT(from, i,\nj)"), ("for (i = top; i < top + 4; i++)", "EACH(i, top)")),
    "spelling": changed(TILES, ("i++", "i = i + 1"), ("j++", "++j"), ("top < n", "n > top"), ("i * n + j", "j + n * i")),
    "while": changed(TILES, ("for (j = left; j < left + 4; j++) {", "{ j = left; while (j < left + 4) {"), ("= value;", "= value; j++; }")),
    "a brace too few": TILES.rstrip("}\n"),
    "C++": f'namespace {{ struct Spare {{ int get() {{ return 1; }} }}; }}\nextern "C" {{ {changed(TILES, ("int value", "const auto value"), ("int row", "std::size_t row"))} }}',
}  # fmt: skip


@pytest.mark.parametrize("disguise", DISGUISES)
def test_a_disguise_changes_no_trait(disguise):
    assert DISGUISES[disguise] != TILES
    assert traits_of(DISGUISES[disguise]) == traits_of(TILES) != traits_of(PLAIN)


def test_the_sides_of_a_comparison_may_be_swapped_but_arguments_may_not():
    def loop(test):
        return traits_of(f"void turn() {{ while ({test}) puts(s); }}")

    assert loop("get(a, b[i].c, 1) > 0") == loop("0 < get(a, b[i].c, 1)")
    assert loop("get(a, b[i].c, 1) > 0") != loop("get(a, 1, b[i].c) > 0")


def test_a_short_copy_is_flagged_despite_code_that_only_seems_to_run():
    guarded = changed(TILES, (FIRST, f"{FIRST} if (n < 0) return;"))
    flags, _ = flagged({"ann": TILES, "bob": guarded, "cy": changed(TILES, ("4", "8"))}, PLAIN)
    doubt = "The code is short, so this may be chance."
    assert flags == {"ann": f"Similar code to bob. {doubt}", "bob": f"Similar code to ann. {doubt}"}


def test_functions_may_be_reordered_and_moved_to_other_files():
    macros, rest = REFERENCE.split("/* Eight rows")
    side, tile, main = re.findall(r"(?ms)^(?:static )?void .*?^}", rest)
    moved = {"a.cpp": main + tile, "z.h": macros, "b.c": side, "Makefile": "all: ; x = y;"}
    whole = traits_of(REFERENCE, outside=["transpose"])
    assert set(traits.read(moved, ["transpose"]).traits) == whole and len(whole) > 80


def test_assembly_may_change_registers_and_labels_and_gain_dead_code():
    source = """global sum
        sum: xor eax, eax
             mov r8, 0
        .next: mov r9, [rdi + 8 * r8]
             add rax, r9
             inc r8
             cmp r8, 100
             jne .next
             ret"""
    disguised = """%define at r10
        COUNT equ 64h
        %macro take 2
             mov %1, qword [rdi + 8 * %2] ; one more
             nop
        %endmacro
        global sum
        spare: imul rax, rdx
             ret
        sum:
             MOV at, 0
             mov eax, 0
             mov r15, 7
        .again:
             take rcx, at
             add at, 1
             add rax, rcx
             cmp at, COUNT
             jnz .again
             ret
             add rax, 1"""
    found = traits_of(source, "a.asm", ["sum"])
    assert traits_of(disguised, "b.asm", ["sum"]) == found and len(found) > 10
    assert traits_of(changed(source, ("add rax, r9", "add rax, r8")), "a.asm", ["sum"]) != found


def test_a_word_in_the_harness_does_not_make_an_unused_function_count():
    harness = b"/* unused */ extern int hits;\nvoid turn (int, int *, int *);"
    outside = used_by({"harness.c": harness})
    assert {"hits", "turn"} <= outside
    assert traits_of(TILES + "int unused() { return 1; }", outside=outside) == traits_of(TILES)


def test_the_starters_code_is_no_likeness():
    own = {
        name: changed(REFERENCE, ("enum { TILE = 17 };", f"enum {{ TILE = 17 }}; {more}"))
        for name, more in (("ann", "B[0][0] = 1;"), ("bob", "if (!rows) return;"), ("cy", ""))
    }
    assert len(flagged(own)[0]) == 3
    assert flagged(own, starter=REFERENCE)[0] == {}
    # Nor is a helper that the starter has but does not call.
    uncalled = REFERENCE.replace("void transpose(", "void given(") + "void transpose() {}"
    assert flagged(own, starter=uncalled)[0] == {}


def test_the_same_few_loops_are_not_flagged_when_many_write_them():
    honest = {f"s{n}": renamed(tiled((4, 8, 16)[n % 3]), top=f"t{n}") for n in range(18)}
    flags, likeness = flagged(honest)
    assert flags == {} and likeness.usual == 18
    assert flagged({f"s{n}": tiled(8) for n in range(13)})[0] == {}


def test_many_copies_of_a_short_but_varied_reference_are_flagged():
    csim = (ASSIGNMENTS / "csim/reference/csim.c").read_text()
    flags, _ = flagged({f"s{n}": csim for n in range(20)}, reference=csim, outside=["main"])
    assert len(flags) == 20 and flags["s3"].startswith("Similar code to the reference, s0")


def test_a_short_copy_stands_out_where_no_others_coincide():
    sources = {f"s{n}": tiled(n) for n in range(2, 60)} | {"copy": renamed(tiled(9), top="t")}
    assert set(flagged(sources)[0]) == {"s9", "copy"}


def test_a_copied_part_is_flagged_among_much_other_code():
    padded = changed(REFERENCE, ("enum { TILE = 17 };", "enum { TILE = 17 }; more(A);"))
    padded += "void more(int *a) {" + "".join(f"a[{n}] ^= a[{n + 1}];" for n in range(200)) + "}"
    flags, likeness = flagged({"ann": REFERENCE, "bob": padded, "cy": tiled(8)})
    assert flags == {"ann": "Similar code to bob.", "bob": "Similar code to ann."}
    assert likeness.pairs[0].left.percent == 100 and likeness.pairs[0].right.percent < 40


def test_a_large_ring_is_flagged_in_a_result_that_grows_with_the_class_whatever_the_order():
    sources = {f"s{n}": renamed(REFERENCE, top=f"t{n}") for n in range(100)}
    flags, likeness = flagged(sources)
    assert len(flags) == 100 and flags["s7"] == "Similar code to s0, s1, s2, s3, s4 and 94 more."
    assert len(likeness.pairs) == 99 and len(likeness.sources) == 61
    again = flagged(sources, order=random.Random(1).sample(range(100), 100))
    assert (again[0], again[1].model_dump_json()) == (flags, likeness.model_dump_json())


BOMB = "".join(f"#define M{n} M{n + 1} M{n + 1} M{n + 1}\n" for n in range(35)) + "M0;"
NASM_BOMB = "%macro m 0\nm\nm\nm\n%endmacro\nm\n"
HOSTILE = {
    "a.c": [BOMB, "#define F(x) x x\n" + "F(" * 9999 + ")" * 9999, *"{(\"", "/*", "if(a)", "a=", "a<", "f(){", "do ", "\n"],
    "a.asm": [NASM_BOMB, "a:\n", "a" * 500_000 + ":\n" + ".b: jmp .b\n" * 40_000],
}  # fmt: skip


@pytest.mark.parametrize(
    ("name", "piece"),
    [(name, piece) for name in HOSTILE for piece in HOSTILE[name]],
    ids=lambda text: text[:12],
)
def test_a_hostile_mebibyte_takes_little_time(name, piece):
    start = time.process_time()
    reading = traits.read({name: piece * ((1 << 20) // len(piece))}, ["f"])
    assert time.process_time() - start < 5 and len(reading.traits) <= traits.MOST_TRAITS


def test_padding_past_the_limit_is_flagged_itself_but_comments_are_no_padding():
    sources = {"ann": TILES, "bob": "int a;" * 40_000 + TILES, "cy": "// x y z\n" * 40_000 + TILES}
    flags, likeness = flagged(sources)
    assert flags["bob"] == "Too long to compare with the others in whole."
    assert flags["cy"].startswith("Similar code to ann") and 40_003 in likeness.pairs[0].right.lines


def test_any_jumble_of_code_is_read():
    rng = random.Random(5)
    extra = (
        "\n#if \n#else\n \n#define \n%macro \n%endmacro\n equ : :: ## case do enum operator ' \\\n"
    )
    for name, source in itertools.product(("a.c", "a.asm"), (REFERENCE + PREDICTOR, MODEXP)):
        words = re.findall(r"\w+|\n|\S", source)[:900] + extra.split(" ") * 8
        for _ in range(150):
            text = " ".join(rng.choices(words, k=rng.randrange(80)))
            reading = traits.read({name: text}, None)
            assert all(0 <= n <= text.count("\n") for ns in reading.traits.values() for n in ns)


def test_the_instructor_sees_copies_side_by_side_and_the_students_see_nothing(open_page):
    spare = changed(renamed(tiled(8), top="bobs_own"), ("{\n", "{ int spare = 0; // </td><b>\n"))
    sources = {
        "annika": tiled(8),
        "bobby": spare + "int unused(void) { return 1; }",
        "cyrus": changed(tiled(8), ("A[i][j];", "A[i][j]")),
        "dinah": tiled(4),
        "edgar": renamed(REFERENCE, tile_of_64="mine") + "int unused(void) { return 1; }",
    }
    profile(f"grade transpose {make_class('class', 'transpose.c', sources)} --out out")
    grading = json.loads(Path("out/result.json").read_text())["grading"]
    grades = {grade["student"]: grade for grade in grading["grades"]}
    assert grades["annika"]["flags"][0].startswith("Similar code to bobby, cyrus.")
    assert grades["cyrus"]["status"] != "ok" and grades["cyrus"]["flags"]
    assert grades["edgar"]["flags"] == ["Similar code to the reference."]
    assert not grades["dinah"].get("flags")
    assert grades["bobby"]["score"] == grades["annika"]["score"] > 0
    for student in ("annika", "cyrus", "edgar"):
        feedback = Path(f"out/feedback/{student}.html").read_text()
        assert not re.search("Similar|bobby|bobs_own|tile_of_64", feedback)

    page = open_page("out/report.html")
    # The compiler's error is about one student's file, and the listings are of several.
    assert page.locator("#not-ok td", has_text="transpose.c:").locator("a").count() == 0
    assert "transpose.c:" in page.locator("#not-ok").inner_text()
    page.get_by_text("annika and bobby").click()
    left, right = page.locator("details[open] [data-widget=copies] > section").all()
    assert left.bounding_box()["y"] == right.bounding_box()["y"]
    assert "≈ 4" in right.locator("tr", has_text="bobs_own = 0").inner_text()
    assert "≈" not in right.locator("tr", has_text="unused").inner_text()
    assert "</td><b>" in right.inner_text()
