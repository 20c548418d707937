"""How often a program is started. It keeps the tally itself, in a file of another folder."""

from pathlib import Path

import pytest

import missrate
from missrate.experiment.recording import MOST_SIMULATORS
from missrate.tools import perf
from support import profile, write

# `walk` goes down the columns, which advice can improve. `swapped` stands for code that the
# optimiser reorders.
WALK = """
    #include <fcntl.h>
    #include <unistd.h>
    int table[64][64];
    __attribute__((noinline)) int walk(void) {
        int sum = 0;
        for (int column = 0; column < 4 * 64; column++)
            for (int row = 0; row < 64; row++)
                sum += ((volatile int *)table[row])[column % 64];
        return sum;
    }
    int first, second;
    __attribute__((noinline)) void swapped(void) {
    #ifdef __OPTIMIZE__
        *(volatile int *)&second = 1;
    #endif
        *(volatile int *)&first = 1;
        *(volatile int *)&second = 1;
    }
    int main(void) {
        swapped();
        return write(open(TALLY, O_WRONLY | O_APPEND), ".", 1) != 1 || walk();
    }
"""
CACHES = ["8K,2,64", "8K,1,64"]


@pytest.fixture
def tally(tmp_path_factory):
    path = tmp_path_factory.mktemp("elsewhere") / "tally"
    path.touch()
    write("walk.c", f'    #define TALLY "{path}"{WALK}')
    return path


def started(tally, command, **options):
    """The result, once its own count of starts has been checked against the program's."""
    tally.write_text("")
    result = command("walk.c", **options).result
    assert sum(result.starts.values()) == len(tally.read_text())
    return result


def test_a_plain_run_is_cachegrind_once_and_the_recorder_once(tally):
    if "task-clock" in perf.unavailable():
        pytest.skip("perf may not count here.")
    groups = [group for group in perf.EVENT_GROUPS if set(group) - set(perf.unavailable())]
    native = 4 * len(groups)
    printed = profile("run walk.c").stdout
    assert len(tally.read_text()) == 2 + native
    assert f"The program ran {2 + native} times: 2 simulated, {native} native." in printed


def test_one_recording_checks_and_places_for_every_machine(tally):
    result = started(tally, missrate.run, cflags="-s", D1=CACHES, no_perf=True)
    assert result.starts == {"cachegrind": 2, "tracer": 1}
    assert all("--names=yes" in measured.commands[-1] for measured in result.measurements)


def test_a_kernel_needs_no_recorder():
    assert missrate.run("aes", bytes=16, no_perf=True).result.starts == {"cachegrind": 1}


def test_machines_and_analyses_share_a_recording_and_trials_one_more(tally):
    options = {"explain": True, "calls": True, "pipeline": True, "no_perf": True}
    result = started(tally, missrate.run, D1=CACHES, **options)
    assert result.starts == {"tracer": 2}
    for measured in result.measurements:
        assert measured.explanation and measured.calls and measured.pipeline
        assert any(advice.misses_predicted for advice in measured.advice)


def test_sharing_a_recording_changes_no_count(tally):
    """The return stack makes the recording hold more than the other machine needs."""
    options = {"engine": "tracer", "no_perf": True}
    together = started(tally, missrate.run, return_stack=[0, 4], **options)
    assert together.starts == {"tracer": 1}
    for entries, shared in zip([0, 4], together.measurements, strict=True):
        (alone,) = started(tally, missrate.run, return_stack=entries, **options).measurements
        assert (shared.counts, shared.lines) == (alone.counts, alone.lines)


def test_other_cores_take_another_recording(tally):
    result = started(tally, missrate.run, cores=[1, 2], D1=CACHES, no_perf=True)
    assert (len(result.measurements), result.starts) == (4, {"tracer": 2})


def test_a_sweep_is_one_recording(tally):
    assert started(tally, missrate.sweep, size="1K..4K").starts == {"tracer": 1}


@pytest.mark.parametrize(
    ("options", "starts", "says"),
    [
        ({"opt": "O0", "function": "swapped"}, 1, ""),
        ({"function": "walk"}, 2, ""),
        ({"function": "swapped"}, 3, "reordered"),
    ],
)
def test_step_runs_again_only_to_compare_orders(tally, options, starts, says):
    result = started(tally, missrate.step, **options)
    about_order = result.measurements[0].steps.about_order
    assert result.starts == {"tracer": starts}
    assert says in about_order and bool(says) == bool(about_order)


def test_more_machines_than_simulators_each_get_the_whole_trace():
    """Twice round 16 lines: a cache of fewer misses on all 32 reads, and a larger one on 16."""
    Path("round.din").write_text("".join(f"0 {64 * line:x}\n" for line in range(16)) * 2)
    sizes = range(16 - MOST_SIMULATORS, 18)
    result = missrate.run("round.din", D1=[f"{64 * ways},{ways},64" for ways in sizes]).result
    misses = [measured.counts["D1mr"] for measured in result.measurements]
    assert misses == [32] * MOST_SIMULATORS + [16, 16]


def test_a_bad_line_is_named_though_several_simulators_read_it():
    Path("bad.din").write_text("0 40\n" * 300_000 + "what\n" + "0 40\n" * 600_000)
    with pytest.raises(missrate.InputError, match=r"bad\.din, line 300,?001"):
        missrate.run("bad.din", D1=CACHES)
