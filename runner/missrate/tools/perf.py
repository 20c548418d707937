"""Runs a program natively under `perf stat`, several times."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

from missrate.host import files, probe, process
from missrate.host.remembered import for_one_command
from missrate.model.errors import TargetError, ToolError
from missrate.model.program import Program
from missrate.model.result import Counter
from missrate.tools.launch import launch, paths
from missrate.tools.perf_file import Reading, parse_csv
from missrate.tools.perf_names import usual_name, vendor_of, with_usual_names

# Four hardware events a run at most: with more, the kernel takes turns and scales its counts up.
EVENT_GROUPS = (
    ("task-clock", "cycles", "instructions", "branches", "branch-misses"),
    ("L1-dcache-loads", "L1-dcache-load-misses", "LLC-loads", "LLC-load-misses"),
)
EVENTS = tuple(event for group in EVENT_GROUPS for event in group)


def stat_command(events: Sequence[str], out: Path, *rest: str) -> list[str]:
    user_mode = ",".join(f"{event}:u" for event in events)
    return ["perf", "stat", "-x", ";", "-o", str(out), "-e", user_mode, *rest]


def read_output(out: Path) -> list[Reading]:
    content = files.read_left_behind(out, 1 << 20) or b""
    return parse_csv(content.decode(errors="replace"), "perf's output", ";")


@for_one_command
def unavailable() -> dict[str, str]:
    """The events that cannot be counted here, each with the reason."""
    try:
        probe.version("perf")
    except ToolError as error:
        return dict.fromkeys(EVENTS, str(error))
    with files.scratch_folder() as scratch:
        finished = process.run(process.Command(stat_command(EVENTS, scratch / "out", "true")))
        readings = read_output(scratch / "out")
    if not readings:
        return dict.fromkeys(EVENTS, _refusal(finished.errors))
    supported = {usual_name(got.event) for got in readings if got.absent != "not supported"}
    if "cycles" in supported:
        reason = "This processor has no such counter."
    elif "hypervisor" in probe.cpu_features():
        reason = "This virtual machine offers no hardware counters; a physical one would."
    else:
        reason = "The kernel offers no hardware counters for this processor."
    return {event: reason for event in EVENTS if event not in supported}


def _refusal(errors: str) -> str:
    level = probe.setting("/proc/sys/kernel/perf_event_paranoid")
    if level.isdigit() and int(level) > 2:
        return (
            f"kernel.perf_event_paranoid is {level}, which refuses ordinary users. "
            "To allow them: sudo sysctl kernel.perf_event_paranoid=2"
        )
    return f"perf may not count here: {' '.join(errors.split())[:160]}"


def measure(
    program: Program, repeat: int, check: Callable[[bytes], None]
) -> tuple[dict[str, Counter], list[str]]:
    """Counters by event, and the commands. `check` sees the output of every run."""
    vendor = vendor_of(probe.describe_host()["cpu"])
    counters = {
        event: Counter(missing=reason, vendor=vendor) for event, reason in unavailable().items()
    }
    commands = []
    runs: list[Reading] = []
    for group in EVENT_GROUPS:
        if not (events := [event for event in group if event not in unavailable()]):
            continue
        # perf's own -r prints the last run in some versions, not the mean.
        for _ in range(repeat):
            readings, stdout, command = _run_once(program, events)
            check(stdout)
            runs += readings
        commands.append(command)
    counters |= gather(runs, vendor)
    order = {event: place for place, event in enumerate(EVENTS)}
    ordered = sorted(counters, key=lambda event: order.get(usual_name(event), len(order)))
    return {event: counters[event] for event in ordered}, commands


def gather(readings: Sequence[Reading], vendor: str = "") -> dict[str, Counter]:
    counters: dict[str, Counter] = {}
    for reading in readings:
        counter = counters.setdefault(reading.event, Counter(unit=reading.unit, vendor=vendor))
        if reading.value is not None:
            counter.samples.append(reading.value)
            counter.percents_running.append(reading.percent_running)
            counter.percent_running = min(counter.percent_running, reading.percent_running)
        counter.missing = "" if counter.samples else f"perf reports it as {reading.absent}."
    return with_usual_names(counters)


def _run_once(program: Program, events: Sequence[str]) -> tuple[list[Reading], bytes, str]:
    with files.scratch_folder() as scratch:
        argv = stat_command(events, scratch / "perf.csv", "--")
        # perf needs a PATH, and other locales break its CSV.
        env = {"PATH": "/usr/bin:/bin", **dict(program.environment), "LC_ALL": "C"}
        finished, shown = launch(program, scratch, "perf", process.Command(argv, env))
        readings = read_output(scratch / "perf.csv")
    # perf ends with status 0 after a crash; only this line on stderr tells.
    crash = re.search(rf"{re.escape(paths(program)[0])}: ([A-Z][\w /]+)$", finished.errors)
    if crash or finished.timed_out or (finished.status and not program.any_status):
        cause = "timed out" if finished.timed_out else f"ended with status {finished.status}"
        raise TargetError(
            f"The program ran under Valgrind but failed natively ({crash[1] if crash else cause}).",
            "crash",
        )
    return readings, finished.stdout, shown
