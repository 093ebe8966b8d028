"""An audit of several questions, from the file to the overview."""

import re
import shutil
from itertools import product

import openpyxl
import pytest

from support import TWO_BY_TWO, evenhand, funnel_text


@pytest.fixture
def audit_copy(several, folder):
    shutil.copytree(several.path, folder.path)
    return folder


def test_every_table_says_which_question_a_row_is_of(several):
    for name, data in several.files("tables/*").items():
        assert data.partition(b"\n")[0].endswith(b",characteristic,outcome"), name
    rows = several.table("diagnostics")
    assert len(rows.drop_duplicates(["characteristic", "outcome", "effect"])) == len(rows) == 8
    book = openpyxl.load_workbook(several.results / "summary.xlsx")
    assert "Characteristic" in [cell.value for cell in book["Stages"][1]]
    found = [row[:2] for row in book["Summary"].values if "Meaningfully lower" in row]
    assert set(found) == {("gender", "=offered")}


def test_the_unfair_stage_and_department_are_found(several):
    parts = several.table("stages").query("characteristic == 'gender'").set_index("stage")
    # Half pass the first stage. At the second, men's rate is 60% and women's (60 + 60 + 15) / 3.
    assert list(parts["mean"]) == pytest.approx([0, -0.075, -0.075], abs=0.003)
    assert parts["mean"].iloc[:2].sum() == pytest.approx(parts["mean"].iloc[2], abs=1e-6)
    assert parts.people["=offered"] == pytest.approx(-90, abs=4)
    assert list(parts.named) == ["", "lower", "lower"]
    named = several.table("strata").query("named != ''")
    assert named[["characteristic", "outcome", "stratum"]].to_numpy().tolist() == [
        ["gender", "=offered", "Music"]
    ]
    said = " ".join((several.results / "findings.txt").read_text().split())
    assert said.startswith(
        "Of 4 questions, 1 shows a gap: the share offered, which is lower for women."
    )
    assert "The group falls behind at “=offered” (1" in said
    assert "a harsh first stage can make a later one look kind" in said


def test_a_question_has_the_estimates_that_it_would_have_alone(several, folder):
    alone = {"group": "gender", "stratum": "dept", "outcome": "status"}
    alone |= {"success": "offer", "failure": "interview", "ignore": "rejected"}
    folder.write(funnel_text(), alone, reference="men").tables()
    own = several.files("questions/gender/offered*/cycles/**/*")
    own = {name.split("/", 3)[3]: data for name, data in own.items() if "stages" not in name}
    assert own == folder.files("cycles/**/*")
    assert len(own) > 20


def test_adding_a_question_refits_no_other(audit_copy):
    before = audit_copy.stamps()
    outcomes = TWO_BY_TWO["outcomes"] | {"straight": TWO_BY_TWO["outcomes"]["shortlisted"]}
    audit_copy.configure(data={"path": "data.csv", **TWO_BY_TWO, "outcomes": outcomes})
    audit_copy.tables()
    remade = audit_copy.remade_since(before, "questions/**/*")
    assert {name.split("/")[2] for name in remade} == {"straight"}


@pytest.mark.long
def test_verify_recomputes_every_question(audit_copy):
    assert "follow from their own" in evenhand("verify", audit_copy, "--rerun")


@pytest.mark.long
def test_luck_is_not_reported_and_a_stage_without_a_group_stops_nothing(folder):
    """One gap of six has p = 0.06. No woman is shortlisted, so the offer has no answer."""
    header = "gender,n,shortlisted,offered,a,b,c,d,e,f\n"
    rows = "men,400,200,100,200,200,200,200,200,200\nwomen,400,0,0,200,200,200,200,200,173\n"
    outcomes = {name: {"successes": name, "trials": "n"} for name in ["shortlisted", *"abcdef"]}
    outcomes["offered"] = {"after": "shortlisted", "successes": "offered"}
    folder.write(header + rows, {"group": "gender", "outcomes": outcomes}, reference="men")
    evenhand("run", folder, "--", "results/findings.txt")
    said = " ".join((folder.results / "findings.txt").read_text().split())
    assert folder.table("contrasts").sign.iloc[-1] == "probably lower"
    assert said.startswith("Of 7 questions, 1 shows a gap: the share shortlisted")
    assert "e by gender; f by gender." in said
    assert "There is no answer for offered by gender: only the reference group." in said


def test_calibrate_covers_every_question(folder):
    outcomes = {name: {"successes": name, "trials": "n"} for name in "ab"}
    folder.write("g,n,a,b\nx,400,200,40\ny,300,150,30\n", {"group": "g", "outcomes": outcomes})
    evenhand("calibrate", folder, "--replicates", 1, "--", "tables")
    assert list(folder.table("calibration").outcome) == ["a", "b"]
    assert "For b by g: y: with no true gap" in (folder.results / "findings.txt").read_text()


@pytest.mark.long
def test_the_funnel_shows_a_hidden_gap_a_waiting_group_and_the_newest_cycle(folder):
    """Women apply to the easy department, and are shortlisted 20 points less often in each."""
    cells = {"Easy,men": (200, 160), "Easy,women": (600, 360), "Hard,men": (200, 60)}
    cells |= {"Hard,women": (40, 4), "Easy,other": (100, 80)}
    lines = ["year,dept,gender,status"]
    for year, (cell, (n, passed)) in product((2023, 2024), cells.items()):
        later = ["waiting"] * 2 if cell.endswith("other") else ["offer", "interview"]
        ends = ["hired", "interview"] if year == 2023 and later[0] == "offer" else later
        lines += [f"{year},{cell},{s}" for s in ends * (passed // 2) + ["no"] * (n - passed)]
    status = {"outcome": "status"}
    outcomes = {
        "listed": status | {"success": ["waiting", "interview", "offer", "hired"], "failure": "no"},
        "offered": status
        | {"after": "listed", "success": ["offer", "hired"], "failure": "interview"}
        | {"pending": "waiting"},
        "hired": status | {"after": "offered", "success": "hired", "pending": "offer"},
    }
    data = {"cycle": "year", "stratum": "dept", "group": "gender", "outcomes": outcomes}
    folder.write("\n".join(lines), data, reference="men").tables()
    said = " ".join((folder.results / "findings.txt").read_text().split())
    spans = "offered): Over the 2 cycles", "offered): In 2024 alone", "hired): In 2023 alone"
    assert sorted(spans, key=said.index) == list(spans)
    hidden = r"At “listed”, its rate is \d\d\.\d points lower within the same units"
    assert len(re.findall(hidden, said)) == 1
    assert re.search(r"For women, the number listed is about 2[56]\d fewer", said)  # 20% of 1,280
    assert "there is no end-to-end gap for other applicants yet" in said
    assert "100% of the group 'other' and 0% of the others" in said
    waiting = folder.table("stages").query("group == 'other' and stage == '(end to end)'")
    assert waiting["mean"].isna().all()


def test_cycles_in_which_a_side_all_fail_stay_in_the_stages_average(folder):
    """Of 1,000 women, 100 are hired. At each year's rate for men, 240 would be."""
    years = {  # listed, offered and hired, of 200 men and then of 200 women
        2020: ("100,80,40", "100,80,40"),
        2021: ("100,100,100", "0,0,0"),
        2022: ("100,80,40", "100,80,40"),
        2023: ("100,80,60", "100,0,0"),
        2024: ("0,0,0", "20,20,20"),
        2025: ("100,,", "0,,"),
    }
    lines = [
        f"{year},{sex},200,{own}"
        for year, both in years.items()
        for sex, own in zip(("men", "women"), both, strict=True)
    ]
    outcomes = {
        "listed": {"successes": "a", "trials": "n"},
        "offered": {"after": "listed", "successes": "b"},
        "hired": {"after": "offered", "successes": "c"},
    }
    data = {"cycle": "year", "group": "sex", "outcomes": outcomes}
    folder.write("\n".join(["year,sex,n,a,b,c", *lines]), data, reference="men")
    evenhand("run", folder)
    rows = folder.table("stages").query("cycle == '(over time)'")
    assert list(rows.raw) == pytest.approx([-0.08, -0.06, 0, -0.14])
    assert list(rows.people) == pytest.approx([-80, -60, 0, -140], abs=5)
    said = " ".join((folder.results / "findings.txt").read_text().split())
    assert "hired): Over the 5 cycles" in said
    assert "2021 was not fitted: only those in the reference group got this far" in said
    assert "2024 was not fitted: nobody in the reference group got this far" in said
    wholes = folder.table("stages").query("stage == '(end to end)' and cycle != '(over time)'")
    assert list(wholes.raw) == pytest.approx([0, -0.5, 0, -0.3, 0.1])
    assert set(wholes.outcome) == {"hired"}
    assert "240 of 340 passed this stage" in (folder.results / "report.html").read_text()
