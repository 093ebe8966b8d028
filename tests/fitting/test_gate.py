import numpy as np
import pandas as pd
import pytest
from arviz_stats.base import array_stats

from evenhand.config.settings import Priors, Sampler
from evenhand.fitting import gate
from evenhand.fitting.chains import read_chain
from evenhand.fitting.effort import Effort
from evenhand.fitting.sampling import sample
from evenhand.fitting.toolchain import ensure_toolchain
from evenhand.models import FAMILIES
from support import BERKELEY, NWO, evenhand, make_counts, run_fit

NOISE = np.random.default_rng(0).normal(size=(4, 500, 70))
CALM = {"diverging": np.zeros((4, 500)), "energy": NOISE[..., 0], "tree_depth": np.ones((4, 500))}


def mixing(draws):
    return gate.mixing((gate.SHARED, [f"x{i}" for i in range(draws.shape[-1])], draws))


@pytest.mark.parametrize(
    "draws",
    [
        NOISE,
        NOISE.round(1),
        NOISE.cumsum(1),
        NOISE * np.arange(1, 5)[:, None, None],
        NOISE + np.arange(4)[:, None, None],
        np.diff(NOISE, 2, axis=1),
        NOISE[:2, :10],
        (NOISE > 0.5) * 1.0,
    ],
)
def test_mixing_is_exactly_arviz(draws):
    table, values = mixing(draws), np.moveaxis(draws, -1, 0)
    assert list(table.rhat) == pytest.approx(array_stats.rhat(values), rel=1e-9)
    assert list(table.ess_bulk) == pytest.approx(array_stats.ess(values, method="bulk"), rel=1e-9)
    assert list(table.ess_tail) == pytest.approx(
        array_stats.ess(values, method="tail", prob=(0.05, 0.95))
    )


def test_energy_is_judged_exactly_as_by_arviz():
    energy = NOISE[..., 0] + NOISE[..., 1].cumsum(1) / 9
    found = gate.judge(mixing(NOISE[..., :1]), CALM | {"energy": energy})["min_bfmi"]
    assert found == pytest.approx(array_stats.bfmi(energy).min())


@pytest.mark.parametrize("value", [np.nan, np.inf, None])
def test_broken_or_constant_draws_fail(value):
    draws = NOISE[..., :2].copy()
    draws[(0, 0, 1) if value else (..., 1)] = value or 3
    verdict = gate.judge(mixing(draws), CALM)
    assert not verdict["passed"]
    assert "x1 is constant or not a number" in verdict["failures"]
    assert np.isnan(verdict["max_rhat"])


@pytest.mark.parametrize(
    ("kind", "column", "values", "passes"),
    [
        (gate.CELL, "rhat", [1.04, 1.02], True),
        (gate.CELL, "rhat", [1.02, 1.02, 1.02], False),
        (gate.CELL, "rhat", [1.06], False),
        (gate.SHARED, "rhat", [1.011], False),
        (gate.AVERAGE, "ess_tail", [399], False),
        (gate.CELL, "ess_bulk", [399], False),
        (gate.AVERAGE, "ess_bulk", [999], False),
        (gate.AVERAGE, "ess_bulk", [1000], True),
    ],
)
def test_limits(kind, column, values, passes):
    table = pd.DataFrame(
        {"parameter": "x", "kind": gate.CELL, "rhat": [1.0] * 200, "ess_bulk": 400, "ess_tail": 400}
    )
    table.loc[: len(values) - 1, column], table.loc[: len(values) - 1, "kind"] = values, kind
    assert gate.judge(table, CALM)["passed"] is passes


@pytest.mark.parametrize(
    ("statistic", "values", "named"),
    [("diverging", np.eye(1, 2000), "diverged"), ("energy", NOISE[..., 0].cumsum(1), "E-BFMI")],
)
def test_sampler_trouble_fails(statistic, values, named):
    assert named in gate.judge(mixing(NOISE[..., :1]), CALM | {statistic: values})["failures"]


ORDINARY = {
    "one stratum": make_counts([[30, 20]], [[100, 90]]),
    "two huge strata": make_counts([[20000, 21000], [10000, 10700]], np.full((2, 2), 50000)),
    "identical strata": make_counts(np.full((6, 3), 20000), np.full((6, 3), 50000)),
    "similar strata": NWO,
    "none and all": make_counts(
        [[0, 0], [10, 12], [0, 1], [3, 0]], [[30, 20], [10, 12], [1, 1], [9, 0]]
    ),
    "huge none and all": make_counts([[0, 0], [50000, 50000], [100, 0]], np.full((3, 2), 50000)),
    "one beside 50,000": make_counts(
        [[20000, 1], [0, 30000], [1, 0]], [[50000, 1], [1, 50000], [1, 1]]
    ),
    "nobody succeeds": make_counts(np.zeros((5, 2), int), np.full((5, 2), 40)),
    "two people": make_counts([[1, 0]], [[1, 1]]),
    "no overlap": make_counts([[5, 0], [0, 20], [7, 0]], [[20, 0], [0, 50], [30, 0]]),
}


@pytest.mark.parametrize("name", ORDINARY)
@pytest.mark.parametrize("model", ["pooled", pytest.param("independent", marks=pytest.mark.long)])
def test_ordinary_data_pass_by_default(name, model):
    for effect in ("total", "direct"):
        result = run_fit(ORDINARY[name], model, effect)
        assert result.passed, result.attempts


@pytest.mark.long
def test_a_failing_fit_is_retried_with_more_draws_and_smaller_steps():
    attempts = pd.DataFrame(run_fit(BERKELEY, sampler=Sampler(draws=40, attempts=5)).attempts)
    assert list(attempts.passed) == [False] * (len(attempts) - 1) + [True]
    assert len(attempts) > 1
    assert list(attempts.draws[:-1]) == [100 * 2**retry for retry in range(len(attempts) - 1)]
    assert (attempts.adapt_delta.diff().dropna() > 0).all()
    assert attempts.seed.is_unique


def test_short_chains_are_lengthened_until_the_gap_is_precise_enough():
    result = run_fit(NWO, sampler=Sampler(draws=240))
    [attempt], gaps = result.attempts, result.parameters.query("kind == 'average'")
    assert attempt["passed"]
    assert attempt["draws"] == result.posterior["log_odds"].shape[1] > 240
    assert gaps.ess_bulk.min() >= 1000


def stretches(effort, names):
    problem = FAMILIES["pooled"].programs["direct"].pose(BERKELEY, Priors().pooled.model_dump())
    return sample(ensure_toolchain().executable("pooled_direct"), problem, names, effort, 1, 1)


@pytest.mark.parametrize("adapt_metric", [False, True])
def test_a_lengthened_chain_keeps_its_draws_and_its_tuning(adapt_metric):
    first, *_, last = stretches(Effort(2, 150, 40, 1, 0.97, adapt_metric), ["cell_raw"])
    assert last["cell_raw"].shape == (2, 100, 12)
    assert np.array_equal(last["cell_raw"][:, :40], first["cell_raw"])
    assert (last["stepsize__"] == last["stepsize__"][:, :1]).all()
    assert len(np.unique(last["lp__"])) > 190  # no stretch repeats another


@pytest.mark.parametrize(("all_move", "is_deeper"), [(True, False), (False, True)])
def test_a_large_fit_is_lengthened_at_full_depth_only_if_something_is_stuck(all_move, is_deeper):
    counts = make_counts(np.full((700, 2), 40), np.full((700, 2), 100))
    problem = FAMILIES["pooled"].programs["direct"].pose(counts, Priors().pooled.model_dump())
    executable, effort = (
        ensure_toolchain().executable("pooled_direct"),
        Effort(1, 20, 10, 1, 0.99, False),
    )
    run = sample(executable, problem, ["tau"], effort, 1, 1)
    assert next(run)["n_leapfrog__"].max() == 15
    assert (run.send(all_move)["n_leapfrog__"].max() > 15) == is_deeper


def test_a_chain_is_read_to_its_last_point(tmp_path):
    path = tmp_path / "chain.csv"
    path.write_text("# a\nlp__,s,m.1.1,m.2.1,m.1.2,m.2.2\n# b\n0,9,9,9,9,9\n-1,5,1,2,3,4e+1\n# c\n")
    draws, last = read_chain(path, {"lp__": 1, "m": 2}, 2, {"s": 0.0, "m": np.zeros((2, 2))})
    assert (draws["lp__"].tolist(), draws["m"].tolist()) == ([[0], [-1]], [[9, 9, 9, 9]])
    assert (last["s"], last["m"].tolist()) == (5, [[1, 3], [2, 40]])
    with pytest.raises(ValueError, match="2 of 3 draws"):
        read_chain(path, {"lp__": 1}, 3, {})


def test_thinning_hides_no_transition_from_the_gate():
    whole, thinned = (
        next(stretches(Effort(2, 2, 400 // thin, thin, 0.1, False), ["tau"])) for thin in (1, 4)
    )
    assert thinned["divergent__"].sum() == whole["divergent__"].sum() > 0
    assert np.array_equal(thinned["energy__"], whole["energy__"])
    assert np.array_equal(thinned["tau"], whole["tau"][:, ::4])


def test_a_starved_sampler_fails_and_the_old_report_is_set_aside(example_copy):
    folder, report = example_copy, example_copy.files("report.html")["report.html"]
    for draws in (20, 24):  # a second failure must not push the good report out
        folder.configure(sampler={"warmup": 10, "draws": draws, "attempts": 1})
        output = evenhand("run", folder, status=3)
        assert all(words in output for words in ("ESS of", "sampler.warmup", "results-previous"))
        left = {name.rpartition("/")[2] for name in folder.files()}
        assert not left & {
            "contrasts.csv",
            "strata.csv",
            "report.html",
            "summary.xlsx",
            "manifest.json",
        }
        assert not folder.table("diagnostics").passed.any()
        assert "4 of 4 fits failed" in (folder.results / "diagnostics.html").read_text()
        assert (folder.path / "results-previous/report.html").read_bytes() == report
    folder.configure(sampler={})
    evenhand("run", folder)
    assert not folder.files("diagnostics.html")
    assert folder.files("report.html")["report.html"] == report
