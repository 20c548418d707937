"""The longest page of `profile step`: its size, and how quickly it moves in Chromium."""

import random
import shutil
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import quantiles

from playwright.sync_api import sync_playwright

from measure import Figure, profile

MATMUL = Path(__file__).resolve().parent.parent / "tests/programs/matmul.c"
CASES = {
    "matmul": f"{MATMUL} --function multiply --D1 1K,2,32 -- 64",
    "random trace, 3 levels": "random.txt --L2 256K,8,64 --pass-writes",
}
# The time of each move, with the layout that it causes.
_MOVES = """places => places.map(place => {
  const slider = document.querySelector(".timeline input"), start = performance.now();
  slider.value = place;
  slider.dispatchEvent(new Event("input"));
  document.body.offsetHeight;
  return performance.now() - start;
})"""


def figures() -> Iterator[Figure]:
    chance = random.Random(1)
    accesses = (f"{chance.choice('rw')} {chance.getrandbits(48):x}\n" for _ in range(50_000))
    Path("random.txt").write_text("".join(accesses))
    profile("step --addresses 0 --out stepped")
    for name, line in CASES.items():
        cost = profile(f"step --out stepped {line}")
        page = Path("stepped/report.html").absolute()
        yield Figure(f"step, {name}: the command", cost.seconds, "s")
        yield Figure(f"step, {name}: the page", page.stat().st_size / 1e6, "MB", 5)
        yield from _in_browser(f"step, {name}", page, chance.choices(range(50_000), k=60))


def _in_browser(name: str, path: Path, far_apart: list[int]) -> Iterator[Figure]:
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(
            executable_path=shutil.which("chromium") or shutil.which("chromium-browser"),
            args=["--disable-gpu", "--disable-background-networking"],
        )
        page, start = chromium.new_page(), time.perf_counter()
        page.goto(path.as_uri())
        page.wait_for_selector(".player[data-step]")
        yield Figure(f"{name}: opening", time.perf_counter() - start, "s")
        moves = {"a step": ([*range(25_000, 25_300)], 17), "a scrub": (far_apart, 50)}
        for move, (places, at_most) in moves.items():
            slow = quantiles(page.evaluate(_MOVES, places), n=10)[-1]
            yield Figure(f"{name}: {move}", slow, "ms", at_most, remark="90th percentile")
        chromium.close()
