"""Submissions and classes for the grading tests."""

import io
import textwrap
import zipfile
from pathlib import Path

from support import ROOT, result

ASSIGNMENTS = ROOT / "profiles/assignments"
SIGNATURE = "void transpose(int rows, int cols, int A[rows][cols], int B[cols][rows])"
LOOPS = "for (int i = 0; i < rows; i++) for (int j = 0; j < cols; j++) B[j][i] = A[i][j];"
REFERENCE = (ASSIGNMENTS / "transpose/reference/transpose.c").read_text()


def transposing(first="", before="", body=LOOPS):
    return f"{textwrap.dedent(before)}\n{SIGNATURE} {{\n{first}\n{body}\n}}\n"


def tiled(tile):
    return transposing(
        body=f"""for (int top = 0; top < rows; top += {tile})
            for (int left = 0; left < cols; left += {tile})
                for (int i = top; i < top + {tile} && i < rows; i++)
                    for (int j = left; j < left + {tile} && j < cols; j++)
                        B[j][i] = A[i][j];"""
    )


def edit(path, old, new):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new, 1))


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def make_class(folder, file, sources):
    for student, source in sources.items():
        Path(folder, student).mkdir(parents=True)
        Path(folder, student, file).write_text(source)
    return folder


def grades(line, *more, **options):
    found = result(f"grade {line}", *more, **options)["grading"]["grades"]
    return {grade["student"]: grade for grade in found}


def values(grade):
    return [item["value"] for item in grade["items"]]
