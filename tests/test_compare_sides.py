"""Results that were not measured in the same way, and native figures that are noisy."""

import re

import pytest

import missrate
from missrate.model.result import Counter, Measurement, Result, Timing
from support import profile, write


def timed(name, **fields):
    """A stored result with these native figures."""
    result = Result(kind="run", title="a", measurements=[Measurement(target="a", **fields)])
    return write(name, result.model_dump_json())


def clock(name, *samples):
    return timed(name, perf={"task-clock": Counter(samples=samples, unit="msec")})


def test_each_difference_in_building_and_starting_is_named():
    for folder in ("one", "two"):
        write(f"{folder}/a.c", "int main(void) { return 0; }")
    write("input", "text")
    plain = missrate.run("one/a.c", no_perf=True, out="plain")
    profile("run two/a.c --no-perf --out elsewhere")
    assert missrate.compare(plain, "elsewhere").notes == []

    options = "--opt O1 --cflags '-D N=2 -funroll-loops' --stdin input --env A=1 --D1 1K,2,64"
    profile(f"run one/a.c --no-perf --out other {options} -- 64 'two words'")
    differences = [
        "The arguments differ: none, then 64 'two words'.",
        "The environments differ: none, then A=1.",
        "The files for standard input differ: none, then input.",
        "The levels of optimisation differ: O2, then O1.",
        "The compiler's flags differ: none, then -D N=2 -funroll-loops.",
        "The caches differ: D1 32K,8,64, then 1K,2,64.",
    ]
    compared = missrate.compare(plain, "other", fail_above="Ir=100%")
    assert compared.notes == differences
    assert "not measured in the same way" in compared.html()
    side_by_side = profile("report plain elsewhere other --out all").stdout
    assert re.findall(r"Note: plain\S* beside other\S*\. (.*)", side_by_side) == differences
    assert "beside elsewhere" not in side_by_side


def test_a_change_within_the_noise_is_not_claimed_and_fails_no_gate():
    clock("before", 8, 9, 10, 11, 12), clock("after", 9, 10, 10.8, 11, 13)
    printed = profile("compare before after --fail-above perf_task-clock=5%").stdout
    assert re.search(r"10 ±20.0% +10.8 ±18.5% +within the noise", printed)
    assert "8.00%" not in printed and "+0.8" not in printed and "only more runs" in printed


@pytest.mark.parametrize(
    "before, after, words",
    [
        ([8, 9, 10, 11, 12], [18, 19, 20, 21, 22], "(+100.00%)"),
        ([10], [11], "(+10.00%, too few runs to know the noise)"),
    ],
)
def test_a_rise_that_no_known_noise_explains_fails_the_gate(before, after, words):
    sides = clock("before", *before), clock("after", *after)
    report = missrate.compare(*sides, fail_above="perf_task-clock=5%")
    (verdict,) = report.result.comparison.verdicts
    assert not verdict.passed and words in verdict.text


def test_a_steady_count_may_change_by_less_than_a_time_could():
    timer = {"unit": "op", "units": 1, "calls": 1, "overhead_ticks": 0, "ticks_per_second": 1e9}
    sides = [
        timed(
            name,
            perf={"instructions": Counter(samples=[value] * 7)},
            timing=Timing(ticks=[value] * 7, **timer),
        )
        for name, value in (("before", 1000), ("after", 1005))
    ]
    report = missrate.compare(*sides, fail_above=["perf_instructions=0.1%", "ticks=0.1%"])
    assert [verdict.passed for verdict in report.result.comparison.verdicts] == [False, True]
