"""Hashing, and writes that a crash cannot leave half done."""

import hashlib
from pathlib import Path
from typing import Any

from pydantic_core import to_json


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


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
