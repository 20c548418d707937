"""The page of `profile step`, used as a student uses it."""

import random
from pathlib import Path

import pytest

import missrate
from missrate.model.steps import Datum
from missrate.report.step.recording import titles
from support import example, write

# Lines 0 2 0 4 1 2 3 5 0 in two sets of two ways.
EXERCISE = {"addresses": "w0,16,4,32,8,16,24,40,0", "D1": "32,2,8"}
HOSTILE = "</script><img src=x onerror=alert(1)>"


@pytest.fixture
def stepped(open_page):
    def opened(*target, width=1280, anchor="", **options):
        page = open_page(missrate.step(*target, **options).save("out"), width, anchor=anchor)
        page.wait_for_selector(".player[data-step]")
        return page

    return opened


def position(page):
    return int(page.get_attribute(".player", "data-step"))


def scrub(page, step):
    page.locator(".timeline input").fill(str(step))


def text(page, selector):
    return " ".join(page.inner_text(selector).split())


def ways(page, cache, at):
    return [
        " ".join(each.split())
        for each in page.locator(f'[data-cache="{cache}"] [data-set="{at}"] .way').all_inner_texts()
    ]


def test_each_step_shows_the_cache_as_it_is_worked_by_hand(stepped):
    page = stepped(**EXERCISE)
    assert ways(page, "D1", 0) == ["V:1 D:1 0 Mem[0..7] 1", "V:0 D:0"]
    scrub(page, 3)
    assert ways(page, "D1", 0) == ["V:1 D:1 0 Mem[0..7] 2", "V:1 D:0 1 Mem[16..23] 1"]
    assert text(page, ".fields") == "00 tag 0 0 set 0 100 offset 4"
    scrub(page, 6)
    assert ways(page, "D1", 0) == ["V:1 D:0 1 Mem[16..23] 2", "V:1 D:0 2 Mem[32..39] 1"]
    story = text(page, ".story")
    assert "conflict miss Read 16" in story
    assert "evicts tag 0 (Mem[0..7]), which is dirty and is written back" in story
    assert text(page, ".so-far") == "of 9: 1 hit, 5 missed"
    page.get_by_role("button", name="access 4").click()
    assert position(page) == 4


def test_buttons_and_keys_step_jump_and_play(stepped):
    page = stepped(**EXERCISE, anchor="#step=2")
    assert position(page) == 2
    keys = [("ArrowRight", 3), ("ArrowLeft", 2), ("m", 4), ("x", 6), ("x", 6), ("p", 9)]
    for key, step in [*keys, ("Shift+C", 8), ("Home", 0), ("ArrowLeft", 0), ("End", 9)]:
        page.keyboard.press(key)
        assert position(page) == step, key
    buttons = [("Back", 8), ("Start", 0), ("Step", 1), ("Next: conflict", 6), ("Previous: cold", 5)]
    for name, step in [*buttons, ("End", 9)]:
        page.locator(".transport").get_by_role("button", name=name).click()
        assert position(page) == step, name
    page.locator(".log tbody tr").first.click()
    assert position(page) == 2
    page.fill(".number", "7")
    page.keyboard.press("Enter")
    assert position(page) == 7
    box = page.locator(".timeline").bounding_box()
    page.mouse.click(box["x"] + box["width"] / 3, box["y"] + 10)
    assert position(page) == 3

    page.select_option(".speed", "1")
    page.locator(".timeline input").press("Space")
    assert text(page, "[data-go=play]") == "Pause"
    page.select_option(".speed", "100")
    page.wait_for_selector('.player[data-step="9"]')
    assert text(page, "[data-go=play]") == "Play"


def test_scrubbing_back_gives_the_state_that_stepping_on_gave(stepped):
    chance = random.Random(2)
    write(
        "trace",
        "".join(f"{chance.choice('LSI')} {chance.randrange(900):x},4\n" for _ in range(200)),
    )
    lower = {"I1": "64,2,16", "L2": "256,2,16", "LL": "512,4,16", "pass_writes": True}
    page = stepped(
        "trace",
        first=30,
        count=30,
        D1="64,2,16",
        victim=2,
        prefetch="tagged",
        inclusion="inclusive",
        **lower,
    )
    drawn = page.evaluate(
        """order => order.map(step => {
          const slider = document.querySelector(".timeline input");
          slider.value = step;
          slider.dispatchEvent(new Event("input"));
          const pictures = [...document.querySelectorAll(".stage canvas")].map(each => each.toDataURL());
          return [".story", ".parts", ".log"].map(each => document.querySelector(each).innerHTML) + pictures;
        })""",
        order := [*range(31), *chance.sample(range(31), 31)],
    )
    assert drawn[31:] == [drawn[step] for step in order[31:]]
    assert len(set(drawn)) == 31
    assert page.locator(".cache .heading b").all_inner_texts() == [
        "D1",
        "Victim buffer",
        "L2",
        "LL",
    ]


def test_an_order_that_is_not_known_is_not_drawn(stepped):
    page = stepped(**EXERCISE, replacement="random", anchor="#step=9")
    assert page.locator(".way .tag").count() == 4
    assert page.locator(".turn").count() == 0
    page = stepped(**EXERCISE, replacement="plru")
    assert page.locator(".turn").count() == 0
    scrub(page, 2)
    assert page.locator(".turn").all_inner_texts() == ["1", "2"]


def test_a_large_cache_is_drawn_around_the_set_in_use_and_fits_a_phone(stepped):
    page = stepped(addresses="0xffffffffffffffc0,0x40", LL="8M,16,64", width=390)
    assert ways(page, "D1", 63)[0] == "V:1 D:0 0xfffffffffffff 1"
    assert ways(page, "LL", 8191)[0] == "V:1 0x1fffffffffff 1"
    assert page.locator(".way").count() == 32 + 16
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    page.get_by_label("Set of D1").fill("20")
    assert ways(page, "D1", 20) == ["V:0 D:0"] * 8
    page.get_by_label("Set of LL").fill("20")
    assert "not recorded" in text(page, '[data-cache="LL"]')


def test_cores_take_a_line_from_each_other(stepped):
    page = stepped(addresses="0:r0,1:r4,0:w0,1:w4", D1="16,1,16")
    states = []
    for step in range(1, 5):
        scrub(page, step)
        states.append("".join(page.locator(".way .state").all_inner_texts()))
    assert states == ["EI", "SS", "MI", "IM"]
    assert "false sharing" in text(page, ".story")


def test_a_predictors_counter_moves(stepped):
    write("branches", "".join(f"0x405 {taken}\n" for taken in "111001"))
    page = stepped("branches", predictor="bimodal:2")
    assert page.locator(".entry b").all_inner_texts() == ["1", "2", "1", "1"]
    page.keyboard.press("m")
    assert position(page) == 4
    assert "Entry 1 of the counters goes from 3 to 2" in text(page, ".story")
    assert text(page, ".counter-state.is-now") == "2 now probably taken"


def test_a_transposition_tramples_its_lines_and_hostile_text_stays_text(stepped):
    source = example("transpose.c").read_text().replace(": a[i][j];", f": a[i][j]; // {HOSTILE}")
    write("<b>t.c", source)
    page = stepped("<b>t.c", function="transpose", only="A,B", D1="1K,1,32", args="32 32 8")
    page.keyboard.press("x")
    assert "Read A[1]" in text(page, ".story")
    assert "evicts tag" in text(page, ".story")
    assert "(B[0..7]), which is dirty" in text(page, ".story")
    assert text(page, ".excerpt .is-now").endswith(f"a[i][j]; // {HOSTILE}")
    assert "<b>t.c:14" in text(page, ".excerpt .heading")
    assert page.locator(".player img").count() == 0

    canvas = page.locator('[data-array="B"] canvas')
    assert page.input_value('[data-array="B"] input') == "32"
    square = canvas.bounding_box()["width"] / 32

    def pixel():
        at = f"{int(1.2 * square)}, {int(2.2 * square)}, 1, 1"
        return canvas.evaluate(f"canvas => [...canvas.getContext('2d').getImageData({at}).data]")

    untouched = pixel()
    canvas.click(position={"x": 1.5 * square, "y": 2.5 * square})
    assert "hit Write B[65]" in text(page, ".story")
    page.keyboard.press("ArrowRight")
    red, green, _, strength = pixel()
    assert untouched[3] < strength == 255
    assert green > 2 * red
    page.fill('[data-array="B"] input', "16")
    assert canvas.bounding_box()["height"] == 2 * canvas.bounding_box()["width"]


def test_a_symbols_name_stays_text(stepped):
    name = "<img src=x onerror=alert(1)>"
    write(
        "a.c",
        f'volatile int a[2][4] __asm__("\\"{name}\\"");\nint main() {{ a[0][1] = 1; a[1][2] = 2; }}',
    )
    page = stepped("a.c", function="main", anchor="#step=2")
    assert f"Write {name}[1][2]" in text(page, ".story")
    assert page.locator(".player img").count() == 0


def test_without_scripts_the_table_remains(open_page):
    missrate.step(**EXERCISE, worksheet=True, out="out")
    page = open_page("out/report.html", scripts=False)
    assert not page.is_visible(".player")
    assert "6 read 16 1 0 0 miss conflict tag 0 (dirty)" in text(page, "main")
    page = open_page("out/worksheet.html")
    assert page.locator("tbody tr").nth(5).inner_text().split() == ["6", "read", "16"]
    page.evaluate("() => { window.print = () => { document.title = 'printed'; }; }")
    page.get_by_role("button", name="Print").click()
    assert page.title() == "printed"
    assert "packed" not in Path("out/worksheet.html").read_text()


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("double *a = calloc(n, 8), *b = (double *)malloc(n);", ["a", "b"]),
        ("rows[i] = malloc(n);", ["m.c:1 #1", "m.c:1 #2"]),
        ("p = malloc(n);", ["m.c:1 #1", "m.c:1 #2"]),
        ("s->x = malloc(n), a = malloc(n), b = malloc(n);", ["m.c:1 #1", "m.c:1 #2"]),
        ("if (x) a = malloc(n); else b = malloc(n);", ["m.c:1 #1", "m.c:1 #2"]),
    ],
)
def test_a_block_has_its_pointers_name_only_where_that_is_certain(line, expected):
    blocks = [Datum(name="m.c:1", block=number) for number in (1, 2)]
    assert titles(blocks, {"src/m.c": line}) == expected


def test_the_address_follows_the_step_and_the_focus_outlasts_it(stepped):
    page = stepped(**EXERCISE, anchor="#step=2")
    entries = page.evaluate("history.length")
    page.keyboard.press("x")
    assert page.url.endswith("#step=6") and page.evaluate("history.length") == entries
    for key, step in ("Enter", 4), ("ArrowRight", 7):
        scrub(page, 6)
        page.focus(".culprit")
        page.keyboard.press(key)
        assert position(page) == step
        assert page.evaluate("document.activeElement.closest('.story') !== null")


@pytest.mark.parametrize(
    ("protocol", "states"),
    [("mesi", "Modified, Exclusive, Shared"), ("moesi", "Modified, Owned, Exclusive, Shared")],
)
def test_the_legend_has_the_states_of_the_protocol(stepped, protocol, states):
    page = stepped(addresses="0:r3,1:w3", D1="64,1,16", protocol=protocol)
    assert f"A line is {states} or Invalid" in text(page, ".parts")


def test_a_phone_shows_what_each_line_holds(stepped):
    page = stepped(addresses="100000,100032,100640", D1="1K,1,32", width=360, anchor="#step=3")
    are_cut = "cells => cells.map(cell => cell.scrollWidth > cell.clientWidth)"
    assert page.locator(".holds").evaluate_all(are_cut) == [False] * 3


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"replacement": "fifo"}, "LRU would still have the line, but FIFO evicted it."),
        ({"prefetch": "tagged"}, "would still have the line, if it did not prefetch."),
    ],
)
def test_a_conflict_in_a_single_set_is_blamed_on_its_true_cause(stepped, options, reason):
    exercise = {"addresses": "0,16,0,32,0", "D1": "32,2,16", **options}
    page = stepped(**exercise)
    page.keyboard.press("x")
    assert reason in text(page, ".story")
    assert "fought over" not in text(page, "#what-happens")
    missrate.step(**exercise, worksheet=True).save("sheet")
    sheet = Path("sheet/worksheet.html").read_text()
    assert "Causes are judged against a fully associative LRU cache" in sheet
