"""Modelled cycles, against counts worked out by hand, and the pipeline view."""

import re
from pathlib import Path

import pytest

from support import example, measured, path_without, profile, refused, rows, write

# counted.asm: 4,007 instructions in one line of code; 1,002 accesses to 125 lines of the array
# and one of the stack. Seven new histories, two turns of one counter and the exit mispredict.
FETCHES, ACCESSES, DATA_MISSES, MISPREDICTS = 4007, 1002, 126, 10

LATENCIES = """
    [timing]
    clock_mhz = 500
    instruction = 1
    I1 = 2
    D1 = 3
    LL = 17
    memory = 101
    mispredict = 13
"""


def modelled(line):
    (row,) = rows(f"run --no-perf --out out {line}")
    return row


def test_cycles_time_and_access_time_by_hand():
    example("counted.asm")
    write("slow.toml", LATENCIES)
    row = modelled("counted.asm --machine slow.toml")
    cycles = FETCHES * (1 + 2) + ACCESSES * 3 + (DATA_MISSES + 1) * (17 + 101) + MISPREDICTS * 13
    assert int(row["modelled_cycles"]) == cycles
    assert float(row["modelled_microseconds"]) == pytest.approx(cycles / 500)
    assert float(row["modelled_amat"]) == pytest.approx(3 + DATA_MISSES * 118 / ACCESSES)
    page = Path("out/report.html").read_text()
    assert "cycles = Ir x 1 + Ir x 2 + (Dr + Dw) x 3 + " in page
    assert re.search(r"Timing model <span[^>]*>modelled", page)
    assert list(Path("out/figures").glob("*where-the-cycles-go.pdf"))


def test_a_miss_that_the_last_level_holds_does_not_wait_for_memory():
    example("counted.asm")
    write("slow.toml", LATENCIES)
    row = modelled("counted.asm --machine slow.toml --D1 64,2,32")
    # Lines half as long, and the return address is evicted before `ret` reads it.
    misses = 250 + 2
    assert float(row["modelled_amat"]) == pytest.approx(
        3 + (misses * 17 + DATA_MISSES * 101) / ACCESSES
    )


def test_without_caches_every_access_waits_and_none_misses():
    example("counted.asm")
    row = modelled("counted.asm --machine no-cache")
    assert int(row["modelled_cycles"]) == FETCHES + (FETCHES + ACCESSES) * 53
    assert (row["modelled_amat"], row["D1mr"], row["D1_size"]) == ("53", "", "")
    assert "no caches" in row["missing"]
    assert "no caches" in refused("run counted.asm --machine no-cache --D1 64,2,32")
    assert measured("counted.asm --machine no-cache --explain")["explanation"] is None
    assert "no caches" in refused("sweep counted.asm --machine no-cache")


def test_the_machines_that_ship():
    example("counted.asm")
    two_level, e600, plain = rows("run counted.asm --no-perf --machine two-level,e600,default")
    assert int(two_level["modelled_cycles"]) == (
        FETCHES * 3 + ACCESSES * 2 + (DATA_MISSES + 1) * (20 + 53)
    )
    assert (two_level["I1_size"], two_level["D1_size"], two_level["LL_size"]) == (
        "16384",
        "65536",
        "262144",
    )
    assert float(e600["modelled_microseconds"]) == pytest.approx(int(e600["modelled_cycles"]) / 800)
    assert (e600["D1_line"], e600["LL_size"]) == ("32", "1048576")
    assert plain["modelled_cycles"] == ""


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("clock_mhz = 0\nmemory = 1", "clock_mhz"),
        ("clock_mhz = 1\nmemory = -1", "memory"),
        ("clock_mhz = 1\nmemory = inf", "memory"),
        ("clock_mhz = 1\nmemory = 1e308", "memory"),
        ("clock_mhz = 1e-320\nmemory = 1", "clock_mhz"),
        ("memory = 50", "clock_mhz"),
        ("clock_mhz = 1\nmemory = 1\nmispredcit = 3", "mispredict"),
    ],
)
def test_impossible_latencies(table, cause):
    write("odd.toml", f"[timing]\n{table}\n")
    assert cause in refused("run aes --machine odd.toml")


def loop_of(body):
    return write(
        "loop.asm",
        f"""
        global _start
        _start: mov ecx, 10
        warm:   dec ecx
                jnz warm
                mov ecx, 5000
        hot:    {body}
                dec ecx
                jnz hot
                mov eax, 60
                xor edi, edi
                syscall
        """,
    )


def test_a_chain_of_multiplications_runs_at_their_latency():
    # Intel's figures for Skylake: imul has a latency of 3, and only port 1 runs it.
    loop_of("imul rax, rax\n        imul rax, rax")
    pipeline = measured("loop.asm --pipeline --out out")["pipeline"]
    assert pipeline["instructions"] == 4
    assert pipeline["share"] == pytest.approx(4 * 5000 / (4 * 5000 + 25))
    assert pipeline["cycles"] == pytest.approx(6, abs=0.02)
    assert pipeline["pressure"]["SKLPort1"] == pytest.approx(2, abs=0.02)
    first, second = (step["stages"] for step in pipeline["steps"][:2])
    assert second.index("E") - first.index("E") == 3
    page = Path("out/report.html").read_text()
    assert "imul rax, rax" in page
    assert "set by dependences" in page


def test_independent_multiplications_run_at_their_port_s_pace():
    loop_of("\n        ".join(f"imul r{n}, rax, 3" for n in range(8, 13)))
    printed = profile("run loop.asm --no-perf --pipeline").stdout
    assert re.search(r"an iteration takes 5\.0\d cycles", printed)
    assert "sets the pace" in printed


def test_a_long_loop_s_diagram_says_what_it_leaves_out():
    loop_of("times 200 add rax, rbx")
    profile("run loop.asm --no-perf --pipeline --out out")
    assert re.search(r"first \d+ of its 202 instructions", Path("out/report.html").read_text())


def test_the_hottest_loop_of_a_kernel_is_its_inner_one():
    pipeline = measured("matmul --pipeline")["pipeline"]
    assert "matmul_loops.c" in pipeline["place"]
    assert pipeline["share"] > 0.9
    assert any("mulsd" in step["instruction"] for step in pipeline["steps"])


def test_a_pipeline_that_cannot_be_drawn_says_why():
    write("straight.asm", "global _start\n_start: mov eax, 60\nxor edi, edi\nsyscall\n")
    assert "no loop" in profile("run straight.asm --no-perf --pipeline").stdout
    assert "no processor z80" in refused("run matmul --n 8 --pipeline-cpu z80")
    without = path_without("llvm-mca")
    assert "llvm" in refused("run matmul --n 8 --pipeline", env=without)
    assert re.search(r"llvm-mca.*\n?.*install", profile("doctor", env=without).stdout)


def test_the_look_up_kernel_makes_ten_reads_a_pass():
    empty, *others = rows("run lookups --impl all --no-perf")
    # The remainder is the registers that the function saves.
    assert [(int(row["Dr"]) - int(empty["Dr"])) // 2048 for row in others] == [10] * 3


def test_cold_tables_miss_once_a_line():
    warm, cold = rows("run lookups --tables warm,cold --only A --no-perf")
    assert int(cold["D1mr"]) == 10 * 1024 // 64
    assert int(warm["Dr"]) - int(cold["Dr"]) == 10 * 1024 // 32


def test_loop_orders_miss_as_the_textbook_says():
    # Eight doubles a line, and a cache far smaller than a row's worth of lines.
    due = {"ijk": 1 + 1 / 8, "kij": 2 / 8, "jki": 2}
    found = rows("run matmul --impl ijk,kij,jki --n 104 --D1 512,8,64 --no-perf")
    misses = {row["impl"]: (int(row["D1mr"]) + int(row["D1mw"])) / 104**3 for row in found}
    assert misses == pytest.approx(due, rel=0.06)
