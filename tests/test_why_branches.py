"""--explain on branches. Each expected count follows from how its program or trace is made."""

import csv
import random
from pathlib import Path

import pytest

from support import measured, profile, write

CLASSICS = """
    #define APART __attribute__((noipa))
    static unsigned long long state = 88172645463325252ull;
    static unsigned draw(void) {
        state ^= state << 13, state ^= state >> 7, state ^= state << 17;
        return state >> 33;
    }
    volatile int sink;
    int data[8192];
    APART void unsorted(void) {
        for (int i = 0; i < 8192; i++)
            if (data[i] >= 128) sink++;
    }
    APART void sorted(void) {
        for (int i = 0; i < 8192; i++)
            if (data[i] >= 128) sink++;
    }
    APART void trips(void) {
        for (int i = 0; i < 17; i++) sink++;
    }
    APART void add(void) { sink += 2; }
    APART void sub(void) { sink -= 3; }
    void (*operations[])(void) = {add, sub};
    APART void interpret(void) {
        static const char code[] = {0, 0, 1, 0, 1};
        for (int pc = 0; pc < 5000; pc++) operations[code[pc % 5]]();
    }
    int main(void) {
        for (int i = 0; i < 8192; i++) data[i] = draw() % 256;
        unsorted();
        for (int i = 0; i < 8192; i++) data[i] = i / 32;
        sorted();
        for (int i = 0; i < 1000; i++) trips();
        interpret();
    }
"""


def explained(outcomes, predictor, *more):
    write("trace", "".join(f"{address:#x} {int(taken)}\n" for address, taken in outcomes))
    found = measured(f"trace --trace branches --predictor {predictor} --explain", *more)["branches"]
    return {branch["address"]: branch for branch in found["costliest"]}


def coin(count, seed=1):
    draws = random.Random(seed)
    return [draws.random() < 0.5 for _ in range(count)]


def loop(trips, times, address=0x40):
    return [(address, trip < trips - 1) for _ in range(times) for trip in range(trips)]


def test_the_classic_programs_get_their_causes_on_their_lines():
    write("classics.c", CLASSICS)
    printed = profile("run classics.c --explain --no-perf --out out").stdout
    with Path("out/branches.csv").open() as file:
        costliest = {row["in_function"]: row for row in reversed(list(csv.DictReader(file)))}
    unsorted, trips, jump = (costliest[name] for name in ("unsorted", "trips", "interpret"))
    assert (unsorted["cause"], unsorted["line"], unsorted["executions"]) == ("data", "11", "8192")
    assert 3800 < int(unsorted["mispredicts"]) < 4400
    assert int(costliest.get("sorted", {}).get("mispredicts", 0)) < 30
    assert (trips["cause"], trips["period"], trips["taken"]) == ("long-pattern", "17", "16000")
    assert "N" + "t" * 16 + "N" in trips["strip"]
    # The target changes at four of every five steps.
    assert (jump["kind"], jump["cause"], jump["period"]) == ("indirect", "no-history", "5")
    assert jump["mispredicts"] == "4000"
    assert "a loop of 17 trips" in printed
    assert "learnt by local:16:12" in printed
    assert "profile leaks" not in printed
    assert "if (data[i] &gt;= 128)" in Path("out/report.html").read_text()


def test_a_sorted_loop_alone_has_no_section_in_the_terminal():
    write("classics.c", CLASSICS)
    printed = profile("run classics.c --function sorted --explain --no-perf --out out").stdout
    assert "Why the misses happen" in printed
    assert "Why branches" not in printed
    with Path("out/branches.csv").open() as file:
        assert {row["in_function"] for row in csv.DictReader(file)} == {"sorted"}


def test_the_keys_branch_is_data_even_where_it_is_rare():
    profile("run rsa --impl bitserial --bits 512 --explain --no-perf --out out")
    with Path("out/branches.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["in_function"] == "square_multiply"]
    assert rows[0]["cause"] == "data"


def test_the_branch_on_a_keys_bits_is_data_and_is_one_that_leaks_finds():
    printed = profile("run rsa --bits 512 --explain --no-perf --out out").stdout
    with Path("out/branches.csv").open() as file:
        by_data = next(row for row in csv.DictReader(file) if row["cause"] == "data")
    assert by_data["in_function"] == "square_multiply"
    assert 500 <= int(by_data["executions"]) <= 512
    assert "profile leaks rsa --impl" in printed


@pytest.mark.parametrize("predictor", ["onebit:4", "bimodal:4", "gshare:4:0", "local:0:4"])
def test_two_opposite_branches_on_one_entry_alias(predictor):
    found = explained([(0x100, True), (0x200, False)] * 500, predictor)
    assert found[0x100]["cause"] == "aliasing"
    assert found[0x100]["mispredicts"] == 500
    assert found[0x100]["trials"]["unshared"]["all"] == 1


@pytest.mark.parametrize(
    ("predictor", "cause"),
    [
        ("cachegrind", "long-pattern"),
        ("gshare:10", "long-pattern"),
        ("local:10:10", "long-pattern"),
        ("tournament:9:10:10", "long-pattern"),
        ("perceptron:1", "long-pattern"),
        ("bimodal:10", "no-history"),
        ("onebit:10", "no-history"),
        ("taken", "static"),
        ("not-taken", "static"),
    ],
)
def test_a_loops_exit_is_put_down_to_what_the_predictor_lacks(predictor, cause):
    assert explained(loop(17, 300), predictor)[0x40]["cause"] == cause


@pytest.mark.parametrize("predictor", ["gshare:16", "tage:64", "taken"])
def test_coin_tosses_are_data_though_a_second_run_may_know_them_by_heart(predictor):
    assert explained([(0x40, toss) for toss in coin(600)], predictor)[0x40]["cause"] == "data"


def test_tosses_that_come_round_again_are_still_data():
    branch = explained([(0x40, toss) for toss in coin(500) * 30], "cachegrind")[0x40]
    assert (branch["cause"], branch["period"]["length"]) == ("repeated-data", 500)


def test_a_loop_too_long_for_any_predictor_is_not_called_data():
    assert explained(loop(5000, 30), "tage:8")[0x40]["cause"] == "long-pattern"


def test_a_pattern_that_is_learnt_in_the_end_is_warm_up():
    assert explained(loop(12, 300), "gshare:14")[0x40]["cause"] == "warm-up"


def test_a_branch_that_copies_another_needs_a_global_history():
    outcomes = [(address, toss) for toss in coin(3000) for address in (0x40, 0x51)]
    found = explained(outcomes, "local:8:8")
    assert (found[0x40]["cause"], found[0x51]["cause"]) == ("data", "correlation")


def test_a_few_tosses_name_no_cause():
    assert explained([(0x40, toss) for toss in coin(20)], "bimodal:8")[0x40]["cause"] == "too-few"


def test_a_long_run_is_counted_whole_and_its_sample_holds_a_short_phase():
    tosses = "".join(f"0x40 {int(toss)}\n" for toss in coin(1000))
    phase = "".join(f"{address:#x} {int(taken)}\n" for address, taken in loop(17, 100, 0x81))
    Path("trace").write_text(tosses * 1800 + phase + tosses * 300)
    found = measured("trace --trace branches --explain")["branches"]
    assert found["sampled"] <= 12 * 131072 < found["seen"] == 2_101_700
    many, few = found["costliest"]
    assert many["sampled"] < many["executions"] == 2_100_000
    assert (few["cause"], few["sampled"]) == ("long-pattern", 1700)


def test_a_costly_branch_is_found_after_more_branches_than_are_followed():
    once = [(0x1000 + 2 * at, False) for at in range(140_000)]
    assert explained(once + loop(17, 100), "bimodal:12")[0x40]["executions"] == 1700
