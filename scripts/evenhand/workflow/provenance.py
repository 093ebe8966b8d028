"""The software that a run uses: versions, and hashes of the code behind each stage."""

import platform
import re
import subprocess
from importlib.metadata import version
from pathlib import Path

from pydantic import BaseModel

from evenhand import __version__
from evenhand.files import digest, file_digest
from evenhand.fitting.toolchain import Toolchain
from evenhand.layout import BUNDLE, PACKAGE

# Each stage's code, then its libraries. Modules at the top of the package count for all.
STAGES = {
    "reading": ("config reading", "numpy pandas pyarrow python-calamine charset-normalizer"),
    "fitting": (
        "fitting estimates/estimands.py workflow/jobs/fit.py workflow/jobs/counts.py",
        "numpy scipy pandas pyarrow cmdstanpy arviz-base arviz-stats xarray netcdf4",
    ),
    "analysis": (
        "estimates checks small_samples simulation workflow/jobs",
        "numpy scipy pandas arviz-stats statsmodels",
    ),
    "report": ("report workflow/jobs/diagnostics.py", "matplotlib jinja2 xlsxwriter"),
}
LIBRARIES = sorted({"snakemake", *(n for _, names in STAGES.values() for n in names.split())})
# The report prints the versions, and a reviewer cannot check them. So they hold no words.
VERSION = r"\d+(?:\.\d+)*(?:(?:a|b|rc|\.post|\.dev)\d+)*"


def _number(description: str) -> str:
    found = re.search(rf"(?=\d+\.\d){VERSION}", description)
    return found[0] if found else "0"


def code_digest(stage: str) -> str:
    places, libraries = STAGES[stage]
    files = [*PACKAGE.glob("*.py")]
    for place in map(PACKAGE.joinpath, places.split()):
        files += [place] if place.is_file() else place.rglob("*.*")
    sources = {
        file.relative_to(PACKAGE).as_posix(): file_digest(file)
        for file in sorted(files)
        if file.suffix != ".pyc" and file.name != "cli.py"
    }
    return digest(sources, [version(library) for library in libraries.split()])


def _processor() -> str:
    info = Path("/proc/cpuinfo")
    found = (
        re.findall(r"(?m)^(?:model name|flags)\s*: (.*)", info.read_text()[:8000])
        if info.exists()
        else []
    )
    return f"{found[0]} ({digest(found[:2])[:8]})" if found else platform.processor()


class Software(BaseModel):
    toolchain: Toolchain
    code: dict[str, str]
    programs: dict[str, str]
    versions: dict[str, str]
    machine: dict[str, str]

    @classmethod
    def installed(cls, toolchain: Toolchain) -> "Software":
        versions = {
            "evenhand": __version__,
            **toolchain.versions,
            "python": platform.python_version(),
            **{name: version(name) for name in LIBRARIES},
        }
        return cls(
            toolchain=toolchain,
            code={stage: code_digest(stage) for stage in STAGES},
            programs={file.stem: file_digest(file) for file in sorted(BUNDLE.glob("stan/*.stan"))},
            versions={name: _number(text) for name, text in versions.items()},
            machine={
                "compiler": toolchain.versions.get("compiler", ""),
                "system": " ".join([platform.system(), platform.machine(), *platform.libc_ver()]),
                "processor": _processor(),
            },
        )


def git_commit(folder: Path) -> str | None:
    """The commit that a folder is at, marked if tracked files have changed since."""
    command = [
        "git",
        "-C",
        str(folder),
        "describe",
        "--always",
        "--dirty",
        "--abbrev=40",
        "--exclude=*",
    ]
    try:
        return subprocess.run(command, capture_output=True, text=True).stdout.strip() or None
    except FileNotFoundError:
        return None
