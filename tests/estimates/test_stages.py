import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evenhand.estimates.estimands import stage_parts
from evenhand.estimates.stages import Stage, stage_rows
from evenhand.simulation.funnel import shapley_parts
from support import SUMMARISE, make_counts


@given(st.lists(st.tuples(st.floats(0, 1), st.floats(0, 1)), min_size=2, max_size=5))
def test_parts_are_shapleys_and_add_up(pairs):
    own, reference = np.transpose(pairs)
    parts = stage_parts(own, reference)
    assert parts == pytest.approx(shapley_parts(own, reference), abs=1e-12)
    assert parts.sum() == pytest.approx(own.prod() - reference.prod(), abs=1e-12)


def exact_stage(name, successes, trials):
    """With Beta draws that all come from one stream, as the fits of one audit do."""
    y, n = np.array(successes), np.array(trials)
    rates = np.sort(np.random.default_rng(0).beta(y + 1, n - y + 1, (4000, len(y))), axis=0)
    rates[:, 1:] = rates[::-1, 1:]
    return Stage(name, make_counts([y], [n]), rates)


def test_draws_that_move_together_do_not_widen_the_end_to_end_gap():
    stages = [exact_stage(name, [500, 500], [1000, 1000]) for name in "abcd"]
    *_, whole = stage_rows(stages, "pooled", "g0", SUMMARISE, 1)
    each = (stages[0].rates[:, 1] - stages[0].rates[:, 0]).std() * 0.5**3
    assert whole["sd"] == pytest.approx(np.sqrt(4) * each, rel=0.05)


def test_a_group_that_never_reaches_a_stage_has_its_whole_gap_before_it():
    stages = [exact_stage("a", [60, 60, 0], [100] * 3), exact_stage("b", [30, 30], [60, 60])]
    first, second, whole = stage_rows(stages, "pooled", "g0", SUMMARISE, 1)[3:]
    assert (first["raw"], first["verdict"]) == (pytest.approx(-0.3), "lower")
    assert whole["people"] == pytest.approx(-30, abs=1.5)
    assert "mean" not in second
