"""Scores with a pass mark, or set against the median."""

import numpy as np
import pytest

from evenhand.core.errors import InputError

SCORE = {"group": "sex", "outcome": "mark"}
OTHERS = "m;71\nm;12\nm;13\n"


def women(folder, marks, below="", **settings):
    text = "sex;mark\n" + "".join(f"f;{mark}\n" for mark in marks) + OTHERS + below
    return folder.write(text, SCORE | {"at_least": 70} | settings).cells()["", "f"]


@pytest.mark.parametrize(
    ("marks", "settings", "expected"),
    [
        (["70", "70.0", "69.99", "69.99999999999999", "-80", "7e1"], {}, (4, 6)),
        (["69,5", "70,25", "69,808"], {}, (1, 3)),
        (["69.5", "69.808", "72%", " 70 "], {}, (2, 4)),
        (["1,200", "1,200.5"], {"at_least": 50}, (2, 2)),
        (["1.200", "60"], {"thousands": "."}, (1, 2)),
        (["1.200", "60"], {"thousands": ","}, (0, 2)),
        (["80", "absent", "999", ""], {"failure": "absent", "ignore": ["999", ""]}, (1, 2)),
    ],
)
def test_scores_are_read_as_typed(folder, marks, settings, expected):
    assert women(folder, marks, **settings) == expected


@pytest.mark.parametrize(
    ("marks", "settings", "message"),
    [
        (["1,200", "60.5"], {}, "decimals or thousands.*row 2"),
        (["80", "absent", ""], {}, r"no scores \(rows\): .*'absent' \(1\).*row 3"),
        (["80"], {"at_least": 700}, "Nobody passes.*from 12 to 80"),
        (["80", "24"], {"below": ";40\n"}, "mean or sum of the scores above.*row 7"),
    ],
)
def test_doubtful_scores_stop_the_run(folder, marks, settings, message):
    with pytest.raises(InputError, match=f"(?s){message}"):
        women(folder, marks, **settings)


def test_a_summary_below_the_scores_is_nobody(folder):
    women(folder, ["80", "24"], below=";90\nAverage;48.3\n")
    assert folder.cells() == {("", "f"): (1, 2), ("", "m"): (1, 3), ("", "(not reported)"): (1, 1)}


@pytest.mark.parametrize("weighted", [False, True])
def test_the_median_is_of_everyone_in_the_cycle(folder, weighted):
    rng = np.random.default_rng(3)
    rows = [
        (year, rng.choice(list("AB")), rng.choice(["f", "m", ""]), rng.integers(top), n)
        for year, top in ((2022, 8), (2023, 100), (2024, 1000))
        for n in rng.integers(1, 4, size=40)
    ]
    text = "year,dept,sex,mark,n\n" + "".join(",".join(map(str, row)) + "\n" for row in rows)
    data = SCORE | {"above": "median", "cycle": "year", "stratum": "dept"}
    cycles = folder.write(text, data | ({"weight": "n"} if weighted else {})).study().fitted
    assert len(cycles) == 3
    for counts in cycles:
        own = [r for r in rows if str(r[0]) == counts.cycle for _ in range(r[4] if weighted else 1)]
        median = np.median([row[3] for row in own])
        above = [sum(row[3] > median for row in own if row[2] == sex) for sex in ("f", "m", "")]
        assert counts.y.sum(0).tolist() == above
        assert f"The median score in {counts.cycle} is {median:g}." in folder.ledger("note")


def test_a_duplicate_does_not_move_the_median_and_a_resit_is_no_duplicate(folder):
    text = "id,sex,mark\n1,f,10\n1,f,20\n2,m,30\n" + "3,m,40\n" * 5
    folder.write(text, SCORE | {"above": "median", "person": "id", "duplicates": "drop"})
    assert folder.cells() == {("", "f"): (0, 2), ("", "m"): (2, 2)}
