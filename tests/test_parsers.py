"""Sizes, geometries and cachegrind's file, by example and by property."""

import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from missrate.model.errors import InputError
from missrate.model.geometry import nearest_valid, parse_geometry
from missrate.model.units import format_size, parse_numbers, parse_size
from missrate.report.formats.spreadsheet import to_csv
from missrate.tools.cachegrind_file import parse_profile


def test_sizes_as_people_type_them():
    assert {parse_size(text, "") for text in ("32K", "32kb", "32 KiB", "32768")} == {32768}
    assert parse_size("1.5M", "") == 1572864
    assert parse_numbers("64..300,12", "") == [64, 128, 256, 12]
    with pytest.raises(InputError):
        parse_size("1.024", "")


@given(st.integers(0, 2**50))
def test_a_size_survives_formatting(size):
    assert parse_size(format_size(size), "") == size


@given(st.integers(0, 2**33), st.integers(0, 2**26), st.integers(0, 2**18))
def test_the_geometries_suggested_are_possible(size, ways, line):
    suggested = nearest_valid(size, ways, line)
    assert suggested
    for cache in suggested:
        assert parse_geometry(str(cache), "") == cache
        sets, rest = divmod(cache.size, cache.ways * cache.line)
        assert (rest, sets.bit_count(), cache.line.bit_count()) == (0, 1, 1)


@given(st.text("0123456789,.KMfull -", max_size=20))
def test_any_text_is_a_geometry_or_an_input_error(text):
    with contextlib.suppress(InputError):
        cache = parse_geometry(text, "--D1")
        assert cache.sets * cache.ways * cache.line == cache.size


ROWS = st.lists(
    st.tuples(
        st.sampled_from(["f", "g h"]),
        st.integers(0, 9),
        st.lists(st.integers(0, 2**50), min_size=1, max_size=3),
    ),
    min_size=1,
)


def profile_text(rows):
    lines, function = ["cmd: ./a", "events: Ir Dr Dw", "fl=a.c"], None
    for name, line, counts in rows:
        lines += [f"fn={name}"] * (name != function) + [" ".join(map(str, [line, *counts]))]
        function = name
    totals = [sum([*counts, 0, 0][column] for _, _, counts in rows) for column in range(3)]
    return "\n".join([*lines, "summary: " + " ".join(map(str, totals)), ""])


@given(ROWS, st.sampled_from(["\n", "\r\n"]))
def test_short_and_repeated_rows_add_up(rows, line_end):
    parsed = parse_profile(profile_text(rows).replace("\n", line_end).encode(), "x")
    assert {cost.name: cost.counts["Ir"] for cost in parsed.functions} == {
        name: sum(counts[0] for other, _, counts in rows if other == name) for name, _, _ in rows
    }
    assert {cost.line: cost.counts["Dw"] for cost in parsed.lines} == {
        line: sum([*counts, 0, 0][2] for _, other, counts in rows if other == line)
        for _, line, _ in rows
    }


@given(ROWS, st.floats(0, 1))
def test_a_cut_profile_is_never_read_as_whole(rows, part):
    text = profile_text(rows)
    with pytest.raises(InputError, match=r"line \d+"):
        parse_profile(text[: int(part * text.index("summary"))].encode(), "x")


def test_of_many_lines_those_costliest_in_any_way_are_kept():
    # Line n runs n instructions and misses 100,000 - n times, in two rows that lie far apart.
    half = "".join(f"fn=f{n % 7}\n{n} {n} {100_000 - n}\n" for n in range(1, 100_000))
    text = f"events: Ir D1mr\nfl=a.c\n{half}{half}summary: 9999900000 9999900000\n"
    parsed = parse_profile(text.encode(), "x")
    assert {cost.line: cost.counts for cost in parsed.lines} == {
        n: {"Ir": 2 * n, "D1mr": 2 * (100_000 - n)}
        for n in [*range(1, 2001), *range(98_000, 100_000)]
    }
    assert (parsed.trimmed, len(parsed.functions)) == (True, 7)


def test_short_rows_cannot_stand_for_too_many_counts():
    events = " ".join(f"E{n}" for n in range(32))
    with pytest.raises(InputError, match="more than 268,435,456 counts"):
        parse_profile(f"events: {events}\nfl=a\n".encode() + b"1\n" * 9_000_000, "x")


def test_formulas_are_defused_and_numbers_are_not():
    assert to_csv([["=1+1", " @x", "-a", -1, "ok"]]) == "'=1+1,' @x,'-a,-1,ok\r\n"
