"""Recompute `results/` from its own config and counts, in a scratch folder, and compare.

It goes in stages: fits, tables, then pages. A stored file that agrees takes its twin's place, so
the next stage is built from the very files under review, on any machine. Only the installed Stan
programs and Python run. Nothing in the folder is executed, and nothing in its manifest is used.
"""

import shutil
from contextlib import chdir, suppress
from dataclasses import dataclass
from pathlib import Path

from evenhand.audit.comparing import agrees, differences, identical
from evenhand.audit.comparing.draws import same_values
from evenhand.audit.diagnostics import rejudge
from evenhand.audit.manifest import Manifest
from evenhand.audit.replicates import allow_close_calls, replicates_in
from evenhand.audit.verify import stored_files, stored_study
from evenhand.fitting.toolchain import ensure_toolchain
from evenhand.labels import slug
from evenhand.layout import PUBLIC, RESULTS
from evenhand.publishing.confirm import confirm_public
from evenhand.workflow.calls import Call
from evenhand.workflow.plan import Plan
from evenhand.workflow.provenance import Software
from evenhand.workflow.receipts import read_receipt, write_receipt
from evenhand.workflow.runner import run_dag
from evenhand.workflow.session import Session, manifest_claims
from evenhand.workflow.steps import Step, Steps

PAGES = ("report.html", "summary.xlsx", "figures")  # `run -- tables` stops before these


@dataclass
class Recomputation:
    steps: Steps
    made: Path  # each file as it should be, given the stored files of the stages before it
    names: list[str]
    wrong: dict[str, str]  # what is wrong with each stored file that does not agree
    resampled: bool = False  # whether some fit has other draws here


def _files_of(step: Step) -> list[str]:
    receipt = read_receipt(step)
    return list(receipt.files) if receipt else []


def _allow_for_chance(results: Path, step: Step, work: Recomputation) -> None:
    """Where the sampler went another way, rewrite what rests on its path and not its target."""
    for name in _files_of(step):
        stored, made = results / name, work.made / name
        # A malformed file keeps its twin as it is, and so is named when they are compared.
        with suppress(ValueError, KeyError, TypeError, AttributeError, OSError):
            if made.name == "replicates.csv" and not agrees(stored, made):
                allow_close_calls(stored, made, step)
            if made.name == "draws.nc" and not (
                identical(stored, made) or same_values(stored, made)
            ):
                work.resampled = True
                cycles = {slug(counts.cycle): counts for counts in work.steps.study.every_cycle}
                counts = step.settings.get("counts") or cycles[step.wildcards["cycle"]]
                rejudge(stored.parent, made.parent, counts, step.settings)


def _check_stage(results: Path, work: Recomputation) -> None:
    """Compare what has been made since the last stage, and adopt the stored files that agree."""
    done = set(work.names)
    for step in work.steps.values():
        if not (names := [name for name in _files_of(step) if name not in done]):
            continue
        for name in names:
            (work.made / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(RESULTS / name, work.made / name)
        _allow_for_chance(results, step, work)
        wrong = differences(results, work.made, names)
        work.names += names
        work.wrong |= wrong
        for name in names if not wrong else []:
            shutil.copyfile(results / name, RESULTS / name)
        write_receipt(step, map(RESULTS.joinpath, names))


def _stages(steps: Steps, has_pages: bool) -> list[tuple[str, set[str] | None]]:
    """Each one's target and rules. The cycles' tables are settled before they are stacked."""
    sampled = {step.rule for step in steps.values() if "sampler" in step.settings}
    parts = {step.rule for step in steps.values() if step.wildcards}
    tables = [("tables", rules) for rules in (sampled, parts, None)]
    return [*tables, ("all", None)] if has_pages else [*tables]


def recompute(results: Path, scratch: Path) -> Recomputation:
    results, study = results.resolve(), stored_study(results)
    plan = Plan(
        config=study.config,
        reading=study.reading,
        software=Software.installed(ensure_toolchain()),
        replicates=replicates_in(results),
    )
    work = Recomputation(Steps(plan), scratch / "made", [], {})
    has_pages = any((results / name).exists() for name in PAGES)
    with chdir(scratch):
        session = Session(work.steps)
        session.begin()
        for target, rules in _stages(work.steps, has_pages):
            session.only = rules
            run_dag(session, Call([target]))
            _check_stage(results, work)
    return work


def problems(results: Path, manifest: Manifest, work: Recomputation) -> list[str]:
    """A line for each thing in `results` that the recomputation does not confirm."""
    made = set(work.names)
    added = [n for n in stored_files(results) if n not in made and not n.startswith(f"{PUBLIC}/")]
    found = [f"{how}: {name}" for name, how in sorted(work.wrong.items())]
    found += [f"not made by Evenhand: {name}" for name in added]
    found += [
        f"the manifest's `{name}` is not that of these results"
        for name, value in manifest_claims(work.steps).items()
        if getattr(manifest, name) != value
    ]
    if not (results / PUBLIC).is_dir():
        return found
    if work.wrong.keys() & {name for name in made if not name.startswith(PAGES)}:
        return [*found, f"not confirmed, as it rests on the above: {PUBLIC}/"]
    return found + confirm_public(results)
