"""The output of perf stat, in the forms and locales that users bring."""

import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from missrate.model.errors import InputError
from missrate.tools.perf_file import parse_stat

# The marks for thousands and for decimals: C, English, German, French and Swiss.
LOCALES = st.sampled_from([("", "."), (",", "."), (".", ","), ("\u202f", ","), ("\u2019", ".")])
COUNTS = st.integers(0, 2**53)


def values(text):
    return {each.event: each.value for each in parse_stat(text, "perf.txt")[0]}


def as_text(cycles, hundredths, locale):
    def local(number):
        return number.translate({ord(","): locale[0], ord("."): locale[1]})

    return (
        "the program's own output\n\n Performance counter stats for './a.out 3':\n\n"
        f"{local(f'{hundredths / 100:,.2f}'):>18} msec task-clock:u  # {local('0.998')} CPUs\n"
        f"{local(f'{cycles:,}'):>18}      cycles:u   # {local('3.100')} GHz  ({local('49.50')}%)\n"
        "   <not supported>      LLC-loads:u\n\n"
        f"       {local('1.250000000')} seconds time elapsed\n\n"
        f"       {local('1.000000000')} seconds user\n"
    )


@given(COUNTS, st.integers(0, 10**9), LOCALES, st.sampled_from(["\n", "\r\n"]))
def test_text_in_any_locale(cycles, hundredths, locale, line_end):
    readings, command = parse_stat(as_text(cycles, hundredths, locale).replace("\n", line_end), "")
    assert command == "./a.out 3"
    assert [(each.event, each.value, each.percent_running) for each in readings] == [
        ("task-clock", hundredths / 100, 100),
        ("cycles", cycles, 49.5),
        ("LLC-loads", None, 100),
        ("elapsed", 1250, 100),
    ]


@given(COUNTS, LOCALES, st.floats(0, 1))
def test_cut_text_is_never_read_as_whole(cycles, locale, part):
    text = as_text(cycles, 150, locale)
    start, end = text.index("':") + 2, text.index("elapsed")
    with pytest.raises(InputError, match=r"line \d+"):
        values(text[: start + int(part * (end - start))])


@given(COUNTS, st.sampled_from([",", ";", "\t", "|"]), st.booleans(), st.sampled_from(["", '"']))
def test_csv_with_any_separator(cycles, separator, repeated, quote):
    spread = ["0.31%"] * repeated
    table = [
        ["1.50", "msec", "task-clock", *spread, "1500000", "100.00", "0.9", "CPUs utilized"],
        [str(cycles), "", "cycles:u", *spread, "700000", "46.00", "", ""],
        ["", "", "", "", "", "0.20", "stalled cycles per insn"],
        ["<not counted>", "", "branches:u", *spread, "0", "0.00", "", ""],
    ]
    table = [[quote + field + quote for field in row] for row in table]
    text = "# started on Friday\n\n" + "".join(separator.join(row) + "\n" for row in table)
    assert values(text) == {"task-clock": 1.5, "cycles": cycles, "branches": None}
    assert parse_stat(text, "")[0][1].percent_running == 46


def test_the_two_kinds_of_core_are_not_added():
    text = """
        {"counter-value" : "700.000000", "unit" : "", "event" : "cpu_core/cycles/u", "pcnt-running" : 60.00}
        {"counter-value" : "<not counted>", "unit" : "", "event" : "cpu_atom/cycles/u", "pcnt-running" : 0.00}
    """
    assert values(text) == {"cpu_core/cycles": 700, "cpu_atom/cycles": None}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1,50,msec,task-clock,1500,100,00,,\n", "line 1: the comma is ambiguous"),
        ("5;;faults;1;100.00;;\n1.234;;cycles;1;100.00;;\n", "line 2: the separator in 1.234"),
        ("5;;faults;1;100.00;;\n1234;;cyc", "line 2: the row is cut short"),
        ('{"counter-value" : "5", "event" : "a"}\n{"counter-value" : "7', "line 2: this is not"),
        ("3.2E+04,msec,cpu-clock,32000,100.00,,\n5,,faults,32000,100.00,,\n", "line 1: '3.2E"),
        ("5,,faults,32000,100.00,,\n,,cycles,32000,100.00,,\n", "line 2: '' is not a count"),
        ("#DIV/0!,,faults,32000,100.00,,\n5,,cs,32000,100.00,,\n", "line 1: '#DIV/0!' is not"),
        ("1.001,500,,cycles,1000,100.00,,\n", "line 1: this looks like the output of -I"),
        (
            "Performance counter stats for 'a':\n1.234 cycles\n0.5 seconds time elapsed\n",
            "line 2: the separators in 1.234 are ambiguous",
        ),
        (
            "Performance counter stats for 'a':\n1,234 cycles\n0,5 seconds time elapsed\n",
            "line 2: the separators in 1,234 are ambiguous",
        ),
    ],
)
def test_what_is_cut_or_ambiguous_names_its_line(text, cause):
    with pytest.raises(InputError, match=cause):
        values(text)


PIECES = ["Performance counter stats for 'a':", " seconds time elapsed", "<not counted>", "CPU0"]
PIECES += ["S0-D0", "cycles", "msec", '{"event":', '"counter-value":', *"\n\n ,.;/{}%(10"]


@given(st.lists(st.sampled_from(PIECES), max_size=30))
def test_anything_is_counts_or_an_input_error(pieces):
    with contextlib.suppress(InputError):
        assert all(value is None or value >= 0 for value in values("".join(pieces)).values())


def in_text(*rows):
    return "\n".join(["Performance counter stats for 'a':", *rows, "2.01 seconds time elapsed"])


@pytest.mark.parametrize(
    "text",
    [
        in_text("2,000,500,000 task-clock:u # 0.995 CPUs utilized"),
        in_text("2000500000 ns task-clock"),
        in_text("2.000.500.000 task-clock").replace("2.01", "2,01"),
        in_text("2,000.50 msec task-clock:u"),
        in_text("2000.500000 task-clock (msec)"),
        in_text("2000.500000 task-clock # 0.995 CPUs utilized"),
        "2000500000;;task-clock:u;2000500000;100.00;0.995;CPUs utilized",
        "2000.500000,,task-clock,2000500000,100.00",
        '{"counter-value" : "2000500000.000000", "unit" : "", "event" : "cpu-clock"}',
        '{"counter-value" : "2000.500000", "unit" : "msec", "event" : "task-clock"}',
    ],
)
def test_a_clock_is_in_milliseconds_whichever_perf_wrote_it(text):
    clock = parse_stat(text, "")[0][0]
    assert (clock.value, clock.unit) == (2000.5, "msec")


@pytest.mark.parametrize("separator", ["/", ":", " ", "@", "::", ", ", ";"])
@pytest.mark.parametrize("decimal", ".,")
def test_any_separator_even_one_that_events_hold(separator, decimal):
    table = [
        ["1.25", "msec", "task-clock:u", "1250000", "100.00", "0", "CPUs utilized"],
        ["900000", "", "cpu_core/cycles/", "625000", "50.00", "2", "GHz"],
        ["<not counted>", "", "cpu_atom/cycles/u", "0", "0.00", "", ""],
        ["", "625000", "50.00", "", "", "", "TopdownL1 (cpu_core)"],
    ]
    text = "".join(separator.join(row).replace(".", decimal) + "\n" for row in table)
    if (separator, decimal) == (", ", ","):
        with pytest.raises(InputError, match="ambiguous"):
            values(text)
        return
    assert values(text) == {"task-clock": 1.25, "cpu_core/cycles": 900000, "cpu_atom/cycles": None}
    assert parse_stat(text, "")[0][1].percent_running == 50


def test_the_list_of_runs_is_no_count():
    runs = ["# Table of individual measurements:", "2.00 (-0.01) #", "2.02 (+0.01) ##"]
    assert values(in_text("7 cycles ( +- 1.00% )", *runs)) == {"cycles": 7, "elapsed": 1000 * 2.01}


def test_an_estimate_is_known_by_the_last_line_of_its_row():
    text = in_text(
        "8 cycles",
        "9 instructions # 1.12 insn per cycle",
        "   # 0.20 stalled cycles per insn (83.33%)",
        "5 branches",
        "TopdownL1 # 20.0 % tma_backend_bound",
        "   # 40.0 % tma_bad_speculation (88.90%)",
    )
    assert [each.percent_running for each in parse_stat(text, "")[0]] == [100, 83.33, 100, 100]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (in_text("a.out-71 5 cycles", "a.out-72 9 cycles"), ["a.out-71", "a.out-72"]),
        ("a.out-71,5,,cycles,10,100.00\na.out-72,9,,cycles,10,100.00", ["a.out-71", "a.out-72"]),
        (in_text("5 cycles [cpu_core]", "9 cycles [cpu_atom]"), ["cpu_core", "cpu_atom"]),
        (
            '{"node": "N0", "counter-value": "5", "event": "cycles"}\n'
            '{"node": "N1", "counter-value": "9", "event": "cycles"}',
            ["N0", "N1"],
        ),
    ],
)
def test_counts_of_different_places_are_not_taken_for_repeated_runs(text, names):
    assert [values(text)[f"{name}/cycles"] for name in names] == [5, 9]
