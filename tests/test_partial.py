"""A run that a signal or the time limit ends gives a report of what ran, marked as partial."""

import csv
import json
import pickle
import re
from pathlib import Path

import pytest

import missrate
from missrate.experiment.executor import Executor
from missrate.experiment.run import RunRequest, run
from missrate.targets.request import TargetRequest
from missrate.tools import progress
from support import measured, profile, result, rows, write

# 1 + 2 * 1,000 + 2 + 4 instructions, up to and including the call of kill.
STOPS_ITSELF = """
global _start
_start: mov ecx, 1000
again:  dec ecx
        jnz again
        mov eax, 39
        syscall
        mov edi, eax
        mov esi, 15
        mov eax, 62
        syscall
        jmp $
"""
CRASHES_IF_TOLD = """
#include <stdlib.h>
volatile int data[4096];
int main(int count, char **words) {
    for (int i = 0; i < 4096; i++) data[i * 16 % 4096]++;
    if (count > 1 && *words[1] == '1') abort();
}
"""
ENDLESS = "volatile int n; int main() { for (;;) n++; }"


@pytest.mark.parametrize("engine", ["cachegrind", "tracer"])
def test_the_counts_are_those_until_the_signal(engine):
    write("stops.asm", STOPS_ITSELF)
    done = profile(f"run stops.asm --engine {engine} --out out", status=1)
    assert done.stderr.startswith("Error: The program crashed with SIGTERM")
    assert "(partial)" in done.stdout.splitlines()[0]
    assert "(partial)</h1>" in Path("out/report.html").read_text()
    (row,) = csv.DictReader(Path("out/result.csv").read_text().splitlines())
    assert (row["Ir"], row["Bc"]) == ("2007", "1000")
    assert row["partial"].startswith("It was ended by SIGTERM")
    assert json.loads(Path("out/result.json").read_text())["starts"] == {engine: 1}


@pytest.mark.parametrize("engine", ["cachegrind", "tracer"])
def test_a_time_limit_keeps_what_ran_though_the_program_ignores_sigterm(engine):
    write("loop.c", "#include <signal.h>\n" + ENDLESS.replace("for", "signal(15, SIG_IGN); for"))
    with pytest.raises(missrate.TargetError, match="still running after 2 s") as caught:
        missrate.run("loop.c", timeout=2, engine=engine)
    assert caught.value.status == pickle.loads(pickle.dumps(caught.value)).status == "timeout"
    (row,) = caught.value.report.rows
    assert row["Dw"] > 10_000
    assert re.search("another run gives other counts.*--stop-after", row["partial"])


def test_a_kernel_that_was_stopped_has_no_answer():
    found = measured(
        "aes --impl bytewise --opt O0 --bytes 8M --timeout 2 --output answer", status=1
    )
    assert (found["checked_against"], found["units"]) == ("", 0)
    assert not Path("answer").exists()


def test_sweeps_steps_and_explanations_are_marked_and_take_one_run():
    write("crash.c", CRASHES_IF_TOLD)
    for line in (
        "sweep crash.c --size 1K,2K --assoc 1 --line 64 --verify 1",
        "sweep crash.c --predictor bimodal:4,bimodal:6",
        "step crash.c --count 5",
        "run crash.c --explain --pipeline --D1 1K,1,64",
    ):
        found = result(f"{line} -- 1", status=1)
        assert all("SIGABRT" in point["partial"] for point in found["measurements"])
        assert found["notes"][0].startswith("Partial: ")
        assert found["starts"] == {"tracer": 1}


def test_a_study_keeps_its_other_rows_and_remembers_only_those():
    write("crash.c", CRASHES_IF_TOLD)
    write("lab.toml", 'target = "crash.c"\nargs = "{N}"\nparam = {N = [1, 0]}')
    found = rows("study lab.toml --out out", status=1)
    assert [bool(row["partial"]) for row in found] == [True, False]
    assert len(list(Path("out/.unfinished").glob("*.json"))) == 1
    page = Path("out/report.html").read_text()
    assert re.search(r"Partial \([^)]*1\)", page)
    assert "not ranked" in page


def test_no_gate_passes_a_partial_run():
    write("crash.c", CRASHES_IF_TOLD)
    profile("run crash.c --no-perf --out whole -- 0")
    profile("run crash.c --no-perf --out part -- 1", status=1)
    assert "After: Partial" in profile("compare whole part").stdout
    for sides in ("whole part", "part whole"):
        said = profile(f"compare {sides} --fail-above Ir=1000%", status=1).stdout
        assert "No gate passes a partial run" in said


def test_a_function_that_was_not_reached_gets_the_error_of_the_crash():
    write("early.c", "#include <stdlib.h>\nvoid late(void) {} int main() { abort(); }")
    assert "SIGABRT" in profile("run early.c --function late", status=1).stderr
    assert not Path("reports").exists()


def test_a_long_run_tells_its_instructions(monkeypatch):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    write("loop.c", ENDLESS)
    told = []
    request = RunRequest(TargetRequest(("loop.c",)), timeout=3, engine="tracer")
    with pytest.raises(missrate.TargetError) as caught:
        run(request, Executor(1, lambda stage, *_: told.append(stage)))
    millions = [int(n.replace(",", "")) for n in re.findall(r"([\d,]+) million", " ".join(told))]
    assert millions == sorted(millions)
    assert 0 < millions[-1] * 10**6 <= caught.value.result.measurements[0].counts["Ir"]
