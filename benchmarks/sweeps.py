"""One pass against a cachegrind run for each of the 166 points."""

import json
import os
import random
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import mean, median

from measure import Figure, cost, profile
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
SAMPLED_POINTS = 12
WORK = (
    ("aes", {"bytes": "8M"}, 25),
    ("rsa", {"bits": "4096"}, 80),
    ("salsa20", {"bytes": "32M"}, 80),
)


def _seconds(work: Callable[..., object], *arguments: object) -> tuple[float, float]:
    """CPU time, ours and our children's, and time on the clock."""
    cpu, clock = sum(os.times()[:4]), time.perf_counter()
    work(*arguments)
    return sum(os.times()[:4]) - cpu, time.perf_counter() - clock


def figures() -> Iterator[Figure]:
    points, _ = GRID.points(Policy())
    for kernel, parameters, target in WORK:
        request = SweepRequest(TargetRequest((kernel,), parameters=parameters), GRID)
        sweep(request, Executor())
        program = prepare(expand(request.target)[0][0], 600).program
        ours, theirs = [], []
        for index, cache in enumerate(random.Random(1).sample(points, SAMPLED_POINTS)):
            theirs.append(_seconds(cachegrind.simulate, program, Machine(D1=cache))[0])
            if index % 4 == 0:
                ours.append(_seconds(sweep, request, Executor()))
        cpu, clock = (median(column) for column in zip(*ours, strict=True))
        yield Figure(
            f"sweep of {kernel}: the cachegrind loop's CPU time over ours",
            len(points) * mean(theirs) / cpu,
            "x",
            at_least=target,
            remark=f"{mean(theirs):.2f} s a run; ours {cpu:.2f} s, {clock:.2f} s on the clock",
        )

    profile("sweep aes --out small")
    drawing = "import sys; from pathlib import Path; from missrate.report import folder, kinds;"
    drawing += "from missrate.model.result import Result; out = Path('small');"
    drawing += "r = Result.model_validate_json((out / 'result.json').read_bytes());"
    drawing += "folder.write_result(out, r, kinds.page_for(r))"
    yield Figure("drawing a sweep's report", cost(sys.executable, "-c", drawing).seconds, "s", 5)

    long_run = profile("sweep aes --impl bytewise --bytes 9M --out long")
    counts = json.loads(Path("long/result.json").read_text())["measurements"][0]["counts"]
    remark = f"{counts['Dr'] + counts['Dw']:,} accesses in {long_run.seconds:.0f} s"
    yield Figure("memory of a long sweep", long_run.megabytes, "MB", 300, remark=remark)
