"""Pages, workbooks and Stan's data."""

import json
import re
from base64 import b64decode
from pathlib import Path
from zipfile import ZipFile

import numpy as np

from evenhand.audit.comparing.pictures import same_svg
from evenhand.workflow.provenance import LIBRARIES, VERSION

_PICTURE = re.compile(r"data:image/svg\+xml;base64,([A-Za-z0-9+/=]*)")
_TOOLS = "|".join(map(re.escape, ["cmdstan", "compiler", "python", *LIBRARIES]))
_TOOL_VERSION = re.compile(f"(?<= · )({_TOOLS}) {VERSION}")


def same_page(stored_path: Path, made_path: Path) -> bool:
    """Every character, but for the tools' version numbers and the pictures' last digits."""
    stored, made = (
        _PICTURE.split(_TOOL_VERSION.sub(r"\1", path.read_bytes().decode()))
        for path in (stored_path, made_path)
    )
    return stored[::2] == made[::2] and all(
        same_svg(*(b64decode(picture, validate=True).decode() for picture in pair))
        for pair in zip(stored[1::2], made[1::2], strict=True)
    )


def same_workbook(stored_path: Path, made_path: Path) -> bool:
    """Every part, so hidden sheets and comments too. Only the compression may differ."""
    with ZipFile(stored_path) as stored, ZipFile(made_path) as made:
        theirs, ours = (
            (sorted((part.filename, part.file_size) for part in book.infolist()), book.comment)
            for book in (stored, made)
        )
        return theirs == ours and all(stored.read(n) == made.read(n) for n in made.namelist())


def same_stan_data(stored_path: Path, made_path: Path) -> bool:
    stored, made = (
        json.loads(path.read_bytes(), object_pairs_hook=list) for path in (stored_path, made_path)
    )
    if [name for name, _ in stored] != [name for name, _ in made]:
        return False
    for (name, stored_value), (_, made_value) in zip(stored, made, strict=True):
        theirs, ours = np.array(stored_value), np.array(made_value)
        if theirs.shape != ours.shape or theirs.dtype != ours.dtype:
            return False
        # The pilot's eigenvectors and a vector along them: each LAPACK turns these its own way.
        if name.endswith(("_axes", "_pull")):
            theirs, ours = theirs @ theirs.T, ours @ ours.T
        exact = ours.dtype.kind != "f" or name.startswith("prior_")
        if not (np.array_equal(theirs, ours) if exact else np.allclose(theirs, ours, 1e-5, 1e-7)):
            return False
    return True
