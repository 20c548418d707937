"""--calls, held to callgrind, and callgrind's files."""

import csv
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from missrate.model.errors import InputError
from missrate.tools.callgrind_file import parse_callgrind
from support import EVENTS, example, measured, profile, refused, result, run, write

# Callgrind keeps a signal's handler apart from the code that it interrupts, so main is left out.
JUDGED = "spend fib even odd tail throws catches leaps lands copies worker".split()  # noqa: SIM905


def by_name(measurement, event="Ir"):
    graph = measurement["calls"]
    at = graph["events"].index(event)
    return {f["name"]: (f["calls"], f["own"][at], f["inclusive"][at]) for f in graph["functions"]}


def annotated(path, *flags):
    """Each function's first count, as callgrind's own reader gives it."""
    text = run("callgrind_annotate", "--threshold=100", "--auto=no", *flags, path).decode()
    rows = re.findall(r"(?m)^ *([\d,]+) .* \S*:(\w+)(?: \[.*)?$", text)
    return {name: int(count.replace(",", "")) for count, name in reversed(rows)}


@pytest.fixture
def callgrind_file():
    run("g++", "-O2", "-gdwarf-4", "-static", example("calls.cpp"), "-o", "calls")
    flags = ["--vex-guest-chase=no", "--cache-sim=yes", "--dump-instr=yes", "--collect-jumps=yes"]
    run("valgrind", "--tool=callgrind", *flags, "--callgrind-out-file=theirs.out", "./calls")
    return Path("theirs.out")


def test_inclusive_instructions_are_callgrinds_and_its_file_reads_the_same(callgrind_file):
    theirs = annotated(callgrind_file, "--inclusive=yes")
    (imported,) = result("report", callgrind_file)["measurements"]
    for ours in (measured("./calls --calls"), measured("./calls --calls --cores 2"), imported):
        found = by_name(ours)
        assert {name: found[name][2] for name in JUDGED} == {name: theirs[name] for name in JUDGED}
        calls = [found[name][0] for name in ("fib", "even", "throws", "worker", "spend")]
        assert calls == [177, 5, 4, 2, 177 + 5 + 4 + 2]
    profile("compare", callgrind_file, callgrind_file)

    text = callgrind_file.read_text()
    assert "cut short" in refused(
        "report", write("cut.out", text[: text.index("\n", len(text) // 2)])
    )
    assert "damaged" in refused("report", write("odd.out", re.sub(r"totals: ", "totals: 1", text)))


def test_its_files_open_in_callgrinds_reader_and_in_ours():
    found = measured("--calls --out out", example("calls.cpp"))
    ours = by_name(found)
    own, inclusive = (annotated("out/callgrind.out", *f) for f in ([], ["--inclusive=yes"]))
    (again,) = result("report out/callgrind.out")["measurements"]
    with Path("out/functions.csv").open() as file:
        rows = {row["function"]: row for row in csv.DictReader(file)}
    for name in [*JUDGED, "main"]:
        assert ours[name][1:] == (own[name], inclusive[name])
        assert ours[name] == by_name(again)[name]
        assert ours[name] == tuple(int(rows[name][c]) for c in ("calls", "Ir", "inclusive_Ir"))
    graph = found["calls"]
    assert set(EVENTS) <= set(graph["events"])
    roots = [frame["inclusive"] for frame in graph["frames"] if frame["parent"] == -1]
    assert [sum(column) for column in zip(*roots, strict=True)] == [
        found["counts"][e] for e in graph["events"]
    ]
    assert 'class="flame"' in Path("out/report.html").read_text()


def test_misses_go_to_whoever_called_memcpy():
    write(
        "copy.c",
        """
        #include <string.h>
        char a[1 << 20] __attribute__((aligned(64))), b[1 << 20] __attribute__((aligned(64)));
        volatile long size = 1 << 16;
        __attribute__((noinline)) void little(void) { memcpy(b, a, size); size++, size--; }
        __attribute__((noinline)) void much(void) { memcpy(b + size, a + size, 8 * size); size++; }
        int main(void) { little(), much(); }
        """,
    )
    misses = by_name(measured("copy.c --calls --only a"), "D1mr")
    assert (misses["little"], misses["much"]) == ((1, 0, 1024), (1, 0, 8192))


def test_functions_that_jump_to_each_other_need_no_room_and_count_once():
    write(
        "hop.asm",
        """
        global _start, ping, pong
        _start: mov ecx, 100000
                call ping
                mov eax, 60
                xor edi, edi
                syscall
        ping:   dec ecx
                jnz pong
                ret
        pong:   jmp ping
        """,
    )
    found = by_name(measured("hop.asm --calls"))
    assert found["ping"] == (100000, 200001, 300000)
    assert found["pong"] == (99999, 99999, 299998)


LINES = [
    *("events: Ir Dr", "events:", "positions: instr line", "positions:", "totals: 7", "totals:"),
    *("fn=(1) f", "fn=(1)", "fn=(2)", "fl=(1) a.c", "fi=b.h", "cfn=(3) f'2", "cfn=g", "calls=2 5"),
    *("calls=", "1 7", "+2 * 3", "-9 1 2", "0x10 0 0 0 0", "* x", "1", "+", "jump=1 2", "?"),
]


@settings(max_examples=500)
@given(st.lists(st.sampled_from(LINES), max_size=12), st.booleans())
def test_any_lines_are_read_whole_or_refused_by_name(lines, has_events):
    text = "\n".join(["events: Ir Dr", *lines] if has_events else lines)
    try:
        profile, graph = parse_callgrind(text.encode(), "some.out")
    except InputError as error:
        assert str(error).startswith("some.out, line ")
    else:
        assert profile.counts["Ir"] == sum(function.own[0] for function in graph.functions)
