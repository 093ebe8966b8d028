"""A change reruns what depends on it, and nothing else."""

import os
import shutil
import subprocess
import sys

import pytest

from evenhand.fitting.toolchain import ensure_toolchain
from evenhand.workflow.plan import Plan
from evenhand.workflow.provenance import Software
from evenhand.workflow.steps import Steps
from support import ROOT, Folder, evenhand

DATA = "config/data/berkeley_1973.csv"
DRAWS = "cycles/**/draws.nc"


def test_touching_moving_and_losing_snakemakes_records_rerun_nothing(example_copy, tmp_path):
    moved = Folder(example_copy.path.rename(tmp_path / "elsewhere"))
    shutil.rmtree(moved.path / ".snakemake")
    for file in [moved.path / DATA, moved.config, *moved.results.glob("cycles/*/counts.csv")]:
        file.touch()
    before = moved.stamps()
    assert "14." in evenhand("run", moved)  # it still tells the findings
    assert moved.stamps() == before


def test_an_edit_with_an_older_time_is_seen_even_without_snakemakes_records(example_copy):
    data, before = example_copy.path / DATA, example_copy.stamps()
    data.write_text(data.read_text().replace("89,108", "29,108"))
    os.utime(data, (1e9, 1e9))
    assert "fit_direct" in evenhand("run", example_copy, "--", "-n")
    assert example_copy.stamps() == before  # a dry run changes nothing
    shutil.rmtree(example_copy.path / ".snakemake")
    example_copy.tables()
    assert example_copy.table("strata")["mean"][0] < -0.2
    assert not example_copy.files("report.html")


def test_a_new_interval_population_reference_or_file_name_refits_nothing(example_copy):
    folder, before = example_copy, example_copy.stamps()
    (folder.path / DATA).rename(folder.path / "moved.csv")
    folder.config.write_text(folder.config.read_text().replace(DATA, "moved.csv"))
    folder.configure(interval=0.5, populations={"new": {"A": 1, "F": 1}}, reference="female")
    folder.tables()
    assert not folder.remade_since(before, DRAWS)
    total = folder.table("contrasts").iloc[0]
    assert (total.group, total.upper - total.lower) == (
        "male",
        pytest.approx(1.349 * total.sd, rel=0.08),
    )
    assert "new" in set(folder.table("poststratification").population)


def test_swapping_two_settings_refits_only_the_fit_that_uses_them(example_copy):
    before = example_copy.stamps()
    example_copy.configure(priors={"pooled": {"gamma_sd": 0.5, "tau_sd": 3}})
    example_copy.tables()
    assert example_copy.remade_since(before, DRAWS) == {"cycles/all/pooled/direct/draws.nc"}


def test_an_edited_result_is_made_again(example, example_copy):
    (example_copy.results / "tables/contrasts.csv").write_text("cycle\n")
    (example_copy.results / "notes.txt").write_text("mine")
    evenhand("run", example_copy)
    assert example_copy.files() == example.files() | {"notes.txt": b"mine"}


def test_redoing_a_finished_job_does_not_hide_the_missing_ones_after_it(example, example_copy):
    """Snakemake redoes a job that was killed just after its receipt, as if it were forced."""
    (example_copy.results / "report.html").unlink()
    evenhand("run", example_copy, "--", "all", "--forcerun", "gather")
    assert example_copy.files() == example.files()


def test_a_moved_install_reruns_nothing_and_an_edited_module_reruns_its_stage(
    example_copy, tmp_path
):
    install = tmp_path / "install"
    for name in ("scripts", "stan", "profiles"):
        shutil.copytree(ROOT / name, install / name)
    shutil.copy(ROOT / "Snakefile", install)

    def remade():
        before, path = example_copy.stamps(), {"PYTHONPATH": str(install / "scripts")}
        subprocess.run(
            [sys.executable, "-m", "evenhand", "run", example_copy.path],
            env=os.environ | path,
            check=True,
        )
        return example_copy.remade_since(before)

    assert remade() == set()
    module = install / "scripts/evenhand/estimates/summary.py"
    module.write_text(module.read_text() + "# edited\n")
    names = {name.rpartition("/")[2] for name in remade()}
    assert "contrasts.csv" in names
    assert "draws.nc" not in names


def test_recipes_follow_programs_toolchain_and_libraries(example, monkeypatch):
    study, toolchain = example.study(), ensure_toolchain()

    def recipes(software):
        steps = Steps(Plan(config=study.config, reading=study.reading, software=software))
        return {(name, step.recipe) for name, step in steps.items() if step.rule.startswith("fit_")}

    software = Software.installed(toolchain)

    def refitted(other):
        return {name for name, _ in recipes(other) - recipes(software)}

    edited = software.model_copy(
        update={"programs": software.programs | {"pooled_total": "edited"}}
    )
    assert refitted(edited) == {"fit_total.all.pooled", "fit_prior.total.pooled"}
    assert refitted(Software.installed(toolchain.model_copy(update={"cmdstan": "/moved"}))) == set()
    assert (
        len(
            refitted(
                Software.installed(toolchain.model_copy(update={"versions": {"cmdstan": "3"}}))
            )
        )
        == 8
    )
    monkeypatch.setattr("evenhand.workflow.provenance.version", lambda library: "99")
    assert len(refitted(Software.installed(toolchain))) == 8
