"""Huge pages: a program's own requests, and the advice. Misses are counted by hand, and each piece
of advice is put into the source, which is then measured."""

import csv
import re
from pathlib import Path

import pytest

from support import example, measured, profile, result, write

TLB = "--TLB 64,4,4K"
PROBES = """
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
{outside}
int main(int argc, char **argv) {{
    {inside}
    unsigned x = 1;
    for (int i = 0; i < 20000; i++) {{
        x = x * 1664525 + 1013904223;
        {step};
    }}
    return 0;
}}
"""
ASKS = """volatile char *t = aligned_alloc(2 << 20, 8 << 20);
    if (argv[1][0] == '1') madvise((void *)t, 8 << 20, MADV_HUGEPAGE);"""


def probes(inside="", step="t[x >> 9] = 1", outside="", name="probes.c"):
    return write(name, PROBES.format(inside=inside, step=step, outside=outside))


def advised(measurement):
    return [advice for advice in measurement["advice"] if advice["kind"] == "huge-pages"]


def assert_holds(advice, source, options=""):
    misses = measured(f"{source} {TLB} {options}")["counts"]["TLB_misses"]
    assert advice["misses_predicted"] == pytest.approx(misses, rel=0.05, abs=6)
    assert misses < advice["misses_now"] / 2


@pytest.mark.parametrize("options", ["", "--cores 2"])
def test_requests_are_granted_by_linuxs_rules_whatever_this_kernel_answers(options):
    source = example("huge_pages.c")
    by_hand = {
        number: int(found[1])
        for number, line in enumerate(source.read_text().splitlines(), 1)
        if (found := re.search(r"/\* misses (\d+)", line))
    }
    refused = measured(f"{source} {TLB} {options} -- 1")
    by_line = {
        line["line"]: line["counts"].get("TLB_misses", 0)
        for line in refused["lines"]
        if line["file"].endswith(source.name) and line["line"] in by_hand
    }
    assert len(by_hand) == 16
    assert by_line == by_hand
    # Only with cores do threads repeat.
    if options:
        assert measured(f"{source} {TLB} {options} -- 0")["counts"] == refused["counts"]
    said = {caveat["kind"]: caveat["text"] for caveat in refused["caveats"]}
    assert "not a multiple of 4,096" in said["no-huge-pages"]


def test_a_tlb_that_misses_is_told_and_so_is_what_was_assumed():
    source = probes(ASKS)
    without, asked = (profile(f"run {source} {TLB} --no-perf -- {ask}").stdout for ask in "01")
    assert "miss the TLB, the cache for addresses of pages. --explain says" in without
    assert "assumes" not in without
    assert "miss the TLB" not in asked
    assert "assumes that the program got the huge pages" in asked.split("Level by level")[0]


def test_sweeps_and_steps_have_huge_pages_too():
    source, only = probes(ASKS), "--only probes.c:6"
    swept = result(f"sweep {source} {TLB} {only} --victim 1 --size 1K,2K --assoc 2 --line 64 -- 1")
    assert [point["counts"]["TLB_misses"] for point in swept["measurements"]] == [4, 4]
    assert any("assume that it got them" in note for note in swept["notes"])
    profile(f"step {source} {TLB} {only} --count 100 --out out -- 1")
    steps = list(csv.DictReader(Path("out/steps.csv").read_text().splitlines()))
    assert len(steps) == 100
    assert sum(int(step["TLB_misses"] or 0) for step in steps) == 4


@pytest.mark.parametrize("options", ["", "--cores 2"])
def test_the_advice_for_a_block_holds(options):
    source = probes("volatile char *t = malloc(7000000);", "t[x % 7000000] = 1")
    printed = profile(f"run {source} {TLB} {options} --explain --no-perf --out out").stdout
    assert re.search(r"[\d,]+ TLB misses become \d+", printed)
    assert "of those misses are on the block from probes.c:6." in printed
    (row,) = csv.DictReader(Path("out/advice.csv").read_text().splitlines())
    assert (row["kind"], row["data"], row["line"]) == ("huge-pages", "probes.c:6", "10")
    assert "the TLB's misses, not D1's" in row["evidence"]
    worst = next(csv.DictReader(Path("out/tlb.csv").read_text().splitlines()))
    assert (worst["data"], worst["accesses"]) == ("probes.c:6", "20000")

    allocate, ask = re.findall(r"(?:aligned_alloc|madvise)\(.*?\)", row["change"])
    cured = probes(
        f"void *block = {allocate}; {ask}; volatile char *t = block;", "t[x % 7000000] = 1"
    )
    assert_holds({key: int(row[key]) for key in ("misses_now", "misses_predicted")}, cured, options)


def test_the_advice_names_all_the_data_that_must_change():
    """The last megabyte of `table` stays on small pages, and `idle` is not worth a change."""
    step, table = "t[x >> 10] = table[x % sizeof table]", "volatile char table[9 << 20]"
    idle = "\n    *(volatile char *)malloc(1 << 20) = 1;"
    source = probes(f"volatile char *t = malloc(4 << 20);{idle}", step, f"{table};")
    (advice,) = advised(measured(f"{source} {TLB} --explain"))
    assert "probes.c:7" not in advice["change"]
    allocate, ask, attribute, ask_for_table = re.findall(
        r"(?:aligned_alloc|madvise|__attribute__)\(.*?\)+", advice["change"]
    )
    inside = f"void *block = {allocate}; {ask}; {ask_for_table}; volatile char *t = block;{idle}"
    assert_holds(advice, probes(inside, step, f"{table.replace('volatile ', '')} {attribute};"))


@pytest.mark.parametrize(
    ("parts", "options", "reason"),
    [
        # The program asks already.
        ({"inside": ASKS}, f"{TLB} -- 1", None),
        # Initial values are mapped from the program's file.
        ({"outside": "volatile char t[8 << 20] = {1};"}, TLB, None),
        ({"inside": ASKS}, "--TLB 2,2,2M -- 0", None),
        ({"inside": ASKS, "step": "t[i * 8] = 1"}, f"{TLB} -- 0", "saves too little"),
        # Two entries are too few for 64 huge pages as well.
        (
            {"inside": "volatile char *t = malloc(128 << 20);", "step": "t[x >> 17 << 12] = 1"},
            "--TLB 2,2,4K",
            "saves too little",
        ),
        (
            {
                "inside": "volatile char *t = mmap(0, 8 << 20, 3, MAP_SHARED | MAP_ANONYMOUS, -1, 0);"
            },
            TLB,
            "shared memory",
        ),
        (
            {
                "inside": "volatile char *t;",
                "step": "if (i % 2000 == 0) t = malloc(8 << 20); t[x >> 9] = 1",
            },
            TLB,
            "again and again",
        ),
        # Four huge pages may have a set each, or only two sets between them.
        (
            {
                "inside": "volatile char *t = malloc(4 << 20), *u = malloc(4 << 20);",
                "step": "t[x >> 10] = u[x >> 9 & 4194303]",
            },
            "--TLB 4,1,4K",
            "where the system would put",
        ),
    ],
)
def test_no_advice_where_it_would_not_help_or_cannot_be_followed(parts, options, reason):
    measurement = measured(f"{probes(**parts)} --explain {options}")
    pages = measurement["analyses"]["pages"]
    assert advised(measurement) == []
    assert sum(data["misses"] for data in pages["data"]) == measurement["counts"]["TLB_misses"]
    assert reason in pages["trial"]["why_not_advised"] if reason else not pages["trial"]


def test_an_assignment_counts_small_pages_whatever_the_program_asks_for():
    write(
        "lab/assignment.toml",
        """
        title = "Walk"
        files = ["walk.c"]
        function = "walk"
        harness = ["harness.c"]
        TLB = "64,4,4K"
        only = ["table"]
        [[case]]
        name = "once"
        [[rubric]]
        name = "misses"
        points = 1
        case = "once"
        metric = "TLB_misses"
        ramp = { full = 2, none = 2000 }
        """,
    )
    write(
        "lab/harness.c",
        """
        #include <stdio.h>
        #include <sys/mman.h>
        char table[4 << 20] __attribute__((aligned(2 << 20)));
        int walk(volatile char *);
        int main(void) {
            madvise(table, sizeof table, MADV_HUGEPAGE);
            printf("%d", walk(table));
        }
        """,
    )
    walk = "int walk(volatile char *t) { for (int i = 0; i < 1024; i++) t[i << 12] = 1; return 7; }"
    source = write("lab/reference/walk.c", walk)
    (grade,) = result(f"grade lab {source}")["grading"]["grades"]
    assert [item["value"] for item in grade["items"] if item["metric"]] == [1024]
