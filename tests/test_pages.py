"""What a reader can do on a page, tried in Chromium."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support import ROOT, profile, write

HOSTILE = "</script><img src=x onerror=alert(1)>"
HOT_LINE = next(
    at
    for at, text in enumerate((ROOT / "docs/columns.c").read_text().splitlines(), 1)
    if "+= image" in text
)


@pytest.fixture(scope="module")
def explained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("explained")
    source = (ROOT / "docs/columns.c").read_text().replace("1024", "256")
    (folder / "columns.c").write_text(f"{source}/* {HOSTILE} */\n")
    profile("run columns.c --D1 4K,2,64 --explain --calls --no-perf --out out", cwd=folder)
    return folder / "out/report.html"


@pytest.fixture(scope="module")
def five_thousand(tmp_path_factory):
    """Function n has n instructions, n % 100 misses, and a line of its own."""
    folder = tmp_path_factory.mktemp("large")
    names = {n: f"f{n}" for n in range(1, 5001)} | {7: HOSTILE}
    rows = [f"fn={name}\n{n} {n} {n} {n % 100} 0 0" for n, name in names.items()]
    header = ["cmd: large", "events: Ir Dr D1mr Dw D1mw", "fl=large.c"]
    summary = f"summary: {sum(names)} {sum(names)} {sum(n % 100 for n in names)} 0 0\n"
    (folder / "cg.out").write_text("\n".join([*header, *rows, summary]))
    profile("report cg.out --out out", cwd=folder)
    return folder / "out/report.html"


def column(page, at):
    return page.locator(f"#costs-by-function [data-rows] tbody tr:visible td:nth-child({at})")


def target_in_sight(page):
    page.wait_for_selector(":target")
    box = page.locator(":target").bounding_box()
    assert 0 <= box["y"] < page.viewport_size["height"]
    return page.locator(":target")


def test_all_functions_can_be_sorted_and_searched(five_thousand, open_page):
    page = open_page(five_thousand)
    section = page.locator("#costs-by-function")
    assert section.get_by_role("status").inner_text() == "15 of 5,000 rows"
    section.get_by_role("button", name="Instructions").click()
    assert column(page, 2).all_inner_texts()[:2] == ["5,000", "4,999"]
    page.keyboard.press("Enter")
    assert column(page, 2).all_inner_texts()[:11] == [str(n) for n in range(1, 12)]
    assert column(page, 1).nth(6).inner_text() == HOSTILE
    assert section.locator("th[aria-sort=ascending]").inner_text() == "Instructions"
    section.get_by_role("searchbox").fill("F432")
    assert column(page, 1).all_inner_texts() == ["f432", *(f"f432{n}" for n in range(10))]
    section.get_by_role("searchbox").fill("")
    section.get_by_role("button", name="Function").click()
    section.get_by_role("button", name="Show more").click()
    assert column(page, 1).all_inner_texts()[8:11] == ["f9", "f10", "f11"]
    assert column(page, 1).count() == 215


def test_without_scripts_every_row_is_there(five_thousand, explained, open_page):
    assert column(open_page(five_thousand, scripts=False), 1).count() == 5000
    page = open_page(explained, scripts=False)
    assert page.locator("button:visible, select:visible").count() == 0
    page.locator(".tip a").first.click()
    assert "for (int column" in target_in_sight(page).inner_text()


@pytest.mark.parametrize(
    "link",
    [
        "#costs-by-function a:text-is('sum_columns')",
        "#why-the-misses-happen a:text-is('image')",
        ".flame a:has-text('sum_columns')",
        ".tip a",
    ],
)
def test_a_name_leads_to_its_source_line(explained, open_page, link):
    page = open_page(explained)
    page.locator(link).first.focus()
    page.keyboard.press("Enter")
    # The advice is about the outer loop, two lines above.
    line = HOT_LINE - 2 if link == ".tip a" else HOT_LINE
    assert target_in_sight(page).get_attribute("id") == f"columns.c:{line}"


def test_every_link_leads_somewhere(explained):
    text = explained.read_text()
    ids = re.findall(r' id="([^"]+)"', text)
    assert len(ids) == len(set(ids))
    assert set(re.findall(r'href="#([^"]+)"', text)) <= set(ids)


def test_the_reader_chooses_the_count_that_shades_the_lines(explained, open_page):
    def darkest():
        heats = page.locator(".listing td.code").evaluate_all(
            "cells => cells.map(c => [+c.style.getPropertyValue('--heat'), c.textContent])"
        )
        return max(heats)[1]

    page = open_page(explained)
    assert "+= image" in darkest()
    page.get_by_label("Shade lines by").first.select_option("Instructions")
    assert "% 251" in darkest()
    assert page.locator(".listing th.chosen").first.inner_text() == "Instructions"


def test_a_line_opens_to_the_instructions_that_gcc_made_of_it(explained, open_page):
    page = open_page(explained, anchor=f"#columns.c:{HOT_LINE}")
    line = target_in_sight(page)
    assert not line.locator("pre").is_visible()
    line.locator("summary").press("Enter")
    shown = [row.split()[1] for row in line.locator("pre").inner_text().splitlines()]
    source = explained.parent.parent / "columns.c"
    assembly = subprocess.check_output(["gcc", "-O2", "-g", "-S", "-o-", source], text=True)
    stretches = re.findall(rf"(?s)\.loc 1 {HOT_LINE} [^\n]*\n(.*?)(?=\t\.loc )", assembly)
    assert shown == re.findall(r"(?m)^\t([a-z]\w*)", "".join(stretches))


def test_links_reach_into_folded_runs_and_stay_within_their_run(open_page):
    write(
        "a b.c", "int t[99];\nint main(void) {\n  for (volatile int i = 0; i < 99; i++) t[i]++;\n}"
    )
    profile("run 'a b.c' --opt O0,O2 --function main --no-perf --out out")
    page = open_page("out/report.html", anchor="#a-b.c~2:3")
    assert "t[i]++" in target_in_sight(page).inner_text()
    assert page.locator("#costs-by-function\\~2 td a").first.get_attribute("href") == "#a-b.c~2:3"


def test_the_contents_bar_follows_the_reader_and_paper_gets_the_method(explained, open_page):
    page = open_page(explained)
    page.locator("nav a:text-is('Costs by function')").click()
    assert target_in_sight(page).get_attribute("id") == "costs-by-function"
    page.wait_for_selector("nav [aria-current]:text-is('Costs by function')")
    page.pdf(path="printed.pdf")
    printed = subprocess.check_output(["pdftotext", "printed.pdf", "-"], text=True)
    assert "valgrind" in printed.lower() and "Shade lines by" not in printed


def test_a_phone_in_the_dark_needs_no_sideways_scrolling(explained, open_page):
    page = open_page(explained, width=390, dark=True)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    paper = page.evaluate("getComputedStyle(document.body).backgroundColor")
    assert max(map(int, re.findall(r"\d+", paper))) < 50
    assert HOSTILE in page.locator(".listing").first.inner_text()


def test_no_other_script_may_run(explained, chromium):
    tampered = explained.read_text().replace("<main>", "<main><script>window.ran = 1</script>")
    page = chromium.new_page()
    page.goto(write("tampered.html", tampered).absolute().as_uri())
    assert page.evaluate("[window.ran, document.documentElement.className]") == [
        None,
        "has-scripts",
    ]
    page.close()


def test_a_result_without_functions_lines_or_instructions_gets_the_new_page(explained, open_page):
    shutil.copytree(explained.parent, "old")
    stored = json.loads(Path("old/result.json").read_text())
    del stored["measurements"][0]["code"]
    for function in stored["measurements"][0]["functions"]:
        del function["line"]
    Path("old/result.json").write_text(json.dumps(stored))
    profile("report old --out new")
    page = open_page("new/report.html")
    page.locator("#costs-by-function a:text-is('sum_columns')").click()
    assert target_in_sight(page).get_attribute("id").startswith("columns.c")


def test_a_long_listing_opens_at_its_hottest_part_and_a_link_opens_the_others(open_page):
    write("long.c", "".join(f"int line_{n};\n" for n in range(1, 901)))
    rows = "".join(f"fn=f{n}\n{n} {n}\n" for n in range(1, 701))
    write("cg.out", f"events: Ir\nfl=long.c\n{rows}summary: {700 * 701 // 2}\n")
    profile("report cg.out --out out")
    page = open_page("out/report.html")
    assert page.locator(".listing:visible").count() == 1
    assert page.get_by_text("line_700;").is_visible()
    page.get_by_role("searchbox").fill("f123")
    page.get_by_role("link", name="f123").click()
    page.wait_for_selector(":target .chosen:text-is('123')")
