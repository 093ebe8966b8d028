"""One module for each command: what it calls, and what it prints."""

import os
from pathlib import Path

from evenhand.core.errors import InputError


def enter(folder: Path) -> None:
    """Paths in a config are relative to its analysis folder."""
    if not folder.is_dir():
        raise InputError(f"There is no folder {folder}. Start one with `evenhand init`.")
    os.chdir(folder)
