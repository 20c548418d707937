"""A difference between times that the samples cannot show is never ranked, divided or drawn."""

from missrate.model.result import Measurement, Result, Timing
from missrate.model.study import Prediction, Study, View
from missrate.report.document import Findings, Note, Sentences, Table, charts_in
from missrate.report.kinds import page_for


def timed(impl, median, group="T", is_peer=False):
    """Seven samples, so the 95% interval is their range: the median, give or take 3."""
    ticks = [median + step for step in range(-3, 4)]
    timing = Timing(
        ticks=ticks, unit="op", units=1, calls=1, overhead_ticks=0, ticks_per_second=1e9
    )
    timing.is_peer = is_peer
    return Measurement(target="k", impl=impl, group=group, timing=timing, units=1)


def drawn(measurements, *views):
    study = Study(views=list(views)) if views else None
    kind = "study" if views else "bench"
    page = page_for(Result(kind=kind, title="", measurements=measurements, study=study))
    blocks = [block for section in page.sections for block in section.blocks]
    text = [
        line for each in blocks if isinstance(each, Sentences | Findings) for line in each.sentences
    ]
    text += [each.text for each in blocks if isinstance(each, Note)]
    cells = {row[0]: row[1:] for each in blocks if isinstance(each, Table) for row in each.rows}
    bars = [y for chart in charts_in(page.sections) for each in chart.series for y in each.y]
    return " ".join(text), cells, bars


def test_subtracting_leaves_no_cost_where_there_is_only_noise():
    medians = {"empty": 500, "under": 497, "over": 504, "fast": 450, "a": 550, "b": 552, "c": 600}
    text, cells, bars = drawn(
        [*(timed(*pair) for pair in medians.items()), timed("whole", 900, "U")],
        View(title="T", show=["ticks"], subtract={"impl": "empty"}, baselines=[{"impl": "a"}]),
        View(title="U", show=["ticks"], predict=Prediction(experiment="T", row={"impl": "under"})),
    )
    assert cells["under"][1:] == cells["over"][1:] == ["within the noise", "-", "-"]
    assert cells["fast"][1] == "faster by 50.0"
    assert [cells[impl][-1] for impl in "abc"] == ["1.00", "within the noise", "2.00"]
    assert bars == [50, 52, 100]
    assert "from a to c raises the extra ticks 2.0-fold" in text
    assert "The difference from empty is within the noise for under; over." in text
    assert "from a to b changes the extra ticks only within the noise" in text
    assert "Not drawn: under (within the noise)" in text
    assert "predicted has no value for k whole: the time that it rests on is within" in text


def test_times_that_are_all_alike_have_no_lowest():
    text, _, _ = drawn([timed("a", 500), timed("b", 502)], View(title="T", show=["ticks"]))
    assert "from a to b changes the ticks only within the noise." in text and "fewest" not in text


def test_bench_gives_no_speed_up_within_the_noise():
    ladder = [timed("a", 500), timed("b", 498), timed("lib", 501, is_peer=True)]
    text, cells, _ = drawn(ladder)
    assert "b is within the noise of a. b is within the noise of the library lib." in text
    assert [cells[impl][-1] for impl in ("a", "b")] == ["1.00", "within the noise"]
    assert "These differ only within the noise: a and b;" in text

    text, cells, _ = drawn([timed("a", 500), timed("b", 250), timed("lib", 125, is_peer=True)])
    assert "b is our fastest: 2.00 times as fast as a. lib, a library, is 2.00 times as" in text
    assert "only within the noise" not in text and cells["b"][-1] == "2.00"


def test_a_timed_experiment_opens_with_each_speed_against_its_baseline():
    medians = {"plain": 600, "twin": 602, "fast": 200, "slow": 1200}
    view = View(title="T", show=["ticks"], baselines=[{"impl": "plain"}])
    text, _, _ = drawn([timed(*pair) for pair in medians.items()], view)
    assert text.startswith(
        "Against plain, fast is 3.00 times as fast, twin is within the noise and slow takes 2.00 "
        "times as long."
    )
    assert "These differ only within the noise: plain and twin." in text
