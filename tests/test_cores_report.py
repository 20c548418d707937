"""The report on several cores. Every expected count and offset is worked out by hand."""

import csv
import json
import subprocess

import pytest

import missrate
from missrate.report.document import ByteMap, charts_in
from missrate.report.formats.pictures import draw
from missrate.targets.data_types import open_variables
from missrate.targets.symbols import read_symbols
from support import profile

THREADS = """
int main(void) {
    pthread_t t[N];
    for (long k = 0; k < N; k++) pthread_create(t + k, 0, work, (void *)k);
    for (int k = 0; k < N; k++) pthread_join(t[k], 0);
    return 0;
}
"""


def run(folder, data, step, options="--cores 4", threads=2):
    """The loop is on line 3."""
    loop = f"void *work(void *p) {{ long k = (long)p; for (int i = 0; i < 2000; i++) {{ {step}; }}"
    source = f"#include <pthread.h>\n{data}\n{loop} return 0; }}\n#define N {threads}{THREADS}"
    (folder / "t.c").write_text(source)
    return profile(f"run t.c --no-perf --out out {options}", cwd=folder).stdout


def counters(pad):
    return f"_Alignas(64) struct {{ volatile long v; char pad[{pad}]; }} c[4];"


def test_false_sharing_leads_with_its_fields_bytes_and_source_line(tmp_path):
    printed = run(tmp_path, counters(8), "c[k].v++", "--cores 4 --explain")
    assert printed.index("False sharing in c causes") < printed.index("False sharing in c,")
    assert "core 1  " + "W" * 8 + "." * 56 in printed
    assert "core 2  " + "." * 16 + "W" * 8 + "." * 40 in printed
    assert "t.c:3 in work" in printed
    assert "latencies are assumed" in printed
    stored = json.loads((tmp_path / "out/result.json").read_text())
    line = stored["measurements"][0]["multicore"]["lines"][0]
    assert [tuple(part.values()) for part in line["parts"][:3]] == [
        ("c[0].v", 0, 8),
        ("c[0].pad[0..7]", 8, 8),
        ("c[1].v", 16, 8),
    ]
    assert {user["file"] for user in line["users"]} == {"t.c"}
    assert list((tmp_path / "out/figures").glob("*each-core-s-work*.svg"))


def test_starting_threads_is_no_contention(tmp_path):
    printed = run(tmp_path, counters(56), "c[k].v++", threads=4)
    assert "No line is contended" in printed
    assert "Contended lines" not in printed


@pytest.mark.parametrize(
    ("data", "step", "verdict"),
    [
        ("_Alignas(64) _Atomic long n;", "n++", "padding cannot help"),
        (
            "_Alignas(64) struct { pthread_mutex_t m; long n; } s;",
            "pthread_mutex_lock(&s.m); s.n++; pthread_mutex_unlock(&s.m)",
            "so padding",
        ),
    ],
)
def test_padding_is_not_prescribed_for_data_that_is_really_shared(tmp_path, data, step, verdict):
    printed = run(tmp_path, data, step)
    assert verdict in printed
    assert "a line of its own" not in printed


@pytest.fixture
def ping_pong(tmp_path):
    """Three writes each, in turn. All but a core's first are false sharing."""
    (tmp_path / "trace.txt").write_text("0 w 1000\n1 w 1008\n" * 3)
    return tmp_path / "trace.txt"


def test_cores_csv_has_a_row_a_core_and_goes_with_its_result(ping_pong, tmp_path):
    printed = profile("run trace.txt --out out", cwd=tmp_path).stdout
    assert "4 false sharing and 0 true, after 5 invalidations" in printed
    rows = list(csv.DictReader((tmp_path / "out/cores.csv").read_text().splitlines()))
    columns = ["core", "Dr", "D1mr", "Dw", "D1mw", "invalidations", "upgrades", "false_sharing"]
    assert [[int(row[name]) for name in columns] for row in rows] == [
        [0, 0, 0, 3, 3, 3, 0, 2],
        [1, 0, 0, 3, 3, 2, 0, 2],
    ]
    (tmp_path / "plain.txt").write_text("r 1000\n")
    profile("run plain.txt --out out", cwd=tmp_path)
    assert not (tmp_path / "out/cores.csv").exists()


def test_the_library_tells_the_cores_of_several_runs_apart(ping_pong):
    rows = missrate.run(ping_pong, protocol=["msi", "moesi"]).tables["cores"]
    found = [(row["protocol"], row["core"]) for row in rows]
    assert found == [("msi", 0), ("msi", 1), ("moesi", 0), ("moesi", 1)]


def test_speed_up_is_the_ratio_of_the_runs_lengths(tmp_path):
    printed = run(tmp_path, counters(56), "c[k].v++", "--cores 1,2")
    one, two = csv.DictReader((tmp_path / "out/result.csv").read_text().splitlines())
    ratio = float(one["modelled_cycles"]) / float(two["modelled_cycles"])
    assert f" {ratio:.2f} " in printed.partition("Speed-up over 1 core")[2].partition("The bus")[0]
    (chart,) = (tmp_path / "out/figures").glob("*speed-up*.svg")
    assert ">ideal<" in chart.read_text()


def test_a_long_line_of_many_cores_is_folded_and_names_each_use(tmp_path):
    writes = "".join(f"{core} w {0x1000 + 8 * core:x}\n" for core in range(64))
    (tmp_path / "trace.txt").write_text(writes * 3)
    shape = "32K,8,512"
    report = missrate.run(tmp_path / "trace.txt", I1=shape, D1=shape, LL="8M,16,512")
    (figure,) = (each for each in charts_in(report.page.sections) if isinstance(each, ByteMap))
    assert [len(band.rows) for band in figure.bands] == [8] * 8
    assert draw(figure)["svg"].count(b">W<") == 64


TYPES = """
typedef struct { char tag; unsigned a : 3, b : 9; union { int i; float f; } u; short m[2][2]; } S;
volatile S table[3];
long *inner(void) { { static long kept[2]; return kept; } }
int main(void) { return table[1].tag + (int)*inner(); }
"""
CLASSES = """
#include <atomic>
struct Base { int id; static int all; };
namespace space { class Counter : public Base { public: std::atomic<long> n; }; Counter one; }
int main() { return ++space::one.n; }
"""


def pieces(folder, source, command, name, low, high):
    (folder / "t.c").write_text(source)
    subprocess.run([*command.split(), "t.c", "-o", "t"], cwd=folder, check=True)
    (symbol,) = (each for each in read_symbols(folder / "t")[1] if name in each.name)
    with open_variables(folder / "t") as variables:
        variable = variables.of(symbol)
    return [(p.name, p.low, p.high) for p in variable.type.pieces(variable.name, 0, low, high)]


@pytest.mark.parametrize("flags", ["-gdwarf-5 -pie -fPIE", "-gdwarf-2 -no-pie", "-gdwarf-4 -gz"])
def test_fields_and_elements_are_found_at_their_offsets(tmp_path, flags):
    assert pieces(tmp_path, TYPES, f"gcc {flags}", "table", 16, 30) == [
        ("table[1].tag", 16, 17),
        ("table[1].a", 17, 18),
        ("table[1].b", 17, 19),
        ("table[1].u", 20, 24),
        ("table[1].m[0][0]", 24, 26),
        ("table[1].m[0][1]", 26, 28),
        ("table[1].m[1][0]", 28, 30),
    ]


def test_static_locals_classes_and_programs_without_types_are_named(tmp_path):
    assert pieces(tmp_path, TYPES, "gcc -g", "kept", 8, 64) == [("kept[1]", 8, 16)]
    assert pieces(tmp_path, TYPES, "gcc", "table", 16, 30) == [("table", 0, 48)]
    found = pieces(tmp_path, CLASSES, "g++ -g", "5space3one", 0, 64)
    assert found == [("one.id", 0, 4), ("one.n", 8, 16)]


def test_a_sweep_does_not_prescribe_a_larger_cache_for_coherence_misses(ping_pong, tmp_path):
    printed = profile("sweep trace.txt --size 1K,4K --assoc 2 --line 64", cwd=tmp_path).stdout
    assert "66.67% or more of the misses are coherence misses" in printed
