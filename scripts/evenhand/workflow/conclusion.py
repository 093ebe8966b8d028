"""A run's last act: the manifest of all that its receipts vouch for."""

from pathlib import Path
from typing import Any

from evenhand.storage.layout import BUNDLE, MANIFEST, RESULTS
from evenhand.storage.manifest import Manifest, read_manifest
from evenhand.workflow.drift import default_references
from evenhand.workflow.plan import Plan
from evenhand.workflow.provenance import git_commit
from evenhand.workflow.receipts import vouched_for
from evenhand.workflow.steps import Steps


def manifest_claims(plan: Plan, steps: Steps) -> dict[str, Any]:
    """What a manifest says of the analysis itself."""
    seeds = {name: step.settings["seed"] for name, step in steps.items() if "seed" in step.settings}
    return {
        "inputs": plan.reading.inputs,
        "cycles": plan.audit.cycles,
        "references": plan.audit.references,
        "replicates": plan.replicates,
        "seeds": {"config": plan.config.seed} | seeds,
    }


def write_manifest(plan: Plan, steps: Steps) -> None:
    outputs, last = vouched_for(steps), read_manifest(RESULTS)
    if last and last.outputs == outputs:
        return
    commits = {"analysis": git_commit(Path.cwd())}
    if (BUNDLE / ".git").exists():
        commits["evenhand"] = git_commit(BUNDLE)
    manifest = Manifest(
        outputs=outputs,
        published=last.published if last else {},
        **manifest_claims(plan, steps),
        default_references=default_references(plan.audit),
        versions=plan.software.versions,
        machine=plan.software.machine,
        code={step.rule: step.code for step in steps.values()},
        git={name: commit for name, commit in commits.items() if commit},
    )
    manifest.write(RESULTS / MANIFEST)
