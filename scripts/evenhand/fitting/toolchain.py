"""CmdStan, its compiler and the compiled programs, in a cache that concurrent runs share."""

import json
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path
from pydantic import BaseModel

from evenhand.errors import EvenhandError
from evenhand.files import digest, file_digest, write_atomically
from evenhand.layout import stan_source

CMDSTAN_VERSION = "2.39.0"
MAKE_FLAGS = ["STANCFLAGS=--O1"]
# Conda's compiler finds its headers and libraries through variables that these scripts set.
_ACTIVATED = (
    'export CONDA_PREFIX="$0" PATH="$0/bin:$PATH";'
    'for script in "$0"/etc/conda/activate.d/*.sh; do . "$script" >/dev/null; done; exec "$@"'
)


def _within(prefix: str | None, command: list[str]) -> list[str]:
    return ["bash", "-c", _ACTIVATED, prefix, *command] if prefix else command


def cache_folder() -> Path:
    folder = Path(os.environ.get("EVENHAND_CACHE") or user_cache_path("evenhand")).absolute()
    if re.search(r"\s", str(folder)):
        raise EvenhandError(
            f"The compiler cannot work in {folder}, because the path has a space in it."
            " Set EVENHAND_CACHE to a folder without one."
        )
    folder.mkdir(parents=True, exist_ok=True)
    return folder


class Toolchain(BaseModel):
    cmdstan: str  # its folder
    prefix: str | None  # the conda environment around it, if there is one
    versions: dict[str, str]

    def built(self, program: str) -> Path:
        """Where the compiled program is kept: a place that depends on its content."""
        name = f"{program}-{digest(file_digest(stan_source(program)), self, MAKE_FLAGS)[:16]}"
        return cache_folder() / "models" / name / program

    def executable(self, program: str) -> Path:
        """The compiled program, built on first use."""
        executable = self.built(program)
        if not executable.exists():
            executable.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(executable.parent / "lock"):
                if not executable.exists():
                    self._compile(executable)
        return executable

    def _compile(self, executable: Path) -> None:
        with tempfile.TemporaryDirectory(dir=executable.parent) as scratch:
            target = Path(scratch, executable.name)
            shutil.copyfile(stan_source(executable.name), target.with_suffix(".stan"))
            command = _within(self.prefix, ["make", "-C", self.cmdstan, *MAKE_FLAGS, str(target)])
            # Flags of an outer `make run` must not reach CmdStan's makefile.
            environment = {
                k: v for k, v in os.environ.items() if not k.startswith(("MAKE", "MFLAGS"))
            }
            # A CmdStan from source may build its shared parts now, and takes no lock for that.
            with FileLock(Path(scratch, "lock") if self.prefix else cache_folder() / "make.lock"):
                done = subprocess.run(command, capture_output=True, text=True, env=environment)
            if done.returncode:
                raise EvenhandError(f"{target.name}.stan did not compile:\n{done.stderr[-2000:]}")
            target.replace(executable)


def _own_toolchain(folder: Path) -> Toolchain:
    makefile, local = folder / "makefile", folder / "make" / "local"
    version = makefile.is_file() and re.search(r"CMDSTAN_VERSION := (\S+)", makefile.read_text())
    if not version:
        raise EvenhandError(f"EVENHAND_CMDSTAN is {folder}, which is not a CmdStan folder.")
    if tuple(map(int, re.findall(r"\d+", version[1])[:2])) < (2, 37):
        raise EvenhandError(
            f"The CmdStan in {folder} is {version[1]}. Evenhand needs 2.37 or later."
        )
    # Conda's build links only with the compiler of its own environment.
    prefix = str(folder.parent.parent) if (folder.parent.parent / "conda-meta").is_dir() else None
    command = _within(prefix, ["bash", "-c", "${CXX:-c++} --version"])
    compiler = subprocess.run(command, capture_output=True, text=True).stdout.partition("\n")[0]
    if local.is_file():
        compiler += f", make/local {digest(local.read_text())[:8]}"
    versions = {"cmdstan": version[1], "compiler": compiler}
    return Toolchain(cmdstan=str(folder), prefix=prefix, versions=versions)


def _install(prefix: Path) -> Toolchain:
    print(
        f"Installing CmdStan {CMDSTAN_VERSION} and its compiler (once, about 200 MB)…", flush=True
    )
    shutil.rmtree(prefix, ignore_errors=True)
    command = [sys.executable, "-m", "evenhand.fitting.download", CMDSTAN_VERSION, str(prefix)]
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True)
    if done.returncode:
        raise EvenhandError(
            f"CmdStan could not be installed from conda-forge: {done.stdout.strip()}\n"
            "Check the connection and the disk, or name your own CmdStan in EVENHAND_CMDSTAN."
        )
    packages = json.loads(done.stdout)
    compiler = next(name for name in sorted(packages) if name.startswith(("gxx", "clangxx")))
    versions = {"cmdstan": packages["cmdstan"], "compiler": f"{compiler} {packages[compiler]}"}
    return Toolchain(cmdstan=str(prefix / "bin" / "cmdstan"), prefix=str(prefix), versions=versions)


def ensure_toolchain() -> Toolchain:
    if own := os.environ.get("EVENHAND_CMDSTAN"):
        return _own_toolchain(Path(own).expanduser().absolute())
    prefix = cache_folder() / f"cmdstan-{CMDSTAN_VERSION}-{platform.machine()}"
    record = prefix / "toolchain.json"  # written last: without it, the install is unfinished
    if not record.exists():
        with FileLock(f"{prefix}.lock"):
            if not record.exists():
                write_atomically(record, _install(prefix).model_dump_json())
    return Toolchain.model_validate_json(record.read_bytes())
