"""Heap blocks by the line that allocated them, and how well data uses its lines."""

import csv
from pathlib import Path

import pytest

from support import EVENTS, measured, refused, rows, write

BLOCKS = """
    #include <stdlib.h>
    #include <string.h>
    #include <sys/mman.h>
    static void reads(volatile char *block, int times) { while (times--) (void)block[times]; }
    int main(void) {
        void *aligned = 0, *small = malloc(101);
        void *zeroed = calloc(102, 3 << 14);
        void *mapped = mmap(0, 103, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (posix_memalign(&aligned, 64, 104)) return 1;
        reads(small, 101), reads(zeroed, 102), reads(mapped, 103), reads(aligned, 104);
        free(small);
        void *in_its_place = malloc(100);
        reads(in_its_place, 100);
        void *grown = realloc(in_its_place, 5000);
        reads(grown, 5000);
    }
"""
READS = {6: 101, 7: 102, 8: 103, 9: 104, 12: 100, 14: 5000}


@pytest.mark.parametrize("options", ["", "--arch 32", "--cflags=-ldl", "--cores 2"])
def test_each_allocator_names_its_block_by_the_users_line(options):
    write("blocks.c", BLOCKS)
    for line in (7, 9, 14):
        assert measured(f"blocks.c {options} --only blocks.c:{line}")["counts"]["Dr"] == READS[line]
    symbols = measured(f"blocks.c {options} --explain")["explanation"]["symbols"]
    accesses = {line: sum(symbols[f"blocks.c:{line}"].values()) for line in READS}
    # free and realloc touch the blocks that they are given, too.
    assert all(0 <= accesses[line] - READS[line] < 40 for line in READS), accesses


def test_naming_changes_no_count_and_works_in_a_sweep():
    write("blocks.c", BLOCKS)
    plain, named = (
        measured(f"blocks.c --D1 1K,1,32 {more}")["counts"] for more in ("", "--explain")
    )
    assert {event: named[event] for event in EVENTS} == plain
    assert rows("sweep blocks.c --only blocks.c:8 --size 1K --assoc 1 --line 64")[0]["Dr"] == "103"
    assert "allocated nothing. Did you mean blocks.c:" in refused("run blocks.c --only blocks.c:11")
    assert measured("blocks.c --only heap")["counts"]["Dr"] >= sum(READS.values())


def test_a_container_is_named_by_the_line_that_filled_it():
    write(
        "grid.cpp",
        """
        #include <vector>
        int main() {
            std::vector<long> cells(1 << 16);
            for (int i = 0; i < 1 << 16; i += 8) (void)((volatile long *)cells.data())[i];
        }
        """,
    )
    for opt in ("O0", "O2"):
        assert measured(f"grid.cpp --opt {opt} --only grid.cpp:3")["counts"]["Dr"] >= 8192


def test_bytes_used_strides_and_fields_are_as_by_hand():
    write(
        "bodies.c",
        """
        #include <stdlib.h>
        struct body { char name[40]; struct { volatile long x, y; } at; long spare; };
        struct body bodies[4096] __attribute__((aligned(64)));
        int main(void) {
            volatile int *column = aligned_alloc(64, 1 << 20);
            for (int i = 0; i < 4096; i++) (void)bodies[i].at.x, (void)bodies[i].at.y;
            for (int i = 1023; i >= 0; i--) (void)column[256 * i];
        }
        """,
    )
    usage = measured("bodies.c --explain --out out")["explanation"]["usage"]
    fields = {f["name"]: (f["accesses"], f["misses"]) for f in usage["bodies"]["fields"]}
    assert fields == {"name": (0, 0), "at.x": (4096, 4096), "at.y": (4096, 0), "spare": (0, 0)}
    with Path("out/data.csv").open() as file:
        found = {row["data"]: row for row in csv.DictReader(file)}
    columns = ("file", "line", "misses", "loaded_bytes", "used_bytes", "stride")
    assert [found["bodies"][c] for c in columns] == ["", "", "4096", "262144", "65536", "64"]
    assert [found["bodies.c:5"][c] for c in columns] == [
        "bodies.c",
        "5",
        "1024",
        "65536",
        "4096",
        "-1024",
    ]


def test_a_table_never_overwrites_a_file_of_the_users():
    write("data.csv", "1,2\n")
    assert "would be overwritten" in refused("run aes --explain --no-perf --out .")
    assert Path("data.csv").read_text() == "1,2\n"
    assert measured("aes --out .")["counts"]
    assert Path("data.csv").exists()


def test_an_allocator_of_the_users_own_adds_its_caller():
    write(
        "own.c",
        """
        #include <stdlib.h>
        static volatile char *xmalloc(int size) { return malloc(size); }
        int main(void) {
            volatile char *a = xmalloc(8);
            volatile char *b = xmalloc(8);
            a[0] = b[0] = b[1] = 0;
        }
        """,
    )
    for name, writes in (("own.c:2", 3), ("own.c:5", 2), ("own.c:2 from own.c:4", 1)):
        assert measured("own.c --opt O0 --only", name)["counts"]["Dw"] == writes
