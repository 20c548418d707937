"""What `profile run` adds to bare cachegrind, and its time beside an earlier release's."""

import json
import os
import shlex
from collections.abc import Iterator
from pathlib import Path

from measure import Figure, cost, middle, profile
from missrate.targets.kernels import kernel_variants
from missrate.targets.request import TargetRequest


def figures() -> Iterator[Figure]:
    headline = "run rsa --bits 512 --D1 64,2,32 --out headline"
    profile(headline)
    commands = json.loads(Path("headline/result.json").read_text())["measurements"][0]["commands"]
    (variant,), _ = kernel_variants("rsa", TargetRequest(("rsa",), parameters={"bits": [512]}))
    Path("job").write_bytes(variant.job().stdin)
    bare = next(line for line in commands if "--tool=cachegrind" in line) + " <job"
    pairs = [(profile(headline), cost("sh", "-c", bare)) for _ in range(7)]
    ours, theirs = (middle(list(costs)) for costs in zip(*pairs, strict=True))
    yield Figure("headline run, beyond bare cachegrind", ours.seconds - theirs.seconds, "s", 1.5)
    yield Figure("headline run, memory", ours.megabytes, "MB", 200)
    yield _against_release(headline)
    yield Figure("profile --help", middle([profile("--help") for _ in range(7)]).seconds, "s", 0.3)


def _against_release(line: str) -> Figure:
    """RELEASE is the whole path of another installation's `profile`."""
    name, release = "headline run, over the last release's", os.environ.get("RELEASE")
    if not release:
        return Figure(name, None, "x", remark="RELEASE is not set")
    pairs = [(profile(line), cost(release, *shlex.split(f"{line}-before"))) for _ in range(8)]
    ours, theirs = (middle(list(costs)).seconds for costs in zip(*pairs[1:], strict=True))
    return Figure(name, ours / theirs, "x", 0.6, remark=f"{ours:.2f} s against {theirs:.2f} s")
