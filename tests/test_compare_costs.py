"""What `compare` says about functions and lines, and in which order."""

import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import missrate
from missrate.model.names import cut_apart
from missrate.report.document import Findings, Sentences, Table, all_blocks
from support import write

INLINED = """
    #include <algorithm>
    volatile long sink;
    int numbers[2000];
    __attribute__((noipa)) void work(long times) {
        for (long i = 0; i < times; i++)
            sink = i;
    }
    __attribute__((noipa)) int *search() {
        return std::max_element(numbers, numbers + 2000);
    }
    int main() { work(TIMES); return *search(); }
"""
CALLS = """
    #define APART __attribute__((noipa))
    template <class...> struct Box {};
    struct a_name_that_goes_on_and_on_for_long {};
    using Long = a_name_that_goes_on_and_on_for_long;
    volatile long sink;
    APART void leaf() { for (int i = 0; i < 50; i++) sink = i; }
    APART void lookup(Box<Long, Long, Long>, int) { for (int i = 0; i < LEAVES; i++) leaf(); }
    APART void lookup(Box<Long, Long, Long>, double) { for (int i = 0; i < LEAVES; i++) sink = i; }
    int main() { for (int i = 0; i < 10; i++) lookup({}, 1), lookup({}, 1.0); }
"""


def blocks_of(report, title, kind):
    (section,) = [section for section in report.page.sections if section.title == title]
    return [block for block in all_blocks(section.blocks) if isinstance(block, kind)]


def rows_of(report, title):
    return [[cell.text for cell in row] for row in blocks_of(report, title, Table)[0].rows]


def first_finding(report):
    return blocks_of(report, "In short", Findings)[0].sentences[0]


def profile_of(name, **functions):
    """A cachegrind.out in which each function has so many instructions and read misses."""
    rows = [
        f"fn={function}\n1 {ir} {ir} {misses} 0 0" for function, (ir, misses) in functions.items()
    ]
    ir, misses = map(sum, zip(*functions.values(), strict=True))
    head = "cmd: a\nevents: Ir Dr D1mr Dw D1mw\nfl=a.c\n"
    return write(name, head + "\n".join(rows) + f"\nsummary: {ir} {ir} {misses} 0 0\n")


def test_inlined_code_that_is_charged_in_two_ways_is_no_change():
    """The search is over 5% of the short run alone, so only there is it moved to its caller."""
    sides = []
    for times in (1000, 400_000):
        write("q.cpp", INLINED.replace("TIMES", str(times)))
        sides.append(missrate.run("q.cpp", no_perf=True))
    for report, sign in (missrate.compare(*sides), "+"), (missrate.compare(*sides[::-1]), "-"):
        rows = {row[0].split()[0]: row[2] for row in rows_of(report, "By line")}
        assert rows == {"q.cpp:5": "0", "q.cpp:6": f"{sign}399,000"}
        assert [row[0] for row in rows_of(report, "By function")] == ["work"]
        assert "Inlined library code" in blocks_of(report, "By line", Sentences)[0].sentences[0]


def test_a_regression_leads_though_a_larger_saving_cancels_it(open_page):
    before = profile_of("before", blur=(9000, 100), edge=(9000, 1700), rest=(50, 0))
    after = profile_of("after", blur=(9000, 1600), edge=(9000, 190), rest=(51, 0))
    report = missrate.compare(before, after, out="out")
    assert first_finding(report).startswith("In blur, the D1 misses rise 16.0-fold, from 100 to")
    assert [row[0] for row in rows_of(report, "By function")] == ["blur", "edge", "rest"]

    page = open_page("out/report.html")
    colours = [
        page.get_by_role("cell", name=text).first.evaluate(
            "cell => getComputedStyle(cell).background"
        )
        for text in ("+1,500", "-1,510")
    ]
    worse, better = ([*map(int, re.findall(r"\d+", colour)[:3])] for colour in colours)
    assert worse[0] > worse[2] and better[0] < better[2]


def test_a_rise_that_the_totals_show_whole_is_not_called_hidden():
    before = profile_of("before", blur=(9000, 0), edge=(9000, 1000))
    report = missrate.compare(before, profile_of("after", blur=(18000, 0), edge=(9000, 0)))
    told = " ".join(blocks_of(report, "In short", Findings)[0].sentences)
    assert "to 27,000. All of the change is in blur." in told and "savings" not in told


def test_a_function_that_was_inlined_is_no_regression_of_its_caller():
    before = profile_of("before", main=(100, 0), helper=(9000, 0))
    report = missrate.compare(before, profile_of("after", main=(9000, 0)))
    assert first_finding(report) == "The instructions fall by 1%, from 9,100 to 9,000."


def test_with_calls_the_function_where_the_change_began_leads():
    write("calls.cpp", CALLS)
    sides = [
        missrate.run("calls.cpp", cflags=f"-DLEAVES={leaves}", calls=True, no_perf=True)
        for leaves in (20, 120)
    ]
    report = missrate.compare(*sides, out="out")
    rows = rows_of(report, "By function")
    # 10 lookups make 100 more calls each, and a call writes 50 times, pushes and pops.
    assert [(row[0], row[2], row[-1]) for row in rows[:3]] == [
        ("lookup(Box<>, int)", "+52,000", "0"),
        ("leaf", "+51,000", "+1,000"),
        ("lookup(Box<>, double)", "+1,000", "0"),
    ]
    assert "in lookup(Box<>, int) and its callees" in first_finding(report)
    assert "on_for_long&gt;, double)</td>" in Path("out/report.html").read_text()
    assert report.notes == ["The compiler's flags differ: -DLEAVES=20, then -DLEAVES=120."]


@given(st.sets(st.text("ab<>, ", max_size=70).map("f(%s)".__mod__), max_size=8))
def test_cut_names_never_look_alike(names):
    assert len(set(cut_apart(names, 24).values())) == len(names)


@pytest.mark.parametrize("padding", ["", ", " + "x" * 200])
def test_a_cut_name_keeps_the_part_that_differs(padding):
    names = [f"f(Box<{'int, ' * 40}{last}{padding}>)" for last in ("float", "double")]
    texts = [cut_apart(names, 60)[name] for name in names]
    assert "float" in texts[0] and "double" in texts[1] and max(map(len, texts)) <= 60
