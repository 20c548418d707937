"""The textbook predictors, the target buffer and the return stack."""

import gzip
import random
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import missrate
from missrate.model.machine import Machine
from missrate.model.predictor import parse_predictor
from missrate.tools.tracer import build
from missrate.tools.tracer.findings import Document, Findings
from missrate.tools.tracer.plan import Plan
from predictor_model import mispredicts
from support import EVENTS, measured, refused, result, rows, run, write

BITS = st.integers(0, 12)


def drawn(seed, length=2500):
    """Loops, biased branches, and branches that copy the one before."""
    draw, found = random.Random(seed), [(1, True)]
    addresses = [draw.randrange(2**40) for _ in range(draw.choice([2, 40]))]
    while len(found) < length:
        address = draw.choice(addresses)
        loop = [(address, True)] * (address % 41) + [(address, False)]
        found += [loop, [(address, draw.random() < 0.8)], [(address, found[-1][1])]][address % 3]
    return found


def as_text(branches):
    return "".join(f"{address:#x} {taken:d}\n" for address, taken in branches)


@settings(max_examples=40)
@given(seed=st.integers(0, 2**32), a=BITS, b=BITS, c=BITS)
def test_each_kind_mispredicts_as_its_textbook_model_does(seed, a, b, c):
    names = ["cachegrind", "taken", "not-taken", f"onebit:{a}", f"bimodal:{b}"]
    names += [f"gshare:{max(a, c)}:{c}", f"local:{a}:{b}", f"tournament:{a}:{b}:{c}"]
    first, *rivals = (parse_predictor(name, "") for name in names)
    plan, branches = Plan(Machine(predictor=first), rivals=rivals, source="branches"), drawn(seed)
    printed = run(build.simulator(), *plan.simulator_words(), input=as_text(branches).encode())
    document = Document.model_validate_json(printed)
    for number, name in enumerate(names):
        counts = Findings(plan, document, number).profile().counts
        assert (counts["Bc"], counts["Bcm"]) == (len(branches), mispredicts(name, branches)), name


def test_storage_is_tables_and_registers():
    expected = {
        "cachegrind": 2 * 16384 + 7,
        "taken": 0,
        "onebit:10": 1024,
        "bimodal:12": 2 * 4096,
        "gshare:13": 2 * 8192 + 13,
        "gshare:13:4": 2 * 8192 + 4,
        "local:10:6": 2 * 1024 + 10 * 64,
        "tournament:9:10:11": 2 * 512 + 2 * 512 + 9 + 2 * 1024 + 10 * 2048,
    }
    found = rows(f"run --predictor {','.join(expected)}", write("t.txt", "40 t\n"))
    assert {row["predictor"]: int(row["predictor_bits"]) for row in found} == expected


def test_branch_traces_are_read_as_courses_write_them():
    branches = drawn(3)
    clean = as_text(branches)
    letters = "".join(f"{address:X}\t{'NT'[taken]}\r\n" for address, taken in branches)
    words = "# gcc\n\n" + "".join(f"{a:x},{'T' if taken else 'NT'}\n" for a, taken in branches)
    for text in (clean, letters, letters.lower(), words):
        Path("t.gz").write_bytes(gzip.compress(text.encode()))
        counts = measured("t.gz --predictor bimodal:5")["counts"]
        assert counts == {
            "Bc": len(branches),
            "Bcm": mispredicts("bimodal:5", branches),
            "predictor_bits": 64,
        }


def test_naming_cachegrinds_predictor_changes_no_count():
    plain = measured("rsa --bits 256")["counts"]
    named = measured("rsa --bits 256 --predictor cachegrind --btb 16,2 --return-stack 2")["counts"]
    assert {event: named[event] for event in EVENTS} == plain


def test_comparing_sweeping_and_a_saved_trace_give_what_single_runs_do():
    line, names = "rsa --bits 256 --function kernel_run", ["bimodal:6", "gshare:9", "local:6:6"]
    alone = [measured(f"{line} --predictor {name}") for name in names]
    options = f"--predictor {','.join(names)}"
    together = result(f"run {line} {options} --no-perf --trace branches --save-trace t")
    for one, other in zip(alone, together["measurements"], strict=True):
        assert (one["counts"], one["lines"]) == (other["counts"], other["lines"])
    for command in (f"sweep {line}", "sweep t"):
        found = [(int(row["Bc"]), int(row["Bcm"])) for row in rows(f"{command} {options}")]
        assert [count for count, _ in found] == [one["counts"]["Bc"] for one in alone]
        if command != "sweep t":
            assert [count for _, count in found] == [one["counts"]["Bcm"] for one in alone]
    lines = map(str.split, Path("t").read_text().splitlines())
    saved = [(int(address, 16), taken == "1") for address, taken in lines]
    assert found[1][1] == mispredicts("gshare:9:9", saved)


def test_ranges_step_bits_by_one_and_double_sizes():
    write("t.txt", "40 t\n")
    report = missrate.sweep("t.txt", predictor=["bimodal:3..5,9", "gshare:8:0..1", "TAGE:1..6"])
    assert [str(each.machine.predictor) for each in report.result.measurements] == [
        *("bimodal:3", "bimodal:4", "bimodal:5", "bimodal:9", "gshare:8:0", "gshare:8:1"),
        *("tage:1", "tage:2", "tage:4"),
    ]


# Ten times: a forward branch that is not taken, a jump, calls five deep, an indirect call, and a
# backward branch. Each of the five calls but the last takes a forward branch to its recursion.
CALLS = """
    global _start
    _start: mov ebx, 10
    .again: test ebx, ebx
            jz .end
            jmp .over
            ud2
    .over:  mov ecx, 5
            call deep
            mov rax, [table]
            call rax
            dec ebx
            jnz .again
    .end:   mov eax, 60
            xor edi, edi
            syscall
    deep:   dec ecx
            jnz .more
            ret
    .more:  call deep
    leaf:   ret
    section .data
    table:  dq leaf
"""


def test_static_predictors_count_as_by_hand():
    found = rows("run --no-perf --predictor taken,not-taken,backward", write("calls.asm", CALLS))
    assert [int(row["Bcm"]) for row in found] == [10 + 10 + 1, 40 + 9, 40 + 1]


@pytest.mark.parametrize(("entries", "wrong"), [(5, 0), (4, 10), (1, 40)])
def test_a_return_stack_mispredicts_calls_deeper_than_itself(entries, wrong):
    counts = measured(f"--return-stack {entries}", write("calls.asm", CALLS))["counts"]
    assert (counts["returns"], counts["return_mispredicts"], counts["Bi"]) == (60, wrong, 10)


def test_a_target_buffer_holds_each_taken_branch_jump_and_call():
    write("calls.asm", CALLS)
    counts = measured("calls.asm --btb 8,full --return-stack 8")["counts"]
    assert (counts["btb_lookups"], counts["btb_misses"]) == (10 + 10 + 40 + 40 + 10 + 9, 6)
    # Without a stack it has two returns too, and one of them changes its target three times a turn.
    counts = measured("calls.asm --btb 8,full")["counts"]
    assert (counts["btb_lookups"], counts["btb_misses"]) == (119 + 60, 6 + 1 + 30)


def test_the_timing_model_pays_for_the_machines_own_predictor():
    timing = "[timing]\nclock_mhz = 1\ninstruction = 0\nmemory = 0\nmispredict = 10\nbtb = 1"
    write("m.toml", f'predictor = "taken"\nreturn_stack = 4\nbtb = "8,8"\n{timing}')
    (row,) = rows("run --no-perf --machine m.toml", write("calls.asm", CALLS))
    assert int(row["modelled_cycles"]) == 10 * (21 + 1 + 10) + 6


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("run aes --predictor gshar:3", "gshare"),
        ("run aes --predictor bimodal", "like bimodal:12"),
        ("run aes --predictor taken:3", "takes no numbers"),
        ("run aes --predictor bimodal:40", "from 0 to 24"),
        ("run aes --predictor bimodal:4..40", "from 0 to 24"),
        ("run aes --predictor bimodal:9..4", "like 4..9"),
        ("run aes --predictor tage:0", "from 1 to 1,024"),
        ("run aes --predictor gshare:4:9", "no more history"),
        ("run aes --predictor tournament:0..24:0..24:0..24", "the limit"),
        ("run aes --btb 48,4", "power of two"),
        ("run aes --predictor taken --engine cachegrind", "another predictor"),
        ("sweep aes --predictor bimodal:4..6 --size 1K", "caches or predictors"),
        ("run branches.txt --predictor backward", "where its branches go"),
        ("run accesses.txt --predictor taken", "no branches"),
        ("sweep branches.txt", "--predictor"),
    ],
)
def test_what_cannot_be_predicted_is_refused(line, said):
    write("branches.txt", "40 t\n")
    write("accesses.txt", "r 40\n")
    assert said in refused(line)
