"""Hashing, and writes that a crash cannot leave half done."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from evenhand.storage.layout import RESULTS


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def fingerprint(path: Path) -> str:
    """A file's hash, or where a link leads that is not to a file."""
    return file_digest(path) if path.is_file() else f"link to {path.readlink()}"


def files_in(paths: Iterable[Path]) -> list[Path]:
    """The files and links at or below these paths."""
    found = (f for path in paths for f in (sorted(path.rglob("*")) if path.is_dir() else [path]))
    return [file for file in found if file.is_file() or file.is_symlink()]


def digests_of(paths: Iterable[Path], results: Path = RESULTS) -> dict[str, str]:
    return {file.relative_to(results).as_posix(): fingerprint(file) for file in files_in(paths)}


def digest(*values: Any) -> str:
    return hashlib.sha256(to_json(values)).hexdigest()


def derive_seed(*parts: int | str) -> int:
    """A seed of its own for each use: fits that share one share a random stream."""
    return int(digest(*parts)[:8], 16) >> 1


def write_atomically(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    partial.write_text(text, encoding="utf-8")
    partial.replace(path)
