"""What is said when two results, or a rubric and its machine, do not go together."""

import shutil

import pytest

import missrate
from missrate.model.result import Caveat, LineCost
from support import profile, refused, write


def test_a_comparison_names_each_part_in_which_the_machines_differ():
    write("a.trace", "r 0\nw 40\n")
    plain = missrate.run("a.trace", trace="rw")
    more = missrate.run("a.trace", trace="rw", L2="256K,8,64", TLB="64,4,4K", victim=4)
    assert missrate.compare(plain, plain).notes == []
    assert missrate.compare(plain, more).notes == [
        "The caches differ: L2 none, then 256K,8,64.",
        "The machines differ: victim none, then 4.",
        "The machines differ: TLB none, then 64,4,4K.",
    ]


def test_a_comparison_keeps_caveats_and_shows_no_line_0():
    write("a.trace", "r 0\n")
    sides = [missrate.run("a.trace", trace="rw") for _ in range(2)]
    for misses, side in enumerate(sides):
        (only,) = side.result.measurements
        only.lines = [LineCost(file="a.c", line=0, counts={"D1mr": misses, "D1mw": 0})]
    only.caveats = [Caveat(kind="threads", text="It ran threads.")]
    compared = missrate.compare(*sides)
    assert compared.notes == ["After: It ran threads."]
    assert "a.c (no line)" in compared.html() and "a.c:0" not in compared.html()


def test_a_comparison_lists_a_counter_once_and_marks_an_estimate():
    write("before.txt", "1000,,cpu_core/cycles/,500,100.00,,\n")
    write("after.txt", "3000,,cpu_core/cycles/,250,50.00,,\n")
    printed = profile("compare before.txt after.txt").stdout
    assert printed.count("cycles") == 1
    assert "3,000 (estimate, counted 50%)" in printed and "1,000 (" not in printed


@pytest.mark.parametrize("has_reference", [True, False])
def test_a_metric_that_the_machine_cannot_count_is_the_assignment_s_error(has_reference):
    write("main.c", '#include <stdio.h>\nint work(void);\nint main(void) { printf("%d", work()); }')
    source = write("work.c", "int work(void) { return 1; }")
    text = """
        files = ["work.c"]
        function = "work"
        harness = ["main.c"]
        [[case]]
        name = "one"
        expected = "1"
        [[rubric]]
        name = "middle"
        points = 10
        case = "one"
        metric = "L2_misses"
        steps = [[100, 10]]
    """
    toml = write("lab/assignment.toml", text)
    shutil.move("main.c", "lab")
    if has_reference:
        write("lab/reference/work.c", source.read_text())
    assert "middle is scored by L2_misses, but" in refused("grade lab work.c")
    toml.write_text('L2 = "256K,8,64"\n' + toml.read_text())
    assert missrate.grade("lab", source).rows[0]["score"] == 10
