"""Every report answers first, and says only what its numbers bear out."""

from pathlib import Path

import pytest

from missrate.analysis import run_findings
from missrate.analysis.weights import ranked
from missrate.model.feedback import Feedback
from missrate.model.geometry import parse_geometry
from missrate.model.grades import Grade, ItemScore
from missrate.model.grid import Grid
from missrate.model.machine import Machine
from missrate.model.result import Counter, FunctionCost, Measurement, Result
from missrate.model.study import Study, View
from missrate.report.document import Cards, Findings, Section, Sentences, Table, all_blocks
from missrate.report.kinds import page_for
from missrate.report.pages.feedback_page import feedback_page
from support import ROOT, example, profile, result

RELEASED = ["run", "explain", "sweep", "bench", "leaks", "study", "compare", "grade", "imported"]
COMMANDS = [
    "run aes --bytes 64 --impl ttable,bytewise --no-perf",
    "run counters --increments 2K --cores 1,2 --no-perf",
    "run rsa --bits 128 --predictor bimodal:8 --predictor gshare:8 --no-perf",
    "sweep aes --bytes 64 --impl ttable,bytewise --size 256..4K --assoc 2 --line 32",
    "sweep rsa --bits 128 --predictor gshare:4..8",
]


def released(kind):
    return Result.model_validate_json((ROOT / f"tests/released/{kind}/result.json").read_text())


def check_answers_first(page):
    # Only a failure comes before it.
    first, *_, last = [part for part in page.sections if part.title != "What went wrong"]
    assert (first.title, first.in_terminal, first.folded) == ("In short", True, False)
    places = {Cards: 0, Table: 0, Findings: 1, Sentences: 2}
    order = [places[type(block)] for block in first.blocks]
    assert order and order == sorted(order) and order.count(1) <= 1
    assert last.folded
    for table in (block for block in all_blocks(page.sections) if isinstance(block, Table)):
        for name, *cells in zip(table.columns, *table.rows, strict=True):
            texts = {getattr(cell, "text", cell) for cell in cells}
            assert texts != {"-"}, f"the column {name} is all dashes"


def said(page):
    return [
        text
        for block in next(part for part in page.sections if part.title == "In short").blocks
        if isinstance(block, Findings)
        for text in block.sentences
    ]


def counted(misses, accesses=1000, mispredicts=0, D1="1K,2,32", impl="a", **parameters):
    counts = {"Ir": 2 * accesses, "Dr": accesses, "D1mr": misses, "Dw": 0, "D1mw": 0}
    counts |= {"Bc": accesses, "Bcm": mispredicts, "Bi": 0, "Bim": 0}
    machine = Machine(D1=parse_geometry(D1, "D1"))
    return Measurement(
        target="k", impl=impl, parameters=parameters, machine=machine, counts=counts, group="T"
    )


def studied(rows, **view):
    study = Study(views=[View(title="T", show=["misses"], **view)])
    return said(page_for(Result(kind="study", title="", measurements=rows, study=study)))


@pytest.mark.parametrize("kind", RELEASED)
def test_a_stored_result_answers_first(kind):
    page = page_for(released(kind))
    check_answers_first(page)
    # That release timed one version alone, of which there is only the figure to tell.
    assert bool(said(page)) == (kind != "bench")


@pytest.mark.parametrize("command", COMMANDS)
def test_a_report_of_several_answers_first(command):
    page = page_for(Result.model_validate(result(command)))
    check_answers_first(page)
    assert said(page) and page.sections[0].basis == "simulated"


def test_feedback_answers_first():
    grading = released("grade").grading
    for grade in grading.grades:
        check_answers_first(feedback_page(Feedback("Lab", grading.max_score, grade, {}), []))


def test_the_terminal_gives_three_findings_and_the_page_has_the_rest():
    profile(f"run {example('matmul.c')} --D1 1K,1,64 --no-perf --out out", "--", "24")
    printed = profile("report out --out again").stdout
    found = said(page_for(Result.model_validate_json(Path("out/result.json").read_text())))
    assert len(found) > 3
    assert [text in printed for text in found] == [True] * 3 + [False] * (len(found) - 3)


def test_what_costs_most_is_told_first():
    def first(measurement):
        return said(page_for(Result(kind="run", title="", measurements=[measurement])))[0]

    assert first(counted(misses=500, mispredicts=20)).startswith("50% of the data accesses miss")
    assert first(counted(misses=20, mispredicts=500)).startswith("50% of the branches are")


def test_counters_that_perf_lacks_take_one_line():
    measurement = counted(10)
    measurement.perf = {
        "cycles": Counter(missing="None here."),
        "branches": Counter(missing="None here."),
    }
    page = page_for(Result(kind="run", title="", measurements=[measurement]))
    shown = [each for each in page.sections if isinstance(each, Section) and each.instead]
    assert "There is no count of cycles and branches. None here." in [
        each.instead for each in shown
    ]
    assert not any(each.basis == "measured" and each.blocks for each in page.sections)


def test_that_a_small_input_costs_least_is_no_finding():
    rows = [counted(n * n, 10 * n * n, n=n) for n in (10, 20, 40)]
    assert studied(rows) == [
        "From n = 20 to n = 40, the D1 misses grow as the size to the power 2.0, where 1 would be "
        "in proportion."
    ]
    assert not any("fewest" in text for text in ranked(run_findings.about_several(rows)))


def test_of_larger_caches_it_is_the_step_that_is_told():
    rows = [counted(m, D1=f"{size},2,32") for m, size in ((900, "1K"), (800, "2K"), (100, "4K"))]
    assert ranked(run_findings.about_several(rows)) == [
        "Going from a D1 of 2 KiB to a D1 of 4 KiB cuts the D1 misses by 88%, from 800 to 100."
    ]


def test_a_gain_that_is_a_loss_elsewhere_says_so():
    misses = {("a", "x"): 100, ("b", "x"): 50, ("a", "y"): 100, ("b", "y"): 120}
    rows = [counted(count, impl=impl, mode=mode) for (impl, mode), count in misses.items()]
    assert studied(rows, baselines=[{"impl": "a"}])[0] == (
        "With x, going from a to b cuts the D1 misses by 50%, from 100 to 50. "
        "With y, that raises them by 20% instead."
    )


def test_a_winner_is_not_claimed_for_a_case_that_it_loses():
    misses = {"x": (10, 500, 900), "y": (400, 100, 450)}
    rows = [
        counted(count, impl=impl, mode=mode)
        for mode, counts in misses.items()
        for impl, count in zip("abc", counts, strict=True)
    ]
    assert studied(rows)[0] == (
        "With x, a has the fewest D1 misses (10), and c the most (900). "
        "With y, b has the fewest instead."
    )


def test_a_lower_miss_rate_with_more_misses_is_pointed_out():
    rows = [counted(100, 200, impl="short"), counted(400, 10_000, impl="long")]
    (warning,) = [t for t in ranked(run_findings.about_several(rows)) if "mislead" in t]
    assert "short's is higher than long's (50.00% against 4.00%)" in warning


@pytest.mark.parametrize(
    ("rest", "opening"),
    [
        (5, "A cache of 2 KiB is enough."),
        (125, "The miss rate levels off at 12.50% from 2 KiB on."),
    ],
)
def test_a_plateau_is_not_called_enough(rest, opening):
    sizes = {1024: 900, 2048: rest, 4096: rest}
    rows = [counted(misses, D1=f"{size},2,32") for size, misses in sizes.items()]
    grid = Grid(sizes=list(sizes), ways=[2], lines=[32])
    page = page_for(Result(kind="sweep", title="", measurements=rows, grid=grid))
    assert said(page)[0].startswith(opening)


@pytest.mark.parametrize("metric", ["misses", "instructions"])
def test_feedback_leads_with_the_count_that_cost_points(metric):
    measurement = counted(500, case="big")
    measurement.functions = [FunctionCost(name="f", file="f.c", counts=measurement.counts)]
    item = ItemScore(name="speed", points=1, max_points=4, why="", metric=metric, cases=["big"])
    grade = Grade(student="s", status="ok", score=1, items=[item])
    feedback = Feedback("Lab", 4, grade, {}, None, [measurement], {"f.c": ""})
    (text,) = said(feedback_page(feedback, []))
    assert text.endswith(f"{metric} are in f.")
