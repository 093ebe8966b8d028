"""Whole runs with covariates, parents and several cycles: the files, and what a dean is told."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from evenhand.core.errors import InputError
from support import COUNTS, ROWS, evenhand

YEARLY = COUNTS | {"cycle": "year"}
HEAD = "year,dept,group,yes,n\n"


def findings(folder):
    return " ".join((folder.results / "findings.txt").read_text().lower().split())


def years(cells):
    """From {year: {department: (men's successes, women's, people of each)}}."""
    return HEAD + "".join(
        f"{year},{dept},men,{men},{n}\n{year},{dept},women,{women},{n}\n"
        for year, own in cells.items()
        for dept, (men, women, n) in own.items()
    )


def test_a_closing_gap_leads_and_a_tiny_latest_cycle_does_not(folder):
    cells = {2020 + i: {"Art": (500, 300 + 70 * i, 1000), "Law": (50, 38, 100)} for i in range(3)}
    periods = {"before": [2020, 2021], "since": [2022]}
    folder.write(years(cells), YEARLY, reference="men", periods=periods, adverse=True).tables()
    stamps = folder.stamps("**/draws.nc")
    folder.write(
        years(cells | {2023: {"Law": (1, 2, 3)}}),
        YEARLY,
        reference="men",
        periods=periods,
        adverse=True,
    ).tables()
    assert {name.split("/")[1] for name in folder.remade_since(stamps, "cycles/**/draws.nc")} == {
        "2023"
    }
    rows = folder.table("trends").set_index(["estimand", "measure"])
    assert rows["mean"]["total", "average"] == pytest.approx(-0.129, abs=0.003)
    assert rows.direction["within", "slope"] == "narrowing"
    assert list(folder.table("periods").query("estimand == 'total'").direction) == ["narrowing"]
    assert list(folder.table("history").named) == ["lower", "lower"]
    said = findings(folder)
    assert said.index("narrowed") < said.index("latest")
    assert "no single" in said


def test_a_widening_gap_and_a_fall_for_everyone_are_each_told(folder):
    cells = {2023: {"Art": (600, 560, 1000), "Law": (500, 460, 1000)}}
    cells[2024] = {"Art": (500, 200, 1000), "Law": (400, 100, 1000)}
    folder.write(years(cells), YEARLY, reference="men", combine=True).tables()
    said = findings(folder)
    assert "widened" in said
    assert said.count("everyone") == 1
    together = folder.table("parents").query("cycle == '(combined)'")
    assert list(together.parent) == ["Art", "Law"]
    assert list(together["mean"]) == pytest.approx([-0.17, -0.17], abs=0.01)


@pytest.mark.parametrize(
    ("periods", "problem"),
    [
        ({"a": [2020], "b": [2012]}, "2012', which is no cycle"),
        ({"a": [2021], "b": [2020]}, "from the oldest"),
        ({"a": [2020, 2021], "b": [2021]}, "no cycle in two"),
        ({"a": [2020]}, "at least two"),
    ],
)
def test_periods_that_cannot_be_compared_are_refused(folder, periods, problem):
    folder.write(years({y: {"Art": (5, 4, 10)} for y in (2020, 2021)}), YEARLY, periods=periods)
    with pytest.raises(InputError, match=problem):
        folder.audit()


def test_a_partly_decided_cycle_neither_leads_nor_makes_a_change(folder):
    decided = {"men": ["in"] * 5 + ["out"] * 5, "women": ["in"] * 3 + ["out"] * 7}
    rows = [f"2022,Art,{g},{d}" for g, own in decided.items() for d in own] * 60
    rows += [
        f"2023,Art,{g},{d.replace('out', 'waiting')}" for g, own in decided.items() for d in own
    ] * 60
    rows += ["2023,Art,men,out", "2023,Art,women,out"] * 9
    data = ROWS | {"cycle": "year", "pending": "waiting"}
    folder.write("year,dept,group,decision\n" + "\n".join(rows), data, reference="men").tables()
    said = findings(folder)
    assert said.startswith("in cycle 2022: overall, the share successful is 19.")
    assert "only partly decided" in said
    assert not any(word in said for word in ("narrowed", "everyone"))
    assert set(folder.table("changes").verdict) == {""}


def test_a_group_seen_in_one_cycle_is_not_lost_among_the_averages(folder):
    text = years({year: {"Art": (100, 100, 200)} for year in (2021, 2022)})
    folder.write(text + "2021,Art,other,20,200\n", YEARLY, reference="men").tables()
    said = findings(folder)
    assert "too few cycles give a gap for other applicants to average" in said
    [gap] = re.findall(r"in 2021, the share \w+ is ([\d.]+) points lower for other", said)
    assert float(gap) == pytest.approx(40, abs=1.5)


def test_a_window_keeps_the_latest_cycles(folder):
    folder.write(years({y: {"Art": (5, 4, 10)} for y in (2015, 2017, 2021)}), YEARLY, window=2)
    calendar = folder.study().calendar
    assert (calendar.window, list(calendar.times.values())) == (["2017", "2021"], [0, 1, 3])


def test_only_the_unfair_subject_and_its_faculty_are_named_like_for_like(folder):
    rng, subjects = (
        np.random.default_rng(0),
        np.array(["Law", "Art", "Music", "Maths", "Physics", "Biology"]),
    )
    women, dept = rng.random(9000) < 0.4, rng.integers(0, 6, 9000)
    grade = np.round(rng.normal(60 - 6 * women, 10), 1)
    chance = expit((grade - 58) / 8 - 1.3 * women * (dept == 0))
    people = pd.DataFrame(
        {
            "id": [f"S{i + 700_000}" for i in range(9000)],
            "dept": subjects[dept],
            "faculty": np.where(dept < 3, "Humanities", "Sciences"),
            "group": np.where(women, "women", "men"),
            "=grade, mean": grade,
            "school": rng.choice(["state", "=private", ""], 9000),
            "age": rng.integers(17, 60, 9000),
            "decision": np.where(rng.random(9000) < chance, "in", "out"),
        }
    )
    data = ROWS | {
        "person": "id",
        "parent": "faculty",
        "covariates": ["=grade, mean", "school", "age"],
    }
    populations = {"no law": {"Art": 1, "Maths": 1}}
    folder.write(people.to_csv(index=False), data, reference="men", populations=populations)
    evenhand("run", folder)
    strata, parents = folder.table("strata"), folder.table("parents")
    assert list(strata.stratum[strata.named != ""]) == ["Law"]
    assert list(parents.parent[parents.named != ""]) == ["Humanities"]
    elsewhere = folder.table("poststratification").query("population == 'no law'").iloc[0]
    assert elsewhere.lower < 0 < elsewhere.upper
    tipping = folder.table("tipping").iloc[0]
    assert [tipping.measured_beta, tipping.measured_delta] == pytest.approx([1.3, -0.57], abs=0.1)
    said = findings(folder)
    assert "like for like" in said
    assert "=grade, mean" in said
    assert "to themselves" in said
    assert not any(
        b"S70" in content
        for name, content in folder.files().items()
        if name.endswith((".csv", ".json"))
    )
    patterns = (folder.results / "cycles/all/patterns.csv").read_text()
    assert ",=private" not in patterns
    assert patterns.startswith(
        'stratum,group,successes,trials,"number: =grade, mean",category: school'
    )
