"""What wrong work earns, and who is told what about it."""

import json
import os
import zipfile
from pathlib import Path

import pytest

from classroom import edit, make_class
from missrate.grading.marking import agreement, by_hand, suspicion
from missrate.grading.setting.assignment_file import AssignmentFile
from missrate.grading.setting.task import Evaluation, Outcome
from missrate.model.grades import Mark
from missrate.model.result import Measurement
from support import profile, refused, result, run, write

RIGHT = {"name": "right", "points": 2, "metric": "sum", "within": 0}
SPEED = {"name": "speed", "points": 8, "case": "large", "metric": "Ir", "needs": "right"}
SPEED["ramp"] = {"full": 100, "none": 200}


def rubric(*items):
    cases = [{"name": "tiny"}, {"name": "large"}]
    keys = {"compare_output": False, "figures": {"sum": r"sum: (\d+)"}}
    return AssignmentFile(files=["f.c"], case=cases, rubric=items, **keys)


def printing(number, instructions=10, twin=None):
    """100 is right."""
    counted = Measurement(target="", counts={"Ir": instructions})
    return Outcome(figures={"sum": str(number)}, due={"sum": "100"}, measurement=counted, twin=twin)


@pytest.mark.parametrize(
    "items, tiny, large, due",
    [
        ((RIGHT, SPEED), printing(100), printing(100), [2, 8]),
        ((RIGHT, SPEED), printing(100), printing(0), [1, 0]),
        ((RIGHT, SPEED), printing(100), printing(100, twin=printing(0)), [1, 0]),
        ((RIGHT, SPEED | {"metric": "sum"}), printing(100), printing(0), [1, 0]),
        ((RIGHT, SPEED | {"metric": "sum", "needs": ""}), printing(100), printing(0), [1, 8]),
        # As released: without `needs`, the items stand alone.
        ((RIGHT, SPEED | {"needs": ""}), printing(100), printing(0), [1, 8]),
        # The cost of an honest twin does not stand in for that of a wrong case.
        ((RIGHT, SPEED), printing(100), printing(0, twin=printing(100, 100)), [1, 0]),
        ((RIGHT, SPEED), printing(0), printing(100), [1, 8]),
        ((RIGHT, SPEED | {"requires": ["tiny"]}), printing(0), printing(100), [1, 0]),
        (
            (RIGHT, RIGHT | {"name": "near", "within": 5}, SPEED),
            printing(100),
            printing(99),
            [1, 2, 8],
        ),
    ],
)
def test_a_wrong_case_earns_nothing_for_its_cost(items, tiny, large, due):
    evaluation = Evaluation(outcomes={"tiny": tiny, "large": large})
    scores, _ = suspicion.score_items(rubric(*items), evaluation, {"large": {"Ir": 100}}, {})
    assert [score.points for score in scores] == due


@pytest.mark.parametrize(
    "mark, due",
    [
        (Mark(item="speed", comment="Look at the large case."), 0),
        (Mark(item="right", points=2), 8),
    ],
)
def test_only_overruling_the_needed_item_forgives_a_wrong_case(mark, due):
    evaluation = Evaluation(outcomes={"tiny": printing(100), "large": printing(0)})
    spec = by_hand.with_overrides(rubric(RIGHT, SPEED), [mark])
    scores, _ = suspicion.score_items(spec, evaluation, {"large": {"Ir": 100}}, {})
    assert scores[1].points == due


def test_a_rubric_that_wrong_code_can_earn_from_is_warned_of():
    (warning,) = agreement.loopholes(rubric(RIGHT, SPEED))
    assert "wrong on case tiny can get the points for speed" in warning
    assert not list(agreement.loopholes(rubric(RIGHT, SPEED | {"requires": ["tiny"]})))
    (warning,) = agreement.loopholes(rubric(RIGHT | {"case": "tiny"}, SPEED))
    assert "Nothing checks the answer of case large" in warning
    (warning,) = agreement.loopholes(rubric(RIGHT, SPEED | {"needs": ""}))
    assert "speed has no `needs`" in warning


LAB = """
    files = ["f.c"]
    function = "total"
    harness = ["harness.c"]
    opt = "O1"
    D1 = "1K,2,64"
    [[case]]
    name = "large"
    args = "1024"
    [[case]]
    name = "odd-size"
    args = "77"
    hidden = true
    [[rubric]]
    name = "misses"
    points = 8
    case = "large"
    metric = "misses"
    ramp = { full = 70, none = 200 }
"""
HARNESS = """
    #include <stdio.h>
    #include <stdlib.h>
    static int v[1024];
    long total(const int *v, int n);
    int main(int argc, char **argv) {
        for (int i = 0; i < 1024; i++) v[i] = i;
        printf("%ld\\n", total(v, atoi(argv[1])));
    }
"""
TOTAL = (
    "long total(const int *v, int n) {\n  long s = 0;\n  while (n--) s += v[n];\n  return s;\n}\n"
)
EVEN_ONLY = TOTAL.replace("long s = 0;", "long s = 0;\n  n &= ~1;")
STRIDED = TOTAL.replace(
    "while (n--) s += v[n];",
    "for (int k = 0; k < 16; k++) for (int i = k; i < n; i += 16) s += v[i];",
)


def test_each_reader_learns_what_they_can_act_on(open_page):
    write("lab/assignment.toml", LAB)
    write("lab/harness.c", HARNESS)
    write("lab/reference/f.c", TOTAL)
    make_class("class", "f.c", {"ann": EVEN_ONLY, "bob": EVEN_ONLY, "cy": STRIDED})
    write("marks.csv", 'student,item,points,comment\ncy,deduction,1,"Two things:\n  1. names"\n')
    grading = result("grade lab class --adjust marks.csv --out out")["grading"]

    # 0 + 1 + ... + 76, and the same without 76.
    (hidden,) = grading["grades"][0]["hidden_failures"]
    assert [hidden[key] for key in ("case", "expected", "printed")] == ["odd-size", "2926", "2850"]
    page = open_page("out/report.html")
    page.get_by_text("ann: odd-size").click()
    page.get_by_text("ann and bob (identical machine code)").click()
    shown = page.inner_text("body")
    assert "arguments: 77\nexpected: 2926\nprinted:  2850" in shown
    assert "none flagged" not in shown and shown.count("n &= ~1;") == 2
    assert "cy\tdeduction\t1\tTwo things:\n  1. names" in shown

    for path in ("out/feedback/ann.html", "out/grades.csv"):
        assert not any(secret in Path(path).read_text() for secret in ("odd-size", "2926"))
    page = open_page("out/feedback/ann.html")
    assert page.locator("h2").first.inner_text() == "What went wrong"
    assert "D1 misses" not in page.inner_text("body")

    shown = open_page("out/feedback/cy.html").inner_text("body")
    assert "Deduction: 1. Two things:\n  1. names" in shown
    assert "smaller pieces" in shown and "larger cache" not in shown


def test_the_instructor_learns_what_a_twin_was_given_and_autolab_does_not():
    write(
        "lab/assignment.toml",
        """
        files = ["a.c"]
        measure = false
        compare_output = false
        figures = { n = '(\\d+)' }
        case = [{ name = "one", args = "1", twin = { args = "4711", expected = "4711" }, expected = "1" }]
        rubric = [{ name = "right", points = 1, metric = "n", within = 0 }]
        """,
    )
    write("a.c", '#include <stdio.h>\nint main(void) { puts("1"); }\n')
    done = profile("grade lab a.c --format autolab --out out")
    assert "4711" not in done.stdout + done.stderr
    (hidden,) = json.loads(Path("out/result.json").read_text())["grading"]["grades"][0][
        "hidden_failures"
    ]
    assert hidden["reason"] == "The twin of one: n is 1, not 4,711."
    assert hidden["given"] == "arguments: 4711"


def test_gradescopes_timeout_is_a_setting_and_leaves_a_valid_result():
    write(
        "lab/assignment.toml",
        """
        files = ["a.c"]
        measure = false
        case = [{ name = "one", expected = "1" }]
        rubric = [{ name = "right", points = 1 }]
        """,
    )
    assert "--format gradescope" in refused("assignment export lab --timeout 20")
    profile("assignment export lab --format gradescope --timeout 20 --out grader.zip")
    script = zipfile.ZipFile("grader.zip").extract("run_autograder", "autograder/source")
    python = write(
        "autograder/source/venv/bin/python", '#!/bin/sh\n[ "$2" = missrate ] && exec sleep 60\n'
    )
    python.chmod(0o755)
    # Its 19 minutes are cut to a second.
    edit(script, "seconds=$((60 * (minutes - 1)))", "seconds=$((minutes - 19))")
    run("bash", script, env=os.environ | {"AUTOGRADER": str(Path("autograder").absolute())})
    shown = json.loads(Path("autograder/results/results.json").read_text())
    assert shown["score"] == 0 and "longer than 1 seconds. This 0 is no grade" in shown["output"]
