"""`results/manifest.json`: what went in, what came out, and what made it."""

import json
from pathlib import Path

from pydantic import BaseModel

from evenhand.errors import EvenhandError
from evenhand.files import write_atomically
from evenhand.layout import MANIFEST

FORMAT = 2


class Manifest(BaseModel):
    format: int = FORMAT
    cycles: list[str]
    reference: str
    reference_is_default: bool
    replicates: int
    versions: dict[str, str]
    code: dict[str, str]
    git: dict[str, str]
    seeds: dict[str, int]
    inputs: dict[str, str]
    outputs: dict[str, str]
    published: dict[str, str]

    def write(self, path: Path) -> None:
        write_atomically(path, self.model_dump_json(indent=2) + "\n")


def read_manifest(results: Path) -> Manifest | None:
    """None if it is missing or damaged. Results from a later format are refused, not replaced."""
    try:
        values = json.loads((results / MANIFEST).read_bytes())
        if values["format"] > FORMAT:
            raise EvenhandError(
                f"{results} has format {values['format']}, and this Evenhand reads up to {FORMAT}."
                " Upgrade Evenhand."
            )
        return Manifest.model_validate(values)
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return None
