"""--follow counts a program's children, and without it only a counted child is refused."""

import csv
import re
import signal
import subprocess
import uuid
from pathlib import Path

import pytest

import missrate
from missrate.recorders import following
from support import (
    EVENTS,
    PROFILE,
    measured,
    processes_naming,
    refused,
    result,
    rows,
    run,
    wait_for,
    write,
)

# The parent reads 64 lines and forks, and the child reads them again.
FORKS_ONCE = """
global _start
section .bss align=128
data:   resb 4096
section .text
read:   mov ecx, 64
.next:  mov al, [rbx]
        add rbx, 64
        dec ecx
        jnz .next
        jmp rbp
_start: mov ebx, data
        mov ebp, forks
        jmp read
forks:  mov eax, 57
        syscall
        test eax, eax
        jz child
        mov eax, 61
        mov edi, -1
        xor esi, esi
        xor edx, edx
        xor r10d, r10d
        syscall
leave_: mov eax, 60
        xor edi, edi
        syscall
child:  mov ebx, data
        mov ebp, leave_
        jmp read
"""
READ = 1 + 4 * 64 + 1
PARENT, CHILD = 3 + READ + 2 + 2 + 6 + 3, 2 + 3 + READ + 3
HEADERS = """
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
volatile long sum;
__attribute__((noinline)) void work(long n) { for (long i = 0; i < n; i++) sum += i; }
"""


def program(body, name="main.c"):
    return write(name, f"{HEADERS}int main(int count, char **words) {{ {body} }}")


def processes(found):
    return found["analyses"]["processes"]


def by_callgrind(executable, *arguments):
    flags = ["--tool=callgrind", "--toggle-collect=work", "--callgrind-out-file=judged"]
    run("valgrind", *flags, "--vex-guest-chase=no", executable, *arguments)
    return int(re.search(r"(?m)^summary: (\d+)", Path("judged").read_text())[1])


def test_work_before_a_fork_is_counted_once_and_the_child_starts_cold():
    write("forks.asm", FORKS_ONCE)
    (total,) = rows("run forks.asm --follow --no-perf --out out")
    found = list(csv.DictReader(Path("out/processes.csv").read_text().splitlines()))
    assert [
        (row["process"], row["parent"], row["command"], row["Ir"], row["D1mr"]) for row in found
    ] == [
        ("1", "", "forks.asm", str(PARENT), "64"),
        ("2", "1", "forks.asm", str(CHILD), "64"),
    ]
    assert all(int(total[event]) == sum(int(row[event]) for row in found) for event in EVENTS)
    assert "shared no caches" in Path("out/report.html").read_text()
    points = rows("sweep forks.asm --follow --size 8K --assoc 1 --line 64,128")
    assert [point["D1mr"] for point in points] == ["128", "64"]
    assert len(rows("run forks.asm --follow --no-perf --D1 1K,1,64 --D1 2K,1,64")) == 2


def test_a_single_process_has_cachegrinds_counts():
    program('execl("/no/such/program", "", NULL); work(100);')
    alone, followed = measured("main.c"), measured("main.c --follow")
    assert [followed["counts"][e] for e in EVENTS] == [alone["counts"][e] for e in EVENTS]
    assert followed["partial"] == ""


def test_a_script_and_the_function_in_the_programs_that_it_starts():
    program("work(atol(words[1]));")
    run("gcc", "-O1", "main.c", "-o", "worker")
    script = """
        #!/bin/sh
        exec 8<&-
        cd "$(dirname "$0")/.."
        (./worker 300; ./worker 100) &
        ./worker 200
        wait
        exec ./worker 50
    """
    write("bin/check.sh", script).chmod(0o755)
    assert "--follow" in refused("run bin/check.sh")
    found = result("run bin/check.sh --follow --function work --no-perf")
    (only,) = found["measurements"]
    counted = [(p["command"], p["counts"]["Ir"]) for p in processes(only) if p["counts"]["Ir"]]
    fifty, hundred = by_callgrind("./worker", 50), by_callgrind("./worker", 100)
    expected = {n: fifty + (hundred - fifty) * (n - 50) // 50 for n in (50, 100, 300, 200)}
    assert counted == [(f"./worker {n}", count) for n, count in expected.items()]
    assert only["partial"] == ""
    assert any(note.startswith("Nothing is counted in dash, dirname") for note in found["notes"])


def test_without_the_flag_only_a_child_that_would_be_counted_is_refused():
    program("if (!fork()) { if (count > 1) work(1); _exit(0); } wait(0); work(1000);")
    found = measured("main.c --function work --opt O1")
    run("gcc", "-O1", "-fno-pie", "-no-pie", "main.c", "-o", "judge")
    assert (found["counts"]["Ir"], found["caveats"]) == (by_callgrind("./judge"), [])
    assert "--follow" in refused("run main.c --function work -- child", status=1)
    assert "--follow" in refused("run main.c --engine tracer", status=1)
    program('system("true"); work(10);')
    assert [caveat["kind"] for caveat in measured("main.c --function work")["caveats"]] == ["child"]


def test_a_daemon_may_finish_its_work_and_is_stopped_when_it_idles():
    program("if (!fork()) { setsid(); close(1); close(2); work(100000); if (count > 1) pause(); }")
    finishes = measured("main.c --follow --function work")
    idles = measured("main.c --follow --function work --", marker := uuid.uuid4().hex)
    assert finishes["counts"]["Ir"] == idles["counts"]["Ir"] > 300_000
    assert (finishes["partial"], idles["partial"][:14]) == ("", "1 idle process")
    assert processes_naming(marker) == []


def test_no_daemon_outlives_a_time_limit_a_refusal_or_an_interrupt():
    program("if (!fork()) setsid(); for (;;) work(1000);")
    marker = uuid.uuid4().hex
    found = measured("main.c --follow --timeout 2 --", marker, status=1)
    assert [member["counts"]["Ir"] > 100_000 for member in processes(found)] == [True, True]
    assert "time limit" in found["partial"]
    assert "--follow" in refused("run main.c --timeout 2 --", marker, status=1)
    assert processes_naming(marker) == []
    runner = subprocess.Popen(
        [PROFILE, "run", "main.c", "--follow", "--", marker],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    wait_for(lambda: sum("--tool=tracer" in line for line in processes_naming(marker)) == 2)
    runner.send_signal(signal.SIGINT)
    assert runner.wait(30) == 130
    wait_for(lambda: not processes_naming(marker), seconds=2)


def test_a_killed_child_has_no_counts_and_makes_the_report_partial():
    program("int child = fork(); if (!child) pause(); usleep(300000); kill(child, 9); wait(0);")
    found = measured("main.c --follow")
    assert [bool(member["counts"]) for member in processes(found)] == [True, False]
    assert found["partial"].startswith("Work of 1 process is missing.")


@pytest.mark.parametrize(
    "limit, said", [("MOST_PROCESSES", "3 processes and"), ("MOST_AT_ONCE", "3 processes at once")]
)
def test_the_limits_are_named(monkeypatch, limit, said):
    monkeypatch.setattr(following, limit, 3)
    monkeypatch.setattr(following, "SECONDS_FOR_A_PLACE", 0.2)
    program("for (int i = 0; i < 5; i++) if (!fork()) break; pause();")
    with pytest.raises(missrate.InputError, match=said):
        missrate.run("main.c", follow=True, args=[marker := uuid.uuid4().hex])
    wait_for(lambda: not processes_naming(marker), seconds=2)


def test_options_that_are_about_one_process_are_refused():
    for option in ("--explain", "--calls", "--only heap", "--cores 2", "--save-trace t"):
        said = refused(f"run true --follow {option}")
        assert f"--follow cannot be used with {option.split()[0]}" in said
    assert "`profile step`" in refused("step true --follow")
