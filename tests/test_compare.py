"""What changed between two results, and the gate."""

import json
import re
from pathlib import Path

import pytest

from support import in_browser, profile, refused, result, write

WALK = """
    global _start
    section .text
    _start: call walk
            mov eax, 60
            xor edi, edi
            syscall
    walk:   mov rsi, array
            mov ecx, {lines}
    .next:  add rax, [rsi]
            add rsi, 64
            dec ecx
            jnz .next
            ret
    section .bss align=64
    array:  resb 64 * 200
"""


def walk(out, lines, flags="", above=""):
    """Reads so many lines, and so misses that often."""
    write("walk.asm", above + WALK.format(lines=lines))
    profile(f"run walk.asm --no-perf --out {out} {flags}")


@pytest.fixture
def five_more_lines():
    walk("before", 100)
    walk("after", 105, above="    ; Two new lines\n    ; move the rest down.")


def test_changes_in_total_by_function_and_by_line(five_more_lines):
    printed = profile("compare before after/result.json --out out").stdout
    assert re.search(r"\(D1mr\) +100 +105 +\+5 +\+5\.00%", printed)
    assert re.search(r"\(Dw\) +1 +1 +0 +same", printed)
    assert re.search(r"walk +\+20 +\+5 +\+5 ", printed)
    assert "_start" not in printed
    assert re.search(r"walk.asm:11 .next: add rax, \[rsi\] +\+5 +\+5 +\+5 ", printed)
    assert "ret" not in printed
    assert "Note" not in printed
    assert "+5.00%" in in_browser("out/report.html")


def test_the_gate_fails_above_its_limit_and_not_at_it(five_more_lines):
    for gate, status in [
        ("D1mr=5%", 0),
        ("d1mr=4.99%", 1),
        ("D1mr=5", 0),
        ("Dw=0,misses=4", 1),
        ("'Ir + 10 * misses=70'", 0),
    ]:
        printed = profile(f"compare before after --fail-above {gate}", status=status).stdout
        assert ("FAILED" in printed) == bool(status)
    profile("compare after before --fail-above D1mr=0%")
    assert "from 100 to 105" in refused(
        "compare before after --format csv --fail-above D1mr=1%", status=1
    )


def test_a_rise_on_the_limit_passes_whatever_its_binary_fraction():
    for name, count in (("before", 10000), ("after", 10057)):
        write(name, f"cmd: a\nevents: Ir\nfl=a.c\nfn=f\n1 {count}\nsummary: {count}\n")
    profile("compare before after --fail-above Ir=0.57%")
    profile("compare before after --fail-above Ir=0.56%", status=1)


def test_a_gate_that_cannot_be_judged_does_not_pass(five_more_lines):
    assert "D1mr=5%" in refused("compare before after --fail-above D1mr")
    assert "Did you mean D1mr?" in refused("compare before after --fail-above D1mrr=5%")
    assert "neither" in refused("compare before after --fail-above cycles=5%")
    walk("bare", 100, "--machine no-cache")
    assert "only one" in refused("compare before bare --fail-above D1mr=5%")


def test_other_caches_and_other_tools_are_warned_of():
    walk("before", 100)
    walk("after", 100, "--D1 64,2,32")
    saved = json.loads(Path("before/result.json").read_text())
    saved["tools"]["valgrind"] = "3.18.0"
    Path("before/result.json").write_text(json.dumps(saved))
    caches, tools = result("compare before after")["notes"]
    assert caches == "The caches differ: D1 32K,8,64, then 64,2,32."
    assert tools.startswith("The tools differ: valgrind 3.18.0 and ")


def test_measurements_are_paired_by_what_they_are():
    profile("run aes --bytes 64,128,256 --no-perf --out before")
    profile("run aes --bytes 256,64 --no-perf --out after")
    found = result("compare before after --fail-above Ir=0")
    assert [each["parameters"]["bytes"] for each in found["measurements"]] == [256, 256, 64, 64]
    assert found["notes"] == ["Left out: 1 measurement that only one side has."]
    profile("run aes --bytes 32,48 --no-perf --out other")
    assert "no measurement in common" in refused("compare before other")


def test_a_comparison_does_not_overwrite_what_it_compares(five_more_lines):
    saved = Path("after/result.json").read_bytes()
    assert "overwritten" in refused("compare before after --out after")
    assert Path("after/result.json").read_bytes() == saved
