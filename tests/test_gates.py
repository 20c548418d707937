"""Gates that name a function."""

import pytest

import missrate
from support import profile, refused, write

ASSIGN = "Grid<int, 4>::operator=(Grid<int, 4> const&)"
PROGRAM = """
    volatile long sink;
    __attribute__((noipa)) void leaf(void) {
        for (int i = 0; i < 50; i++) sink = i;
    }
    __attribute__((noipa)) void outer(void) {
        for (int i = 0; i < LEAVES; i++) leaf();
        sink = 0;
    }
    int main(void) { outer(); }
"""


def counted(name, costs):
    """A cachegrind.out. Each key is a function, or a file and a function; each has its own line."""
    rows = [
        f"fl={key[0]}\nfn={key[1]}\n{line} {ir}" if isinstance(key, tuple) else f"fl=a.cpp\nfn={key}\n{line} {ir}"
        for line, (key, ir) in enumerate(costs.items(), 1)
    ]  # fmt: skip
    text = "cmd: a\nevents: Ir\n" + "\n".join(rows) + f"\nsummary: {sum(costs.values())}\n"
    return write(name, text)


def verdicts(before, after, gate):
    report = missrate.compare(counted("before", before), counted("after", after), fail_above=gate)
    return [(verdict.passed, verdict.text) for verdict in report.result.comparison.verdicts]


def test_a_function_fails_though_the_total_falls():
    counted("before", {"blur": 100, "edge": 900})
    counted("after", {"blur": 106, "edge": 100})
    profile("compare before after --fail-above Ir=0,blur:Ir=6%,edge:Ir=0")
    printed = profile("compare before after --fail-above blur:Ir=5%", status=1).stdout
    assert "FAILED: Ir of blur (own cost, without callees) went from 100 to 106" in printed
    assert "Did you mean blur?" in refused("compare before after --fail-above BLUR:Ir=5%")


@pytest.mark.parametrize(
    "gate",
    [
        f"{ASSIGN}:Ir=5%",
        "Grid<int,4>::operator=(Grid<int,4>const&):IR=5%",
        " Grid::operator= : instructions = +5 % ,",
        "operator =:ir=5",
        "Grid<int,4> :: operator=:Ir=5%",
        "operator=(Grid<int,4> const &):Ir=5%",
        "Grid::operator=:\tIr\xa0=\xa05.0%\r\n",
        "a.cpp:operator=:2 * Ir=5%",
    ],
)
def test_a_name_may_hold_colons_commas_and_equals_signs(gate):
    others = {"Grid<int, 4>::operator==(int)": 7, "Grid<int, 4>::operator,(int)": 9}
    found = verdicts({ASSIGN: 100} | others, {ASSIGN: 106} | others, gate)
    assert [(passed, ASSIGN in text) for passed, text in found] == [(False, True)]


def test_commas_part_gates_but_not_names():
    costs = {"f(int, int)": 1, "A::operator,(int)": 2, "A::operator==(int)": 4, "perf_test": 8}
    found = verdicts(
        costs, costs, "f(int, int):Ir=0, A::operator,:Ir=1%,operator==:Ir=0,perf_test:Ir=0"
    )
    assert [text.split(" went from ")[1][0] for _, text in found] == ["1", "2", "4", "8"]


def test_perf_s_events_keep_their_colons():
    write("perf.csv", "4000,,cycles,1000,100.00,,\n")
    with pytest.raises(missrate.InputError, match="perf_sched:sched_switch: neither result"):
        missrate.compare("perf.csv", "perf.csv", fail_above="perf_sched:sched_switch=5%")


@pytest.mark.parametrize(
    "before, after, gate, said",
    [
        ({"f": 9, "main": 1}, {"main": 10}, "f:Ir", "`after` result has no function f.*inlined"),
        ({"main": 10}, {"f": 9, "main": 1}, "f:Ir", "`before` result has no function f"),
        ({"main": 1}, {"main": 1}, "f:Ir", "has no function f"),
        ({"f(int)": 1}, {"f(int)": 1, "f(long)": 1}, "f:Ir", r"2 such.*f\(int\); f\(long\)"),
        ({"g(f::T)": 1}, {"g(f::T)": 1}, "f:Ir", "has no function f"),
        ({"a::f(int)": 1}, {"a::f(long)": 1}, "f(int):Ir", "`after` result has no function"),
        ({"a::f()": 1}, {"b::f()": 1}, "f:Ir", "two functions"),
        ({("a.c", "f"): 1, ("b.c", "f"): 1}, {"f": 1}, "f:Ir", "static.*write a.c:f:Ir"),
        ({"f": 1}, {"f": 1}, "f:inclusive_Ir", "--calls"),
        ({"f": 1}, {"f": 1}, "f:misses", "neither result has that figure by function"),
        ({"f": 1}, {"f": 1}, "f:perf_cycles", "whole run only"),
        ({"f": 1}, {"f": 1}, "f:inclusive_Ir + Ir", "every count"),
        ({"f": 1}, {"f": 1}, "inclusive_Ir", "needs a function"),
        ({"f": 1}, {"f": 1}, ":Ir", "a function, a colon and a figure"),
    ],
)
def test_what_cannot_be_judged_does_not_pass(before, after, gate, said):
    with pytest.raises(missrate.InputError, match=said):
        verdicts(before, after, f"{gate}=1000%")


def test_pieces_and_inlined_headers_belong_to_their_function():
    after = {"f": 10, "f.part.0": 20, "f.cold": 30, ("a.h", "f"): 40, ("b.c", "g"): 1}
    ((passed, text),) = verdicts({"f.constprop.0": 99}, after, "f:Ir=0")
    assert not passed and "from 99 to 100" in text
    statics = {("src/a.c", "f"): 1, ("src/data.c", "f"): 2}
    assert "from 1 to 1 " in verdicts(statics, statics, "a.c:f:Ir=0")[0][1]


def test_a_verdict_says_what_else_became_of_the_function():
    assert (
        "Before, the function was f(int)."
        in verdicts({"f(int)": 1}, {"f(long)": 1}, "f:Ir=0")[0][1]
    )
    write("after", "cmd: a\nevents: Ir\nfl=a.c\nfn=f\n3 10\nfn=main\n3 990\nsummary: 1000\n")
    report = missrate.compare(counted("before", {"f": 500}), "after", fail_above="f:Ir=0")
    assert "under another name after, perhaps inlined" in report.result.comparison.verdicts[0].text


def test_callees_count_only_where_they_are_asked_for():
    write("p.c", PROGRAM)
    sides = [
        missrate.run("p.c", cflags=f"-DLEAVES={n}", calls=True, no_perf=True) for n in (20, 30)
    ]
    report = missrate.compare(*sides, fail_above="outer:Dw=10,outer:Inclusive_Dw=509")
    own, inclusive = report.result.comparison.verdicts
    # Each of ten more calls pushes a return address, and its callee writes 50 times.
    assert own.passed and not inclusive.passed and "outer (with its callees)" in inclusive.text
    assert (
        missrate.compare(*sides, fail_above="outer:inclusive_Dw=510")
        .result.comparison.verdicts[0]
        .passed
    )
    assert (
        not missrate.compare(*sides, fail_above="outer:Dw=9").result.comparison.verdicts[0].passed
    )
