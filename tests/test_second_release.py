"""What release 376a6c5 added to the promise: hierarchies, cores, predictors, calls, steps, traces,
own parts, seven assignments, marks by hand, and the library."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import missrate
import releases
from missrate.cli.main import profile as commands
from missrate.experiment.executor import Executor
from missrate.experiment.run import RunRequest, run
from missrate.targets.request import TargetRequest
from releases import SECOND, as_released, measured_again, scores, stored, table

KINDS = sorted(path.parent.name for path in SECOND.glob("*/result.json"))
GRADINGS = [kind for kind in KINDS if stored(SECOND / kind)["grading"]]


@pytest.fixture(autouse=True)
def released_files(in_empty_folder):
    shutil.copytree(SECOND / "inputs", ".", dirs_exist_ok=True)


def skip_unless_built_alike(now, then):
    for tool in {"gcc", "valgrind"} & set(then["tools"]):
        if now["tools"][tool] != then["tools"][tool]:
            pytest.skip(f"The counts of compiled code hold for {tool} {then['tools'][tool]}.")


@pytest.mark.parametrize("kind", KINDS)
def test_a_stored_result_opens_whole(kind):
    releases.check_opens_whole(shutil.copytree(SECOND / kind, Path("stored")))


@pytest.mark.parametrize("kind", sorted({*KINDS} - {*GRADINGS, "threads"}))
def test_its_command_finds_the_same(kind):
    releases.check_finds_the_same(*measured_again(SECOND / kind))


def test_threads_take_the_same_turns():
    now, then = measured_again(SECOND / "threads")
    skip_unless_built_alike(now, then)
    # The C library's updates move other counts a little, and its version does not show them.
    shared = [
        {
            function["name"]: function["counts"]["invalidations"]
            for function in result["measurements"][0]["functions"]
            if function["file"].endswith("packed.c")
        }
        for result in (now, then)
    ]
    assert shared[0] == shared[1] and sum(shared[1].values()) > 100


@pytest.mark.parametrize("kind", GRADINGS)
def test_a_stored_assignment_gives_the_same_scores(kind):
    now, then = measured_again(SECOND / kind, status=int(kind == "grade-csim"))
    skip_unless_built_alike(now, then)
    if kind == "grade-false-sharing":  # Its cycles move a little with the C library's updates.
        now, then = ([row[:4] for row in scores(result)] for result in (now, then))
        assert now == then
    else:
        assert scores(now) == scores(then)


def typed(cell):
    """A cell of a CSV file, as the library gives it."""
    try:
        return pytest.approx(float(cell), rel=1e-5)
    except ValueError:
        return cell.removeprefix("'") or None


def test_the_library_gives_the_rows_that_were_stored():
    def check(rows, name):
        then = [{key: typed(cell) for key, cell in row.items()} for row in table(SECOND / name)]
        assert as_released(rows, then) == then

    called = missrate.run("walk.asm", calls=True, D1=(256, 2, 32), no_perf=True)
    check(called.rows, "calls/result.csv")
    check(called.tables["functions"], "calls/functions.csv")
    assert called.save("saved").read_text() == called.html()
    assert Path("saved/callgrind.out").read_text() == (SECOND / "calls/callgrind.out").read_text()
    assert missrate.load("saved").result == called.result

    stepped = missrate.step("branches.txt", predictor="gshare:3")
    check(stepped.tables["steps"], "branch-steps/steps.csv")
    swept = missrate.sweep("copy.lackey", size="32..64", assoc=[1, 2], line=8)
    check(swept.rows, "trace-sweep/result.csv")
    check(missrate.study("levels.toml").rows, "study/result.csv")

    graded = missrate.grade(
        "by-hand", "class", adjust="marks.csv", teams="teams.csv", late_days="late.csv"
    )
    assert [row["score"] for row in graded.rows] == [6.9, None, 12.7, 12.7]
    compared = missrate.compare(called, SECOND / "calls", fail_above="misses=0%")
    assert [verdict.passed for verdict in compared.result.comparison.verdicts] == [True]


def test_every_released_name_is_where_it_was():
    releases.check_names(SECOND)


def test_a_target_request_gives_back_the_text_that_it_was_given():
    given = {"impl": "a,b", "opt": "O0, 2", "seed": "1..4", "cc": "gcc,clang"}
    given |= {"parameters": {"bytes": "1K"}, "variables": {"N": "07,7"}}
    target = TargetRequest(("aes",), **given)
    for request in (target, replace(target, key="00")):
        assert {name: getattr(request, name) for name in given} == given
        assert request.opt_levels() == ["O0", "O2"]


def test_a_target_request_can_be_made_of_the_text_of_another():
    first = TargetRequest(("aes",), "ttable", {"bytes": "16"}, "O2", "1")
    lists = {"seed": first.seed + ",2", "parameters": {"bytes": first.parameters["bytes"] + "..32"}}
    result = run(RunRequest(replace(first, **lists), repeat=0), Executor())
    found = [(row.parameters["bytes"], row.parameters["seed"]) for row in result.measurements]
    assert found == [(16, 1), (16, 2), (32, 1), (32, 2)]


def test_every_released_option_is_still_taken():
    for line, then in json.loads((SECOND / "options.json").read_text()).items():
        command = commands
        for word in line.split():
            command = command.get_command(None, word)
        now = {name for option in command.params for name in option.opts + option.secondary_opts}
        assert set(then) <= now, line


def test_every_released_keyword_is_still_taken():
    """Keywords are checked in order, so the error for the last shows that the others passed."""
    for name, then in json.loads((SECOND / "keywords.json").read_text()).items():
        targets = ["a", "b"] if name in ("compare", "grade") else ["a"]
        with pytest.raises(missrate.InputError, match="no keyword `made_up`"):
            getattr(missrate, name)(*targets, **dict.fromkeys([*then, "made_up"]))
