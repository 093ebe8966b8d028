"""Simulated audits with several stages and characteristics."""

import numpy as np
import pandas as pd
import pytest

from evenhand.simulation import example
from evenhand.simulation.design import Design
from evenhand.simulation.folder import write_simulation
from evenhand.simulation.funnel import END_TO_END, STAGE_PART, shapley_parts, simulate_audit
from evenhand.simulation.generator import simulate
from evenhand.storage.tables import read_table
from support import evenhand


def test_the_parts_follow_das_guptas_formula_for_three_factors():
    (a, b, c), (x, y, z) = own, reference = np.array([[0.3, 0.5, 0.9], [0.4, 0.8, 0.7]])
    parts = shapley_parts(own, reference)
    assert parts[0] == pytest.approx((a - x) * ((b * c + y * z) / 3 + (b * z + y * c) / 6))
    assert parts.sum() == pytest.approx(a * b * c - x * y * z)


def test_the_truth_is_what_a_huge_sample_shows():
    design = Design(strata=5, size=1e6, stages=3, unfair_stage=2, characteristics=3, sorting=1)
    simulation = simulate_audit(design)
    truth = pd.DataFrame(simulation.truth).query("stratum == ''")
    truth = truth.set_index(["characteristic", "outcome", "estimand"]).value
    overall = {}
    for question, [cycle] in simulation.questions.items():
        counts, unfair = cycle.counts, question == ("characteristic 1", "stage 2")
        rates, total = counts.y / counts.n, counts.y.sum(0) / counts.n.sum(0)
        direct = counts.weights @ (rates[:, 1] - rates[:, 0])
        assert truth[*question, "direct"] == pytest.approx(-0.1 * unfair, abs=1e-9)
        assert truth[*question, "direct"] == pytest.approx(direct, abs=0.004)
        assert truth[*question, "total"] == pytest.approx(total[1] - total[0], abs=0.004)
        overall.setdefault(question.characteristic, []).append(total)
    for name, stages in overall.items():
        reference, own = np.transpose(stages)
        parts = [truth[name, f"stage {number}", STAGE_PART] for number in (1, 2, 3)]
        assert parts == pytest.approx(shapley_parts(own, reference), abs=0.001)
        assert sum(parts) == pytest.approx(truth[name, END_TO_END, STAGE_PART])
        assert sum(parts) < -0.005  # every characteristic sorts into harder strata


def test_more_questions_leave_the_first_as_it_is():
    [alone] = simulate(Design(direct=[-5]))
    questions = simulate_audit(Design(direct=[-5], stages=2, characteristics=2)).questions
    [first] = questions["characteristic 1", "stage 1"]
    assert (first.counts.model_dump(), first.truth) == (alone.counts.model_dump(), alone.truth)


@pytest.mark.parametrize("form", [[], ["--counts"]])
def test_the_folder_reads_back_as_the_simulated_counts(folder, form):
    design = Design(strata=4, size=40, cycles=2, stages=3, unfair_stage=2, characteristics=2)
    options = ["--strata", 4, "--size", 40, "--cycles", 2, "--stages", 3, "--unfair-stage", 2]
    evenhand("simulate", folder, *options, "--characteristics", 2, *form)
    audit, simulation = folder.audit(), simulate_audit(design)
    assert audit.config.chains == [["stage 1", "stage 2", "stage 3"]]
    assert audit.config.questions == list(simulation.questions)
    for question, cycles in simulation.questions.items():
        read = [counts.model_dump() for counts in audit.reading.of(question).cycles]
        assert read == [cycle.counts.model_dump() for cycle in cycles]
    truth = read_table(folder.path / "truth.csv")
    assert list(truth.value) == pytest.approx([row["value"] for row in simulation.truth])


def test_the_example_holds_what_it_says(folder):
    write_simulation(folder.path, example.DESIGN, names=example.NAMES)
    audit = folder.audit()
    assert "simulated" in audit.config.title and len(audit.studies) == 6
    assert not [entry for entry in audit.reading.ledger if entry.entry == "caution"]
    gaps = read_table(folder.path / "truth.csv").query("estimand == 'direct' and value != 0")
    assert set(gaps.characteristic + gaps.outcome + gaps.group) == {"genderofferedwomen"}
    assert gaps.stratum[gaps.value.idxmin()] == "Physics"
