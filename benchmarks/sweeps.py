"""One pass against a cachegrind run for each of the 166 points."""

import json
import random
from collections.abc import Iterator
from pathlib import Path
from statistics import mean, median

from measure import Figure, profile, seconds
from missrate.experiment.executor import Executor
from missrate.experiment.prepared import prepare
from missrate.experiment.sweep import SweepRequest, sweep
from missrate.model.geometry import Policy
from missrate.model.grid import Grid
from missrate.model.machine import Machine
from missrate.targets.request import TargetRequest
from missrate.targets.variants import expand
from missrate.tools import cachegrind

GRID = Grid(sizes=[64 << k for k in range(11)], ways=[1, 2, 4, 8, 16], lines=[32, 64, 128, 256])
POINTS = 166
SAMPLED_POINTS = 12
WORK = (
    ("aes", {"bytes": "8M"}, 60),
    ("rsa", {"bits": "4096"}, 100),
    ("salsa20", {"bytes": "32M"}, 120),
)


def _against_the_loop(name: str, request: SweepRequest, target: float) -> Figure:
    points, _ = GRID.points(request.machine.policy)
    program = prepare(expand(request.target)[0][0], 600).program
    sample = random.Random(1).sample([each for each in points if each.lines > 1], SAMPLED_POINTS)
    ours, theirs = [], []
    for index, cache in enumerate(sample):
        theirs.append(seconds(cachegrind.simulate, program, Machine(D1=cache))[0])
        if index % 4 == 0:
            ours.append(seconds(sweep, request, Executor()))
    cpu, clock = (median(column) for column in zip(*ours, strict=True))
    return Figure(
        f"{name}: the cachegrind loop's CPU time over ours",
        POINTS * mean(theirs) / cpu,
        "x",
        at_least=target,
        remark=f"{mean(theirs):.2f} s a run; ours {cpu:.2f} s, {clock:.2f} s on the clock",
    )


def figures() -> Iterator[Figure]:
    profile("sweep aes --out small")
    for kernel, parameters, target in WORK:
        request = SweepRequest(TargetRequest((kernel,), parameters=parameters), GRID)
        yield _against_the_loop(f"sweep of {kernel}", request, target)
    fifo = Machine(policy=Policy(replacement="fifo"))
    shorter = TargetRequest(("aes",), parameters={"bytes": "1M"})
    yield _against_the_loop("FIFO sweep of aes", SweepRequest(shorter, GRID, fifo), 10)

    long_run = profile("sweep aes --impl bytewise --bytes 9M --out long")
    counts = json.loads(Path("long/result.json").read_text())["measurements"][0]["counts"]
    remark = f"{counts['Dr'] + counts['Dw']:,} accesses in {long_run.seconds:.0f} s"
    yield Figure("memory of a long sweep", long_run.megabytes, "MB", 300, remark=remark)
