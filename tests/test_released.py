"""What the first release promised: its stored results open whole, and its commands and names still work."""

import shutil
from pathlib import Path

import pytest

import releases
from missrate.experiment.bench import BenchRequest, bench
from missrate.experiment.executor import Executor
from missrate.experiment.run import RunRequest, run
from missrate.experiment.sweep import SweepRequest, sweep
from missrate.grading.assignment import load_assignment
from missrate.model.geometry import Geometry, parse_geometry
from missrate.model.grid import Grid
from missrate.model.machine import Machine
from missrate.model.result import Result
from missrate.targets.request import TargetRequest
from missrate.tools.cachegrind_file import parse_profile
from missrate.tools.perf_file import parse_stat
from releases import FIRST, as_released, measured_again, scores, stored

KINDS = ["run", "explain", "sweep", "bench", "leaks", "study", "compare", "grade", "imported"]


@pytest.fixture(autouse=True)
def released_files(in_empty_folder):
    shutil.copytree(FIRST / "inputs", ".", dirs_exist_ok=True)
    for kind in KINDS:
        shutil.copytree(FIRST / kind, kind)


@pytest.mark.parametrize("kind", KINDS)
def test_a_stored_result_opens_whole(kind):
    releases.check_opens_whole(Path(kind))


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "grade"])
def test_its_command_finds_the_same(kind):
    releases.check_finds_the_same(*measured_again(FIRST / kind, status=int(kind == "leaks")))


def test_a_stored_assignment_gives_the_same_scores():
    now, then = measured_again(FIRST / "grade")
    assert len({grade["score"] for grade in then["grading"]["grades"]}) == 3
    assert scores(now) == scores(then)


def test_run_and_sweep_can_be_called_as_before():
    target, cache = TargetRequest(("walk.asm",)), parse_geometry("256,2,32", "D1")
    stages = []
    executor = Executor(2, lambda stage, done, total: stages.append(stage))
    ran = run(RunRequest(target, [Machine().with_cache("D1", cache)], 0), executor)
    due = stored(FIRST / "run")["measurements"][0]["counts"]
    assert isinstance(ran, Result) and "Simulating" in stages
    assert as_released(ran.measurements[0].counts, due) == due

    swept = sweep(SweepRequest(target, Grid(sizes=[256], ways=[2], lines=[32])), Executor())
    assert [(each.machine.D1, each.counts["D1mr"]) for each in swept.measurements] == [
        (Geometry(size=256, ways=2, line=32), due["D1mr"])
    ]
    assert Executor(jobs=2).map("Squaring", lambda n: n * n, [1, 2, 3]) == [1, 4, 9]
    assert dict(Executor().one_at_a_time().as_done("Naming", str, [7])) == {0: "7"}


def test_bench_can_be_called_as_before():
    target = TargetRequest(words=("aes",), impl="ttable", parameters={"bytes": "64"})
    (timed,) = bench(BenchRequest(target, samples=11), Executor()).measurements
    assert (timed.impl, timed.timing.units, len(timed.timing.ticks)) == ("ttable", 64, 11)


def test_the_readers_can_be_called_as_before():
    assignment = load_assignment("total")
    assert (assignment.title, assignment.max_score) == ("The total of a table", 12)
    assert list(assignment.reference) == ["total.asm"]

    read = parse_profile(Path("cachegrind.out").read_bytes(), "cachegrind.out")
    assert (read.counts["D1mr"], read.command, read.caches["D1"].ways) == (18, "./walk", 1)
    assert [cost.name for cost in read.functions] == ["walk"]
    assert [cost.line for cost in read.lines] == [17, 18]

    readings, command = parse_stat(Path("perf.csv").read_text(), "perf.csv")
    assert command == ""
    assert [(r.event, r.value, r.unit, r.percent_running, r.absent) for r in readings] == [
        ("task-clock", 1.25, "msec", 100, ""),
        ("cycles", 4000, "", 100, ""),
        ("instructions", 6000, "", 50, ""),
        ("LLC-loads", None, "", 100, "not supported"),
    ]


def test_every_released_name_is_where_it_was():
    releases.check_names(FIRST)
