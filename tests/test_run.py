"""`profile run` on kernels: the counts, the files and the page."""

import csv
import json
import re
import shlex
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from missrate.experiment.prepared import prepare
from missrate.model.errors import TargetError
from missrate.model.machine import Machine
from missrate.targets.kernels import kernel_variants
from missrate.targets.request import TargetRequest
from missrate.tools import cachegrind
from support import (
    EVENTS,
    PROFILE,
    example,
    in_browser,
    measured,
    path_without,
    profile,
    result,
    rows,
    run,
    write,
)

HEADLINE = "rsa --bits 512 --D1 64,2,32"


def test_the_headline_command_explains_itself_and_writes_three_files():
    printed = profile(f"run {HEADLINE}").stdout
    (folder,) = Path("reports").iterdir()
    saved = json.loads((folder / "result.json").read_text())
    counts = saved["measurements"][0]["counts"]
    misses, accesses = counts["D1mr"] + counts["D1mw"], counts["Dr"] + counts["Dw"]
    assert saved["schema"] == 1
    assert list(counts) == EVENTS
    assert {"valgrind", "nasm", "gcc"} <= set(saved["tools"])

    page = in_browser(folder / "report.html")
    for text in (printed, page):
        assert f"{100 * misses / accesses:.2f}%" in text
        assert f"{misses:,} misses in {accesses:,} data accesses" in text
        assert "holds 2 lines of 32 bytes, and the operands need 8" in text
    assert f"profile run {HEADLINE}" in page
    assert '<span class="nf">mul</span>' in page
    assert not re.search(r"(src|href)=\"(?!data:|#)", page)

    header, row = csv.reader((folder / "result.csv").read_text().splitlines())
    assert header[:9] == "target impl bits op opt seed D1_size D1_assoc D1_line".split()  # noqa: SIM905
    assert header[9:22] == EVENTS
    assert row[6:22] == ["64", "2", "32", *map(str, counts.values())]


def test_the_saved_command_gives_the_saved_counts_in_a_shell():
    example("counted.asm")
    found = measured("counted.asm --D1 64,2,32")
    subprocess.run(["bash", "-c", found["commands"][-1]], check=True)
    summary = Path("cachegrind.out").read_text().rpartition("summary:")[2]
    assert list(map(int, summary.split())) == list(found["counts"].values())


@pytest.mark.parametrize("target", [HEADLINE, "matmul.c --D1 64,2,32 -- 12"])
def test_counts_do_not_depend_on_folder_environment_or_cache(target):
    counts = []
    for header in ("stdint.h", "stdio.h"):
        write(f"headers/{header}", "#error")
    odd = {"PADDING": "x" * 3001, "NASMENV": "-O0", "CPATH": str(Path("headers").absolute())}
    for folder, env in (("a", {}), ("a much longer folder/ünï%p", odd)):
        Path(folder).mkdir(parents=True)
        example("matmul.c").rename(Path(folder) / "matmul.c")
        home = str(Path(folder).absolute())
        env = env | {"XDG_CACHE_HOME": home, "TMPDIR": home, "VALGRIND_OPTS": "--D1=1024,1,64"}
        counts.append(measured(target, cwd=folder, env=env)["counts"])
    assert counts[0] == counts[1]


def test_lists_measure_every_combination():
    found = rows("run salsa20 --impl naive,scalar --rounds 8,20 --opt O0,o2 --bytes 1k --no-perf")
    instructions = {(row["impl"], row["rounds"], row["opt"]): int(row["Ir"]) for row in found}
    assert len(instructions) == 8
    assert instructions["scalar", "8", "O2"] < instructions["scalar", "20", "O2"]
    assert instructions["scalar", "20", "O2"] < instructions["scalar", "20", "O0"]
    assert {path.suffix for path in Path("reports").glob("*/figures/0*")} == {".svg", ".pdf"}


def test_machines_by_name_and_from_a_file():
    write("mine.toml", 'd1 = { size = "2KiB", ways = "full", line = 64 }\nLL = [65536, 4, 64]')
    found = rows("run salsa20 --bytes 64 --no-perf --machine two-line,i5-8250U,mine.toml")
    shapes = [(row["D1_size"], row["D1_assoc"], row["LL_assoc"]) for row in found]
    assert shapes == [("64", "2", "16"), ("32768", "8", "12"), ("2048", "32", "4")]


def test_each_perf_event_is_measured_or_says_why_not():
    (found,) = result("run aes --repeat 3")["measurements"]
    events = {"task-clock", "cycles", "instructions", "branches", "branch-misses"}
    events |= {"L1-dcache-loads", "L1-dcache-load-misses", "LLC-loads", "LLC-load-misses"}
    assert events <= found["perf"].keys()
    for counter in found["perf"].values():
        assert len(counter["samples"]) == (0 if counter["missing"] else 3)
    probe = subprocess.run(["perf", "stat", "-e", "task-clock:u", "true"], capture_output=True)
    assert bool(found["perf"]["task-clock"]["samples"]) == (probe.returncode == 0)


def test_without_perf_the_run_succeeds_and_leaves_its_columns_empty():
    (row,) = rows("run salsa20 --bytes 64", env=path_without("perf"))
    assert row["perf_cycles"] == row["perf_task-clock"] == ""
    assert "perf is not installed" in row["missing"]
    assert int(row["Ir"]) > 0


def test_a_wrong_answer_is_an_error():
    (variant,), _ = kernel_variants("salsa20", TargetRequest(("salsa20",)))
    ready = prepare(variant, 60)
    stdin = ready.program.stdin
    other_message = replace(ready.program, stdin=stdin[:-1] + bytes([stdin[-1] ^ 1]))
    with pytest.raises(TargetError, match="differs from pycryptodome at byte 16383"):
        ready.checked(cachegrind.simulate(other_message, Machine()).stdout, [])


def test_two_commands_may_fill_an_empty_cache_at_once(monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(Path("cache").absolute()))
    argv = [PROFILE, *shlex.split("run salsa20 --no-perf --format csv --out same")]
    both = [subprocess.Popen(argv, stdout=subprocess.PIPE) for _ in range(2)]
    first, second = (each.communicate()[0] for each in both)
    assert first == second
    assert [each.returncode for each in both] == [0, 0]


def test_users_text_stays_text():
    write("=a.c", '#include <stdio.h>\nint main() { puts("<script>x()</script>[bold]"); }')
    (row,) = rows("run =a.c --no-perf --out out -- '@SUM(1)' '$(touch ran)'")
    assert row["target"] == "'=a.c"
    assert not Path("ran").exists()
    page = in_browser("out/report.html")
    assert "<script>x" not in page
    assert "&lt;script&gt;x()" in page


def test_the_page_prints(open_page):
    profile("run aes --bytes 64 --no-perf --out out")
    assert open_page("out/report.html").pdf().startswith(b"%PDF")


def test_list_and_doctor():
    listed = profile("list").stdout
    assert all(name in listed for name in ("bitserial", "ttable", "avx2", "two-line", "host"))
    assert re.search(r"ok +a trial run", profile("doctor").stdout)
    broken = profile("doctor", env=path_without("nasm"), status=2).stdout
    assert re.search(r"BROKEN +nasm .*sudo apt install nasm", broken)


def test_help_imports_nothing_heavy():
    code = "import sys, missrate.cli.main; print(*sys.modules)"
    loaded = run(Path(PROFILE).with_name("python"), "-c", code).decode().split()
    assert not {"numpy", "pydantic", "rich"} & set(loaded)


def test_the_same_counts_give_the_same_charts():
    for out, env in (("first", None), ("second", {"PYTHONHASHSEED": "1"})):
        profile(f"run salsa20 --impl naive,scalar --bytes 64 --no-perf --out {out}", env=env)
    for pattern in ("*.svg", "*.pdf"):
        first, second = (min(Path(out, "figures").glob(pattern)) for out in ("first", "second"))
        assert first.read_bytes() == second.read_bytes()
