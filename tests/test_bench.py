"""`profile bench`. Speed is for `make bench`; here, that its figures are what they claim to be."""

import random
from pathlib import Path
from statistics import median

import pytest
from hypothesis import given
from hypothesis import strategies as st

from missrate.analysis import statistics
from missrate.experiment.bench import BenchRequest, bench
from missrate.experiment.executor import Executor
from missrate.host import probe
from missrate.model.errors import InputError, TargetError
from missrate.model.result import Counter, Result
from missrate.report import folder
from missrate.report.pages import bench_page
from missrate.targets import catalogue, kernel_build, kernels
from missrate.targets.request import TargetRequest
from missrate.tools import timer
from support import in_browser, profile, refused, result, rows


def runnable(kernel):
    return [name for name, impl in catalogue.load_kernel(kernel).impl.items() if not impl.lacking()]


@pytest.mark.parametrize(
    "line, peers, column",
    [
        ("aes --bytes 100 --mode all --op all", ["openssl"], "cycles_per_byte"),
        ("salsa20 --bytes 1500 --rounds 20,8", ["libsodium"], "cycles_per_byte"),
        ("rsa --bits 192", ["openssl", "gmp"], "cycles_per_op"),
    ],
)
def test_every_rung_and_peer_gives_the_right_answer_and_a_time(line, peers, column):
    found = rows(f"bench {line} --peers --samples 7")
    assert list(dict.fromkeys(row["impl"] for row in found)) == runnable(line.split()[0]) + peers
    for row in found:
        assert 0 < float(row["ci95_low"]) <= float(row[column]) <= float(row["ci95_high"])


def test_parts_are_timed_apart_and_the_page_says_what_a_tick_is():
    line = "bench salsa20 --part core,setup,message --bytes 64..256 --samples 7 --out out"
    units = {m["parameters"]["part"]: m["timing"]["unit"] for m in result(line)["measurements"]}
    assert units == {"core": "byte", "setup": "op", "message": "byte"}
    page = in_browser("out/report.html")
    assert "not core cycles" in page and "Cycles per byte against bytes" in page
    assert ("virtual machine: other" in page) == ("hypervisor" in probe.cpu_features())


@pytest.mark.skipif(probe.core_count() < 2, reason="one core")
@pytest.mark.parametrize("line", [f"aes --mode all --op all --iv {'f' * 31}e", "salsa20"])
def test_threads_that_share_a_message_give_the_same_answer(line):
    found = rows(f"bench {line} --threads 1,2 --bytes 16,1000 --samples 7")
    assert {row["threads"] for row in found} == {"1", "2"}


def test_a_wrong_answer_is_an_error(monkeypatch):
    wrong = kernel_build.build_library("salsa20", "scalar", "O2")
    monkeypatch.setattr(kernels, "build_library", lambda *_: wrong)
    with pytest.raises(TargetError, match="Wrong answer"):
        bench(BenchRequest(TargetRequest(("aes",), impl="ttable"), samples=7), Executor())


def test_the_overhead_is_subtracted_and_a_counter_that_paused_is_dropped():
    race = timer.parse(
        "version \nsample -1 1 30 900 500 200\nsample 0 10 1030 1900 1500 3200\n"
        "sample 0 10 2030 2900 -1 -1\nclock 1 5000 2000\n",
        "",
    )
    (samples,) = race.samples
    assert samples.ticks == [100, 200] and race.ticks_per_second == 2.5e9
    assert samples.counters == {"task-clock": [100, 200], "cycles": [100], "instructions": [300]}


def test_true_cycles_and_ipc_are_shown_where_there_are_counters():
    timed = Result.model_validate(result("bench aes --impl ttable --bytes 100 --samples 7"))
    counters = {"cycles": Counter(samples=[725]), "instructions": Counter(samples=[2175])}
    timed.measurements[0].perf = counters
    folder.write_page(Path("page.html"), bench_page.bench_page(timed))
    assert "<td>7.25</td><td>3.00</td>" in Path("page.html").read_text()


@pytest.mark.parametrize(
    "count, ranks", [(7, (1, 7)), (10, (2, 9)), (20, (6, 15)), (100, (40, 61))]
)
def test_the_interval_has_the_ranks_of_the_sign_tests_table(count, ranks):
    samples = random.Random(1).sample(range(1, count + 1), count)
    assert statistics.median_interval(samples) == ranks


@given(st.lists(st.floats(1, 1e9), min_size=7, max_size=200))
def test_the_interval_holds_the_median(samples):
    low, high = statistics.median_interval(samples)
    assert low <= median(samples) <= high


def test_unstable_samples_are_told_from_steady_ones_with_an_outlier():
    assert not statistics.is_unstable([100, 101] * 20 + [900])
    assert statistics.is_unstable([100, 130] * 20)


def test_a_missing_cpu_feature_or_valgrind_support_is_explained(monkeypatch):
    assert "only be timed" in refused("run salsa20 --impl avx512")
    assert "avx512" in profile("run salsa20 --impl all --bytes 64 --no-perf").stdout
    monkeypatch.setattr(probe, "cpu_features", lambda: {"avx2", "bmi2"})
    with pytest.raises(InputError, match="mulx needs adx, which this processor lacks"):
        bench(BenchRequest(TargetRequest(("rsa",), impl="mulx")), Executor())


@pytest.mark.parametrize(
    "line, words",
    [
        ("bench mine.c", "one of the kernels"),
        ("bench aes --part core", "Only salsa20"),
        ("bench aes --bytes 0", "empty message"),
        ("bench aes --threads 999", "one a core"),
        ("bench aes --impl ttable --cpu 1000", "cannot pin"),
    ],
)
def test_bad_requests(line, words):
    assert words in refused(line)
