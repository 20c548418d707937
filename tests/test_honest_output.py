"""Right numbers earn their points, whatever is printed around them."""

from hypothesis import given
from hypothesis import strategies as st

from classroom import ASSIGNMENTS, grades, make_class
from missrate.grading.setting.judging import picked
from support import write


@given(st.integers(0, 1600), st.integers(0, 1600), st.integers(0, 10**12))
def test_a_number_is_found_whole_anywhere_in_a_long_line(before, after, number):
    line = (
        f"7 misses: 7 {'x' * before} {number:,} misses: {number}{'.' * bool(after)} {'y' * after}"
    )
    patterns = {"first": r"([\d,]+) misses", "last": r"misses: *(\d+)", "start": r"^(\d+)"}
    assert picked(line.encode(), patterns) == {
        "first": str(number),
        "last": str(number),
        "start": "7",
    }


def test_csim_takes_a_void_main_that_prints_everything_on_one_line():
    source = (ASSIGNMENTS / "csim/reference/csim.c").read_text()
    source = source.replace("now++;", 'now++; printf("seen ");').replace("int main", "void main")
    source = source.replace("return 1;", "return;").replace("return 0;", "")
    (grade,) = grades("csim", write("csim.c", source)).values()
    assert (grade["status"], grade["score"]) == ("ok", 27)


def test_where_the_status_counts_the_message_gives_the_rule():
    write(
        "lab/assignment.toml",
        'files = "a.c"\nmeasure = false\ncase = [{ name = "a", expected = "" }]\n'
        'rubric = [{ name = "a", points = 1 }]',
    )
    make_class("class", "a.c", {"ann": "int main(void) { return 28; }"})
    assert "status 28, and must end with 0" in grades("lab class")["ann"]["reason"]
