"""The page in headless Chromium. Skipped where there is none, except in CI."""

import os
import shutil

import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not (CHROMIUM or os.environ.get("CI")), reason="no Chromium")


@pytest.fixture(scope="module")
def visit():
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update"]
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=quiet)
        trouble = []

        def open_page(path, width=1280):
            page = browser.new_page(viewport={"width": width, "height": 800})
            for event in ("console", "pageerror", "dialog"):
                page.on(event, lambda what: trouble.append(what))
            page.on(
                "request",
                lambda request: request.url.startswith("http") and trouble.append(request),
            )
            page.goto(path.as_uri())
            return page

        yield open_page
        assert not trouble


def number(text):
    return float(text.strip("()%").replace("−", "-"))


@pytest.mark.parametrize("analysis", ["example", "awkward"])
def test_the_page_says_what_the_tables_say(visit, request, analysis):
    folder = request.getfixturevalue(analysis)
    page, contrasts = (
        visit(folder.results / "report.html"),
        pd.concat(
            [
                folder.table("contrasts").query("estimand == 'total'"),
                folder.table("decomposition").rename(columns={"part": "estimand"}),
            ]
        ).query("model == 'pooled'"),
    )
    shown = page.eval_on_selector_all(
        ".tile",
        """tiles => tiles.map(tile => [
            tile.closest('.cycle')?.dataset.cycle,
            tile.closest('.card').dataset.group, tile.dataset.estimand,
            ...['.points', '.interval', '.chip'].map(s => tile.querySelector(s).textContent)])""",
    )
    assert len(shown) == len(contrasts)
    latest, rows = contrasts.cycle.iloc[-1], contrasts.set_index(["cycle", "group", "estimand"])
    for cycle, group, estimand, points, interval, verdict in shown:
        row = rows.loc[cycle or latest, group, estimand]
        figures = [number(text) for text in (points, *interval.split(" to "))]
        assert figures == pytest.approx(
            [100 * row[name] for name in ("mean", "lower", "upper")], abs=0.0501
        )
        assert verdict.startswith("Meaningfully") == (row.verdict in ("lower", "higher"))
    sums = (
        folder.table("counts")
        .query("cycle == @latest")
        .groupby("group")[["successes", "trials"]]
        .sum()
    )
    for rate in page.locator("#summary .rate").all():
        own = sums.loc[rate.get_attribute("data-group")]
        assert number(rate.locator("b").inner_text()) == pytest.approx(
            100 * own.successes / own.trials, abs=0.0501
        )


def test_the_examples_first_screen_fits_a_laptop(visit, example):
    box = visit(example.results / "report.html").locator("#summary .aside").bounding_box()
    assert box["y"] + box["height"] < 800


@pytest.mark.parametrize("name", ["report.html", "public/report.html"])
def test_on_a_phone_nothing_overflows_and_every_picture_has_alt_text(visit, awkward, name):
    page = visit(awkward.results / name, width=360)
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.locator("details:not([open])").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    pictures = page.eval_on_selector_all(
        "img", "all => all.map(img => [img.naturalWidth, img.alt.length])"
    )
    assert pictures or name.startswith("public")  # whose charts repeat the table beside them
    assert all(width > 0 and alt > 20 for width, alt in pictures)
    assert "<script>alert(1)</script>" in page.inner_text("main")
    assert page.title() == "<b>T</b>"


def test_search_finds_strata_beyond_the_first_rows(visit, awkward):
    page = visit(awkward.results / "report.html")
    page.fill("#search", "DEPT 7 $x_1$")
    [row] = page.locator("#strata-table tbody tr").all()
    cells = row.locator("td").all_inner_texts()
    expected = (
        awkward.table("strata").query("stratum == 'Dept 7' and group == '$x_1$'")["mean"].iloc[-1]
    )
    assert cells[:4] == ["Dept 7", "$x_1$", "19/60", "19/60"]
    assert number(cells[4]) == pytest.approx(100 * expected, abs=0.0501)


def test_the_overview_leads_to_each_question_and_fits_a_phone(visit, several):
    page = visit(several.results / "report.html")
    page.set_viewport_size({"width": 360, "height": 740})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.locator("#overview th[scope=row]").all_inner_texts() == ["gender", "<i>home</i>"]
    assert page.locator("#overview .worse").all_inner_texts() == ["Lower for women"]
    women = page.locator(".funnel tr[data-group=women] b").all_inner_texts()
    assert women == ["50.0%", "22.5%"]
    page.get_by_text("Its full report").first.click()
    assert "points lower for women" in page.inner_text("h1")
    page.click(".kicker a")
    assert page.inner_text("h1").startswith("Of 4 questions")
