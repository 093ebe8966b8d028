"""Whether a stored file says what its recomputed twin says.

Each kind of file is allowed only what differs between processors and library versions. The
allowance is fixed here, and nothing in the folder under review can widen it.
"""

import filecmp
from collections.abc import Callable, Iterable
from pathlib import Path

from evenhand.audit.comparing import documents, draws, pictures, tables

# By name, then by suffix. Any other file must be identical.
_COMPARERS: dict[str, Callable[[Path, Path], bool]] = {
    "draws.nc": draws.same_fit,
    "data.json": documents.same_stan_data,
    ".nc": draws.same_values,
    ".csv": tables.same_table,
    ".html": documents.same_page,
    ".xlsx": documents.same_workbook,
    ".svg": pictures.same_svg_file,
    ".png": pictures.same_png,
}


def identical(stored: Path, made: Path) -> bool:
    filecmp.clear_cache()
    return stored.is_file() and filecmp.cmp(stored, made, shallow=False)


def agrees(stored: Path, made: Path) -> bool:
    if identical(stored, made):
        return True
    same = _COMPARERS.get(made.name) or _COMPARERS.get(made.suffix)
    try:
        return bool(same and same(stored, made))
    except MemoryError:
        raise
    except Exception:  # a stranger's file can fail its parser in any way
        return False


def differences(results: Path, made: Path, names: Iterable[str]) -> dict[str, str]:
    """What is wrong with each of these files that does not agree."""
    return {
        name: "differs when recomputed" if (results / name).is_file() else "missing"
        for name in names
        if not agrees(results / name, made / name)
    }
