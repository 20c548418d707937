"""Trace files as targets, and --save-trace."""

import bz2
import gzip
import itertools
import lzma
import random
import subprocess
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cache_model import Cache
from made_traces import READ, WRITE, geometry
from missrate.model.geometry import Policy
from missrate.model.machine import Machine
from missrate.tools.tracer import build
from missrate.tools.tracer.plan import Plan
from support import PROFILE, example, measured, path_without, profile, refused, result, rows, write

LINES = {
    "din": lambda kind, address: f"{kind} {address:x}",
    "lackey": lambda kind, address: f" {'LS'[kind]} {address:08x},1",
    "rw": lambda kind, address: f"{'rw'[kind]} {address:x}",
    "addresses": lambda kind, address: f"{address:x}",
}
CACHE = "--D1 256,2,16"


def drawn(length=400, high=0xABC000):
    draw = random.Random(length)
    return [(draw.choice([READ, WRITE]), high + draw.randrange(1024)) for _ in range(length)]


def as_text(accesses, name="rw"):
    return "".join(LINES[name](*each) + "\n" for each in accesses)


def due(accesses, shape=None):
    cache = Cache(shape or geometry(8, 2, 16), Policy())
    return sum(bool(cache.access(kind, address, 1)) for kind, address in accesses)


def misses(counts):
    return int(counts["D1mr"]) + int(counts["D1mw"])


@pytest.mark.parametrize("name", LINES)
def test_each_format_is_known_by_its_lines(name):
    found = measured(f"{write('trace', as_text(drawn(), name))} {CACHE}")
    assert (found["trace"], misses(found["counts"])) == (name, due(drawn()))
    assert not {"Ir", "I1mr", "Bc", "Bcm"} & set(found["counts"])


@pytest.mark.parametrize(
    "change",
    [
        str.upper,
        lambda text: text.replace(" ", " 0x"),
        lambda text: text.replace(" ", "\t\t"),
        lambda text: text.replace(" ", ";"),
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "# a title\n\n" + text.replace("\n", "  // why\n\n").rstrip(),
    ],
)
def test_how_it_was_typed_changes_nothing(change):
    Path("trace").write_text(change(as_text(drawn(9000))), newline="")
    assert misses(measured(f"trace {CACHE}")["counts"]) == due(drawn(9000))


@pytest.mark.parametrize("pack", [bytes, gzip.compress, bz2.compress, lzma.compress])
def test_compressed_or_on_standard_input_without_valgrind_or_nasm(pack):
    Path("trace.bin").write_bytes(pack(as_text(drawn()).encode()))
    assert misses(measured(f"trace.bin {CACHE}")["counts"]) == due(drawn())
    argv = [PROFILE, "run", "-", *CACHE.split(), "--D1", "64,1,16", "--format", "csv"]
    env = path_without("valgrind", "valgrind.bin", "nasm") | {
        "XDG_CACHE_HOME": str(build.simulator().parents[3])
    }
    done = subprocess.run(
        argv, input=Path("trace.bin").read_bytes(), capture_output=True, env=env, check=True
    )
    assert done.stdout.count(b"standard input,") == 2


def test_cache_labs_modify_is_a_read_and_then_a_write():
    write("trace", "==7== Lackey\nI  0400d7d4,8\n L 10,1\n M 20,1\n L 22,1\n S 18,1\n L 110,1\n")
    counts = measured("trace --D1 256,1,16")["counts"]
    events = ("Ir", "Dr", "Dw", "D1mr", "D1mw", "evictions", "writebacks")
    assert [counts[event] for event in events] == [1, 4, 2, 3, 0, 1, 1]


def test_dineros_accesses_are_aligned_and_the_rest_of_a_line_is_ignored():
    write("trace", "2 400000 main\n0 1f an int\n1 1c\n0 20\n")
    counts = measured("trace --D1 64,1,32")["counts"]
    assert [counts[event] for event in ("Ir", "D1mr", "D1mw")] == [1, 2, 0]


def test_a_sweep_and_an_explanation_of_addresses_of_64_bits():
    accesses = [
        each for high in (0, 1 << 48, 0xFFFF << 48, 2**64 - 1024) for each in drawn(300, high)
    ]
    random.Random(1).shuffle(accesses)
    write("trace", as_text(accesses))
    found = {
        (int(row["D1_size"]), int(row["D1_assoc"]), int(row["D1_line"])): misses(row)
        for row in rows("sweep trace --size 256,4K --assoc 1,4 --line 16,64")
    }
    assert found == {
        (size, ways, line): due(accesses, geometry(size // ways // line, ways, line))
        for size, ways, line in itertools.product((256, 4096), (1, 4), (16, 64))
    }
    counts = measured(f"trace {CACHE} --explain")["counts"]
    assert counts["cold"] == len({address // 16 for _, address in accesses})


@pytest.mark.parametrize(
    "text, options, said",
    [
        ("r 10\n\nw 20\nx 30\n", "", "line 4: `x 30` is not of the format rw"),
        ("r 10\n" * 60_000 + "r\n", "", "line 60001: `r`"),
        ("r 10\r\n" * 60_000 + "r 1g\r\n", "", "line 60001: `r 1g`"),
        ("r 10\n", "--trace din", "line 1: `r 10` is not of the format din"),
        ("r 10000000000000000\n", "--trace rw", "line 1"),
        (" L ffffffffffffffff,8\n", "--trace lackey", "line 1"),
        (" L 10,0\n", "--trace lackey", "line 1"),
        ("r " + "0" * 70_000, "", "longer than the limit"),
        ("# nothing\n", "", "holds no accesses"),
        ("", "--trace din", "holds no accesses"),
        ("# a long preface\n" * 20_000 + "r 10\n", "", "Say which with --trace"),
        ("Dear reader\n", "", "not a Linux executable, a source file or a trace"),
        ("r 10\n", "--function f", "no names"),
        ("r 10\n", "--opt O0", "takes no --opt"),
        ("r 10\n", "--engine cachegrind", "cannot do trace files"),
    ],
    ids=range(15),
)
def test_a_bad_trace_is_named_by_its_line(text, options, said):
    Path("trace").write_text(text, newline="")
    assert said in refused(f"run trace {options}")


def test_a_compressed_trace_that_is_cut_short_gives_no_counts():
    Path("trace.gz").write_bytes(gzip.compress(as_text(drawn(90_000)).encode())[:-50])
    assert "damaged or cut short" in refused("run trace.gz")


@settings(max_examples=150)
@given(
    st.sampled_from(list(LINES)),
    st.lists(st.sampled_from([*"012rwLSMI ,\t\r\n#/x=-;f", "ffffffff", "\xff"])),
)
def test_any_text_is_read_or_refused(name, pieces):
    argv = [build.simulator(), *Plan(Machine(), source=name).simulator_words()]
    done = subprocess.run(argv, input="".join(pieces).encode("latin-1"), capture_output=True)
    assert done.returncode == 0 or (done.returncode, done.stderr[:15]) == (2, b"simulate: line ")


def test_a_saved_trace_gives_its_runs_misses():
    caches = "--D1 512,2,32 --I1 256,1,32 --LL 4K,2,64"
    original = result(f"run aes --bytes 256 --no-perf {caches} --save-trace aes.trace.gz")
    (first,), again = original["measurements"], measured(f"aes.trace.gz {caches}")["counts"]
    same = ("Ir", "I1mr", "ILmr", "Dr", "D1mr", "DLmr", "D1mw", "DLmw", "evictions", "writebacks")
    assert [again[event] for event in same] == [first["counts"][event] for event in same]
    assert again["Dw"] == first["counts"]["Dw"] + first["saved_trace"]["modifies"]


@pytest.mark.parametrize("name", LINES)
def test_a_saved_trace_honours_function_and_only(name):
    example("transpose.c")
    focus = "--opt O0 --function transpose --only A,B"
    profile(f"run transpose.c --no-perf {focus} --trace {name} --save-trace saved -- 32 32 8")
    found = measured("saved --D1 1K,1,32")
    assert found["trace"] == name
    assert (found["counts"]["Dr"] + found["counts"]["Dw"], misses(found["counts"])) == (2048, 340)


def test_a_trace_is_never_saved_over_an_input_or_from_a_run_that_fails():
    write("trace", "r 10\n")
    assert "would be overwritten" in refused("run trace --save-trace trace")
    assert "holds one run" in refused("run aes --impl all --save-trace saved")
    assert "is a program" in refused("run aes --trace din")
    refused("run false --save-trace saved", status=1)
    assert sorted(path.name for path in Path().iterdir()) == ["trace"]


def test_addresses_that_could_be_decimal_get_a_note():
    digits, marked = write("decimal", "3\n180\n43"), write("hex", "3\n0x180")
    assert "read as hexadecimal" in profile(f"run {digits}").stdout
    assert "read as hexadecimal" not in profile(f"run {marked}").stdout
