import hashlib
import json
import shutil

import pytest
import xarray as xr

from evenhand.audit.rerun import _same_posterior
from support import evenhand


@pytest.fixture
def handed_over(example, tmp_path):
    """A copy of results/ alone, under another name."""
    return shutil.copytree(example.results, tmp_path / "from the analyst")


def edit_manifest(results, change):
    manifest = json.loads((results / "manifest.json").read_text())
    change(manifest)
    (results / "manifest.json").write_text(json.dumps(manifest))


def cover_up(results, name):
    digest = hashlib.sha256((results / name).read_bytes()).hexdigest()
    edit_manifest(results, lambda manifest: manifest["outputs"].update({name: digest}))


def change_a_digit(results):
    table = results / "tables/contrasts.csv"
    table.write_text(table.read_text().replace(",-0.14", ",-0.13", 1))


def test_the_manifest_covers_inputs_outputs_seeds_and_versions(example):
    manifest = json.loads((example.results / "manifest.json").read_text())
    files = example.files()
    del files["manifest.json"]
    assert manifest["outputs"] == {
        name: hashlib.sha256(data).hexdigest() for name, data in files.items()
    }
    [(name, digest)] = manifest["inputs"].items()
    assert digest == hashlib.sha256((example.path / name).read_bytes()).hexdigest()
    assert set(example.table("attempts").seed) <= set(manifest["seeds"].values())
    assert {"evenhand", "cmdstan", "compiler", "cmdstanpy", "arviz-stats"} <= set(
        manifest["versions"]
    )


def test_changed_missing_and_extra_files_are_named(handed_over):
    change_a_digit(handed_over)
    (handed_over / "report.html").rename(handed_over / "other.html")
    output = evenhand("verify", handed_over, status=1)
    assert all(
        f in output
        for f in ("changed: tables/contrasts.csv", "missing: report.html", "extra: other.html")
    )


def test_it_says_when_config_or_data_have_moved_on(example_copy):
    evenhand("verify", example_copy)
    example_copy.configure(interval=0.5)
    with (example_copy.path / "config/data/berkeley_1973.csv").open("a") as data:
        data.write("G,male,1,2\n")
    output = evenhand("verify", example_copy, status=1)
    assert "berkeley_1973.csv has changed" in output
    assert "`interval` has changed" in output


def test_a_copy_of_the_results_alone_reruns_identically(handed_over):
    assert "byte for byte" in evenhand("verify", handed_over, "--rerun")


@pytest.mark.parametrize("elsewhere", [False, True])
def test_a_covered_up_digit_fails_the_rerun(handed_over, elsewhere):
    change_a_digit(handed_over)
    cover_up(handed_over, "tables/contrasts.csv")
    if elsewhere:  # claiming another toolchain must not buy any slack
        edit_manifest(handed_over, lambda manifest: manifest["versions"].update(compiler="another"))
    evenhand("verify", handed_over)
    output = evenhand("verify", handed_over, "--rerun", status=1)
    assert [line for line in output.splitlines() if line.startswith("  ")] == [
        "  differs when recomputed: tables/contrasts.csv"
    ]


def test_the_installed_program_runs_and_a_difference_is_reported(handed_over):
    (handed_over / "stan/independent.stan").write_text("this is not Stan")
    cover_up(handed_over, "stan/independent.stan")
    output = evenhand("verify", handed_over, "--rerun", status=1)
    assert "differs from the installed program" in output
    assert "recomputed" not in output


def test_monte_carlo_error_is_allowed_and_a_shift_is_not(example, example_copy, tmp_path):
    name = "cycles/all/pooled/direct/draws.nc"
    example_copy.configure(seed=2)
    example_copy.tables()
    assert _same_posterior(example.results / name, example_copy.results / name)
    with xr.open_dataset(example.results / name, group="posterior") as posterior:
        posterior = posterior.load()
    posterior.log_odds.loc[{"group": "female"}] += 0.03  # under a point
    posterior.to_netcdf(tmp_path / "shifted.nc", group="posterior")
    assert not _same_posterior(tmp_path / "shifted.nc", example_copy.results / name)


def test_results_of_a_later_format_are_left_alone(example_copy):
    edit_manifest(example_copy.results, lambda manifest: manifest.update(format=99))
    before = example_copy.stamps()
    assert "Upgrade Evenhand" in evenhand("run", example_copy, status=1)
    assert example_copy.stamps() == before
