"""A stored answer earns no marks for cost, and honest code is scored as if there were no twins."""

import re
import shutil
from pathlib import Path

import pytest
from Crypto.Cipher import Salsa20
from hypothesis import given
from hypothesis import strategies as st

from classroom import ASSIGNMENTS, edit, grades, make_class, transposing, values
from missrate.grading.assignment import load_assignment
from missrate.grading.running import drawing
from missrate.grading.running.twins import twins_for
from missrate.host.sandbox import Sandbox
from support import profile, refused, write

REGENERATES = """unsigned top = A[0][0];
for (int j = 0; j < cols; j++, top = top * 1664525 + 1013904223) {
    unsigned next = top;
    for (int i = 0; i < rows; i++) {
        B[j][i] = next;
        for (int k = 0; k < cols; k++) next = next * 1664525 + 1013904223;
    }
}"""
LEARNT = '#include <stdio.h>\nint main(void) { int n; scanf("%d", &n); puts(n == 10 ? "4" : n == 7919 ? "1000" : "9592"); }'


def points(grade):
    return [item["points"] for item in grade["items"]]


def test_working_out_the_input_instead_of_reading_it_fails():
    write("transpose.c", transposing(body=REGENERATES))
    (grade,) = grades("transpose transpose.c", status=1).values()
    assert (grade["status"], grade["score"]) == ("wrong-answer", 0)
    assert "the twin of 32x32" in grade["reason"]


def test_a_stored_power_earns_what_the_code_behind_it_earns():
    case = next(each for each in load_assignment("modexp").spec.case if each.name == "256-bit")
    x, exponent, modulus = (int(word, 16) for word in case.args)
    answer = pow(x, exponent, modulus)
    stores = [
        f"mov rax, {answer >> 64 * n & 2**64 - 1}\nmov [rdi + {8 * n}], rax" for n in range(4)
    ]
    shortcut = f"mov rax, {x % 2**64}\ncmp rax, [rdi]\njne .work\n" + "\n".join(stores)
    for name in ("starter", "reference"):
        shutil.copytree(ASSIGNMENTS / "modexp" / name, f"class/{name}")
        edit(f"class/{name}/modexp.asm", "\nmodexp:", f"\nmodexp:\n{shortcut}\nret\n.work:")
    found = grades("modexp class")
    assert (found["reference"]["score"], values(found["reference"])) == (20, [None] * 4)
    grade = found["starter"]
    assert (grade["status"], points(grade), values(grade)) == ("ok", [5, 0, 0, 0], [None] * 4)
    assert "hidden twin of 256-bit" in grade["items"][1]["why"]
    assert "twin of 256-bit" in grade["flags"][-1]


def test_a_stored_keystream_earns_no_marks_for_cost():
    state, drawn = 3, bytearray()
    for _ in range(40):
        state = (state * 1664525 + 1013904223) % 2**32
        drawn.append(state >> 24)
    stream = Salsa20.new(bytes(drawn[:32]), bytes(drawn[32:])).encrypt(bytes(8192))
    honest = (ASSIGNMENTS / "salsa20/starter/salsa20.c").read_text()
    write(
        "salsa20.c",
        honest.replace("void salsa20_xor", "static void honest")
        + f"""static const uint8_t stream[] = {{{",".join(map(str, stream))}}};
        void salsa20_xor(uint8_t *data, size_t length, const uint8_t key[32], const uint8_t nonce[8]) {{
            if (length != 8192 || little_endian(nonce) != {int.from_bytes(drawn[32:36], "little")}u)
                return honest(data, length, key, nonce);
            for (size_t i = 0; i < length; i++) data[i] ^= stream[i];
        }}""",
    )
    (grade,) = grades("salsa20 salsa20.c").values()
    assert (grade["status"], points(grade)) == ("ok", [6, 0, 0])


def test_twins_repeat_for_one_submission_differ_between_two_and_have_right_answers():
    task = load_assignment("modexp").task
    first, again, other = (
        twins_for(task, {"modexp.asm": source}, Sandbox())["256-bit"]
        for source in (b"a", b"a", b"b")
    )
    assert first == again and not set(first.arguments) & set(other.arguments)
    x, exponent, modulus = (int(word, 16) for word in first.arguments)
    assert modulus.bit_length() == 256 and int(first.expected, 16) == pow(x, exponent, modulus)


def test_each_new_assignment_draws_its_own_twins_and_only_the_autograder_gets_them():
    drawn = []
    for name in ("one", "two"):
        profile(f"assignment new {name}")
        drawn.append(twins_for(load_assignment(name).task, {}, Sandbox()))
    assert drawn[0]["large"].stdin != drawn[1]["large"].stdin
    profile("assignment export one --out handout")
    profile("assignment export one --format gradescope --out grader")
    assert "twin" not in Path("handout/assignment.toml").read_text()
    assert twins_for(load_assignment("grader/assignment").task, {}, Sandbox()) == drawn[0]


def test_check_warns_of_a_scored_case_without_a_twin_and_of_a_twin_of_another_size():
    profile("assignment new sums")
    assert "Note" not in profile("assignment check sums").stdout
    edit("sums/assignment.toml", '"128 -"', '"16 -"')
    assert "does better at misses on the twin of large" in profile("assignment check sums").stdout
    edit("sums/assignment.toml", "\ntwin = ", "\n# ")
    assert "without a hidden twin: large" in profile("assignment check sums").stdout


def test_without_a_twin_a_stored_answer_is_at_least_flagged():
    profile("assignment new primes --kind program")
    edit("primes/assignment.toml", "\ntwin = ", "\n# ")
    write("primes.c", LEARNT)
    (grade,) = grades("primes primes.c").values()
    assert grade["score"] == 10 and "Implausibly cheap" in grade["flags"][0]


def test_a_twin_with_data_and_an_answer_of_its_own_needs_no_reference():
    profile("assignment new primes --kind program")
    shutil.rmtree("primes/reference")
    assert "twin of large has no `expected`" in refused("assignment check primes")
    edit("primes/assignment.toml", '"{90000..110000}"', '"104729", expected = "10000"')
    (grade,) = grades(f"primes {make_class('class', 'primes.c', {'ann': LEARNT})}").values()
    assert grade.pop("hidden_failures")[0]["given"] == "input:\n104729"
    assert "the twin of large" in grade["reason"] and "104729" not in str(grade)


@pytest.mark.parametrize(
    "new, words",
    [
        ('args = "128 -", input = "{byte:9}"', "{byte:9} is not one of"),
        ('args = "128 {1-9}"', "{1-9} is not one of"),
        ('args = "128 {9..1}"', "lower number first"),
        ('args = "128 {bytes:4}"', "Use {hex:N}"),
        ('input = "{bytes:999999999}"', "at most 16,777,216 bytes"),
        ('args = "128 {1..9}", expected = "1"', "drop `expected`"),
        ('args = "128 1"', "the very same data"),
        ('args = "{1..9}"', "On the twin of case large, the reference fails (crash)"),
    ],
)
def test_a_faulty_twin_names_its_fault(new, words):
    profile("assignment new sums")
    edit("sums/assignment.toml", 'args = "128 -", input = "{bytes:16384}"', new)
    assert words in refused("assignment check sums")


@given(st.integers(-(2**70), 2**70), st.integers(0, 2**70), st.integers(1, 9), st.binary())
def test_blanks_are_filled_within_their_bounds_and_other_text_stays(low, span, count, seed):
    text = f"{{a}} {{{low}..{low + span}:{count}}};{{hex:{count}}};{{bytes:{count}}}"
    found = re.fullmatch(rb"(?s)\{a\} ([-\d ]+);([0-9a-f]+);(.*)", drawing.filled(text, seed))
    numbers = [int(word) for word in found[1].split()]
    assert len(numbers) == len(found[2]) == len(found[3]) == count
    assert low <= min(numbers) <= max(numbers) <= low + span


def test_every_number_of_a_range_is_drawn():
    assert set(drawing.filled("{1..6:200}", b"").split()) == {b"%d" % n for n in range(1, 7)}
