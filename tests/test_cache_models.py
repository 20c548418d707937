"""The simulator without Valgrind: made-up traces, against the model in cache_model.py."""

import random
import subprocess
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cache_model import Cache
from made_traces import MODIFY, READ, WRITE, Step, frame, geometry, simulated, stream
from made_traces import accesses as made_up
from missrate.analyses.causes.request import Causes
from missrate.model.geometry import Policy
from missrate.model.machine import Machine
from missrate.recorders.feeding import simulator_command
from missrate.tools.tracer.plan import Plan
from missrate.tools.tracer.plans import SweepPlan
from support import UNOPTIMISED


def in_detail(plan, accesses):
    return simulated(plan, accesses).profile().counts


def expected(shape, policy, accesses):
    cache = Cache(shape, policy)
    for access in accesses:
        cache.access(*access[:3])
    return cache.counts


def shapes(ways):
    sets, lines = st.sampled_from([1, 2, 8, 128, 512]), st.sampled_from([4, 16, 32, 64])
    return st.builds(geometry, sets, st.sampled_from(ways), lines)


TRACES = st.builds(made_up, st.integers(), st.integers(1, 1500), st.sampled_from([64, 4096, 2**18]))
POLICIES = st.builds(
    Policy,
    replacement=st.sampled_from(["lru", "fifo", "plru", "random"]),
    write_through=st.booleans(),
    write_allocate=st.booleans(),
    seed=st.integers(0, 99),
)


@settings(max_examples=150)
@given(TRACES, shapes([1, 2, 4, 8]), POLICIES)
def test_every_policy_alone_and_in_a_sweep(accesses, shape, policy):
    due, machine = expected(shape, policy, accesses), Machine(D1=shape, policy=policy)
    alone = in_detail(Plan(machine), accesses)
    (swept,) = simulated(SweepPlan(machine, points=[shape]), accesses).points()
    for event in ("D1mr", "D1mw", "evictions", "writebacks", "writethroughs"):
        assert alone[event] == due[event], event
        if policy.differences() or event.startswith("D1"):
            assert swept[event] == due[event], event


@settings(max_examples=60)
@given(TRACES, st.lists(shapes([1, 3, 12, 16, 17, 100]), min_size=1, max_size=8), st.booleans())
def test_any_set_of_lru_caches_in_one_pass(accesses, points, threads):
    found = simulated(SweepPlan(Machine(), points=points, threads=threads), accesses).points()
    for shape, counts in zip(points, found, strict=True):
        due = expected(shape, Policy(), accesses)
        assert (counts["D1mr"], counts["D1mw"]) == (due["D1mr"], due["D1mw"]), shape


@settings(max_examples=40)
@given(st.integers(), st.lists(shapes([1, 2, 3, 16]), min_size=1, max_size=8))
def test_accesses_that_take_turns_between_two_lines(seed, points):
    draw, places = random.Random(seed), made_up(seed, 12, 4096)
    accesses = [
        Step(draw.choice([READ, WRITE, MODIFY]), address, size)
        for _ in range(60)
        for _, address, size, _ in (draw.sample(places, 2) * 20)[: draw.randrange(1, 40)]
    ]
    found = simulated(SweepPlan(Machine(), points=points), accesses).points()
    for shape, counts in zip(points, found, strict=True):
        due = expected(shape, Policy(), accesses)
        assert (counts["D1mr"], counts["D1mw"]) == (due["D1mr"], due["D1mw"]), shape


@pytest.mark.parametrize("reach", [2**11, 2**15])
def test_long_traces_survive_the_renumbering_of_stamps_and_times(reach):
    accesses = made_up(1, 90_000, reach)
    points = [geometry(*each, 32) for each in ((1, 16), (16, 3), (128, 16), (1024, 2), (1, 70))]
    found = simulated(SweepPlan(Machine(), points=points, threads=True), accesses).points()
    for shape, counts in zip(points, found, strict=True):
        due = expected(shape, Policy(), accesses)
        assert (counts["D1mr"], counts["D1mw"]) == (due["D1mr"], due["D1mw"]), shape


@settings(max_examples=40)
@given(TRACES, shapes([1, 2, 3]))
def test_the_three_causes(accesses, shape):
    real, shadow = Cache(shape, Policy()), Cache(geometry(1, shape.lines, shape.line), Policy())
    seen, due = set(), Counter()
    for access in accesses:
        missed, also_missed = set(real.access(*access[:3])), set(shadow.access(*access[:3]))
        if missed:
            due[
                "cold" if missed - seen else "capacity" if missed & also_missed else "conflict"
            ] += 1
        seen |= missed
    found = in_detail(Plan(Machine(D1=shape), analyses=[Causes()]), accesses)
    assert [found[cause] for cause in ("cold", "capacity", "conflict")] == [
        due[cause] for cause in ("cold", "capacity", "conflict")
    ]


@pytest.mark.parametrize("ways, misses", [(3, 9), (4, 10)])
def test_fifo_shows_beladys_anomaly(ways, misses):
    accesses = [Step(READ, 4 * page, 4) for page in (1, 2, 3, 4, 1, 2, 5, 1, 2, 3, 4, 5)]
    machine = Machine(D1=geometry(1, ways, 4), policy=Policy(replacement="fifo"))
    assert in_detail(Plan(machine), accesses)["D1mr"] == misses


@pytest.mark.parametrize("widest", [128, 256, 512])
def test_a_sweep_of_loops_counts_the_same_with_and_without_avx(widest):
    draw, places = random.Random(2), made_up(2, 6000, 2**13)
    loops = [
        places[at : at + draw.randrange(1, 60)] * draw.randrange(1, 12) for at in range(0, 6000, 60)
    ]
    accesses = [step for loop in loops for step in loop]
    points = [
        geometry(sets, ways, line) for sets in (1, 16, 256) for ways in (1, 16) for line in (32, 64)
    ]
    points.append(geometry(1, 70, 32))
    narrower = [*UNOPTIMISED, f"-DWIDEST_VECTOR={widest}"] if widest < 512 else []
    found = simulated(SweepPlan(Machine(), points=points), accesses, *narrower).points()
    for shape, counts in zip(points, found, strict=True):
        due = expected(shape, Policy(), accesses)
        assert (counts["D1mr"], counts["D1mw"]) == (due["D1mr"], due["D1mw"]), shape


@pytest.mark.parametrize("widest", [128, 512])
def test_fifo_caches_that_count_misses_beside_those_too_large_for_it(widest):
    """Nine caches share a number of sets, and lines come and go often enough to be forgotten."""
    accesses, policy = made_up(4, 20_000, 2**16), Policy(replacement="fifo")
    points = [geometry(2, ways, 16) for ways in (1, 2, 3, 4, 5, 8, 16, 31, 32, 33)]
    points += [geometry(64, 3, 16), geometry(2**13, 2, 16), geometry(1, 1, 4)]
    narrower = [*UNOPTIMISED, f"-DWIDEST_VECTOR={widest}"] if widest < 512 else []
    plan = SweepPlan(Machine(policy=policy), points=points)
    for shape, counts in zip(points, simulated(plan, accesses, *narrower).points(), strict=True):
        due = expected(shape, policy, accesses)
        assert [counts[event] for event in due] == list(due.values()), shape


def test_more_caches_than_one_table_of_holders_takes():
    accesses, policy = made_up(3, 2000, 4096), Policy(replacement="random")
    points = [geometry(1 << sets, ways, 32) for sets in range(7) for ways in range(1, 11)]
    found = simulated(SweepPlan(Machine(policy=policy), points=points), accesses).points()
    for shape, counts in zip(points, found, strict=True):
        due = expected(shape, policy, accesses)
        assert [counts[event] for event in due] == list(due.values()), shape


WHOLE = stream([Step(READ, 64, 4)])


@pytest.mark.parametrize(
    "trace",
    [
        WHOLE[:-8],
        frame(0, [1, 0]) + WHOLE[24:],
        WHOLE[:-16] + frame(3, [2]) + WHOLE[-16:],
        WHOLE[:-16] + frame(3, [0]) + WHOLE[-16:],
        WHOLE[:-16] + frame(2, [3 << 60, 5]) + WHOLE[-16:],
        WHOLE[:-16] + frame(99, []) + WHOLE[-16:],
    ],
    ids=[
        "cut short",
        "another version",
        "no such block",
        "no address",
        "no such place",
        "no such frame",
    ],
)
def test_a_damaged_trace_gives_no_counts(trace):
    done = subprocess.run(simulator_command(Plan(Machine())).argv, input=trace, capture_output=True)
    assert (done.returncode, done.stdout) == (3, b"")
