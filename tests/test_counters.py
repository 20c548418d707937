"""What perf's events are called and what they mean, in live runs, imports and stored results."""

import json
import os
from pathlib import Path

import pytest

from missrate.model.result import Measurement
from missrate.report.sections import native
from missrate.tools import perf
from missrate.tools.perf_file import Reading
from support import example, profile, rows, write

# A recent perf on a processor with two kinds of core.
HYBRID_PERF = """
    #!/bin/sh
    [ "$1" = --version ] && { echo "perf version 6.16"; exit; }
    out=$5 events=$7; shift 7; [ "$1" = -- ] && shift
    "$@"
    for event in $(echo "$events" | sed 's/:u//g; s/,/ /g'); do
      case $event in
        task-clock) echo "12500000;;task-clock:u;12500000;100.00;;" ;;
        LLC-loads) echo "<not supported>;;cpu_atom/$event/u;0;100.00;;"
                   echo "70;;cpu_core/$event/u;1250000;10.00;;" ;;
        *) echo "800;;cpu_core/$event/u;1250000;10.00;;"
           echo "300;;cpu_atom/$event/u;11250000;90.00;;" ;;
      esac
    done >"$out"
"""


def test_the_kind_of_core_that_ran_most_stands_for_the_processor():
    write("bin/perf", HYBRID_PERF).chmod(0o755)
    path = {"PATH": f"{Path('bin').absolute()}:{os.environ['PATH']}"}
    (row,) = rows(f"run {example('counted.asm')} --repeat 2 --out out", env=path)
    assert (row["perf_cycles"], row["perf_cpu_core/cycles"]) == ("300", "800")
    assert (row["kind_of_core"], row["perf_task-clock"]) == ("cpu_atom", "12.5")
    assert row["perf_LLC-loads"] == ""
    assert "perf_cycles from 90% of the time" in row["estimated_counters"]
    assert "task-clock" not in row["estimated_counters"]
    page = Path("out/report.html").read_text()
    assert "300 (on cpu_atom; estimate, counted 90%" in page
    assert "a cycle (cpu_atom)" in page and "a cycle (cpu_core)" not in page
    assert "Passed" in profile("compare out out --fail-above perf_cycles=1%").stdout


def test_one_stray_run_does_not_choose_the_kind_of_core():
    runs = [Reading("cpu_core/cycles", 5, "", share) for share in (100, 100, 100, 1)]
    counters = perf.gather([*runs, Reading("cpu_atom/cycles", 9, "", 99)])
    assert counters["cycles"].core == "cpu_core"


@pytest.mark.parametrize(
    "name", ["cpu-cycles", "CPU-CYCLES", "cpu/cycles/", "cpu_core/cpu-cycles/"]
)
def test_cycles_by_any_name_give_ipc_and_pass_a_gate(name):
    write("new.csv", f"2000;;{name};10;100.00;;\n3000;;instructions;10;100.00;;\n")
    write("old.csv", "1000;;cycles;10;100.00;;\n")
    (row,) = rows("report new.csv --out out")
    assert row["perf_cycles"] == row[f"perf_{name.rstrip('/')}"] == "2000"
    assert Path("out/report.html").read_text().count(">1.50<") == 1
    gate = profile("compare old.csv new.csv --fail-above perf_cycles=5%", status=1)
    assert "from 1,000 to 2,000" in gate.stdout


def test_an_earlier_release_s_counters_are_understood():
    counters = {"task-clock": {"samples": [2500000]}, "cpu-cycles": {"samples": [7]}}
    stored = {"kind": "run", "title": "a", "measurements": [{"target": "a", "perf": counters}]}
    write("result.json", json.dumps(stored))
    (row,) = rows("report result.json")
    assert (row["perf_task-clock"], row["perf_cycles"], row["perf_cpu-cycles"]) == ("2.5", "7", "7")


@pytest.mark.parametrize(
    ("vendor", "title", "loads"),
    [
        ("Intel", "L1 fills per load", "100"),
        ("AMD", "L1 fills per access", "900"),
        ("", "L1 fills per load (Intel) or access (AMD)", "-"),
    ],
)
def test_cache_events_stand_beside_what_they_count(vendor, title, loads):
    counted = {"L1-dcache-loads": 100, "L1-dcache-load-misses": 125, "LLC-loads": 3}
    measurement = Measurement(
        target="stores",
        counts={"Dr": 100, "Dw": 800, "D1mr": 20, "D1mw": 100},
        perf=perf.gather([Reading(*pair) for pair in counted.items()], vendor),
    )
    (card,) = native.rate_cards(measurement)[0].cards
    assert (card.title, card.value) == (title, "1.25")
    table = native.native_section(measurement).blocks[0]
    assert [row[1] for row in table.rows] == [loads, "120", "-"]
