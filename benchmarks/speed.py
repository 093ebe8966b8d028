"""Evenhand beside bambi with nutpie, then the other speed targets. Prints docs/speed.md's tables.

Usage: speed.py [peer] [scale] [commands] [first-run] [limits]    With no arguments, all.
The peer's times are kept in benchmarks/work/peer-times/ until its script or the counts change.
"""

import json
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from cases import CASES, SIX_GROUPS, TWO_SCORES, berkeley, questions
from evenhand.config.settings import Meaningful
from evenhand.fitting.toolchain import ensure_toolchain
from evenhand.small_samples.cells import compare_cells
from evenhand.storage.files import digest, file_digest
from evenhand.storage.tables import read_table
from measure import (
    ROOT,
    WORK,
    Measured,
    clean,
    environment,
    evenhand,
    measure,
    print_header,
    print_row,
    simulated,
)

QUICK = 20  # seconds; anything quicker is run three times, and the median is kept


def median_of(run: Callable[[], Measured]) -> Measured:
    runs = [run()]
    runs += [run() for _ in range(2 * (runs[0].seconds < QUICK))]
    return sorted(runs)[len(runs) // 2]


def from_nothing(folder: Path, *targets: str) -> Measured:
    return median_of(lambda: evenhand("run", clean(folder), "--", *targets))


@cache
def peer_python() -> Path:
    packages = ROOT / "benchmarks" / "peer-requirements.txt"
    return environment("peer", os.environ.get("PEER_PYTHON", "3.14"), "-r", packages) / "python"


def peer_on(folder: Path) -> Measured:
    """Its compile cache is filled first, where that takes little time."""
    script, results = ROOT / "benchmarks" / "peer.py", folder / "results"
    kept = WORK / "peer-times" / digest(*map(file_digest, (script, results / "tables/counts.csv")))
    if not kept.exists():
        run = partial(measure, peer_python(), script, results)
        first = run()
        kept.parent.mkdir(exist_ok=True)
        kept.write_text(json.dumps(median_of(run) if first.seconds < 3 * QUICK else first))
    return Measured(*json.loads(kept.read_text()))


def against_the_peer() -> None:
    print_header(
        *("case", "peer", "`tables`", "ratio", "whole audit", "ratio", "peak MB (peer)"),
        *("least ESS (peer)", "ms for an effective draw (peer)"),
    )
    for name, make in CASES.items():
        tables, whole = from_nothing(folder := make(), "tables"), from_nothing(folder)
        gaps = (folder / f"results/tables/{own}.csv" for own in ("contrasts", "decomposition"))
        ess, peer = pd.concat(map(read_table, gaps)).ess_bulk.min(), peer_on(folder)
        peer_ess = float(peer.output.split()[-1])
        print_row(
            name,
            f"{peer.seconds:.1f} s",
            *(
                cell
                for own in (tables, whole)
                for cell in (f"{own.seconds:.1f} s", f"{own.seconds / peer.seconds:.2f}")
            ),
            f"{max(tables.megabytes, whole.megabytes):,.0f} ({peer.megabytes:,.0f})",
            f"{ess:,.0f} ({peer_ess:,.0f})",
            f"{1000 * tables.seconds / ess:.1f} ({1000 * peer.seconds / peer_ess:.1f})",
        )


def _compare(name: str, before: Measured, after: Measured) -> None:
    ratio = after.seconds / before.seconds
    print_row(name, f"{before.seconds:.1f} s", f"{after.seconds:.1f} s", f"{ratio:.2f}")


def _adding(folder: Path, file: Path, less: str) -> tuple[Measured, Measured]:
    """The whole run, and the run that follows one with `less` in the file."""
    whole, full = file.read_text(), from_nothing(folder)

    def add() -> Measured:
        file.write_text(less)
        evenhand("run", folder)
        file.write_text(whole)
        return evenhand("run", folder)

    return full, median_of(add)


def scale() -> None:
    print_header("whole audit", "before", "after", "ratio")
    growths: dict[str, Callable[[int], Path]] = {
        "20,000 to 200,000 applicants with two scores": lambda times: simulated(
            "scale", "--strata", 20, "--size", 1000 * times, *TWO_SCORES
        ),
        "200 to 2,000 strata": lambda times: simulated(
            "scale", "--strata", 200 * times, *SIX_GROUPS
        ),
        "4 to 40 cycles": lambda times: simulated("scale", "--cycles", 4 * times, "--counts"),
        "3 to 30 questions": lambda times: questions(times, 3),
    }
    for name, make in growths.items():
        _compare(name, from_nothing(make(1)), from_nothing(make(10)))

    folder = simulated("cycles", "--cycles", 12, "--strata", 12, "--size", 200)
    rows = (data := folder / "data" / "simulated.csv").read_text()
    eleven = rows[: rows.index("\n2012,") + 1]
    _compare("all 12 cycles, against adding the 12th", *_adding(folder, data, eleven))
    one_more_question()


def one_more_question() -> None:
    """Thirty characteristics are more than `simulate` makes, so the rest are coin tosses."""
    folder = questions(2, 1)
    rows = pd.read_csv(data := folder / "data" / "simulated.csv")
    config = yaml.safe_load((file := folder / "config" / "config.yaml").read_text())
    for seed in range(28):
        rows[name := f"coin {seed}"] = np.random.default_rng(seed).choice(
            ["heads", "tails"], len(rows)
        )
        config["data"]["characteristics"][name] = {"group": name}
    rows.to_csv(data, index=False)
    file.write_text(yaml.safe_dump(config, sort_keys=False))
    config["data"]["characteristics"].popitem()
    fewer = yaml.safe_dump(config, sort_keys=False)
    _compare("all 30 questions, against adding the 30th", *_adding(folder, file, fewer))


def limits() -> None:
    """The whole audit, on the largest inputs that the manual promises."""
    print_header("case", "time", "peak MB")
    cases = {
        "a million applicants, five covariates, 200 strata": (
            *("--strata", 200, "--size", 5000, "--covariates", 5, "--lag", 0.6, "--weight-sd", 0.3),
        ),
        "100,000 strata of 8 people, in 100 parents": (
            *("--strata", 100_000, "--size", 8, "--shares", 1, 1, "--fixed-makeup", "true"),
            *("--parents", 100, "--rogue-parents", 10, "--stratum-sd", 2, "--counts"),
        ),
    }
    for name, options in cases.items():
        result = evenhand("run", simulated("limits", *options))
        print_row(name, f"{result.seconds:.0f} s", f"{result.megabytes:,.0f}")


def commands() -> None:
    small, large = berkeley(), simulated("large", "--strata", 2000, *SIX_GROUPS)
    print_header("command", "Berkeley", "simulated, 2,000 × 6")

    def row(name: str, run: Callable[[Path], Measured]) -> None:
        print_row(
            name,
            *(f"{median_of(partial(run, folder)).seconds:.2f} s" for folder in (small, large)),
        )

    row("`check`", lambda folder: evenhand("check", clean(folder)))
    for folder in (small, large):
        evenhand("run", folder)
    row("`run`, with nothing to do", lambda folder: evenhand("run", folder))
    row("`verify`", lambda folder: evenhand("verify", folder))
    row("`verify --rerun`", lambda folder: evenhand("verify", folder, "--rerun"))
    row("`publish`", lambda folder: evenhand("publish", folder))

    print_header("other", "time", "peak MB")
    rows = simulated("rows", "--strata", 500, "--size", 4000, "--cycles", 5, *SIX_GROUPS[:-1])
    others = {
        "`evenhand --help`": lambda: evenhand("--help"),
        "`evenhand compare`, two groups": lambda: evenhand("compare", "a=4/5", "b=80/100"),
        "`check`, 10 million applicant rows of CSV": lambda: evenhand("check", clean(rows)),
    }
    for name, run in others.items():
        result = median_of(run)
        print_row(name, f"{result.seconds:.2f} s", f"{result.megabytes:.0f}")
    shutil.rmtree(rows)
    medium = simulated("medium", "--strata", 100, *SIX_GROUPS)
    for name, folder, replicates in (("Berkeley", small, 20), ("100 × 6", medium, 4)):
        result = evenhand("calibrate", folder, "--replicates", replicates)
        name = f"`calibrate`, {name}, {6 * replicates} fits"
        print_row(name, f"{result.seconds:.0f} s", f"{result.megabytes:.0f}")
    rng = np.random.default_rng(1)
    trials = rng.poisson(rng.lognormal(4, 2, (2000, 6))) + 1
    successes, start = rng.binomial(trials, rng.beta(2, 3, trials.shape)), time.perf_counter()
    compare_cells(successes, trials, list("abcdef"), 0, (1, 1), 0.9, Meaningful(), False)
    print_row("exact comparisons of 12,000 cells", f"{time.perf_counter() - start:.2f} s", "")


def first_run() -> None:
    """`make run` in a fresh clone: once to download, then again with the downloads alone kept."""
    print_header("first `make run`", "time")
    with tempfile.TemporaryDirectory() as scratch:
        cache, clone = Path(scratch, "cache"), Path(scratch, "clone")
        variables = os.environ | {
            "XDG_CACHE_HOME": str(cache),
            "EVENHAND_CACHE": str(cache / "evenhand"),
        }
        for name in ("with downloads", "downloads aside"):
            for stale in [clone, *cache.glob("evenhand/cmdstan-*"), cache / "evenhand" / "models"]:
                shutil.rmtree(stale, ignore_errors=True)
            measure("git", "clone", ROOT, clone)
            print_row(name, f"{measure('make', 'run', cwd=clone, env=variables).seconds:.0f} s")


if __name__ == "__main__":
    parts = {"peer": against_the_peer, "scale": scale, "commands": commands, "first-run": first_run}
    parts["limits"] = limits
    toolchain = ensure_toolchain()
    for program in (ROOT / "stan").glob("*.stan"):
        toolchain.executable(program.stem)
    for part in sys.argv[1:] or parts:
        parts[part]()
