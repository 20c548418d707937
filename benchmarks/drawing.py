"""A small sweep, whose time is nearly all start-up and drawing, beside the first release's."""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from measure import Figure, cost, middle, profile

NAME = "the whole of `sweep aes`, over the first release's"
RELEASE = "e3328c8"
ROOT = Path(__file__).resolve().parent.parent


def _install_release() -> None:
    """In an environment of its own, because it draws with matplotlib."""
    archive = str(Path("release.tar").absolute())
    for step in (
        ["git", "-C", str(ROOT), "archive", "--prefix=release/", "--output", archive, RELEASE],
        ["tar", "xf", archive],
        [sys.executable, "-m", "venv", "released"],
        ["released/bin/pip", "install", "./release"],
    ):
        subprocess.run(step, capture_output=True, check=True)


def figures() -> Iterator[Figure]:
    try:
        _install_release()
    except (OSError, subprocess.CalledProcessError):
        yield Figure(NAME, None, "", remark="it needs the git history, and pip to install from it")
        return
    line = "sweep aes --out drawn"
    pairs = [(profile(line), cost("released/bin/profile", *line.split())) for _ in range(6)]
    # The first pair builds the kernels and the tracer.
    ours, theirs = (middle(list(costs)) for costs in zip(*pairs[1:], strict=True))
    remark = f"{ours.seconds:.2f} s against {theirs.seconds:.2f} s"
    yield Figure(NAME, ours.seconds / theirs.seconds, "x", 0.5, remark=remark)
