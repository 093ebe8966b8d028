"""Only what Evenhand wrote, and nobody has changed since, is ever destroyed."""

import re
import subprocess
import sys
from types import SimpleNamespace
from unittest.mock import MagicMock

import pytest
from snakemake import cli

from evenhand.storage.files import digests_of
from evenhand.storage.layout import RESULTS
from evenhand.storage.manifest import read_manifest
from evenhand.workflow.calls import Call, Purpose, purpose_of
from evenhand.workflow.previous import set_aside_stale
from evenhand.workflow.receipts import write_receipt
from support import ROOT, evenhand


def contents(folder):
    return {
        p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.rglob("*") if p.is_file()
    }


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


@pytest.fixture
def run(example, tmp_path, monkeypatch):
    """A run of one job, which writes files that name its cycle. Real runs are tested below."""
    monkeypatch.chdir(tmp_path)
    manifest = read_manifest(example.results)

    def run(cycle, finishes=True):
        step = SimpleNamespace(name="job", recipe=cycle)
        set_aside_stale({"job": step})
        files = [RESULTS / "summary.xlsx", RESULTS / "cycles" / cycle / "counts.csv"]
        for file in files:
            put(file, f"ours {cycle}".encode())
        write_receipt(step.name, step.recipe, files)
        if finishes:
            manifest.outputs = digests_of(files)
            manifest.write(RESULTS / "manifest.json")

    return run


PLACES = ["summary.xlsx", "manifest.json", "note.txt", "tables/note.txt", "public/letter.txt"]


@pytest.mark.parametrize("finishes", [True, False])
def test_users_files_outlast_any_number_of_runs(run, tmp_path, capsys, finishes):
    run("first")
    mine = []
    for year in range(4):
        for top in ("results", "results-previous"):
            for name in [*PLACES, "cycles/first/counts.csv"]:
                path = tmp_path / top / name
                if not path.exists() or path.read_bytes() not in mine:
                    mine.append(f"mine {year} {top} {name}".encode())
                    put(path, mine[-1])
        run(f"{year}a", finishes)
        run(f"{year}b")
    assert set(mine) <= set(contents(tmp_path).values())
    told = set(re.findall(r"is kept as (\S+)", capsys.readouterr().err))
    assert told == {name for name in contents(tmp_path) if "/kept/" in name}


@pytest.mark.parametrize("finishes", [True, False])
def test_evenhands_own_files_do_not_pile_up(run, tmp_path, finishes):
    run("first")
    for year in range(5):
        run(str(year), finishes)
    last = "3" if finishes else "first"
    previous = contents(tmp_path / "results-previous")
    assert set(previous) == {
        ".written.json",
        "manifest.json",
        "summary.xlsx",
        f"cycles/{last}/counts.csv",
    }
    assert previous["summary.xlsx"] == f"ours {last}".encode()


@pytest.mark.parametrize("arguments", [["--delete-all-output"], ["--forceall", "tables"]])
def test_snakemake_cannot_destroy_an_annotated_file(example_copy, arguments):
    mine = {"summary.xlsx": b"annotated", "tables/strata.csv": b"sorted", "figures/a.txt": b"note"}
    for name, content in mine.items():
        put(example_copy.results / name, content)
    output = evenhand("run", example_copy, "--", *arguments)
    for name, content in mine.items():
        [place] = re.findall(rf"results/{name} .* kept as (\S+)", output)
        assert (example_copy.path / place).read_bytes() == content
    if arguments == ["--delete-all-output"]:
        assert example_copy.files() == {}


def test_init_leaves_a_schema_that_is_not_its_own(folder):
    put(folder.path / "config/schema.json", b"mine")
    assert "exists already" in evenhand("init", folder, status=2)
    assert contents(folder.path) == {"config/schema.json": b"mine"}


def test_a_call_only_looks_exactly_when_snakemake_would_neither_run_nor_delete(
    monkeypatch, tmp_path
):
    """Each of Snakemake's switches goes through its own dispatch, to an API that only listens."""
    monkeypatch.chdir(tmp_path)
    base, parser = Call(), cli.get_argument_parser()
    switches = [a.dest for a in parser._actions if a.const is True]
    cases = [{name: True} for name in switches if name != "report_after_run"]
    cases += [{"dag": "dot"}, {"rulegraph": "dot"}, {"list_changes": "code"}, {"archive": "a.tar"}]
    assert len(cases) > 50

    for case in cases:
        options, api = type(base.options)(**vars(base.options) | case), MagicMock()
        purpose = purpose_of(options)
        monkeypatch.setattr(cli, "SnakemakeApi", api)
        cli.args_to_api(options, parser)
        dag = api().__enter__().workflow().dag()
        runs = dag.execute_workflow.called and not options.dryrun
        deletes = dag.delete_output.called and not dag.delete_output.call_args.kwargs.get(
            "only_temp"
        )
        assert purpose is (Purpose.RUN if runs else Purpose.DELETE if deletes else Purpose.LOOK), (
            case
        )


@pytest.mark.parametrize(
    "command",
    [
        "evenhand run -- -nc1",
        "evenhand run -- -D",
        "evenhand run -- --d3dag",
        "evenhand calibrate -- --executor dryrun",
        "snakemake -c1 -D",
        "snakemake -c1 --d3d",
    ],
)
def test_looking_changes_nothing(example_copy, command):
    example_copy.configure(interval=0.5, title="Changed")
    put(example_copy.results / "summary.xlsx", b"annotated")

    def state():
        return {n: c for n, c in contents(example_copy.path).items() if not n.startswith(".snakem")}

    before = state()
    where = ["--snakefile", ROOT / "Snakefile"] if command.startswith("snakemake") else []
    done = subprocess.run(
        [sys.executable, "-m", *command.split(), *where],
        cwd=example_copy.path,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert "estimates" in done.stdout + done.stderr
    assert state() == before


@pytest.mark.parametrize(
    "arguments", [["--no-such-flag"], ["--directory", "."], ["--config", "a=1"]]
)
def test_refused_arguments_move_nothing(example_copy, arguments):
    example_copy.configure(interval=0.5)
    before = example_copy.files()
    assert len(evenhand("run", example_copy, "--", *arguments, status=2).splitlines()) == 1
    assert example_copy.files() == before
