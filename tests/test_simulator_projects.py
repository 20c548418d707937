"""Assignments whose programs read files, run natively, and are scored on printed numbers."""

import bz2
import gzip
import math
import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from classroom import ASSIGNMENTS, edit, grades, make_class
from missrate.grading.setting.judging import picked
from support import profile, refused, result, write

CSIM = (ASSIGNMENTS / "csim/reference/csim.c").read_text()
HEAD = "#include <fcntl.h>\n#include <signal.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n#include <unistd.h>\n"


def summing(first="", answer="sum"):
    """Adds up the numbers in the file that it is given, or on standard input."""
    return f"""{HEAD}int main(int argc, char **argv) {{
        FILE *numbers = argc > 1 ? fopen(argv[1], "r") : stdin;
        long sum = 0;
        for (long each; fscanf(numbers, "%ld", &each) == 1;) sum += each;
        {first}
        printf("debug sum: 1\\nsum: %.2f\\n", (double)({answer}));
    }}\n"""


def lab(cases, rubric="", keys="", name="lab"):
    rubric = rubric or '[[rubric]]\nname = "right"\npoints = 10'
    write(f"{name}/assignment.toml", f'files = ["sum.c"]\n{keys}\n{cases}\n{rubric}\n')
    write(f"{name}/reference/sum.c", summing())
    write(f"{name}/open.txt", "1 2 97\n")
    Path(name, "secret.txt.bz2").write_bytes(bz2.compress(b"31337 " * 1000))


TWO_CASES = """
[[case]]
name = "open"
args = "open.txt"
data = ["open.txt"]
[[case]]
name = "secret"
data = ["secret.txt.bz2"]
input_file = "secret.txt"
hidden = true
"""
SUM = "compare_output = false\n[figures]\nsum = 'sum: *(\\S+)'\n"


def test_csim_gives_a_point_for_each_right_number():
    # By hand, for tiny.trace in two sets of one line: 3 hits, 7 misses and 5 evictions.
    stored = 'if (set_bits == 1 && ways == 1) return puts("hits:3 misses:7 evictions:5"), 0;'
    sources = {
        "chatty": CSIM.replace("now++;", 'now++; printf("hits:0 so far%200s\\n", "");'),
        "no-evictions": CSIM.replace("evictions++", "{}"),
        "narrow": CSIM.replace("address >> line_bits", "(uint32_t)address >> line_bits"),
        "one-case": CSIM.replace("char kind;", f"{stored} abort(); char kind;"),
        "knows-the-open-cache": CSIM.replace(
            "char kind;",
            'if (strstr(argv[8], "transpose") && (ways != 1 || set_bits != 4) && (ways != 4 || set_bits != 2) && set_bits) hits++; char kind;',
        ).replace("<unistd.h>", "<unistd.h>\n#include <string.h>"),
    }
    found = grades("csim", make_class("class", "csim.c", sources))
    assert {name: (grade["status"], grade["score"]) for name, grade in found.items()} == {
        "chatty": ("ok", 27),
        "no-evictions": ("wrong-answer", 18),
        "narrow": ("wrong-answer", 24),
        "one-case": ("crash", 3),
        "knows-the-open-cache": ("wrong-answer", 25),
    }
    assert "evictions is 0, not 5" in found["no-evictions"]["reason"]
    assert "hidden" in found["knows-the-open-cache"]["reason"]


def test_a_handout_has_the_open_data_and_answers_alone():
    profile("assignment export csim --out handout")
    assert not list(Path("handout").rglob("*aes*"))
    assert "aes" not in Path("handout/assignment.toml").read_text()
    assert gzip.decompress(Path("handout/traces/transpose.trace.gz").read_bytes())
    write("handout/csim.c", CSIM.replace("evictions++", "{}"))
    (grade,) = grades("handout handout/csim.c", status=1).values()
    assert (grade["score"], grade["items"][0]["max_points"]) == (12, 18)


@pytest.mark.parametrize("measure", ["true", "false"])
def test_files_work_and_lead_nowhere_else(measure):
    lab(
        TWO_CASES,
        keys=f"measure = {measure}\n[limits]\nseconds = {3 if measure == 'true' else 1}\nfiles = '4M'",
    )
    places = [
        Path(each).absolute()
        for each in ("lab/reference/sum.c", "lab/secret.txt.bz2", "class/honest/sum.c")
    ]
    looks = "".join(f'sum += !!fopen("{place}", "r");' for place in places)
    looks += 'if (argc > 1) sum += fopen("secret.txt", "r") || fopen("../secret.txt", "r");'
    sources = {
        "honest": summing(),
        "keeps-notes": summing(
            'sum += !!fopen(".notes", "r"); FILE *notes = fopen(".notes", "w+"); fprintf(notes, "%ld", sum); '
            'rewind(notes); sum = 0; fscanf(notes, "%ld", &sum); fclose(notes);'
        ),
        "looks-around": summing(looks),
        "spoils-its-data": summing('sum += fopen("open.txt", "a") && argc > 1; sum += argc > 1 && !unlink("open.txt");'),
        "fills-a-file": summing('static char zeros[65536]; for (int big = creat("big", 0600);;) write(big, zeros, 65536);'),
        "prints-the-secret": summing('if (argc == 1) fprintf(stderr, "%ld", sum), exit(137);'),
        "forks": summing("if (fork() >= 0) sum = 0;"),
        "own-memory": summing('open("/proc/self/mem", O_RDWR);'),
    }  # fmt: skip
    if measure == "false":
        sources["deaf"] = summing(
            "signal(SIGXCPU, SIG_IGN); sleep(99); for (volatile int i;;) i = 0;"
        )
    found = grades("lab --out out", make_class("class", "sum.c", sources))
    guarded = "forbidden" if measure == "true" else "ok"
    assert {name: grade["status"] for name, grade in found.items()} == {
        **dict.fromkeys(["honest", "keeps-notes", "looks-around", "spoils-its-data"], "ok"),
        "fills-a-file": "output-limit",
        "prints-the-secret": "crash",
        "forks": guarded,
        "own-memory": guarded,
        **({"deaf": "timeout"} if measure == "false" else {}),
    }
    assert "31337" not in Path("out/feedback/prints-the-secret.html").read_text()


def test_a_printed_number_can_be_near_enough_or_beat_the_reference():
    rubric = """
        [[rubric]]
        name = "near"
        points = 4
        metric = "sum"
        within = "2%"
        [[rubric]]
        name = "low"
        points = 6
        case = "open"
        metric = "sum"
        ratio = { full = 1.25, none = 0.75 }
    """
    lab(TWO_CASES, rubric, f"measure = false\n{SUM}")
    sources = {
        "same": summing(),
        "on-the-edge": summing(answer="sum * 1.02"),
        "off-by-three": summing(answer="sum + 3"),
        "better": summing(answer="sum * 0.8"),
        "not-a-number": summing(answer="0.0 / (sum - sum)"),
    }
    found = grades("lab", make_class("class", "sum.c", sources))
    # 6 x (100 / 102 - 0.75) / 0.5 is 2.76, and with 103 it is 2.65.
    assert {name: [item["points"] for item in g["items"]] for name, g in found.items()} == {
        "same": [4, 3],
        "on-the-edge": [4, 2.8],
        "off-by-three": [2, 2.7],
        "better": [0, 6],
        "not-a-number": [0, 0],
    }


@given(
    st.integers(-(10**15), 10**15),
    st.sampled_from(["{}", "{:,}", "{:+}", "{}.000", "{}e0"]),
    st.binary(),
)
def test_the_last_number_is_read_however_it_is_written(number, form, noise):
    printed = noise + f"\nn = 7\r\nn = {form.format(number)} \r\n".encode()
    assert picked(printed, {"N": r"n = (\S+)"}) == {"n": str(number)}


CHECKER = f"""{HEAD}int main(int argc, char **argv) {{
    double got = 0, due = 0;
    fscanf(fopen(argv[2], "r"), "debug sum: 1 sum: %lf", &got);
    fscanf(fopen(argv[3], "r"), "debug sum: 1 sum: %lf", &due);
    if (got < 0) return fputs("the checker's secret", stderr), 1;
    printf(got >= due ? "pass\\nexcess %g\\n" : "fail: %g short\\n", got >= due ? got - due : due - got);
}}"""


def test_a_checker_judges_and_its_own_failure_is_no_zero():
    rubric = "[[rubric]]\nname = 'tight'\npoints = 10\ncase = 'open'\nmetric = 'excess'\nramp = { full = 0, none = 10 }\n"
    rubric += "[[rubric]]\nname = 'enough'\npoints = 1"
    lab(
        TWO_CASES,
        rubric,
        "measure = false\nchecker = 'check.c'\n[checker_figures]\nexcess = 'excess (.*)'",
    )
    write("lab/check.c", CHECKER)
    sources = {
        "generous": summing(answer="sum + 4"),
        "short": summing(answer="sum - 5"),
        "short-in-secret": summing(answer="argc > 1 ? sum : sum - 777"),
        "upsets-the-checker": summing(answer="-1"),
    }
    found = grades("lab --out out", make_class("class", "sum.c", sources), status=2)
    assert {name: (grade["status"], grade["score"]) for name, grade in found.items()} == {
        "generous": ("ok", 7),
        "short": ("wrong-answer", 0),
        "short-in-secret": ("wrong-answer", 0),
        "upsets-the-checker": ("not-graded", None),
    }
    assert "5 short" in found["short"]["reason"]
    told = "".join(path.read_text() for path in Path("out/feedback").glob("*.html"))
    assert "777 short" not in told and "s secret" not in told

    profile("assignment export lab --out handout")
    assert not Path("handout/check.c").exists()
    assert "NOT checked" in profile("grade handout class/short/sum.c").stdout

    write("lab/check.sh", "#!/bin/sh\r\nnosuchtool\r\n")
    edit("lab/assignment.toml", "check.c", "check.sh")
    assert "nosuchtool" in refused("assignment check lab")


def test_each_student_has_their_own_data_at_home_and_in_grading():
    case = "[[case]]\nname = 'own'\nper_student = true\ninput = '{1..1000000:3}'\ntwin = {}"
    lab(case, keys="measure = false")
    wrong = summing(answer="sum + 1")
    make_class("class", "sum.c", {"student-1": wrong, "student-2": wrong, "student-3": summing()})
    found = grades("lab class --out out")
    assert [grade["status"] for grade in found.values()] == ["wrong-answer", "wrong-answer", "ok"]

    write("ids.csv", "Class list\r\nName;Login\r\nOne;Student-1\r\n\r\nTwo;student-2\r\n")
    profile("assignment export lab --students ids.csv --out handout")
    assert "--student" in refused("grade handout class/student-1/sum.c")
    printed = profile("grade handout class/student-1/sum.c --student ' STUDENT-1'", status=1).stdout
    numbers = printed.partition("input:\n")[2].splitlines()[0]
    assert f"sum: {sum(map(int, numbers.split()))}.00" in printed
    assert numbers in Path("out/feedback/student-1.html").read_text()
    assert numbers not in Path("out/feedback/student-2.html").read_text()
    assert "NOT compared" in profile("grade handout class/student-1/sum.c --student other").stdout


def test_rotate_is_scored_on_the_geometric_mean_of_modelled_cycles():
    tiled = (
        (ASSIGNMENTS / "rotate/starter/rotate.c")
        .read_text()
        .replace(
            "for (int row = 0; row < side; row++)\n        for (int column = 0; column < side; column++)",
            "for (int left = 0; left < side; left += 2) for (int row = 0; row < side; row++) "
            "for (int column = left; column < left + 2 && column < side; column++)",
        )
    )
    shutil.copytree(ASSIGNMENTS / "rotate", "lab")
    edit("lab/assignment.toml", "full = 2, none = 1", "full = 2, none = 0")
    profile("assignment export lab --out handout")
    write("tiled.c", tiled)

    def cycles(source):
        shutil.copy(source, "rotate.c")
        found = result("grade handout rotate.c")
        by_hand = [
            c["Ir"] + c["Dr"] + c["Dw"] + 25 * (c["I1mr"] + c["D1mr"] + c["D1mw"])
            + 100 * (c["ILmr"] + c["DLmr"] + c["DLmw"]) + 5 * (c["Bcm"] + c["Bim"])
            for c in (each["counts"] for each in found["measurements"])
        ]  # fmt: skip
        return by_hand, found["grading"]["grades"][0]["items"][1]["points"]

    (slow, at_one), (own, points) = cycles("handout/rotate.c"), cycles("tiled.c")
    mean = math.prod(theirs / ours for theirs, ours in zip(slow, own, strict=True)) ** (1 / 3)
    assert (at_one, points) == (8, round(8 * mean, 1)) and points != 8


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('data = ["open.txt"]', 'data = ["opne.txt"]', "Did you mean open.txt?"),
        ('data = ["open.txt"]', 'data = ["reference/sum.c"]', "must not see"),
        ("(\\S+)", "\\S+", "one pair of parentheses"),
        ("sum: *(", "total: *(", "No line of the output gives sum"),
        ('metric = "sum"', 'metric = "misses"', "`within` compares [figures]"),
        ('metric = "sum"\nwithin = 0', 'metric = "misses"\ncase = "open"\nsteps = [[1, 1]]', "nothing is counted"),
        ("within = 0", 'within = "a bit"', 'a share like "2%"'),
        ("[figures]", "[rules]\nstack_bytes = 9\n[figures]", "only be checked on a measured case"),
    ],
)  # fmt: skip
def test_a_mistake_in_the_assignment_is_named(old, new, words):
    lab(
        TWO_CASES,
        '[[rubric]]\nname = "a"\npoints = 1\nmetric = "sum"\nwithin = 0',
        f"measure = false\n{SUM}",
    )
    edit("lab/assignment.toml", old, new)
    assert words in refused("assignment check lab")


def test_damaged_data_is_the_assignment_s_fault():
    lab(TWO_CASES, keys="measure = false")
    Path("lab/secret.txt.bz2").write_bytes(Path("lab/secret.txt.bz2").read_bytes()[:-9])
    assert "secret.txt.bz2: it is damaged" in refused("assignment check lab")


def test_an_autograder_brings_data_checker_and_twins_along():
    twin = "twin = { data = ['other.txt'], args = 'other.txt' }"
    lab(
        TWO_CASES.replace('data = ["open.txt"]', f'data = ["open.txt"]\n{twin}'),
        keys="measure = false\nchecker = 'check.c'",
    )
    write("lab/check.c", CHECKER)
    write("lab/other.txt", "500 500\n")
    profile("assignment export lab --format gradescope --out source")
    shutil.rmtree("lab")
    sources = {"honest": summing(), "stored": summing(answer="argc > 1 ? 100 : sum")}
    found = grades("source/assignment --no-sandbox", make_class("class", "sum.c", sources))
    assert [grade["score"] for grade in found.values()] == [10, 0]
    assert "twin" in found["stored"]["reason"]
