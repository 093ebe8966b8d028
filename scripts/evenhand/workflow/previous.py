"""Make way for a run, and destroy only what Evenhand wrote and nobody has changed since.

`results-previous/` takes the stale files of the last finished run. Any other file that is in the
way goes to `results-previous/kept/`, where nothing is ever replaced or removed.
"""

import json
import os
import shutil
import sys
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import TextIO

from evenhand.storage.files import digests_of, files_in, fingerprint, write_atomically
from evenhand.storage.layout import KEPT, MANIFEST, PREVIOUS, PUBLIC, RESULTS
from evenhand.storage.manifest import Manifest, read_manifest
from evenhand.workflow.receipts import discard_stale_receipts, ever_vouched_for, vouched_for
from evenhand.workflow.steps import Steps

# In the order in which they are set aside: what a reader opens goes first.
OURS = [
    *("report.html", "findings.txt", "summary.xlsx", "diagnostics.html", "figures", "tables"),
    *("questions", "cycles", "priors", "calibration", "stan", "config.yaml", "reading.json"),
]
RECORD = PREVIOUS / ".written.json"  # each file that Evenhand put there, and its hash


def _listed(manifest: Manifest | None) -> dict[str, str]:
    return manifest.published | manifest.outputs if manifest else {}


def _keep(file: Path, name: str, terminal: TextIO) -> None:
    for number in count(1):
        place = KEPT / str(number) / name
        blocked = any(
            os.path.lexists(p) and not p.is_dir() for p in place.parents[: -len(KEPT.parts) - 1]
        )
        if not blocked and not os.path.lexists(place):
            place.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(file, place)
            break
        if place.is_file() and file.is_file() and fingerprint(place) == fingerprint(file):
            file.unlink()
            break
    print(f"{file} is not as Evenhand wrote it, so it is kept as {place}", file=terminal)


def _remove_empty_folders(tops: list[Path]) -> None:
    for top in tops:
        for folder in sorted([top, *top.rglob("*")], reverse=True):
            if folder.is_dir() and not folder.is_symlink() and not any(folder.iterdir()):
                folder.rmdir()


class _Previous:
    def __init__(self) -> None:
        self.manifest = read_manifest(PREVIOUS)
        self.written = _listed(self.manifest)
        if self.manifest and self.manifest.is_whole_of(PREVIOUS / MANIFEST):
            self.written[MANIFEST] = fingerprint(PREVIOUS / MANIFEST)
        with suppress(FileNotFoundError, ValueError, TypeError):
            self.written |= json.loads(RECORD.read_bytes())

    def _untouched(self, file: Path) -> bool:
        return self.written.get(file.relative_to(PREVIOUS).as_posix()) == fingerprint(file)

    def drop_older_runs(self) -> None:
        """Cycles and groups come and go. The pages at the top and the public copy stand alone."""
        folders = [PREVIOUS / name for name in OURS if (PREVIOUS / name).is_dir()]
        for file in filter(self._untouched, files_in(folders)):
            file.unlink()
        _remove_empty_folders(folders)

    def take(self, name: str, digest: str, terminal: TextIO) -> None:
        place = PREVIOUS / name
        above = [folder for folder in place.parents if folder.is_file()]
        for file in files_in([*above, place]):
            if self._untouched(file):
                file.unlink()
            else:
                _keep(file, file.relative_to(PREVIOUS).as_posix(), terminal)
        _remove_empty_folders([place])
        place.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(RESULTS / name, place)
        self.written[name] = digest

    def save(self) -> None:
        there = {n: d for n, d in self.written.items() if os.path.lexists(PREVIOUS / n)}
        if there:
            write_atomically(RECORD, json.dumps(there))


def set_aside_stale(steps: Steps, terminal: TextIO | None = None) -> None:
    """Clear `results/` of all that is not current. The manifest goes once it is untrue."""
    last, written = read_manifest(RESULTS), ever_vouched_for()
    made = {Path(name).parts[0] for name, _ in written}.difference(OURS)
    tops = [*map(RESULTS.joinpath, OURS), *(top for top in RESULTS.glob("*") if top.name in made)]
    found = digests_of(tops)
    discard_stale_receipts(steps, found)
    current = vouched_for(steps)
    stale = {name: digest for name, digest in found.items() if name not in current}
    outdated = not last or last.outputs != current
    if outdated:
        stale = digests_of([RESULTS / PUBLIC]) | stale | digests_of([RESULTS / MANIFEST])
    if not stale:
        return
    previous = _Previous()
    finished = _listed(last or previous.manifest)
    if last and outdated:
        previous.drop_older_runs()
        if last.is_whole_of(RESULTS / MANIFEST):
            finished[MANIFEST] = stale[MANIFEST]
    for name, digest in stale.items():
        if finished.get(name) == digest:
            previous.take(name, digest, terminal or sys.stderr)
        elif (name, digest) in written:  # by a run that never finished
            (RESULTS / name).unlink()
        else:
            _keep(RESULTS / name, name, terminal or sys.stderr)
    previous.save()
    _remove_empty_folders([*tops, RESULTS / PUBLIC])
