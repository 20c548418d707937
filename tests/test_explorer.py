"""The explorer of a sweep, in a browser."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from support import PROFILE, profile

# Two rounds over 128 bytes: each of 32 words is read, and the last is then written.
ROUND = [f"0 {address:x}" for address in range(0, 128, 4)] + ["1 7c"]
ODD_NAME = """it's "<b>$one.din"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("explorer")
    (path / ODD_NAME).write_text("\n".join(ROUND * 2) + "\n")
    (path / "short.din").write_text("\n".join(ROUND[:8]) + "\n")
    grid = "--trace din --size 32..256 --assoc 1,2,full --line 8,16 --out out"
    profile(f"sweep {grid}", f"{ODD_NAME},short.din", cwd=path)
    return path


@pytest.fixture
def page(folder, open_page):
    return open_page(folder / "out/report.html")


def choose(page, **choices):
    for name, label in choices.items():
        page.get_by_label(name.replace("_", " "), exact=True).select_option(label=label)


def text(page, part):
    return page.locator(f".sweep-{part}").inner_text()


def legend(page):
    return page.locator(".sweep-view li").all_inner_texts()


def press(page, *keys):
    for key in keys:
        page.locator(".sweep-plot").press(key)


def ring(page):
    page.locator(".sweep-plot").scroll_into_view_if_needed()
    box = page.locator(".sweep-plot > svg > circle").bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_the_menus_choose_the_cache_and_the_figure(page):
    assert legend(page) == [ODD_NAME, "short.din"]
    choose(page, Ways="1-way", Line_size="8 bytes")
    press(page, "Home")
    # 16 lines are loaded in each round, until the cache holds them all.
    assert (text(page, "value"), text(page, "sum")) == (
        "48.48%",
        "D1 miss rate: 32 in 66 data accesses",
    )
    press(page, "End")
    assert text(page, "value") == "24.24%"
    choose(page, Line_size="16 bytes", Figure="D1 misses")
    assert text(page, "value") == "8"
    choose(page, Figure="D1 read miss rate")
    assert text(page, "sum") == "D1 read miss rate: 8 in 64 reads"
    choose(page, Ways="all")
    assert legend(page) == ["1-way", "2-way", "full"]
    choose(page, Against="Ways")
    assert legend(page) == ["32", "64", "128", "256"]
    choose(page, target="short.din")
    assert text(page, "sum") == "D1 read miss rate: 2 in 8 reads"


def test_what_was_not_counted_is_no_figure_and_no_zero(page):
    figures = page.get_by_label("Figure").locator("option").all_inner_texts()
    assert not [name for name in figures if "instructions" in name or "LL" in name]
    choose(page, Figure="D1 write miss rate", target="short.din")
    assert text(page, "value") == "n/a"
    assert not page.locator(".sweep-plot circle").count()


def test_a_point_is_as_high_as_its_figure(page):
    choose(page, Ways="1-way", Line_size="8 bytes", Figure="D1 misses")
    heights = []
    for line, key in (("8 bytes", "Home"), ("8 bytes", "End")):
        choose(page, Line_size=line)
        press(page, key)
        heights.append(ring(page)[1])
    press(page, "ArrowDown")
    heights.append(ring(page)[1])
    # 32, 16 and 4 misses.
    assert (heights[1] - heights[0]) / (heights[2] - heights[1]) == pytest.approx(16 / 12, abs=0.02)
    page.get_by_label("Log scale").check()
    lowest = ring(page)[1]
    press(page, "ArrowUp")
    middle = ring(page)[1]
    press(page, "Home")
    assert (middle - ring(page)[1]) / (lowest - middle) == pytest.approx(1 / 2, abs=0.02)


def test_pointing_shows_counts_and_a_click_chooses(page):
    choose(page, Ways="1-way", Line_size="8 bytes")
    press(page, "Home")
    first = ring(page)
    press(page, "ArrowRight", "ArrowRight", "ArrowRight", "ArrowLeft")
    page.mouse.move(*first)
    assert "32 in 66 data accesses" in text(page, "tip")
    assert "--D1 128,1,8" in text(page, "command")
    page.mouse.click(*first)
    assert "--D1 32,1,8" in text(page, "command")
    page.mouse.move(0, 0)
    assert page.locator(".sweep-tip").is_hidden()


def test_a_tap_chooses_on_a_phone(folder, open_page):
    page = open_page(folder / "out/report.html", width=390)
    press(page, "Home")
    wanted, (x, y) = text(page, "name"), ring(page)
    press(page, "End")
    screen = page.context.new_cdp_session(page)
    screen.send("Emulation.setTouchEmulationEnabled", {"enabled": True})
    for kind, fingers in (("touchStart", [{"x": x + 6, "y": y + 6}]), ("touchEnd", [])):
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    page.locator(".sweep-name").get_by_text(wanted).wait_for()
    assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_of_many_curves_the_chosen_one_is_always_drawn(folder, open_page):
    profile(
        "sweep short.din --trace din --size 16..16K --assoc 1,2 --line 8 --out many", cwd=folder
    )
    page = open_page(folder / "many/report.html")
    choose(page, Against="Ways")
    assert "8 of 11 curves" in text(page, "left-out")
    press(page, *["ArrowUp"] * 10)
    for size in ("16", "32", "64", "128", "256", "512", "1K", "2K", "4K", "8K", "16K"):
        assert size in legend(page)
        assert f"--D1 {size}," in text(page, "command")
        press(page, "ArrowDown")


def test_a_trace_from_standard_input_has_no_command(open_page):
    words = [PROFILE, "sweep", "-", "--trace", "din", "--out", "piped"]
    subprocess.run(words, input=b"0 10\n0 20\n", check=True, capture_output=True)
    page = open_page("piped/report.html")
    assert page.locator(".sweep-command").is_hidden()
    assert text(page, "remark").endswith("the trace came from standard input.")


def test_the_copied_command_runs_in_a_shell(page, folder):
    choose(page, Ways="full", Line_size="16 bytes")
    press(page, "Home")
    page.get_by_role("button", name="Copy").click()
    page.get_by_role("button", name="Copied").wait_for()
    command = page.evaluate("navigator.clipboard.readText()")
    env = os.environ | {"PATH": f"{Path(PROFILE).parent}:{os.environ['PATH']}"}
    printed = subprocess.check_output(["sh", "-c", f"{command} --format json"], cwd=folder, env=env)
    (again,) = json.loads(printed)["measurements"]
    assert again["machine"]["D1"] == {"size": 32, "ways": 2, "line": 16}
    assert again["counts"]["D1mr"] == 16
    assert "D1 read misses\t16" in text(page, "counts")


def test_paper_and_a_browser_without_scripts_have_the_plain_chart(page, folder, open_page):
    def shown(page):
        parts = (".sweep-plot", "[data-widget=sweep] > figure > div", "section > .scroll table")
        return [page.locator(each).first.is_visible() for each in parts]

    assert shown(page)[:2] == [True, False]
    assert page.get_by_role("link", name="PDF").first.is_visible()
    page.emulate_media(media="print")
    assert shown(page) == [False, True, True]
    assert shown(open_page(folder / "out/report.html", scripts=False)) == [False, True, True]


def test_after_back_the_menus_name_what_the_chart_shows(page):
    figures = page.get_by_label("Figure", exact=True)
    figures.select_option(index=1)
    page.get_by_label("Log scale").check()
    page.goto("about:blank")
    page.go_back()
    page.wait_for_timeout(100)
    named = figures.evaluate("menu => menu.selectedOptions[0].text")
    assert text(page, "view figcaption").startswith(f"{named} against")
    assert not page.get_by_label("Log scale").is_checked()
