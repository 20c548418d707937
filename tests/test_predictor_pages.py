"""What the reports say about predictors. The counts are worked out by hand."""

import re
from pathlib import Path

from missrate.analysis import predictors
from missrate.analysis.rates import Rate
from missrate.model.predictor import Predictor, parse_predictor
from missrate.model.result import Result
from missrate.report.document import charts_in
from missrate.report.kinds import page_for
from support import profile, refused, result, rows, write

# A loop of four trips, 250 times: `taken` is wrong at each exit, and `onebit` at each entry too.
LOOP = "0x40 1\n0x40 1\n0x40 1\n0x40 0\n" * 250

# 100 calls from each of two places to a function that calls another. Only `jnz` is conditional.
CALLS = """
global _start
section .data
        dq 1
section .text
_start: mov ebx, 100
again:  call outer
        call outer
        dec ebx
        jnz again
        mov eax, 60
        xor edi, edi
        syscall
outer:  call inner
        ret
inner:  ret
"""


def printed(line):
    return " ".join(profile(line).stdout.split())


def scored(name, bits, mispredicts):
    return predictors.Score(parse_predictor(name, ""), bits, Rate(mispredicts, 1000), 4000)


def test_a_sweep_of_a_trace_is_charted_per_thousand_branches_with_level_lines():
    write("loop.txt", LOOP)
    found = result("sweep loop.txt --trace branches --predictor onebit:1..3,taken,not-taken")
    (chart,) = charts_in(page_for(Result.model_validate(found)).sections)
    assert chart.y_label == "mispredicts per thousand branches"
    assert chart.log_x
    curve, *levels = chart.series
    assert (curve.label, curve.x, curve.y) == ("onebit", [2, 4, 8], [500, 500, 500])
    assert [(each.label, each.y, each.is_level) for each in levels] == [
        ("taken (0 bits)", [250], True),
        ("not-taken (0 bits)", [750], True),
    ]


def test_several_traces_stand_side_by_side_and_each_has_a_chart():
    write("loop.txt", LOOP)
    write("always.txt", "0x40 1\n" * 1000)
    text = printed("sweep loop.txt,always.txt --trace branches --predictor taken,not-taken --out s")
    assert "taken 0 250.000 0.000 not-taken 0 750.000 1,000.000" in text
    page = page_for(Result.model_validate_json(Path("s/result.json").read_text()))
    assert len(list(charts_in(page.sections))) == 2
    assert text.split("Report:")[0] in printed("report s")


def test_a_run_of_a_branch_trace_names_no_cache_and_no_cycles():
    write("loop.txt", LOOP)
    line = "run loop.txt --trace branches --predictor not-taken --machine two-level"
    text = printed(f"{line} --out r")
    assert "750 mispredicts in 1,000 conditional branches" in text
    assert "75% of the branches are mispredicted" in text
    assert "No cycles are modelled" in text
    html = Path("r/report.html").read_text()
    assert "No cache was simulated" in html
    assert not re.search(r"\bD1\b|LRU|Timing model", text + html)
    (row,) = rows(line)
    assert (row["D1_size"], row["LL_line"], row["predictor"]) == ("", "", "not-taken")


def test_rivals_are_compared_and_what_they_share_is_told_once():
    write("calls.asm", CALLS)
    text = printed("run calls.asm --no-perf --predictor taken,not-taken --out r")
    # 1 + 100 * (4 + 2 * 3) + 3 instructions.
    assert "Of 100 conditional branches in 1,004 instructions" in text
    assert "taken 0 1 1.00% 0.996 not-taken 0 99 99.00% 98.606" in text
    assert text.count("D1 miss rate") == 1
    assert "All have the same" not in text
    assert "jnz again" in Path("r/report.html").read_text().split('id="each-in-detail"')[0]


def test_a_sweep_of_return_stacks_finds_the_depth_of_the_calls():
    write("calls.asm", CALLS)
    text = printed("sweep calls.asm --return-stack 1,2,4 --btb 64,4")
    # One entry loses the outer address every time. The buffer misses each of four places once.
    assert "1 200 400 50.00% 2 0 400 0% 4 0 400 0%" in text
    assert "gains next to nothing beyond 2 entries" in text
    assert "64 4 in the stack 4 499" in text


def test_compare_notes_another_predictor_but_not_caches_that_went_unused():
    write("loop.txt", LOOP)
    profile("run loop.txt --trace branches --out a --machine two-level")
    profile("run loop.txt --trace branches --out b --predictor taken")
    profile("run loop.txt --trace branches --out c --predictor cachegrind")
    assert "The branch predictors differ: cachegrind, then taken." in printed("compare a b")
    assert "differ" not in printed("compare a c")


def test_list_shows_the_kinds_with_their_numbers():
    assert "tournament:G:L:P tournament:9:10:10" in printed("list")


def test_the_best_for_a_budget_fits_in_it_and_is_the_smallest_of_equals():
    found = [scored("bimodal:9", 1024, 90), scored("gshare:9", 1033, 50)]
    found += [scored("gshare:11", 4107, 50), scored("gshare:13", 16397, 10)]
    winners = [(bits, each.name) for bits, each in predictors.best_by_budget(found)]
    assert winners == [(1024, "bimodal:9"), (8192, "gshare:9"), (65536, "gshare:13")]


def test_a_kind_stops_gaining_within_a_twentieth_of_its_best():
    def growth(*mistakes):
        found = [scored(f"bimodal:{n}", 2 << n, count) for n, count in enumerate(mistakes, 4)]
        return " ".join(each.text for each in predictors.about_growth(found))

    assert "stops gaining at bimodal:6 (128 bits)" in growth(300, 106, 105, 100)
    assert "still gains at its largest here, bimodal:6" in growth(300, 200, 100)
    assert "The largest, bimodal:6, does worse (20.00%)" in growth(300, 100, 200)


def test_a_kind_with_two_swept_numbers_is_drawn_at_its_best():
    found = [scored("local:4:4", 96, 50), scored("local:5:4", 144, 30)]
    found += [scored("local:4:5", 160, 40), scored("local:5:5", 224, 20)]
    found += [scored("gshare:8:2", 514, 9), scored("gshare:9:2", 1026, 9)]
    found.append(predictors.Score(Predictor(kind="mine.c"), 64, Rate(1, 1000), 4000))
    drawn = {name: [each.bits for each in c] for name, c in predictors.curves(found).items()}
    assert drawn == {"mine.c": [64], "local at its best": [96, 144, 224], "gshare:N:2": [514, 1026]}


def test_a_study_varies_the_predictor_and_lists_the_branches():
    write("calls.asm", CALLS)
    study = 'target = "calls.asm"\npredictor = ["onebit:1..3", "not-taken"]\nby_branch = true\n'
    write("lab.toml", study + 'baseline = { predictor = "NOT_TAKEN" }')
    text = printed("study lab.toml --out s")
    # onebit is wrong at the first branch and at the last.
    assert "jnz again 100 2.00% 2.00% 2.00% 99.00%" in text
    assert "against storage" in Path("s/report.html").read_text()
    write("lab.toml", study + 'add_up = "op"')
    assert "does not go with `add_up`" in refused("study lab.toml")


def test_a_predictors_bits_are_neither_added_up_nor_divided_by_the_work():
    write(
        "lab.toml",
        """
        target = "aes"
        impl = "ttable"
        bytes = 64
        op = ["encrypt", "decrypt"]
        add_up = "op"
        per_unit = true
        predictor = "bimodal:10"
        show = "predictor_bits"
        """,
    )
    assert " 2,048 " in printed("study lab.toml")


def test_the_timing_model_prices_each_predictor_or_says_that_it_does_not():
    write("calls.asm", CALLS)
    write("m.toml", "[timing]\nclock_mhz = 1000\nmemory = 0\nmispredict = 10\nbtb = 3\n")
    line = "run calls.asm --no-perf --predictor taken,not-taken --btb 64,4 --return-stack 1"
    # 1,004 instructions, 1 or 99 branches and 200 returns at 10 cycles, and 4 targets at 3.
    assert [row["modelled_cycles"] for row in rows(f"{line} --machine m.toml")] == ["3026", "4006"]
    assert "A mispredict costs nothing on two-level" in printed(f"{line} --machine two-level")


def test_a_study_of_a_branch_trace_shows_only_figures_that_it_has():
    write("loop.txt", LOOP)
    write("lab.toml", 'target = "loop.txt"\npredictor = "taken,not-taken"')
    text = printed("study lab.toml")
    assert "taken 25.00% 250 0 not-taken 75.00% 750 0" in text
    assert "instructions" not in text


def test_a_study_says_why_branches_mispredict():
    # A loop of 20 trips, whose exit cachegrind's 7 outcomes cannot see coming.
    write("loop.txt", ("0x40 1\n" * 19 + "0x40 0\n") * 500)
    write("lab.toml", 'target = "loop.txt"\ntrace = "branches"\nexplain = true')
    text = printed("study lab.toml")
    assert "pattern longer than the history" in text
    assert "20 trips" in text
