"""`profile step` says that accesses were reordered only where a run at -O0 shows it."""

import missrate
from missrate.experiment.stepping.order import first_swap
from missrate.model.steps import Datum, Place, Step, Steps
from support import write


def walk(low, *accesses):
    """Each access is an offset in one variable, and a size."""
    return Steps(
        first=1,
        of_branches=False,
        steps=[Step(low + offset, size, 0, 0, 0, 0, 0) for offset, size in accesses],
        places=[Place(file="a.c", function="main", line=1)],
        data=[Datum(name="A", low=low, high=low + 64)],
        **{name: [] for name in ("tallies", "caches", "tables", "changes", "visits", "lookups")},
    )


def test_only_first_uses_in_another_order_are_a_swap():
    as_written = walk(4096, (0, 4), (4, 4), (0, 4), (8, 4), (12, 4))

    def swap(*accesses):
        return first_swap(walk(8192, *accesses), as_written, ["a.c"])

    assert swap((0, 4), (8, 4), (4, 4)) == (2, 3)
    # A value kept in a register, accesses merged, and a value read again.
    assert swap((0, 4), (4, 4), (8, 4)) is None
    assert swap((0, 8), (8, 8)) is None
    assert swap((0, 4), (8, 4), (0, 4)) is None


def about_order(body, **options):
    head = "#include <stdio.h>\nint A[16];\n__attribute__((noinline)) void work(void)"
    write("a.c", f"{head} {{ {body} }}\nint main(void) {{ work(); }}")
    report = missrate.step("a.c", function="work", only="A", **options)
    said = report.result.measurements[0].steps.about_order
    assert said in report.html().replace("&#39;", "'")
    return said


def test_a_program_whose_order_depends_on_the_optimiser_is_told_from_one_whose_does_not():
    first, second = "((volatile int *)A)[0] = 1;", "((volatile int *)A)[8] = 1;"
    swapped = f"\n#ifdef __OPTIMIZE__\n{second} {first}\n#else\n{first} {second}\n#endif\n"
    assert about_order(swapped) == (
        "At -O2 the optimiser reordered these accesses: without it, data of access 2 is used "
        "before data of access 1. Add --opt O0 to step in the source's order."
    )
    assert about_order(first + second) == ""
    assert "were not checked" in about_order(first + second, first=2)
