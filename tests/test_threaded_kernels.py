"""The kernels that start threads, and what studies say of cores and protocols."""

import html
import re
from pathlib import Path

import pytest

from missrate.host import probe
from missrate.model.errors import TargetError
from missrate.targets.kernels import kernel_variants
from missrate.targets.request import TargetRequest
from support import profile, refused, result, rows, write

INCREMENTS = 8192
COUNTED = f"--increments {INCREMENTS} --function kernel_run --no-perf"


def table_rows(page):
    found = re.findall(r"<tr>(.*?)</tr>", Path(page).read_text())
    cells = [re.findall(r"<t[dh][^>]*>(.*?)</t[dh]>", row) for row in found]
    return {html.unescape(row[0]): row[1:] for row in cells if row}


def words(printed):
    return " ".join(printed.split())


def test_each_kind_of_counter_shares_as_its_name_says():
    found = {row["impl"]: row for row in rows(f"run counters --impl all --cores 2 {COUNTED}")}
    false = {name: int(row["false_sharing"]) for name, row in found.items()}
    true = {name: int(row["true_sharing"]) for name, row in found.items()}
    # Two cores in step take the line from each other at nearly every increment. Starting and
    # joining a thread shares a few lines too.
    assert false.pop("packed") > INCREMENTS / 2 < true.pop("atomic")
    assert max(*false.values(), *true.values()) < 50


def test_the_threads_follow_the_cores_and_the_work_does_not():
    found = result(f"run counters --impl padded --cores 1,3 --workers per-core,5 {COUNTED}")
    assert [each["multicore"]["threads"] for each in found["measurements"]] == [1, 3, 5, 5]
    for each in found["measurements"]:
        writes = [cost["counts"]["Dw"] for cost in each["functions"] if cost["name"] == "count"]
        assert writes == [INCREMENTS]


@pytest.mark.parametrize("kernel", ["counters --increments 64", "aes-modes --bytes 16"])
def test_threads_without_cores_carry_a_caveat(kernel):
    one, two = result(f"run {kernel} --workers 1,2 --no-perf")["measurements"]
    assert one["caveats"] == []
    assert [each["kind"] for each in two["caveats"]] == ["threads"]


def test_both_modes_are_checked_there_and_back():
    request = TargetRequest(("aes-modes",), parameters={"bytes": [16]})
    job = kernel_variants("aes-modes", request)[0][0].job()
    cbc, back, ctr, again = (job.expected[at : at + 16] for at in range(0, 64, 16))
    assert back == again and len({cbc, ctr, back}) == 3
    with pytest.raises(TargetError):
        job.check(job.stdin[-64:])


def test_a_second_core_takes_ctr_and_leaves_cbc():
    alone, shared = result(
        "run aes-modes --bytes 1K --workers 1,2 --machine four-core --function kernel_run --no-perf"
    )["measurements"]
    assert alone["checked_against"] == shared["checked_against"] == "pycryptodome"
    cbc, ctr, *idle = (core["counts"]["Ir"] for core in shared["multicore"]["cores"])
    assert idle == [0, 0]
    for mode, instructions in (("cbc", cbc), ("ctr", ctr)):
        apart = rows(f"run aes --impl bytewise --mode {mode} --op all --bytes 1K --no-perf")
        assert instructions == pytest.approx(sum(int(row["Ir"]) for row in apart), rel=0.01)
    assert alone["counts"]["Ir"] == pytest.approx(cbc + ctr, rel=0.01)


@pytest.mark.parametrize(
    ("command", "advice"),
    [
        ("run counters --workers 0", "per-core or 1 to 64"),
        ("run counters --workers many", "per-core or 1 to 64"),
        ("run aes-modes --bytes 100", "--bytes 96"),
        ("bench counters --workers 2", "--threads"),
        ("bench counters --cpu 0", "Leave out --cpu"),
        ("bench aes-modes --threads 3", "1/2"),
    ],
)
def test_what_cannot_be_done_names_what_can(command, advice):
    assert advice in refused(command)


def test_a_study_of_cores_gives_speed_up_and_its_causes():
    write(
        "lab.toml",
        """
        target = "counters"
        increments = "32K"
        function = "kernel_run"
        impl = ["packed", "padded", "atomic"]
        cores = [4, 1, 2]
        """,
    )
    printed = words(profile("study lab.toml --out out").stdout)
    table = table_rows("out/report.html")
    one, four = (int(table[f"padded, {n}"][0].replace(",", "")) for n in ("1 core", "4 cores"))
    assert float(table["padded, 4 cores"][-1]) == pytest.approx(one / four, abs=0.006)
    assert 2 < one / four < 4
    assert re.search(r"packed takes [\d.]+ times as long on 4 cores as on 1 core. False", printed)
    assert re.search(r"atomic takes [\d.]+ times as long on 4 cores as on 1 core. True", printed)
    assert "threads is not simulated" in printed
    assert "assumed latencies" in printed
    assert "no modelled figures" not in printed
    page = Path("out/report.html").read_text()
    assert "speed-up against cores" in page
    assert "cycles against cores" in page


def test_a_study_compares_protocols():
    # Each of three lines is read and then written by one core, which MSI alone must announce.
    write("own.txt", "".join(f"{n % 2} r {64 * n:#x}\n{n % 2} w {64 * n:#x}\n" for n in range(3)))
    write("lab.toml", 'target = "own.txt"\nprotocol = ["msi", "mesi"]\nshow = "upgrades"\n')
    assert "drop a line 3 times in all (an upgrade), and MESI 0." in words(
        profile("study lab.toml").stdout
    )


def test_runs_that_are_added_up_add_their_lengths():
    write(
        "lab.toml",
        """
        target = "aes"
        bytes = 64
        op = ["encrypt", "decrypt"]
        machine = "four-core"
        show = "cycles"
        [[experiment]]
        [[experiment]]
        add_up = "op"
        """,
    )
    found = result("study lab.toml")["measurements"]
    there, back, both = (max(core["ends"] for core in m["multicore"]["cores"]) for m in found)
    assert both == there + back


def test_native_threads_may_outnumber_the_cores_and_the_study_says_so():
    cores = probe.core_count()
    threads = sorted({1, 2, 3, min(cores + 1, 64)})
    write("lab.toml", f'target = "counters"\nincrements = 64\ntimed = true\nthreads = {threads}\n')
    printed = words(profile("study lab.toml --out out").stdout)
    table = {name.rstrip(" *"): cells for name, cells in table_rows("out/report.html").items()}
    assert table[f"{threads[-1]} threads"][-1] == str(min(cores, 64))
    assert ("took turns" in printed) == (cores < 64)
