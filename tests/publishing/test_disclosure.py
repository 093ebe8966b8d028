from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import Bounds, LinearConstraint, milp

from evenhand.config.settings import Publish
from evenhand.publishing.disclosure import decide, is_sensitive
from evenhand.tables import read_table
from support import COUNTS, Folder, evenhand

TRIALS = np.array([[4, 60], [43, 52], [120, 200], [310, 95], [21, 34], [0, 77]])
SUCCESSES = np.array([[1, 22], [17, 31], [48, 91], [62, 30], [21, 12], [0, 30]])


def text_of(successes):
    rows = [
        f"{year},dept {d},{'fm'[g]},{successes[d, g]},{TRIALS[d, g]}"
        for year in (1, 2)
        for d, g in np.ndindex(TRIALS.shape)
    ]
    return "\n".join(["year,dept,group,yes,n", *rows, "2,Astronomy,Martian,1,2"])


def publish(folder, successes):
    folder.write(text_of(successes), COUNTS | {"cycle": "year"}, combine=True).tables()
    evenhand("publish", folder)
    return folder


@pytest.fixture(scope="module")
def published(once):
    return once("published", lambda folder: publish(folder, SUCCESSES))


def public(folder, name):
    return read_table(folder.results / "public/tables" / f"{name}.csv")


@given(st.integers(0, 10**6), st.integers(1, 7), st.integers(2, 4))
def test_no_published_total_stands_over_a_lone_hidden_cell(seed, strata, groups):
    rng = np.random.default_rng(seed)
    n = rng.choice([0, 1, 6, 12, 40, 300], (strata, groups))
    y = rng.binomial(n, rng.choice([0, 0.1, 0.5, 1], n.shape))
    rule = decide(y, n, Publish())
    assert not (rule.shown & ((n < 10) | (y == 0) | (y == n))).any()
    for g in np.flatnonzero(rule.totals & rule.hidden.any(0)):
        hidden = rule.hidden[:, g]
        assert hidden.sum() >= 2
        assert 5 <= y[hidden, g].sum() <= n[hidden, g].sum() - 5
    assert not ((rule.hidden.sum(1) == 1) & rule.shown.any(1)).any()


def test_only_rounded_safe_figures_are_published(published):
    files = published.files("public/**/*")
    assert {name.rpartition(".")[2] for name in files} == {"csv", "html", "txt"}
    assert not [
        name
        for name, data in files.items()
        if b"Martian" in data or b"Astronomy" in data or b"(combined)" in data
    ]
    counts = public(published, "counts")
    assert set(counts.stratum) == {"dept 2", "dept 3", "dept 5"}
    assert not (counts[["successes", "trials"]] % 5).any().any()
    assert set(public(published, "strata").stratum) == {"dept 2", "dept 3"}
    assert public(published, "changes").empty
    gaps = 100 * public(published, "contrasts")[["mean", "lower", "upper"]].to_numpy()
    assert gaps == pytest.approx(gaps.round())
    assert b"complementary suppression" in files["public/report.html"]
    evenhand("verify", published)


def test_an_integer_program_cannot_recover_a_hidden_count(published):
    """The attacker is given more than is published: each department's and group's exact totals."""
    cells = np.eye(TRIALS.size).reshape(*TRIALS.shape, -1)
    counts = public(published, "counts").query("cycle == '1'")
    for column, truth in (("trials", TRIALS), ("successes", SUCCESSES)):
        known = [
            (cells[int(r.stratum[-1]), "fm".index(r.group)], getattr(r, column), 2)
            for r in counts.itertuples()
        ]
        known += [(cells[:, g].sum(0), truth[:, g].sum(), 0) for g in range(2)]
        known += [(cells[d].sum(0), truth[d].sum(), 0) for d in range(len(truth))]
        facts = [LinearConstraint(row, value - slack, value + slack) for row, value, slack in known]
        most = TRIALS.ravel() if column == "successes" else np.inf
        for d, g in np.argwhere(is_sensitive(SUCCESSES, TRIALS, 10)):
            low, high = (
                sign
                * milp(
                    sign * cells[d, g], constraints=facts, integrality=1, bounds=Bounds(0, most)
                ).fun
                for sign in (1, -1)
            )
            assert low <= truth[d, g] <= high
            assert high - low >= 4


def test_refitting_other_hidden_counts_gives_the_same_public_tables(published, tmp_path):
    """So the estimates cannot single out the true counts, even for someone who reruns Evenhand."""
    other = SUCCESSES.copy()
    other[[0, 0, 4, 4], [0, 1, 0, 1]] += [1, -1, -1, 1]
    twin = publish(Folder(tmp_path / "twin"), other)
    assert twin.files("public/tables/counts.csv") == published.files("public/tables/counts.csv")
    for name, column in product(["contrasts", "strata"], ["mean", "lower", "upper"]):
        # One rounding step is what another seed can do, too.
        assert list(public(twin, name)[column]) == pytest.approx(
            list(public(published, name)[column]), abs=0.0101
        )


def test_stale_results_are_not_published_and_a_rerun_withdraws_the_old_copy(example_copy):
    evenhand("publish", example_copy)
    evenhand("run", example_copy)
    assert example_copy.files("public/*")
    example_copy.configure(publish={"min_cell": 30})
    assert "`publish` has changed" in evenhand("publish", example_copy, status=1)
    example_copy.tables()
    assert not example_copy.files("public/*")
    evenhand("publish", example_copy)
    assert "B" not in set(public(example_copy, "counts").stratum)


def test_small_totals_get_no_misleading_rate_and_a_tiny_group_costs_the_others_nothing(folder):
    text = "group,yes,n\nf,8,12\nm,71,102\nw,14,26\nx,1,3\n"
    folder.write(text, {"group": "group", "successes": "yes", "trials": "n"}).tables()
    evenhand("publish", folder)
    rates = (folder.results / "public/tables/rates.csv").read_text().splitlines()[1:]
    assert rates == ["all,f,,10,", "all,m,70,100,0.7", "all,w,15,25,0.54"]
    assert set(public(folder, "contrasts").group) == {"f", "w"}
