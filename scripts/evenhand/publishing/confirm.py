"""Rebuild the public copy from checked results, and compare it with the one that they hold."""

from contextlib import suppress
from pathlib import Path

from evenhand.publishing.drafting import draft_editions
from evenhand.publishing.public import public_files, read_editions
from evenhand.report.results import AuditResults
from evenhand.storage.layout import PUBLIC

LITTER = (".DS_Store", "Thumbs.db")  # what file managers leave behind


def confirm_public(results: Path) -> list[str]:
    """A line for each thing in `public/` that does not follow from the tables, config and reading.

    Nothing in `results/` can vouch for a cycle that is repeated from other data or settings.
    """
    public = results / PUBLIC
    found = {
        path.relative_to(public).as_posix(): path.read_bytes()
        for path in public.rglob("*")
        if path.is_file() and path.name not in LITTER
    }
    if not found:
        return []
    [checked] = AuditResults(results).questions.values()
    editions = draft_editions(checked)
    made = public_files(editions, checked.config)
    lines = [
        f"{'differs when rebuilt' if name in made else 'not made by Evenhand'}: {PUBLIC}/{name}"
        for name in sorted(made | found)
        if made.get(name) != found.get(name)
    ]
    with suppress(ValueError, KeyError, AttributeError):  # a damaged file has its line already
        lines += [
            f"cannot be confirmed: the public figures of cycle {edition.cycle}, which were altered"
            " or first published from other data, settings or software"
            for edition in (read_editions(public, checked.config) if lines else [])
            if edition not in editions
        ]
    return lines
