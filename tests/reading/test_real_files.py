"""Public files as their publishers saved them. They are not in the repository: these tests run
when EVENHAND_REAL_DATA names a folder that has them."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from support import BERKELEY, NWO, run_fit, totals

DATA = Path(os.environ.get("EVENHAND_REAL_DATA", "absent")).absolute()
pytestmark = pytest.mark.skipif(not DATA.is_dir(), reason="EVENHAND_REAL_DATA is not set")


def wide(successes, trials, **groups):
    return {
        name: {"successes": successes.format(g), "trials": trials.format(g)}
        for name, g in groups.items()
    }


REPEATS = ["New Investigator Project Grants", "Standard Project Grants"]
REPEATS += ["Project Grants - New Investigator Grant", "Project Grants - Standard Project Grant"]
FILES = {
    "UCBadmit.csv": {
        "group": "applicant.gender",
        "stratum": "dept",
        "successes": "admit",
        "trials": "applications",
    },
    "UCBAdmissions.csv": {
        "group": "Gender",
        "stratum": "Dept",
        "outcome": "Admit",
        "weight": "Freq",
    }
    | {"success": "Admitted", "failure": "Rejected"},
    "NWOGrants.csv": {
        "group": "gender",
        "stratum": "discipline",
        "successes": "awards",
        "trials": "applications",
    },
    "research_funding_rates.csv": {
        "stratum": "discipline",
        "groups": wide("awards_{}", "applications_{}", f="women", m="men"),
    },
    "snsf_ambizione.csv": {"group": "gender", "stratum": "research_area", "cycle": "call_end_date"}
    | {"outcome": "is_approved", "success": "TRUE", "failure": "FALSE"},
    "kidney_stones.csv": {
        "group": "Treatment",
        "stratum": "Case",
        "successes": "Success",
        "failures": "Fail",
    },
    "ipeds_adm2018.csv": {
        "stratum": "UNITID",
        "groups": wide("ADMSSN{}", "APPLCN{}", men="M", women="W"),
    },
    "nhmrc_gender_scheme_*.csv": {
        "stratum": ["scheme", "category"],
        "cycle": "year",
        "blank": "zero",
    }
    | {"groups": wide("{}_funded", "{}_applied", men="men", women="women", unknown="unknown")}
    | {"drop": {"scheme": [f"{scheme} - All CIs" for scheme in REPEATS]}},
}


def read(folder, name):
    return folder.write(None, FILES[name], str(DATA / name)).study().reading.cycles


@pytest.mark.parametrize(
    ("twins", "typed"),
    [
        (["UCBadmit.csv", "UCBAdmissions.csv"], BERKELEY),
        (["NWOGrants.csv", "research_funding_rates.csv"], NWO),
    ],
)
def test_twins(folder, twins, typed):
    [first], [second] = (read(folder, name) for name in twins)
    assert (first.strata, first.successes, first.trials) == (
        second.strata,
        second.successes,
        second.trials,
    )
    assert sorted(first.y[:, ::-1].tolist()) == sorted(typed.successes)


@pytest.mark.parametrize(
    ("name", "cycles", "successes", "trials"),
    [
        ("snsf_ambizione.csv", 12, [323, 577], [1482, 2693]),
        ("kidney_stones.csv", 1, [273, 289], [350, 350]),
        ("ipeds_adm2018.csv", 1, [2615622, 3704212], [4889362, 6445219]),
    ],
)
def test_counts(folder, name, cycles, successes, trials):
    found = read(folder, name)
    assert len(found) == cycles
    assert [sum(c.y.sum(0) for c in found).tolist(), sum(c.n.sum(0) for c in found).tolist()] == [
        successes,
        trials,
    ]


def test_nhmrc_counts_match_a_plain_sum(folder):
    for counts in read(folder, "nhmrc_gender_scheme_*.csv"):
        lines = (DATA / f"nhmrc_gender_scheme_{counts.cycle}.csv").read_text().splitlines()[1:]
        rows = [line.replace("NA", "0").split(",")[-6:] for line in lines if "All CIs" not in line]
        assert counts.n.sum() == sum(int(value) for row in rows for value in row[::2])
        assert counts.y.sum() == sum(int(value) for row in rows for value in row[1::2])


def test_withdrawals_take_more_disabled_students(folder):
    data = {"group": "disability", "stratum": "code_module", "cycle": "code_presentation"}
    data |= {"outcome": "final_result", "success": ["Pass", "Distinction"], "failure": "Fail"}
    folder.write(None, data | {"ignore": "Withdrawn"}, str(DATA / "studentInfo.csv"))
    assert [c.cycle for c in folder.study().fitted] == ["2013B", "2013J", "2014B", "2014J"]
    [caution] = folder.ledger("caution")
    assert "39% of the group 'Y' and 30% of the others" in caution


def test_students_stay_and_then_pass(folder):
    result, passed = {"outcome": "final_result"}, ["Pass", "Distinction"]
    data = {"stratum": "code_module", "cycle": "code_presentation", "person": "id_student"}
    data["characteristics"] = {
        name: {"group": name} for name in ("disability", "gender", "imd_band")
    }
    data["outcomes"] = {
        "stayed": result | {"success": [*passed, "Fail"], "failure": "Withdrawn"},
        "passed": result | {"after": "stayed", "success": passed, "failure": "Fail"},
    }
    sums = totals(folder.write(None, data, str(DATA / "studentInfo.csv")))
    assert sums["disability", "stayed"] == {"N": [20518, 29429], "Y": [1919, 3164]}
    assert sums["disability", "passed"] == {"N": [14178, 20518], "Y": [1207, 1919]}
    for name in ("gender", "imd_band"):
        everyone = np.sum(list(sums[name, "passed"].values()), axis=0)
        assert list(everyone) == [14178 + 1207, 20518 + 1919]


def test_firefighters_by_pass_mark_and_by_median(folder):
    outcomes = {"passed": {"at_least": 70}, "ahead": {"above": "median"}}
    data = {"group": "Race", "stratum": "Position"}
    data["outcomes"] = {name: {"outcome": "Combine"} | rule for name, rule in outcomes.items()}
    sums = totals(folder.write(None, data, str(DATA / "Ricci.csv")))
    assert sums["Race", "passed"] == {"W": [41, 68], "B": [9, 27], "H": [6, 23]}
    assert sums["Race", "ahead"] == {"W": [44, 68], "B": [9, 27], "H": [6, 23]}


def test_each_equity_metric_has_its_own_people_and_cohorts(folder):
    file = DATA / "student_equity.parquet"
    cohorts = {"Transfer": "Cohort", "Math": "Cohort_Math", "English": "Cohort_English"}
    form = {"success": "1", "failure": "0", "ignore": [""]}
    data = {
        "characteristics": {name: {"group": name} for name in ("Ethnicity", "Gender")},
        "outcomes": {name: form | {"outcome": name, "cycle": c} for name, c in cohorts.items()},
    }
    studies, students = folder.write(None, data, str(file)).audit().studies, pd.read_parquet(file)
    assert len(studies) == 6
    for (group, outcome), study in studies.items():
        plain = students.groupby([cohorts[outcome], group])[outcome].agg(["sum", "count"])
        table = pd.concat(counts.table() for counts in study.fitted)
        found = {(int(r.cycle), r.group): [r.successes, r.trials] for r in table.itertuples()}
        assert found == plain.T.to_dict("list")


@pytest.mark.parametrize("name", ["kidney_stones.csv", "nhmrc_gender_scheme_*.csv"])
@pytest.mark.long
def test_the_gate_passes_by_default(folder, name):
    assert all(run_fit(counts).passed for counts in read(folder, name))


def test_ucas_as_a_target_population(folder):
    file = DATA / "ucas_2021_026_applicants.csv"
    points = "Predicted A level points (equivalent grade profile)"
    cells = [line.split(",") for line in file.read_text().splitlines() if line.startswith("2021,")]
    cells = [cell for cell in cells if "All" not in cell[1:4]]
    text = "dept,group,yes,n\n" + "".join(f"{cell[1]},{cell[2]},1,3\n" for cell in cells)
    source = {"path": str(file), "stratum": points, "group": "Ethnic group", "weight": "Applicants"}
    source |= {"keep": {"Year": 2021, "Applicant type": "Main scheme applicant"}}
    with pytest.raises(ValueError, match="not the sum of its siblings"):  # UCAS rounds each figure
        folder.write(text, populations={"uk": source}).study()
    source |= {"drop": {points: "All", "Ethnic group": "All"}}
    target = folder.write(text, populations={"uk": source}).study().reading.populations["uk"]
    assert (len(target.strata), len(target.groups)) == (16, 6)
    assert sum(map(sum, target.weights)) == sum(int(cell[4]) for cell in cells)


@pytest.mark.long
def test_colleges_that_admit_everyone_need_no_retry(folder):
    [counts] = read(folder, "ipeds_adm2018.csv")
    assert [attempt["passed"] for attempt in run_fit(counts).attempts] == [True]
