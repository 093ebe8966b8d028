"""Recompute `results/` from its own config and counts, in a scratch folder, and compare.

Only the installed Stan programs and Python run. Nothing in the folder is executed.
"""

import shutil
import tempfile
from contextlib import chdir
from pathlib import Path

import numpy as np
from arviz_stats.base import array_stats

from evenhand.audit.manifest import Manifest
from evenhand.audit.verify import stored_study
from evenhand.columns import COLUMNS, GAP, NUMBER, SHARE
from evenhand.files import file_digest
from evenhand.fitting.draws import read_draws
from evenhand.fitting.toolchain import ensure_toolchain
from evenhand.layout import RESULTS
from evenhand.tables import read_table
from evenhand.workflow.calls import Call
from evenhand.workflow.plan import Plan
from evenhand.workflow.provenance import Software
from evenhand.workflow.receipts import read_receipt, vouched_for, write_receipt
from evenhand.workflow.runner import run_dag
from evenhand.workflow.session import Session
from evenhand.workflow.steps import Steps

MAX_Z = 6.0  # Monte Carlo standard errors; a chance excess among 60,000 cells is 1 in 8,000
LEAST_ESS = 400
# ArviZ's estimators change between versions, and the gate has just judged the draws again.
UNCOMPARED = ["rhat", "ess_bulk", "ess_tail", "sensitivity", "sensitive", "surprising"]
SLACK = {"p_tail": 0.3, "spread_lower": 1e-3, "spread_upper": 1e-3}
PRESENTATION = ("report.html", "summary.xlsx", "figures/")


def _same_posterior(first: Path, second: Path) -> bool:
    """Whether each cell, and each group's average cell, agrees in mean and spread."""
    draws = [read_draws(path, ["log_odds"]).log_odds.values for path in (first, second)]
    if draws[0].shape[2:] != draws[1].shape[2:]:
        return False
    means, variances, errors = [], [], 0.0
    for values in draws:
        averages = values.mean(2, dtype=float)
        averages = np.concatenate([averages, averages - averages.mean(2, keepdims=True)], axis=2)
        ess = array_stats.ess(np.moveaxis(averages, -1, 0), method="mean")
        parts = values.reshape(*values.shape[:2], -1), averages
        means.append(np.concatenate([part.mean((0, 1), dtype=float) for part in parts]))
        variances.append(np.concatenate([part.var((0, 1), dtype=float) for part in parts]))
        # The gate guarantees a cell's ESS; that of an average is worth working out.
        errors += variances[-1] / np.concatenate([np.full(parts[0].shape[2], LEAST_ESS), ess])
    spread = np.abs(np.log(variances[0] / variances[1])) <= MAX_Z * np.sqrt(8 / LEAST_ESS)
    return bool(np.all(spread & (np.abs(means[0] - means[1]) <= MAX_Z * np.sqrt(errors))))


def _same_table(first: Path, second: Path) -> bool:
    """Equal but for the last digits, which differ between builds of the libraries."""
    try:
        one, other = read_table(first), read_table(second)
    except (ValueError, KeyError):
        return False
    if list(one) != list(other) or len(one) != len(other):
        return False
    for name in one.columns.difference(UNCOMPARED):
        kind = COLUMNS[name].kind
        if kind not in (NUMBER, GAP, SHARE):
            same = one[name].equals(other[name])
        elif name.startswith("expected"):  # simulated outcomes, whose stream NumPy may change
            slack = 1 + 0.4 * (one.expected_upper - one.expected_lower)
            same = ((one[name] - other[name]).abs() <= slack).all()
        else:
            slack = SLACK.get(
                name, 1e-3 if kind == SHARE else 2e-6
            )  # a draw or two may cross a line
            same = np.allclose(one[name], other[name], rtol=2e-5, atol=slack, equal_nan=True)
        if not same:
            return False
    return True


def _adopt_stored_draws(steps: Steps, results: Path) -> list[str]:
    """Check each stored fit against its refit, then put it in the refit's place."""
    differing = []
    for step in steps.of("fit_total", "fit_direct", "fit_prior"):
        receipt = read_receipt(step)
        names = list(receipt.files) if receipt else []
        for name in [name for name in names if (results / name).is_file()]:
            if name.endswith("draws.nc") and not _same_posterior(results / name, RESULTS / name):
                differing.append(f"beyond Monte Carlo error: {name}")
            shutil.copyfile(results / name, RESULTS / name)
        write_receipt(step, map(RESULTS.joinpath, names))
    for step in steps.of("replicates"):
        name = f"calibration/{step.wildcards['batch']}/replicates.csv"
        if (results / name).is_file():
            (RESULTS / name).parent.mkdir(parents=True)
            shutil.copyfile(results / name, RESULTS / name)
            write_receipt(step, [RESULTS / name])
    return differing


def rerun(results: Path, manifest: Manifest) -> tuple[list[str], str]:
    """The differences found, and a sentence on what was compared."""
    results, study = results.resolve(), stored_study(results)
    software = Software.installed(ensure_toolchain())
    differing = [
        f"differs from the installed program, which ran instead: stan/{source.name}"
        for source in sorted(results.glob("stan/*.stan"))
        if file_digest(source) != software.programs.get(source.stem)
    ]
    changed = [name for name, v in software.versions.items() if manifest.versions.get(name) != v]
    changed = changed or ["Evenhand's code"] * (software.code != manifest.code)
    plan = Plan(
        config=study.config,
        reading=study.reading,
        software=software,
        replicates=manifest.replicates,
    )
    with tempfile.TemporaryDirectory(prefix="evenhand-") as scratch, chdir(scratch):
        session = Session(Steps(plan))
        session.begin()
        if changed:
            run_dag(session, Call(["fits"]))
            differing += _adopt_stored_draws(session.steps, results)
        run_dag(session, Call(["tables"] if changed or "report.html" not in manifest.outputs else []))
        made = vouched_for(session.steps)
        for name in sorted(made | manifest.outputs):
            # A PNG depends on the machine's fonts; it has an SVG twin that does not.
            if made.get(name) == manifest.outputs.get(name) or name.endswith((".png", ".stan")):
                continue
            if changed and (name.startswith(PRESENTATION) or name.endswith("gaps.nc")):
                continue
            both = name in made and name in manifest.outputs and name.endswith(".csv")
            if not (changed and both and _same_table(results / name, RESULTS / name)):
                differing.append(f"differs when recomputed: {name}")
    if not changed:
        return differing, "The toolchain is the same, so the files were compared byte for byte."
    return differing, (
        f"The toolchain differs ({', '.join(changed)}), so the draws were compared within Monte"
        " Carlo error, and the tables were recomputed from the stored draws. The report, workbook"
        " and calibration's refits were not recomputed."
    )
