"""Where the toolchain and compiled programs are kept, even if the home folder is read-only."""

import os
import re
import tempfile
from pathlib import Path

from platformdirs import user_cache_path

from evenhand.core.errors import EvenhandError

USUAL = user_cache_path("evenhand")  # read before `shelter_libraries` can move it


def can_write(folder: Path) -> bool:
    """Whether files can be made in this folder, once it has itself been made."""
    nearest = next(p for p in (folder.absolute(), *folder.absolute().parents) if os.path.lexists(p))
    return nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)


def _spare() -> Path:
    """Programs are run from here, so nobody else may be able to write in it."""
    folder = Path(tempfile.gettempdir(), f"evenhand-cache-{os.getuid()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    status = folder.lstat()
    if status.st_uid != os.getuid() or status.st_mode & 0o077:
        raise EvenhandError(
            f"The home folder is read-only, and {folder} is not yours alone."
            " Set TMPDIR to a folder of your own."
        )
    return folder


def cached(name: str) -> Path:
    """Where this is kept, or is to be. A read-only cache still gives what it has."""
    chosen = os.environ.get("EVENHAND_CACHE")
    root = Path(chosen).expanduser().absolute() if chosen else USUAL
    if not (chosen or can_write(root) or os.access(root / name, os.R_OK)):
        root = _spare()
    if re.search(r"\s", str(root)):
        raise EvenhandError(
            f"The compiler cannot work in {root}, because the path has a space in it."
            " Set EVENHAND_CACHE to a folder without one."
        )
    return root / name


def make_room(folder: Path) -> None:
    if not can_write(folder):
        raise EvenhandError(
            f"The cache cannot take {folder}, because it is read-only."
            " Set EVENHAND_CACHE to a folder that you can write in."
        )
    folder.mkdir(parents=True, exist_ok=True)


def shelter_libraries() -> None:
    """Snakemake stops, and Matplotlib complains, if it cannot write in the home folder."""
    if not can_write(user_cache_path("snakemake")):
        os.environ["XDG_CACHE_HOME"] = str(_spare())
        os.environ.setdefault("MPLCONFIGDIR", str(_spare() / "matplotlib"))
