"""Optimised code is charged to the line that a reader would point at."""

import csv
from collections import Counter
from pathlib import Path

import pytest

import support
from support import ROOT, measured, profile, write

# gcc gathers four reads into a vector, and those instructions have no line of their own.
TRANSPOSE = """
    int from[32][32], to[32][32];
    void transpose(void) {
        for (int row = 0; row < 32; row++)
            for (int column = 0; column < 32; column++)
                to[column][row] = from[row][column];
    }
    int main(void) { transpose(); return 0; }
"""


def accesses_by_line(measurement):
    own = [cost for cost in measurement["lines"] if cost["file"] == "transpose.c"]
    counted = {cost["line"]: (cost["counts"]["Dr"], cost["counts"]["Dw"]) for cost in own}
    return {line: counts for line, counts in counted.items() if sum(counts) > 10}


@pytest.mark.parametrize("compiler", ["gcc", "newer", "clang"])
def test_a_transposition_reads_and_writes_on_its_assignment(compiler):
    compiler = support.newer_compiler() if compiler == "newer" else compiler
    write(
        "transpose.c",
        TRANSPOSE.replace("void transpose", "__attribute__((noinline)) void transpose"),
    )
    assert accesses_by_line(measured(f"transpose.c --cc {compiler}")) == {5: (1024, 1024)}


def test_the_tracer_charges_the_same_line():
    write("transpose.c", TRANSPOSE)
    focus = "transpose.c --function transpose --only from,to --D1 1K,1,32"
    assert accesses_by_line(measured(f"{focus} --explain")) == {5: (1024, 1024)}
    profile(f"step {focus} --out out")
    steps = csv.DictReader(Path("out/steps.csv").read_text().splitlines())
    assert {step["line"] for step in steps} == {"5"}


def test_each_line_of_an_aes_round_has_its_own_four_lookups():
    """The compiler interleaves these lines, so neighbouring instructions belong to several."""
    source = (ROOT / "c/aes/ttable.c").read_text().splitlines()
    reads = Counter()
    for cost in measured("aes --impl ttable --bytes 16 --only Te0,Te1,Te2,Te3")["lines"]:
        if cost["file"].endswith("ttable.c") and cost["counts"]["Dr"]:
            reads[source[cost["line"] - 1].split()[0]] += cost["counts"]["Dr"]
    # AES-128 has nine rounds with tables.
    assert [reads[word] for word in ("t0", "t1", "t2", "t3")] == [9 * 4] * 4
