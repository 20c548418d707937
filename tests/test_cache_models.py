"""The simulator without Valgrind: made-up traces, against the model in cache_model.py."""

import json
import random
import struct
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cache_model import MODIFY, READ, WRITE, Cache
from missrate.model.geometry import Geometry, Policy
from missrate.model.machine import Machine
from missrate.tools import tracer_build
from missrate.tools.cachegrind_file import parse_profile
from missrate.tools.tracer_plan import Plan
from support import run

COUNTED, END = 0, 6


def frame(kind, words):
    return struct.pack(f"<II{len(words)}Q", kind, len(words), *words)


def stream(accesses):
    records = [kind << 60 | size << 48 | address for kind, address, size in accesses]
    frames = [frame(COUNTED, records[at : at + 9999]) for at in range(0, len(records), 9999)]
    return b"".join(frames) + frame(END, [0])


def simulate(plan, accesses):
    words = [*plan.simulator_words(), "profile=profile.out"]
    return json.loads(run(tracer_build.simulator(), *words, input=stream(accesses)))


def in_detail(plan, accesses):
    simulate(plan, accesses)
    return parse_profile(Path("profile.out").read_bytes(), "profile").counts


def expected(shape, policy, accesses):
    cache = Cache(shape, policy)
    for access in accesses:
        cache.access(*access)
    return cache.counts


def made_up(seed, length, reach):
    """A mix of near, strided, repeated and far accesses, many of them unaligned."""
    draw, address, accesses = random.Random(seed), 1 << 20, []
    for _ in range(length):
        earlier = draw.choice(accesses[-300:])[1] if accesses else address
        far = (1 << draw.choice([20, 36, 46])) + draw.randrange(reach)
        address = draw.choice([address + draw.randrange(40), address + 1024, earlier, earlier, far])
        accesses.append((draw.choice([READ, WRITE, MODIFY]), address, draw.choice([1, 4, 8, 32])))
    return accesses


def geometry(sets, ways, line):
    return Geometry(size=sets * ways * line, ways=ways, line=line)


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
    (swept,) = simulate(Plan(machine, points=[shape]), accesses)["points"]
    for event in ("D1mr", "D1mw", "evictions", "writebacks", "writethroughs"):
        assert alone[event] == due[event], event
        if policy.differences() or event.startswith("D1"):
            assert swept[event] == due[event], event


@settings(max_examples=60)
@given(TRACES, st.lists(shapes([1, 3, 12, 16, 17, 100]), min_size=1, max_size=8), st.booleans())
def test_any_set_of_lru_caches_in_one_pass(accesses, points, threads):
    found = simulate(Plan(Machine(), points=points, threads=threads), accesses)["points"]
    for shape, counts in zip(points, found, strict=True):
        due = expected(shape, Policy(), accesses)
        assert (counts["D1mr"], counts["D1mw"]) == (due["D1mr"], due["D1mw"]), shape


@settings(max_examples=40)
@given(st.integers(), st.lists(shapes([1, 2, 3, 16]), min_size=1, max_size=8))
def test_accesses_that_take_turns_between_two_lines(seed, points):
    draw, places = random.Random(seed), made_up(seed, 12, 4096)
    accesses = [
        (draw.choice([READ, WRITE, MODIFY]), address, size)
        for _ in range(60)
        for _, address, size in (draw.sample(places, 2) * 20)[: draw.randrange(1, 40)]
    ]
    found = simulate(Plan(Machine(), points=points), accesses)["points"]
    for shape, counts in zip(points, found, strict=True):
        due = expected(shape, Policy(), accesses)
        assert (counts["D1mr"], counts["D1mw"]) == (due["D1mr"], due["D1mw"]), shape


@pytest.mark.parametrize("reach", [2**11, 2**15])
def test_long_traces_survive_the_renumbering_of_stamps_and_times(reach):
    accesses = made_up(1, 90_000, reach)
    points = [geometry(*each, 32) for each in ((1, 16), (16, 3), (128, 16), (1024, 2), (1, 70))]
    found = simulate(Plan(Machine(), points=points, threads=True), accesses)["points"]
    for shape, counts in zip(points, found, strict=True):
        due = expected(shape, Policy(), accesses)
        assert (counts["D1mr"], counts["D1mw"]) == (due["D1mr"], due["D1mw"]), shape


@settings(max_examples=40)
@given(TRACES, shapes([1, 2, 3]))
def test_the_three_causes(accesses, shape):
    real, shadow = Cache(shape, Policy()), Cache(geometry(1, shape.lines, shape.line), Policy())
    seen, due = set(), Counter()
    for access in accesses:
        missed, also_missed = set(real.access(*access)), set(shadow.access(*access))
        if missed:
            due[
                "cold" if missed - seen else "capacity" if missed & also_missed else "conflict"
            ] += 1
        seen |= missed
    found = in_detail(Plan(Machine(D1=shape), explain=True), accesses)
    assert [found[cause] for cause in ("cold", "capacity", "conflict")] == [
        due[cause] for cause in ("cold", "capacity", "conflict")
    ]


@pytest.mark.parametrize("ways, misses", [(3, 9), (4, 10)])
def test_fifo_shows_beladys_anomaly(ways, misses):
    accesses = [(READ, 4 * page, 4) for page in (1, 2, 3, 4, 1, 2, 5, 1, 2, 3, 4, 5)]
    machine = Machine(D1=geometry(1, ways, 4), policy=Policy(replacement="fifo"))
    assert in_detail(Plan(machine), accesses)["D1mr"] == misses


def test_a_trace_without_its_end_gives_no_counts():
    argv = [tracer_build.simulator(), *Plan(Machine()).simulator_words()]
    done = subprocess.run(argv, input=stream([(READ, 64, 4)])[:-8], capture_output=True)
    assert (done.returncode, done.stdout) == (3, b"")
