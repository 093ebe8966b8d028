"""Find and fingerprint the files that a config names, without opening them as tables."""

import glob
from pathlib import Path

from evenhand.config.settings import Config
from evenhand.config.source import Source
from evenhand.core.errors import InputError
from evenhand.core.labels import natural
from evenhand.storage.files import file_digest


def find_files(source: Source) -> list[str]:
    files = []
    for pattern in source.path:
        pattern = str(Path(pattern.replace("\\", "/")).expanduser())
        if Path(pattern).is_file():
            files.append(pattern)
            continue
        matches = map(Path, glob.glob(pattern, recursive=True))  # noqa: PTH207 (may be absolute)
        # Excel keeps a ~$ lock file beside a workbook that is open.
        found = [str(path) for path in matches if path.is_file() and not path.name.startswith("~$")]
        if not found:
            raise InputError(f"No file matches {pattern!r}. Paths start from the analysis folder.")
        files += sorted(found, key=natural)
    return files


def input_digests(config: Config) -> dict[str, str]:
    """The SHA-256 of every input file. Refuses a file that would be counted twice."""
    digests = {}
    holders = [config.populations, *(c.populations for c in config.data.characteristics.values())]
    for source in [config.data, *(given for held in holders for given in held.values())]:
        seen: dict[str, str] = {}
        for file in find_files(source) if isinstance(source, Source) else []:
            digest = digests[file] = file_digest(Path(file))
            if digest in seen:
                twin = "listed twice" if seen[digest] == file else f"a copy of {seen[digest]}"
                raise InputError(f"{file} is {twin}, so its rows would count twice. List it once.")
            seen[digest] = file
    return digests
