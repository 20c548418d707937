"""The simulator under the sanitizers, on traces that are damaged or extreme. Graded code shares a
process with the tool that writes the pipe, so anything may come through it."""

import random
import subprocess

import pytest

from made_traces import (
    BLOCKS,
    DESCRIBE,
    END,
    FETCH,
    MAPPING,
    PLACE,
    START,
    frame,
    geometry,
    program,
    stream,
)
from missrate.analyses.causes.request import Causes
from missrate.analyses.executed.request import Executed
from missrate.analyses.footprint.request import Footprint
from missrate.model.machine import Machine
from missrate.tools.tracer import build
from missrate.tools.tracer.plan import Plan
from missrate.tools.tracer.plans import SweepPlan
from support import UNOPTIMISED

SANITIZED = (*UNOPTIMISED, "-fsanitize=address,undefined", "-fno-sanitize-recover=all")
READ_WHOLE, BAD_INPUT, DAMAGED = 0, 2, 3
DETAIL = {"analyses": [Causes(), Footprint(), Executed()]}
SWEEP = {"kind": SweepPlan, "points": [geometry(1, 1, 4), geometry(8, 4, 32)]}


def status(trace, kind=Plan, **planned):
    argv = [build.simulator(*SANITIZED), *kind(Machine(), **planned).simulator_words()]
    env = {"ASAN_OPTIONS": "detect_leaks=0"}
    return subprocess.run(
        argv, input=trace, stdout=subprocess.DEVNULL, env=env, timeout=60
    ).returncode


@pytest.mark.parametrize(
    "frames",
    [
        [frame(BLOCKS, [0])],
        [frame(DESCRIBE, [FETCH << 60])],
        [frame(DESCRIBE, [FETCH << 60, 1])],
        [frame(DESCRIBE, [0] * 4097)],
        [frame(DESCRIBE, [0, 0]), frame(BLOCKS, [0, 64])],
        [frame(PLACE, [1])],
        [frame(MAPPING, [3, 0, 64])],
        [frame(END + 1, [0])],
        [b"\xff" * 8],
    ],
    ids=range(9),
)
def test_a_frame_that_breaks_the_rules_gives_no_counts(frames):
    assert status(b"".join([frame(START, [2, 0]), *frames, frame(END, [0])]), **DETAIL) == DAMAGED


@pytest.mark.parametrize("planned", [DETAIL, SWEEP], ids=["detail", "sweep"])
def test_a_pipe_with_changed_bytes_is_read_or_refused(planned):
    draw, seen = random.Random(1), set()
    for seed in range(25):
        trace = bytearray(stream(program(seed, 30, 500, hints=True), planned is DETAIL))
        for _ in range(3):
            trace[draw.randrange(len(trace))] = draw.choice([0, 0xFF, draw.randrange(256)])
        seen.add(status(trace, **planned))
    assert seen == {READ_WHOLE, DAMAGED}


@pytest.mark.parametrize("planned", [{"analyses": [Causes()]}, SWEEP], ids=["explain", "sweep"])
@pytest.mark.parametrize(
    "text, due",
    [
        (b"I ffffffffffffffff,1\nM fffffffffffff001,4095\nS 0,4095\n", READ_WHOLE),
        (b"#" * 65_530 + b"\nL 1,1", READ_WHOLE),
        (b"#" * 65_528 + b"\nL 1,1\r\nL 2,1\r", READ_WHOLE),
        (b"L 1,1\n\xef\xbb", BAD_INPUT),
        (b"L 1,4294967297\n", BAD_INPUT),
    ],
    ids=range(5),
)
def test_the_ends_of_memory_and_of_the_readers_buffer(text, due, planned):
    assert status(text, source="lackey", **planned) == due


@pytest.mark.parametrize(
    "source, text, due",
    [
        ("pin", b"0x4: R (ni", BAD_INPUT),
        ("pin", b"0x4: W ffffffffffffffff 1 0x2a", READ_WHOLE),
        ("xdin", b"r 0 10000", BAD_INPUT),
        ("xdin", b"w 0 fff\nc 0 0\nv ffffffffffffffff 10000", READ_WHOLE),
        ("gaps", b"l 0x0 42949672960", BAD_INPUT),
    ],
    ids=range(5),
)
def test_extreme_fields_in_the_other_formats(source, text, due):
    assert status(text, source=source, analyses=[Causes()]) == due
