"""A class of 1,000 distinct transpositions, here and on a cluster that loses a worker."""

import csv
import itertools
import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from measure import PROFILE, Cost, Figure, middle, profile

SOURCE = """void transpose(int rows, int cols, int A[rows][cols], int B[cols][rows]) {{
    for (int top = 0; top < rows; top += {0})
        for (int left = 0; left < cols; left += {1})
            for (int i = top; i < top + {0} && i < rows; i++)
                for (int j = left; j < left + {1} && j < cols; j++)
                    B[j][i] = A[i][j];
}}
"""
STUDENTS = 1000
DASK = str(Path(sys.executable).parent / "dask")
ON_LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def _grade(size: int, options: str) -> Cost:
    tiles = itertools.product(range(4, 36), repeat=2)
    for number, tile in enumerate(itertools.islice(tiles, size)):
        folder = Path(f"class-{size}/student-{number:03}")
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "transpose.c").write_text(SOURCE.format(*tile))
    spent = profile(f"grade transpose class-{size} --jobs 2 --out graded-{size} {options}")
    rows = list(csv.DictReader(Path(f"graded-{size}/grades.csv").read_text().splitlines()))
    if [row["status"] for row in rows] != ["ok"] * size:
        raise SystemExit("not every submission was graded")
    return spent


def _wait_for(condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + 900
    while not condition():
        if time.monotonic() > deadline:
            raise SystemExit("the cluster made no progress")
        time.sleep(0.5)


def _on_a_failing_cluster() -> None:
    """Three workers, of which one is killed when half of the class is graded."""
    started: list[subprocess.Popen[bytes]] = []

    def start(*words: str) -> subprocess.Popen[bytes]:
        started.append(
            subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        )
        return started[-1]

    file = Path("scheduler.json")
    try:
        start(DASK, "scheduler", "--port", "0", "--scheduler-file", str(file), *ON_LOOPBACK)
        _wait_for(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        address = json.loads(file.read_text())["address"]
        worker = [DASK, "worker", address, "--nthreads", "1", "--no-nanny", *ON_LOOPBACK]
        doomed, *_ = (start(*worker) for _ in range(3))
        line = f"grade transpose class-{STUDENTS} --fresh -j6 --scheduler {address} --out remote"
        grading = start(PROFILE, *line.split())
        drafted = "remote/.draft*/new/feedback/*.html"
        _wait_for(lambda: len(list(Path().glob(drafted))) >= STUDENTS // 2)
        doomed.kill()
        grading.wait()
    finally:
        for process in started:
            process.kill()
            process.wait()


def _one_check() -> Cost:
    profile("assignment export transpose --out handout")
    Path("handout/transpose.c").write_text(SOURCE.format(8, 8))
    return middle(
        [profile("grade handout handout/transpose.c --fresh --out own") for _ in range(5)]
    )


def figures() -> Iterator[Figure]:
    yield Figure("one student's check of a transposition", _one_check().seconds, "s", 2)
    whole = _grade(STUDENTS, "--fresh")
    yield Figure("grading 1,000 transpositions on two cores", whole.seconds, "s", 300)
    yield Figure("its memory", whole.megabytes, "MB", 300)
    graded = Path(f"graded-{STUDENTS}")
    paths = [graded / "grades.csv", graded / "result.csv", *graded.glob("feedback/*.html")]
    here = {path.relative_to(graded): path.read_bytes() for path in paths}
    yield Figure("grading them again, unchanged", _grade(STUDENTS, "").seconds, "s")
    _on_a_failing_cluster()
    differing = [str(name) for name in here if Path("remote", name).read_bytes() != here[name]]
    remark = " ".join([f"of {len(here):,}", *differing[:5]])
    yield Figure("files that differ after a worker is killed", len(differing), "", 0, remark=remark)
