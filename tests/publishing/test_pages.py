"""The public page and the briefs, as their readers get them."""

import re
import shutil
from itertools import product

import numpy as np
import pandas as pd
import pytest

from browsing import CHROMIUM, DESKTOP, PHONE, axe_violations, needs_chromium, tab_to, unfold
from evenhand.config.settings import Config
from evenhand.core.questions import ONLY_QUESTION
from evenhand.publishing.cycle import release_cycle
from evenhand.publishing.disclosure import Shown
from evenhand.publishing.edition import Edition, Terms, admitted
from evenhand.publishing.figures import cycle_figures
from evenhand.publishing.over_time import admitted_trends
from evenhand.publishing.pages.brief import brief_page
from evenhand.publishing.pages.opening import _told
from evenhand.publishing.places import Place, match
from evenhand.publishing.public import public_files, public_tables
from evenhand.publishing.relations import Asking
from evenhand.report.telling.voice import Voice
from evenhand.storage.tables import read_table
from public_tables import worst_fits
from support import COUNTS, evenhand, make_counts

CONFIG = Config(data={"path": "data.csv", **COUNTS}, reference="g0")
SHARES = [0.48, 0.38, 0.07, 0.04, 0.02, 0.01]


def editions_of(*cycles):
    """Without Stan: a fit is published only where nothing that it leans on is hidden."""
    editions, asked = [], [Asking(ONLY_QUESTION, CONFIG.data, "g0")]
    for year, (y, n) in enumerate(cycles, 2001):
        counts = make_counts(y, n)
        cycle = release_cycle(asked, {ONLY_QUESTION: counts}, CONFIG)
        release, names = cycle.releases[ONLY_QUESTION], cycle.names.get(ONLY_QUESTION)
        tables = cycle_figures(release, worst_fits(counts), CONFIG, Shown.PART, names)
        tables = admitted({name: rows.assign(cycle=str(year)) for name, rows in tables.items()})
        editions.append(Edition(cycle=str(year), settings=Terms.of(CONFIG), tables=tables))
    return editions


def brief_of(name, editions, members=None):
    strata = {edition.key: members for edition in editions}
    return brief_page(Place(name, bool(members), strata, set()), *public_tables(editions), CONFIG)


def findings(page):
    return re.sub("<.*?>", " ", page.partition('id="findings">')[2].partition("</div>")[0])


def university(size, gaps=-0.06, seed=1, strata=60):
    rng = np.random.default_rng(seed)
    n = rng.multinomial(rng.lognormal(np.log(size), 0.3, strata).astype(int), SHARES)
    p = rng.uniform(0.3, 0.55, (strata, 1)) + np.reshape(gaps, (-1, 1)) * (np.arange(6) > 0)
    return rng.binomial(n, p), n


@pytest.mark.parametrize(("size", "least"), [(200, 58), (100, 55), (50, 45)])
def test_most_departments_have_a_gap_and_each_is_that_of_its_own_people(size, least):
    y, n = university(size)
    [edition] = editions_of((y, n))
    together = edition.table("other_groups").query("group == '(all but the reference)'")
    places = together[together.stratum.notna()]
    assert len(places) >= least
    raw = y[:, 1:].sum(1) / n[:, 1:].sum(1) - y[:, 0] / n[:, 0]
    rows = [int(name[1:]) for name in places.stratum]
    assert list(places["mean"]) == pytest.approx(raw[rows], abs=0.00051)
    [average] = together[together.stratum.isna() & (together.estimand == "within")]["mean"]
    assert average == pytest.approx(np.average(raw[rows], weights=n[rows, 1:].sum(1)), abs=0.00051)
    page = public_files([edition], CONFIG)["report.html"].decode()
    blocks = page.partition('id="strata"')[2].split('scope="rowgroup"')[1:]
    assert sum(" to " in block.partition("</tbody>")[0] for block in blocks) >= least


def test_a_brief_tells_a_department_that_stands_out_from_those_that_share_the_gap():
    gaps = np.array([-0.29, 0.12, *[-0.08] * 18])
    editions = editions_of(*(university(900, gaps, seed, 20) for seed in range(3)))
    worst, best, usual = (findings(brief_of(name, editions)) for name in ("s0", "s1", "s2"))
    assert re.match(
        r"\s*Over the 3 cycles .* In 2003, .* lower for g1 .*beyond chance.* It stands out", worst
    )
    assert re.search(r"from 2001 to 2003 together, .* higher for g1 .* It stands out", best)
    assert "It shares their gap" in usual
    assert "It stands out" not in usual


def test_a_trend_needs_every_cycles_fit_or_else_an_observed_average_leads():
    whole = [[50, 30, 10], [50, 30, 10]], [[100, 100, 20]] * 2
    hidden_cell = [[50, 30, 1], [50, 30, 19]], whole[1]
    hidden_total = [[50, 40, 1, 1]] * 2, [[100, 100, 3, 3]] * 2
    gaps = pd.DataFrame({"group": "g1", "estimand": ["total", "within"], "mean": 0.1})
    for other, safe in ((whole, ["total", "within"]), (hidden_cell, ["total"]), (hidden_total, [])):
        editions = editions_of(other, whole)
        window = [
            {name: e.table(name) for name in ("contrasts", "decomposition")} for e in editions
        ]
        assert list(admitted_trends(gaps, window).estimand) == safe

    cycles = [([[500, y, 1], [500, y, 2]], [[1000, 1000, 3]] * 2) for y in (400, 300)]
    page = public_files(editions_of(*cycles), CONFIG)["report.html"].decode()
    [said] = re.findall(r"<h1>Over the 2 cycles.*observed share.* is ([\d.]+) points lower", page)
    assert float(said) == pytest.approx(15, abs=0.11)
    assert "The trend is withheld" in page


def test_no_public_average_leaves_out_the_cycle_in_which_a_group_all_failed():
    fair, worst = (([[50, y]] * 2, [[100, 30]] * 2) for y in (15, 0))
    page = public_files(editions_of(worst, fair, fair), CONFIG)["report.html"].decode()
    assert "Over the 3 cycles" not in page
    assert "There is no average over the cycles" in page


def test_no_brief_averages_away_the_cycle_in_which_a_group_all_failed():
    n = [[400, 120, 2]] * 6
    fair, worst, bad = (([[200, y, 1], *[[200, 60, 1]] * 5], n) for y in (60, 0, 20))
    page = brief_of("s0", editions_of(worst, fair, fair))
    assert "together" not in findings(page)
    assert "Together" not in page
    assert re.match(r"\s*It has no published gap for g1 applicants \(2001\)", findings(page))
    assert "to 2003 together, " in findings(brief_of("s0", editions_of(fair, fair, fair)))
    said = findings(brief_of("s0", editions_of(worst, bad, fair)))
    assert re.search(r"beyond chance, that for g1 .plus.* lower in 2002 \(by 32.8 points\)", said)


def test_the_public_opening_gives_the_observed_gap_of_the_group_that_is_behind():
    gaps = pd.DataFrame({"group": ["g1", "g2"], "mean": [0.01, -0.3], "lower": -0.4, "upper": 0.1})
    claims = {"verdict": ["undetermined", "lower"], "sign": ["", "lower"]}
    total = gaps.assign(estimand="total", model="pooled", **claims)
    within = gaps.assign(estimand="within", model="observed", verdict="", sign="")
    nowhere = pd.DataFrame(columns=["stratum", "group", "named", "raw", "trials"])
    sizes = pd.Series({"g0": 900, "g1": 600, "g2": 300})
    said = _told(Voice(CONFIG), sizes, pd.concat([total, within], ignore_index=True), nowhere)
    [observed] = (line for line in said if "observed" in line)
    assert "30.0 points lower for g2" in observed


@pytest.mark.long
def test_briefs_single_out_no_fair_department():
    editions = editions_of(*(university(300, seed=seed, strata=8) for seed in range(2)))
    assert not [d for d in range(8) if "Stands out: " in brief_of(f"s{d}", editions)]


def test_a_brief_is_the_same_whatever_the_hidden_outcomes_and_names_no_other_stratum():
    n = [[100, 90, 3], [100, 90, 4], [100, 50, 8], [100, 50, 8], [2, 3, 0], [9, 9, 0]]
    y = np.array([[50, 45, 0], [60, 45, 4], [40, 20, 0], [70, 30, 5], [1, 1, 0], [5, 5, 0]])
    moved = np.array([[0, -1, 1], [0, 1, -1], [0, -2, 2], [0, 2, -2], [0, 1, 0], [0, -1, 0]])
    for d in (0, 2, 4):
        page, twin = (brief_of(f"s{d}", editions_of((own, n))) for own in (y, y + moved))
        assert page == twin
        assert set(re.findall(r"\bs\d\b", page)) == {f"s{d}"}
    assert "No gap can be shown" in findings(page)


def test_a_fair_group_shares_no_gap_that_the_others_in_its_row_make():
    """In s0 the rates are equal. Each cycle, nine others who all fail take off two points."""
    cycle = [[1000, 100, 0], *[[1000, 95, 0]] * 5], [[2000, 200, 9]] * 6
    said = findings(brief_of("s0", editions_of(*[cycle] * 14)))
    assert "g1 (plus others)" in said
    assert "do not settle" in said
    assert "shares their gap" not in said


def test_a_parents_brief_averages_its_own_strata_against_the_rest():
    y = [[100, 60, 1], [200, 160, 1], *[[100, 100, 1]] * 4]
    n = [[200, 200, 2], [400, 400, 2], *[[200, 200, 2]] * 4]
    page = brief_of("Science", editions_of((y, n)), {"s0", "s1"})
    assert "13.3 points lower" in findings(page)  # 20 points for 200 people, and 10 for 400
    assert "In 4 other units there was no gap. It stands out" in findings(page)
    assert set(re.findall(r"\bs\d\b", page)) == {"s0", "s1"}


@pytest.mark.parametrize("hidden", [(0, 199), (199, 199)])
def test_a_parent_is_neither_cleared_nor_accused_by_the_strata_that_happen_to_be_shown(hidden):
    """In its two hidden strata, none of the group succeed, or all but one."""
    n, members = np.full((8, 2), 200), {"s0", "s1", "s2", "s3"}
    partly, wholly = (
        [[100, 60], [100, 100], [100, y], [100, z], *[[100, 100]] * 4]
        for y, z in (hidden, (100, 100))
    )
    page = brief_of("Science", editions_of((partly, n), (wholly, n)), members)
    assert "together" not in findings(page).lower()
    assert "was lower in unit s0 in 2001 (by 20.0 points)" in findings(page)
    assert "Some of its units have no published gap for g1 applicants (2001)" in findings(page)
    assert "No average" in page.partition('data-cycle="2001"')[2]
    said = findings(brief_of("Science", editions_of((partly, n)), members))
    assert "no average of its units" in said
    assert "observed share" not in said


@pytest.mark.long
def test_a_department_that_opened_late_keeps_its_average_where_nothing_is_hidden(folder):
    lines = [
        f"{year},{dept},{group},{60 if (dept, group) == ('Music', 'women') else 100},200"
        for year, dept, group in product(
            (2022, 2023, 2024), ("Art", "Law", "Music"), ("men", "women")
        )
        if (year, dept) != (2022, "Music")
    ]
    text = "\n".join(["year,dept,group,yes,n", *lines])
    folder.write(text, COUNTS | {"cycle": "year"}, reference="men").tables()
    evenhand("brief", "music", folder)
    said = findings((folder.path / "briefs/Music.html").read_text())
    assert re.match(r"\s*Over the 2 cycles from 2023 to 2024 together, .* 20.0 points lower", said)
    assert "no average" not in said


def test_a_brief_opens_with_the_group_that_is_behind_though_another_is_larger():
    cycle = [[100, 50, 22], *[[100, 50, 30]] * 5], [[200, 100, 60]] * 6
    said = findings(brief_of("s0", editions_of(cycle, cycle)))
    assert re.match(r"\s*Over the 2 cycles .* 13.3 points lower for g2", said)


@pytest.mark.parametrize(
    ("wanted", "found"),
    [
        ("ART", ["Art"]),
        ("dept 3", ["Dept 3"]),
        ("3", ["Dept 3"]),
        ("dept of genie civil", ["Génie civil"]),
        ("hist", ["Art History"]),
        ("tools and dies", ["Tools & Dies"]),
        ("ar", ["Art", "Art History"]),
        ("Dept 31", []),
        ("?", []),
    ],
)
def test_a_name_is_matched_forgivingly(wanted, found):
    names = ["Art", "Art History", "Dept 3", "Dept 30", "Génie civil", "Tools & Dies"]
    assert match(wanted, names, "dept") == found


def test_the_command_writes_one_file_and_keeps_what_it_handed_out(example_copy):
    assert "No department is called 'Z'" in evenhand("brief", "Z", example_copy, status=2)
    assert not (example_copy.path / "published.json").exists()
    evenhand("brief", "department a", example_copy)
    path = example_copy.path / "briefs/A.html"
    page = path.read_text()
    fitted = example_copy.table("strata").query("stratum == 'A'")["mean"].iloc[0]
    assert re.search(rf"\+20\.3</b>[^/]*observed.*Model's estimate.*\+{100 * fitted:.1f}", page)
    assert "It stands out" in findings(page)
    assert not re.search("department [B-F]", page)
    evenhand("verify", example_copy)

    data = next(example_copy.path.rglob("berkeley*.csv"))
    data.write_text(data.read_text().replace(",89,", ",88,"))
    assert "Run `evenhand run` first" in evenhand("brief", "A", example_copy, status=1)
    example_copy.tables()
    assert "the data have changed since" in evenhand("brief", "A", example_copy)
    assert "+20.3" in path.read_text()
    assert "since been revised" in path.read_text()


@pytest.fixture(scope="module")
def staged(once, several):
    def build(folder):
        shutil.copytree(several.path, folder.path)
        evenhand("publish", folder)
        evenhand("brief", "music", folder)

    return once("staged", build)


def test_the_stage_split_is_the_full_reports(staged):
    public, full = read_table(staged.results / "public/tables/stages.csv"), staged.table("stages")
    assert list(public["mean"]) == pytest.approx(list(full["mean"]), abs=0.00051)
    assert list(public.verdict) == list(full.verdict)


@pytest.fixture(scope="module")
def pages(tmp_path_factory, staged, layered):
    folder = tmp_path_factory.mktemp("pages")
    editions = editions_of(*(university(70, seed=seed, strata=12) for seed in range(2)))
    (folder / "public.html").write_bytes(public_files(editions, CONFIG)["report.html"])
    (folder / "brief.html").write_text(brief_of("s1", editions))
    return {
        "public": folder / "public.html",
        "brief": folder / "brief.html",
        "public stages": staged.results / "public/report.html",
        "public layers": layered.results / "public/report.html",
        "brief stages": staged.path / "briefs/Music.html",
    }


@needs_chromium
@pytest.mark.parametrize("width", [DESKTOP, PHONE])
@pytest.mark.parametrize(
    "name", ["public", "brief", "public stages", "public layers", "brief stages"]
)
def test_each_page_is_accessible_and_has_no_blank_or_bare_dash(visit, pages, name, width):
    assert_readable(visit(pages[name], width), width)


def test_withheld_parents_are_said_to_be(layered):
    assert (
        "The gap of each division is withheld"
        in (layered.results / "public/report.html").read_text()
    )


def assert_readable(page, width):
    unfold(page)
    assert axe_violations(page) == {}
    assert page.evaluate("document.documentElement.scrollWidth") == width
    too_wide = "all => all.filter(t => t.scrollWidth > t.parentNode.clientWidth).length"
    assert page.eval_on_selector_all("table.counts", too_wide) == 0
    cells = page.locator("td:not(.plot)").all_inner_texts()
    assert len(cells) > 5
    assert not [cell for cell in cells if not cell.strip() or "–" in cell]
    assert not re.search(r"\bnan\b|<NA>|\d of about \d", page.inner_text("main"))
    assert not page.locator("main i").count()  # a label with markup stays text


@needs_chromium
def test_by_keyboard_and_in_print(visit, pages):
    page = visit(pages["public"])
    tab_to(page, "a[href='#time']")
    page.keyboard.press("Enter")
    tab_to(page, "summary")
    assert not page.locator("details .counts").is_visible()
    page.keyboard.press("Enter")
    assert page.locator("details .counts").is_visible()

    page = visit(pages["brief stages"])
    tab_to(page, "#findings a")
    page.keyboard.press("Enter")
    assert page.inner_text(":target") == "=offered, by gender"

    for path in pages.values():
        page = visit(path, 680)  # A4, less its margins
        page.emulate_media(media="print")
        unfold(page)
        assert page.evaluate("document.documentElement.scrollWidth") == 680
        assert all(table.is_visible() for table in page.locator("table").all())
        assert not page.locator("nav").is_visible()


@pytest.mark.long
def test_where_nothing_is_hidden_parents_and_histories_are_the_full_reports(folder, request):
    lines = [
        f"{year},{faculty},{dept},{group},{yes},200"
        for year in (2023, 2024)
        for faculty, depts in (("Arts", ["Dance", "Music"]), ("Science", ["Botany", "Physics"]))
        for dept in depts
        for group, yes in (("men", 100), ("women", 60 if faculty == "Arts" else 100))
    ]
    text = "\n".join(["year,faculty,dept,group,yes,n", *lines])
    folder.write(text, COUNTS | {"parent": "faculty", "cycle": "year"}, reference="men").tables()
    evenhand("brief", "arts", folder)
    page = (folder.path / "briefs/Arts.html").read_text()
    assert "20.0 points lower for women" in findings(page)
    assert set(re.findall("Dance|Music|Botany|Physics|Science", page)) == {"Dance", "Music"}
    assert "lower in 2 of 2 cycles. Its own counts show that this is beyond chance" in findings(
        page
    )

    evenhand("publish", folder)
    for name, gap in (("parents", "mean"), ("history", "raw"), ("trends", "mean")):
        public, full = read_table(folder.results / f"public/tables/{name}.csv"), folder.table(name)
        assert list(public[gap]) == pytest.approx(list(full[gap]), abs=0.00051)
        claim = "sign" if name == "trends" else "named"
        assert list(public[claim]) == list(full[claim])
        assert "lower" in set(public[claim])
    page = (folder.results / "public/report.html").read_text()
    assert re.search("<h1>Over the 2 cycles from 2023 to 2024", page)
    assert "neither names nor clears" not in page
    if CHROMIUM:
        open_page = request.getfixturevalue("visit")
        for width in (DESKTOP, PHONE):
            assert_readable(open_page(folder.results / "public/report.html", width), width)
