"""A class of 300 distinct transpositions, against its first quarter."""

import csv
import itertools
from collections.abc import Iterator
from pathlib import Path

from measure import Cost, Figure, profile

SOURCE = """void transpose(int rows, int cols, int A[rows][cols], int B[cols][rows]) {{
    for (int top = 0; top < rows; top += {0})
        for (int left = 0; left < cols; left += {1})
            for (int i = top; i < top + {0} && i < rows; i++)
                for (int j = left; j < left + {1} && j < cols; j++)
                    B[j][i] = A[i][j];
}}
"""
STUDENTS = 300


def _grade(size: int, options: str) -> Cost:
    tiles = itertools.product(range(4, 24), range(4, 19))
    for number, tile in enumerate(itertools.islice(tiles, size)):
        folder = Path(f"class-{size}/student-{number:03}")
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "transpose.c").write_text(SOURCE.format(*tile))
    spent = profile(f"grade transpose class-{size} --jobs 2 --out graded {options}")
    rows = list(csv.DictReader(Path("graded/grades.csv").read_text().splitlines()))
    if [row["status"] for row in rows] != ["ok"] * size:
        raise SystemExit("not every submission was graded")
    return spent


def figures() -> Iterator[Figure]:
    _grade(2, "")
    quarter, whole = _grade(STUDENTS // 4, "--fresh"), _grade(STUDENTS, "--fresh")
    yield Figure("grading 300 transpositions on two cores", whole.seconds, "s", 300)
    yield Figure("its time over that of 75", whole.seconds / quarter.seconds, "x", 4.4)
    remark = f"{whole.megabytes:.0f} MB"
    growth = whole.megabytes / quarter.megabytes
    yield Figure("its memory over that of 75", growth, "x", 1.2, remark=remark)
    yield Figure("grading them again, unchanged", _grade(STUDENTS, "").seconds, "s")
