"""Links, charts and lists lead where they say, and own up to what they leave out."""

from pathlib import Path

import missrate
from missrate.analyses.branches import section as why_branches
from missrate.analysis.knees import _needs
from missrate.model.machine import Machine
from missrate.model.result import Measurement, Result
from missrate.model.study import Study, View
from missrate.report.document import Note, all_blocks
from missrate.report.folder import write_page
from missrate.report.kinds import page_for
from missrate.report.sections import costs, trends
from support import ROOT, write

# Line 5 is always taken but for its exit, and line 6 goes each way in turn.
BRANCHES = """
    volatile int sink;
    __attribute__((noinline)) void work(void) {
        int i = 0;
        do {
            if (sink = i, i & 1)
                sink = 0;
        } while (++i < 2000);
    }
    int main(void) { work(); }
"""


def row(misses, group="T", impl="a", **parameters):
    counts = {"Ir": 10**7, "Dr": 10**7, "D1mr": misses, "Dw": 0, "D1mw": 0}
    return Measurement(
        target="k", impl=impl, parameters=parameters, machine=Machine(), counts=counts, group=group
    )


def notes(blocks):
    return [block.text for block in all_blocks(blocks) if isinstance(block, Note)]


def run_opened_by(link):
    """The title of the folded run that holds the link's target."""
    return link.evaluate(
        "link => document.getElementById(link.hash.slice(1))"
        ".closest('#each-in-detail > details').firstElementChild.textContent"
    )


def test_each_predictor_has_its_row_and_its_links_open_its_own_listing(open_page):
    write("a.c", BRANCHES)
    names = ["gshare:10", "bimodal:10", "not-taken"]
    options = {"function": "work", "opt": "O0", "explain": True, "no_perf": True}
    report = missrate.run("a.c", predictor=",".join(names), **options)
    page = open_page(report.save("out"))
    rows = page.locator("#the-costliest-branch-of-each tbody tr").all()
    # gshare learns both branches, so that none of its own stands out.
    assert [found.locator("td").first.inner_text() for found in rows] == names
    assert [run_opened_by(found.locator("a")) for found in rows] == names
    loop = page.locator("#what-each-makes-of-each-line tr", has_text="a.c:7").locator("a").all()
    assert [*map(run_opened_by, loop)] == ["not-taken", *names]

    runs = report.result.measurements
    runs[0].branches = runs[0].branches.model_copy(update={"costliest": []})
    said = why_branches.of_several(runs).blocks[-1].sentences
    assert said == ["No mispredicted branch is recorded for gshare:10."]


def test_contended_lines_open_the_run_that_has_them(open_page):
    report = missrate.run("counters", impl="packed", increments=2048, cores="1,2", no_perf=True)
    page = open_page(report.save("out"))
    links = page.locator("#contended-lines-with-2-cores td a").all()
    assert {run_opened_by(link) for link in links} == {"2 cores"}


def test_the_costliest_line_is_not_the_one_with_most_of_a_few_mispredicts():
    source = ROOT / "docs/columns.c"
    report = missrate.run(source, function="sum_columns", no_perf=True)
    (run,) = report.result.measurements
    assert [cost.line for cost in run.functions] == [17]
    # As an earlier release stored it.
    run.functions[0].line = 16
    assert costs.places_of_functions(run)["sum_columns"].endswith("columns.c:17")


def test_a_link_in_a_notebook_stays_within_the_report(chromium):
    report = missrate.load(ROOT / "tests/released/run/result.json")
    notebook = write("notebook.html", "<h1>The notebook</h1>" + report._repr_html_())
    with chromium.new_page() as page:
        page.goto(notebook.absolute().as_uri())
        (frame,) = page.main_frame.child_frames
        frame.get_by_role("link", name="Costs by function").click()
        frame.wait_for_selector("#costs-by-function:target", timeout=10_000)
        assert frame.url == "about:srcdoc#costs-by-function"


def test_a_sweep_names_only_what_decides_the_size_that_is_enough():
    runs = [row(0, impl=impl, bytes=size) for impl in ("ttable", "plain") for size in (1024, 4096)]
    assert _needs(runs, [64, 64, 64, 64]) == "A cache of 64 bytes is enough in every case."
    assert _needs(runs, [8192, 8192, 1024, 1024]) == (
        "A cache of 1 KiB is enough for plain. A cache of 8 KiB is enough for ttable."
    )
    assert _needs(runs, [8192, 0, 8192, 0]) == "A cache of 8 KiB is enough for 1 KiB of input."
    assert _needs(runs, [8192, 0, 0, 8192]) == (
        "A cache of 8 KiB is enough for ttable (1 KiB of input) and plain (4 KiB of input)."
    )


def test_a_study_keeps_its_order_and_its_bars_start_at_zero_and_can_be_downloaded(open_page):
    rows = [row(100, "Asked"), row(110, "Asked", "b"), row(1, "Aside"), row(10**6, "Aside", "c")]
    views = [View(title=title, show=["miss_rate"]) for title in ("Asked", "Aside")]
    drawn = page_for(Result(kind="study", title="", measurements=rows, study=Study(views=views)))
    write_page(Path("report.html"), drawn, Path("figures"))
    page = open_page("report.html")
    assert page.locator("#in-short li").first.inner_text().startswith("Asked: ")
    texts = page.locator("#aside .chart-wide text").all_text_contents()
    assert texts[:3] == ["0", "2", "4"] and "0.00001" in texts
    assert "figures/" in page.inner_text("main")
    for suffix in ("svg", "pdf"):
        with page.expect_download() as download:
            page.locator("#aside").get_by_role("link", name=suffix.upper()).click()
        (kept,) = Path("figures").glob(f"02-*.{suffix}")
        assert Path(download.value.path()).read_bytes() == kept.read_bytes()


def test_charts_say_what_they_leave_out():
    rows = [row(1, impl=f"i{impl}", n=n) for impl in range(25) for n in (1, 2, 3)]
    assert notes(trends.chart("Misses", "", rows, [1] * 75)) == [
        "Only the first 24 of 25 curves are shown. result.csv has them all."
    ]
    rows = [row(1, impl=f"i{impl}") for impl in range(41)]
    assert notes(trends.chart("Misses", "", rows, [1] * 41)) == [
        "Misses is not charted: that would take 41 bars."
    ]


def test_callers_and_callees_say_how_many_functions_they_leave_out():
    costs_of = "".join(f"fn=f{number}\n1 {number + 1}\n" for number in range(45))
    write("callgrind.out", f"events: Ir\nfl=a.c\n{costs_of}cfn=f0\ncalls=1 1\n1 1\n")
    assert "These are the costliest 40 of 45 functions." in missrate.load("callgrind.out").html()
