"""Time whole processes, and build the analysis folders that the benchmarks run."""

import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import psutil
import yaml

ROOT = Path(__file__).resolve().parent.parent
WORK = ROOT / "benchmarks" / "work"
UV = Path(sys.executable).with_name("uv")


class Measured(NamedTuple):
    seconds: float
    megabytes: float  # the peak of the process and its children together
    output: str


def measure(*command: object, **options: Any) -> Measured:
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start, peak = time.perf_counter(), 0
        process = psutil.Popen(list(map(str, command)), stdout=output, stderr=errors, **options)
        while True:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            with suppress(subprocess.TimeoutExpired):
                process.communicate(timeout=min(0.1, (time.perf_counter() - start) / 5))
                break
        seconds = time.perf_counter() - start
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            sys.exit(f"{command} failed:\n{output.read()}{errors.read()}")
        return Measured(seconds, peak / 1e6, output.read())


def environment(name: str, python: str, *packages: object) -> Path:
    """The folder of its programs."""
    programs = WORK / name / "bin"
    if not (programs / "python").exists():
        measure(UV, "venv", "--clear", "--python", python, WORK / name)
    measure(UV, "pip", "install", "--compile-bytecode", "--python", programs / "python", *packages)
    return programs


@cache
def _as_users_have_it() -> Path:
    """Beside the development tools, SciPy and ArviZ would load some of those too."""
    measure(sys.executable, "-m", "compileall", "-q", ROOT / "scripts")
    packages = "-c", ROOT / "requirements.txt", "-e", ROOT
    return environment("own", sys.executable, *packages) / "evenhand"


def evenhand(*arguments: object, **options: Any) -> Measured:
    return measure(_as_users_have_it(), *arguments, **options)


def new_folder(name: str) -> Path:
    shutil.rmtree(WORK / name, ignore_errors=True)
    WORK.mkdir(exist_ok=True)
    return WORK / name


def simulated(name: str, *options: object) -> Path:
    folder = new_folder(name)
    evenhand("simulate", folder, *options)
    return folder


def configured(name: str, config: dict[str, Any]) -> Path:
    folder = new_folder(name)
    (folder / "config").mkdir(parents=True)
    (folder / "config" / "config.yaml").write_text(yaml.safe_dump(config))
    return folder


def clean(folder: Path) -> Path:
    for name in ("results", "results-previous", ".evenhand", ".snakemake"):
        shutil.rmtree(folder / name, ignore_errors=True)
    return folder


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*cells: str) -> None:
    print()
    print_row(*cells)
    print_row(*["---"] * len(cells))
