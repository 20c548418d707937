"""Paths in the terminal and in CSV files open from the working folder, and never a wrong file."""

import re
import shutil
from pathlib import Path

import pytest

import missrate
from releases import FIRST, table
from support import profile, run, write

MAIN = """
    #include <stdlib.h>
    int walk(int *grid);
    int main(void) {
        int *grid = calloc(64 * 1024, sizeof *grid);
        return walk(grid) < 0;
    }
"""
WALK = """
    int walk(volatile int *grid) {
        unsigned sum = 0, random = 1;
        for (int column = 0; column < 64; column++)
            for (int row = 0; row < 64; row++) {
                sum += grid[row * 1024 + column];
                if ((random = random * 1103515245 + 12345) & 1 << 20)
                    grid[0] = 0;
            }
        return sum;
    }
"""
OPTIONS = "--function walk --explain --calls --no-perf"


def places_in(text):
    return set(re.findall(r"[\w./-]+\.c:\d+", text))


def line_at(place, folder="."):
    file, _, line = place.rpartition(":")
    return Path(folder, file).read_text().splitlines()[int(line) - 1]


@pytest.fixture(scope="module")
def measured(tmp_path_factory):
    """An executable, measured from its build folder, and what that printed."""
    top = tmp_path_factory.mktemp("project")
    write(top / "app/main.c", MAIN)
    write(top / "lib/walk.c", WALK)
    write(top / "build/main.c", "Another file of that name.\n" * 9)
    run("gcc", "-O1", "-g", "../app/main.c", "../lib/walk.c", "-o", "prog", cwd=top / "build")
    return top, profile(f"run ./prog {OPTIONS} --out ../out", cwd=top / "build").stdout


def test_the_terminal_and_the_tables_lead_to_the_lines(measured):
    top, printed = measured
    assert places_in(printed) == {"../app/main.c:4", "../lib/walk.c:5", "../lib/walk.c:6"}
    due = {"data": "calloc", "advice": "sum +=", "branches": "if ((random", "functions": "random"}
    for name, code in due.items():
        row = table(top / f"out/{name}.csv")[0]
        assert list(row)[-1] == "place" and row["place"] == f"{row['file']}:{row['line']}"
        assert code in line_at(row["place"], top / "build"), name
    assert table(top / "out/data.csv")[0]["data"] == "main.c:4"


def test_a_stored_result_is_seen_from_the_new_working_folder(measured):
    top, _ = measured
    assert "lib/walk.c:5" in places_in(profile("report out --out again", cwd=top).stdout)
    write("lib/walk.c", "Not the one that was measured.\n" * 9)
    assert "sum +=" in line_at(missrate.load(top / "out").tables["advice"][0]["place"])


def test_a_result_from_elsewhere_leads_only_to_the_same_text(measured):
    top, _ = measured
    write("out/result.json", (top / "out/result.json").read_text().replace(str(top), "/elsewhere"))
    shutil.copytree(top / "app", "app")
    write("lib/walk.c", "    /* One line more. */" + WALK)
    printed = profile("report out --out drawn").stdout
    assert "app/main.c:4" in places_in(printed) and "/elsewhere/lib/walk.c:5" in printed
    assert not Path(table("drawn/branches.csv")[0]["file"]).exists()


def test_a_file_that_was_edited_since_is_not_opened():
    write("a.c", "volatile int n;\nint main(void) {\n    while (n < 9999) n++;\n}\n")
    missrate.run("a.c", calls=True, no_perf=True, out="out")
    assert "a.c:3" in [row["place"] for row in table("out/functions.csv")]
    write("a.c", "int main(void) {}\n")
    (row,) = (row for row in missrate.load("out").tables["functions"] if row["function"] == "main")
    assert row["place"] == "a.c (as measured):3"


def test_a_printed_block_can_be_given_to_only(measured):
    top, _ = measured
    line = "run ./prog --function walk --only ../app/main.c:4 --no-perf --format csv"
    write("counts.csv", profile(line, cwd=top / "build").stdout)
    assert table("counts.csv")[0]["Dr"] == str(64 * 64)


def test_a_block_is_not_taken_for_a_namesake_s():
    write("app/code.c", MAIN)
    write("code.c", WALK)
    tables = missrate.run(
        "app/code.c", "code.c", function="walk", explain=True, no_perf=True
    ).tables
    assert tables["data"][0]["place"] == "code.c (as measured):4"
    assert tables["branches"][0]["place"] == "code.c:6"


def test_a_kernel_s_lines_open_too():
    rows = missrate.step("aes", impl="ttable", bytes=16, count=20).tables["steps"]
    assert rows and all(line_at(row["place"]) for row in rows)


def test_a_student_sees_no_folder_of_the_grader_s():
    shutil.copytree(FIRST / "inputs", "private-folder")
    write("here/total.asm", "; The grader's own file of that name.")
    printed = profile("grade ../private-folder/total ../private-folder/class --out out", cwd="here")
    pages = [path.read_text() for path in Path("here/out/feedback").glob("*.html")]
    assert any("total.asm" in page for page in pages)
    for text in (*pages, printed.stdout):
        assert "(as measured)" not in text
    assert not any("private-folder" in page or str(Path.cwd()) in page for page in pages)


def test_two_checkouts_are_matched_file_by_file():
    def profile_of(checkout, more):
        rows = f"fl=/{checkout}/a/util.c\nfn=f\n1 10\nfl=/{checkout}/b/util.c\nfn=g\n1 {20 + more}"
        return write(checkout, f"cmd: a\nevents: Ir\n{rows}\nsummary: {30 + more}\n")

    printed = profile("compare", profile_of("old", 0), profile_of("new", 5)).stdout
    assert re.findall(r"(\S+util.c:1) +(\S+)", printed) == [("/new/b/util.c:1", "+5")]
