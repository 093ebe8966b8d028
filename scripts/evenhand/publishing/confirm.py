"""Rebuild the public copy from checked results, and compare it with the one that they hold."""

import shutil
import tempfile
from pathlib import Path

from evenhand.layout import PUBLIC
from evenhand.publishing.public import write_public


def _contents(folder: Path) -> dict[str, bytes]:
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def confirm_public(results: Path) -> list[str]:
    """A line for each public file that does not follow from the tables, config and reading."""
    if not (found := _contents(results / PUBLIC)):
        return []
    with tempfile.TemporaryDirectory(prefix="evenhand-") as scratch:
        shutil.copytree(results / "tables", Path(scratch, "tables"))
        for name in ("config.yaml", "reading.json"):
            shutil.copyfile(results / name, Path(scratch, name))
        write_public(Path(scratch))
        made = _contents(Path(scratch, PUBLIC))
    return [
        f"differs when rebuilt: {PUBLIC}/{name}"
        for name in sorted(made | found)
        if made.get(name) != found.get(name)
    ]
