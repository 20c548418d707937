"""A profile of 5,000 functions, with their source, in Chromium."""

import shutil
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from playwright.sync_api import sync_playwright

from measure import Figure, profile

FUNCTIONS = 5000
FUNCTION = """void f{0}(void) {{
    for (int i = 0; i < {0} % 97 + 1; i++)
        data[i * {0} % 65536]++;
}}
"""
PAINTED = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"


def _report() -> Path:
    functions = [FUNCTION.format(n) for n in range(FUNCTIONS)]
    calls = "".join(f"f{n}(); " for n in range(FUNCTIONS))
    Path("many.c").write_text(f"int data[65536];\n{''.join(functions)}int main() {{ {calls}}}\n")
    profile("run many.c --opt O0 --no-perf --out many")
    return Path("many/report.html").absolute()


def figures() -> Iterator[Figure]:
    report, times = _report(), []
    with sync_playwright() as playwright:
        path = shutil.which("chromium") or shutil.which("chromium-browser")
        flags = ["--disable-gpu", "--disable-background-networking"]
        chromium = playwright.chromium.launch(executable_path=path, args=flags)
        for _ in range(5):
            page = chromium.new_page()
            start = time.perf_counter()
            page.goto(report.as_uri())
            page.evaluate(PAINTED)
            page.evaluate("document.querySelector('#costs-by-function th button').click()")
            page.evaluate(PAINTED)
            times.append(time.perf_counter() - start)
            page.close()
    size = f"{report.stat().st_size / 1e6:.1f} MB"
    yield Figure("opening and sorting 5,000 functions", median(times), "s", 1, remark=size)
