"""What the first release promised: its stored results open whole, and its commands and names still work.

That release wrote the folders of tests/released, in a copy of tests/released/inputs. Only its
paths and the description of its host were replaced. Never write them anew: add a later release's
beside them.
"""

import csv
import importlib
import inspect
import json
import shlex
import shutil
from pathlib import Path

import pytest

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
from support import ROOT, profile

RELEASED = ROOT / "tests/released"
KINDS = ["run", "explain", "sweep", "bench", "leaks", "study", "compare", "grade", "imported"]
# What a command must find again. The rest tells how it was found, or was timed.
FINDINGS = ["target", "impl", "parameters", "machine", "function", "only", "counts", "leaks"]
FINDINGS += ["explanation", "group", "unit", "units"]


@pytest.fixture(autouse=True)
def released_files(in_empty_folder):
    shutil.copytree(RELEASED / "inputs", ".", dirs_exist_ok=True)
    for kind in KINDS:
        shutil.copytree(RELEASED / kind, kind)


def stored(folder):
    return json.loads(Path(folder, "result.json").read_text())


def table(path):
    with Path(path).open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def as_released(now, then):
    """`now` without the fields that were added since."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {name: as_released(now[name], then[name]) for name in then if name in now}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return [as_released(*pair) for pair in zip(now, then, strict=True)]
    return now


def measured_again(kind):
    _, *words = shlex.split(stored(kind)["command"])
    profile(shlex.join(words), "--out", "again", status=1 if kind == "leaks" else 0)
    return stored("again"), stored(kind)


@pytest.mark.parametrize("kind", KINDS)
def test_a_stored_result_opens_whole(kind):
    profile(f"report {kind} --out drawn")
    assert as_released(stored("drawn"), stored(kind)) == stored(kind)
    assert stored(kind)["title"] in Path("drawn/report.html").read_text()
    for path in Path(kind).glob("*.csv"):
        then, now = table(path), table(Path("drawn", path.name))
        assert as_released(now, then) == then
        assert [name for name in now[0] if name in then[0]] == list(then[0])


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "grade"])
def test_its_command_finds_the_same(kind):
    now, then = measured_again(kind)
    found = [{name: row[name] for name in FINDINGS} for row in then["measurements"]]
    assert found
    assert as_released(now["measurements"], found) == found
    for part in ("kind", "grid", "study"):
        assert as_released(now[part], then[part]) == then[part]


def test_a_stored_assignment_gives_the_same_scores():
    def scores(result):
        return [
            (grade["student"], grade["status"], grade["score"], item["points"], item["value"])
            for grade in result["grading"]["grades"]
            for item in grade["items"]
        ]

    now, then = measured_again("grade")
    assert len({grade["score"] for grade in then["grading"]["grades"]}) == 3
    assert scores(now) == scores(then)


def test_run_and_sweep_can_be_called_as_before():
    target, cache = TargetRequest(("walk.asm",)), parse_geometry("256,2,32", "D1")
    stages = []
    executor = Executor(2, lambda stage, done, total: stages.append(stage))
    ran = run(RunRequest(target, [Machine().with_cache("D1", cache)], 0), executor)
    due = stored("run")["measurements"][0]["counts"]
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
    """names.json has each name's parameters, which later ones may follow, and its methods."""
    for path, then in json.loads((RELEASED / "names.json").read_text()).items():
        module, _, name = path.rpartition(".")
        now = getattr(importlib.import_module(module), name)
        assert [each for each in then["members"] if not hasattr(now, each)] == [], path
        if hasattr(now, "model_fields"):
            required = {name for name, field in now.model_fields.items() if field.is_required()}
            assert required <= set(then["parameters"]) <= set(now.model_fields), path
        elif then["parameters"]:
            parameters = inspect.signature(now).parameters
            assert list(parameters)[: len(then["parameters"])] == then["parameters"], path
            inspect.signature(now).bind(*then["parameters"])
