"""Grading predictors: honest ones, faulty ones, and those that keep state outside their budget."""

import re
from pathlib import Path

import pytest

from classroom import ASSIGNMENTS, edit, grades, make_class, values
from missrate.grading.assignment import load_assignment
from missrate.grading.marking.suspicion import too_prescient
from missrate.grading.setting.task import Evaluation
from support import measured, profile, refused, write

LAB = ASSIGNMENTS / "predictor"
KERNEL = "rsa --bits 128"
SMALL = f"""
files = "predictor.c"
budget_bits = "32K"
limits = {{ seconds = 1 }}
case = [{{ name = "open", kernel = "{KERNEL}" }}]
rubric = [{{ name = "few", points = 5, metric = "Bcm", ramp = {{ full = 0, none = 9000 }} }}]
"""


def predictor(guess, before="", update=""):
    return f"""{before}
        bool predict(uint64_t address, uint64_t target) {{ {guess} }}
        void update(uint64_t address, bool taken) {{ {update} }}"""


def graded(sources):
    write("lab/assignment.toml", SMALL)
    return grades(f"lab {make_class('class', 'predictor.c', sources)}")


def test_the_handout_gives_the_open_scores_and_hides_the_rest():
    profile("assignment export predictor --out handout")
    everything = "".join(path.read_text() for path in Path("handout").glob("[!.]*"))
    assert "31337" not in everything and "perceptron" not in everything
    (own,) = grades("handout", LAB / "reference/predictor.c").values()
    assert own["score"] == 12 and not own["flags"]


def test_grading_counts_what_a_run_does():
    sources = {n: (LAB / n / "predictor.c").read_text() for n in ("starter", "reference")}
    sources["talker"] = predictor('printf("0 0\\n"); return 1;', "#include <stdio.h>")
    found = graded(sources)
    for name in sources:
        counts = measured(f"{KERNEL} --predictor class/{name}/predictor.c")["counts"]
        assert values(found[name]) == [counts["Bcm"]] and not found[name]["flags"]


def test_state_outside_the_variables_is_refused_or_forgotten():
    table = "static {} char t[{}] = {{1}};"
    beyond = "static char t[8]; static char *volatile const p = t;"
    faulty = {
        "large": (predictor("return t[address % 4097]++;", table.format("", 4097)), "32,776 bits"),
        "const": (predictor("return t[address % 9999];", table.format("const", 9999)), "constants"),
        "heap": (predictor("return *(char *)malloc(1);", "#include <stdlib.h>"), "static table"),
        "file": (predictor('return fopen("x", "r");', "#include <stdio.h>"), "fopen"),
        "maths": (predictor("return pow(address, 0.3) > 9;", "#include <math.h>"), "calls pow"),
        "code": (predictor('asm(".fill 40000, 1, 0x90"); return 1;'), "machine code"),
        "call": (predictor('asm("syscall" :: "a"(1), "D"(1), "d"(0)); return 1;'), "system call"),
        "stack": (predictor("volatile char t[99999]; return t[0] = 1;"), "16 KiB of stack"),
        "index": (predictor("return t[address]++;", table.format("", 9)), "outside its array"),
        "endless": (predictor("for (;;) {}"), "still running after 1 s"),
    }
    # Each would guess `taken` once it remembered anything.
    forgetful = {
        "never": predictor("return 0;"),
        "locals": predictor("volatile char t[4000]; bool was = t[9]; t[9] = 1; return was;"),
        "slack": predictor("bool was = p[2000]; p[2000] = 1; return was;", beyond),
    }
    found = graded({name: source for name, (source, _) in faulty.items()} | forgetful)
    for name, (_, said) in faulty.items():
        assert found[name]["score"] == 0 and said in found[name]["reason"], name
    assert values(found["locals"]) == values(found["slack"]) == values(found["never"]) != [None]


def test_a_trace_learnt_by_heart_is_flagged():
    profile(f"run {KERNEL} --no-perf --trace branches --save-trace saved")
    outcomes = re.findall(r" ([01])\n", Path("saved").read_text())
    words = [int("".join(outcomes[at : at + 8])[::-1], 2) for at in range(0, len(outcomes), 8)]
    table = f"static const uint8_t t[4096 - 8] = {{{str(words)[1:-1]}}}; static uint16_t n;"
    source = predictor("return t[n / 8] >> n % 8 & 1;", table, "n++;")
    (grade,) = graded({"ann": source}).values()
    assert values(grade) == [0] and "Implausibly good" in grade["flags"][0]


@pytest.mark.parametrize("wrong, is_flagged", [(4760, False), (4740, True)])
def test_five_deviations_better_than_chance_are_flagged(wrong, is_flagged):
    lab = load_assignment("predictor")
    evaluation = Evaluation(on_coin_tosses={"Bc": 10_000, "Bcm": wrong})
    assert bool(list(too_prescient(lab.spec, lab.task, evaluation))) == is_flagged


@pytest.mark.parametrize(
    "old, new, said",
    [
        ('"Bcm"', '"misses"', "made of Bc and Bcm"),
        ("limits", 'D1 = "1K,1,32"\nlimits', "`D1` means nothing"),
        ('budget_bits = "32K"', "", "needs `budget_bits`"),
        ("rsa --", "rsb --", "Did you mean rsa?"),
        ("128", "128,256", "one value"),
    ],
)
def test_a_mistake_in_the_assignment_is_named(old, new, said):
    edit(write("lab/assignment.toml", SMALL), old, new)
    assert said in refused("assignment check lab")
