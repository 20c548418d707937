"""Only what the program itself wrote is its change to the folder."""

import os
import threading
from pathlib import Path

import pytest

from support import result, write

# It waits at the pipe `gate` until the editor has saved, so that the save falls within the run.
PROGRAM = r"""
    #include <fcntl.h>
    #include <stdio.h>
    #include <sys/stat.h>
    #include <unistd.h>
    volatile int cells[16][1024];
    int main(int count, char **words) {
        if (!access("gate", F_OK)) read(open("gate", O_RDONLY), &(char){0}, 1);
        if (count > 1) {
            mkdir("made", 0777), chdir("made"), creat("inside", 0666);
            fputs("more", fopen("../link", "a")), rename("../old", "../new\nname");
        }
        for (int round = 0; round < 300; round++)
            for (int row = 0; row < 16; row++) cells[row][0]++;
    }
"""


def run_while_an_editor_saves(options):
    write("p.c", PROGRAM)
    os.mkfifo("gate")

    def save():
        with Path("gate").open("w"):
            write("notes.txt", "saved")
            Path("gate").unlink()

    editor = threading.Thread(target=save, daemon=True)
    editor.start()
    # The pipe's own removal is the editor's doing too, of a file that the program reads.
    found = result(f"run p.c {options}")
    editor.join()
    return found["measurements"][0], [note for note in found["notes"] if "folder" in note]


def test_an_editors_save_costs_no_advice_and_is_not_blamed_on_the_run():
    measurement, notes = run_while_an_editor_saves("--explain --no-perf")
    assert notes == []
    assert measurement["advice"][0]["kind"] == "pad-rows"


@pytest.mark.parametrize(
    ("options", "named"), [("--repeat 1", "gate"), ("--no-perf", "gate; notes.txt")]
)
def test_what_cachegrind_cannot_see_is_not_stated_as_a_fact(options, named):
    _, notes = run_while_an_editor_saves(options)
    assert f"changed its folder ({named}), unless another program did" in notes[0]


def test_the_programs_own_changes_are_told_however_it_names_the_files():
    write("log", "some"), write("old", "text")
    Path("link").symlink_to("log")
    measurement, notes = run_while_an_editor_saves("--explain --no-perf -- write")
    assert notes[0].startswith("A run changed its folder (log; new\nname; old and 1 more), so ")
    assert measurement["advice"] == []


def test_a_file_that_each_run_names_anew_is_told():
    write("p.c", '#include <stdlib.h>\nint main(void) { mkstemp((char[]){"out-XXXXXX"}); }')
    assert "changed its folder (out-" in " ".join(result("run p.c --repeat 1")["notes"])
