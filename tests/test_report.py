"""`profile report`: redrawing results, and reading cachegrind's and perf's own files."""

import json
import re
import shutil
from pathlib import Path

import pytest

from missrate.experiment import saved
from missrate.report.document import Listing
from missrate.report.sections import costs
from support import (
    EVENTS,
    ROOT,
    example,
    in_browser,
    profile,
    refused,
    result,
    rows,
    run,
    write,
)


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("run matmul --n 8 --repeat 1 --explain --pipeline --machine e600", 0),
        ("sweep salsa20 --bytes 64 --size 64..256 --assoc 1,2 --line 32", 0),
        ("bench salsa20 --impl scalar --bytes 64 --samples 11", 0),
        ("leaks aes --bytes 16", 1),
        ("study lab.toml", 0),
        ("compare profile.out profile.out --fail-above Ir=0", 0),
        ("grade transpose class", 0),
    ],
    ids=lambda value: str(value).split()[0],
)
def test_a_saved_result_is_redrawn_the_same(line, status):
    write("lab.toml", 'target = "copy"\nshow = "misses"')
    write("profile.out", "cmd: a\nevents: Ir\nfl=a.c\nfn=f\n1 5\nsummary: 5\n")
    shutil.copytree(ROOT / "profiles/assignments/transpose/starter", "class/ada")
    profile(f"{line} --out first", status=status)
    profile("report first/result.json --out second", env={"PATH": "/nowhere"})
    drawn = [path for path in Path("second").rglob("*") if path.is_file()]
    assert {"report.html", "result.csv", "result.json"} <= {path.name for path in drawn}
    for path in drawn:
        assert path.read_bytes() == Path("first", *path.parts[1:]).read_bytes(), path


def test_redrawing_in_place_leaves_the_result_alone():
    profile("run copy --no-perf --out out")
    page = Path("out/report.html").read_text()
    Path("out/report.html").unlink()
    before = Path("out/result.json").stat()
    profile("report out --out out")
    assert Path("out/report.html").read_text() == page
    assert Path("out/result.json").stat().st_ino == before.st_ino


def test_a_result_that_cannot_be_drawn_says_why():
    profile("run copy --no-perf --out out")
    text = Path("out/result.json").read_text()
    for changed, cause in [
        ("\n".join(text.split("\n")[:9]), "line 9"),
        (text.replace('"schema": 1', '"schema": 2'), "later missrate"),
        (text.replace('"kind": "run"', '"kind": "sweep"'), "lacks parts"),
        (json.dumps(json.loads(text) | {"measurements": []}), "lacks parts"),
        ('{"name": "left-pad"}', "not a result"),
        ("", "not a result"),
    ]:
        write("odd.json", changed)
        assert cause in refused("report odd.json")
    assert "nothing.json" in refused("report nothing.json")


@pytest.fixture
def by_hand():
    """What users have today: their own build, under their own cachegrind command."""
    example("matmul.c")
    run("gcc", "-g", "-O1", "matmul.c", "-o", "matmul")
    caches = "--cache-sim=yes", "--branch-sim=yes", "--D1=1024,1,64"
    run("valgrind", "--tool=cachegrind", *caches, "--cachegrind-out-file=cg.out", "./matmul", 24)
    return Path("cg.out").read_text()


def test_cachegrind_s_own_file(by_hand):
    (row,) = rows("report cg.out --out out")
    assert [row[event] for event in EVENTS] == by_hand.split("summary:")[1].split()
    assert (row["D1_size"], row["D1_assoc"], row["D1_line"]) == ("1024", "1", "64")
    page = in_browser("out/report.html")
    assert "./matmul 24" in page
    assert re.search(r'class="code".*for', page)


def test_a_cut_or_edited_profile_names_the_line(by_hand):
    lines = by_hand.split("\n")
    write("cut.out", "\n".join(lines[:500]))
    assert "cut.out, line 500: the file is cut short" in refused("report cut.out")
    at = next(at for at, line in enumerate(lines) if line[:1].isdigit())
    write("commas.out", "\n".join([*lines[:at], "7 1,234", *lines[at + 1 :]]))
    assert f"line {at + 1}: '1,234'" in refused("report commas.out")
    write("short.out", by_hand.rstrip()[:-1])
    assert "do not add up" in refused("report short.out")


def test_the_oldest_and_the_newest_profiles():
    old = """
        desc: I1 cache: 65536 B, 64 B, 2-way associative
        desc: D1 cache: 8192 B, 64 B, direct-mapped
        desc: L2 cache: 262144 B, 64 B, 8-way associative
        cmd: old
        events: Ir I1mr I2mr Dr D1mr D2mr Dw D1mw D2mw
        fl=old.c
        fn=main
        1 90 2 1 . . . 10 4 3
        2 10 . . 30 6 5
        summary: 100 2 1 30 6 5 10 4 3
    """
    write("old.out", old)
    (row,) = rows("report old.out")
    assert [row[name] for name in ("DLmr", "DLmw", "LL_size", "Bc")] == ["5", "3", "262144", ""]
    assert "25.00%" in profile("report old.out").stdout
    write("new.out", "cmd: new\nevents: Ir\nfl=new.c\nfn=main\n1 7\nsummary: 7\n")
    (row,) = rows("report new.out")
    assert (row["Ir"], row["D1mr"], row["D1_size"]) == ("7", "", "")
    assert "--cache-sim=yes" in row["missing"]


def test_a_profile_brings_only_source_code_into_the_page():
    write("diary.txt", "private\n")
    write("cg.out", "cmd: <i>a</i>\nevents: Ir\nfl=diary.txt\nfn=<script>\n1 7\nsummary: 7\n")
    profile("report cg.out --out out")
    written = Path("out/report.html").read_text()
    assert "private" not in written + Path("out/result.json").read_text()
    assert written.count("<script>") == 1
    assert "&lt;script&gt;" in written


def test_a_large_profile_keeps_its_totals_and_its_costliest_line():
    body = "".join(f"fl={n}.c\nfn=f{n}\n" + "1 1\n2 1\n3 1\n" for n in range(30_000))
    write("big.out", f"cmd: a\nevents: Ir\n{body}fl=hot.c\nfn=hot\n9 500\nsummary: 90500\n")
    found = result("report big.out --out out")
    (only,) = found["measurements"]
    assert only["counts"] == {"Ir": 90500}
    assert {"file": "hot.c", "line": 9, "counts": {"Ir": 500}} in only["lines"]
    assert "totals are whole" in found["notes"][0]
    assert Path("out/report.html").stat().st_size < 1_000_000


@pytest.mark.parametrize("flags", [[], ["-x,"], ["-x;"], ["-j"], ["-r", "2"], ["-x,", "-r", "2"]])
def test_perf_s_own_file(flags, monkeypatch):
    monkeypatch.setenv("LC_ALL", "C")
    run("perf", "stat", *flags, "-e", "page-faults:u,task-clock:u", "-o", "perf.txt", "true")
    line = next(each for each in Path("perf.txt").read_text().split("\n") if "page-faults" in each)
    (row,) = rows("report perf.txt")
    assert row["perf_page-faults"] == re.search(r"\d+", line)[0]
    assert float(row["perf_task-clock"]) > 0
    assert row["Ir"] == ""


def test_a_profile_and_perf_s_output_make_one_report(by_hand):
    counted = """
        Performance counter stats for './matmul 24':
             4,000,000      branches
               100,000      branch-misses
           0.002000000 seconds time elapsed
    """
    write("perf.txt", counted)
    (row,) = rows("report cg.out perf.txt --out out")
    assert (row["perf_branches"], row["D1_size"]) == ("4000000", "1024")
    assert "2.50%" in Path("out/report.html").read_text()
    shutil.copy("cg.out", "again.out")
    assert [row["file"] for row in rows("report cg.out again.out")] == ["cg.out", "again.out"]


def test_the_costliest_line_is_one_of_the_function_that_is_named():
    header = "cmd: a\nevents: Dr D1mr DLmr Dw D1mw DLmw\n"
    body = "fl=a.c\nfn=spread\n3 90 30\n4 90 25\nfl=a.h\n7 90 5\nfn=single\n7 90 40 1\n"
    write("a.out", f"{header}{body}summary: 360 100 1\n")
    printed = profile("report a.out").stdout
    assert "60% of the D1 misses are in spread; a.c:3 alone has 30%" in printed


@pytest.mark.parametrize("has_source", [True, False])
def test_the_listing_adds_up_with_costs_that_have_no_line(has_source):
    if has_source:
        write("z.c", "int z;\n" * 12)
    body = "fl=z.c\nfn=main\n0 900 800\n40 10 7\n" + "".join(f"{n} 1 1\n" for n in range(1, 13))
    body += "fl=???\nfn=start\n0 50 20 1\n"
    write("z.out", f"cmd: z\nevents: Dr D1mr DLmr Dw D1mw DLmw\n{body}summary: 972 839 1\n")
    assert "z.c:0" not in profile("report z.out --out out").stdout
    loaded = saved.load(Path("z.out"))
    misses = {}
    for block in costs.source_section(loaded.measurements[0], loaded.sources).blocks:
        if isinstance(block, Listing):
            misses |= {
                line: int(cells[1].text)
                for line, cells in block.cells.items()
                if line in range(1, 13)
            }
        else:
            misses |= {row[0]: int(row[2].text) for row in block.rows}
    assert (misses["z.c, without a line"], misses["code without line numbers"]) == (800, 20)
    assert sum(misses.values()) == 839
