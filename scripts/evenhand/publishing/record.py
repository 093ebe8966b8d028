"""`published.json`: each cycle as it was first published, so that no two copies can be subtracted.

It lies beside `config/`, where neither a rerun nor the loss of `results/` touches it.
"""

import json
import re
from pathlib import Path
from typing import Self

from pydantic import BaseModel

from evenhand.config.loading import load_config
from evenhand.config.settings import Config
from evenhand.core.errors import EvenhandError, InputError, listing, suggestion
from evenhand.core.labels import ONLY_CYCLE, key
from evenhand.publishing.drafting import draft_editions, fitted_counts
from evenhand.publishing.edition import FIRST_RULE, Edition
from evenhand.publishing.public import TABLE_FILES, read_editions
from evenhand.report.results import Results
from evenhand.storage.files import digest, file_digest, write_atomically
from evenhand.storage.layout import PREVIOUS, PUBLIC, RESULTS
from evenhand.storage.manifest import read_manifest

RECORD = "published.json"
FORMAT = 1
ABOUT = "What Evenhand has published. Keep it with the data, and do not hand it out."


class Published(BaseModel):
    """An edition, and hashes of what it was made from; blank where those are not known."""

    edition: Edition
    counts: str = ""
    division: str = ""  # how the data were divided into cycles

    @property
    def cycle(self) -> str:
        return self.edition.cycle

    def stands_for(self, other: Self, *ignored: str) -> bool:
        same = self.edition.without(*ignored) == other.edition.without(*ignored)
        return same and self.counts in ("", other.counts)

    def may_overlap(self, other: Self) -> bool:
        """Whether another cycle may be this one's people under a new name."""
        fewer, more = sorted(
            (set(re.findall(r"\d+|[^\W\d]+", key(p.cycle))) for p in (self, other)), key=len
        )
        return (
            ONLY_CYCLE in (self.cycle, other.cycle)
            or fewer <= more
            or self.counts == other.counts
            or self.division not in ("", other.division)
        )


class Record(BaseModel, extra="forbid"):
    format: int = FORMAT
    about: str = ABOUT
    cycles: list[Published]
    replaced: list[Published] = []

    def write(self, folder: Path) -> None:
        write_atomically(folder / RECORD, self.model_dump_json() + "\n")


def drafts(results: Results) -> list[Published]:
    data = results.config.data
    division = digest(data.cycle, data.cycle_from_filename, data.cycle_by)
    return [
        Published(edition=edition, counts=digest(c.successes, c.trials), division=division)
        for edition, c in zip(draft_editions(results), fitted_counts(results), strict=True)
    ]


def _as_published(results: Path) -> dict[str, str]:
    """The hash of each file in these results, if they were published."""
    manifest = read_manifest(results)
    return manifest.published | manifest.outputs if manifest and manifest.published else {}


def _adopt(results: Path, config: Config) -> list[Edition]:
    """The editions of a copy that no record tells of: 0.1.0's, or one whose record is lost."""
    listed = _as_published(results)

    def intact(name: str) -> bool:
        return (results / name).is_file() and file_digest(results / name) == listed.get(name)

    remedy = f"Restore it, or move {results} away if that copy was never handed out."
    for name in listed:
        if name.startswith(PUBLIC) and name.endswith((".csv", ".json")) and not intact(name):
            raise EvenhandError(
                f"{results / name} is not as it was published, and there is no {RECORD} to tell"
                f" what was. {remedy}"
            )
    config = load_config(results / "config.yaml") if intact("config.yaml") else config
    try:
        return read_editions(results / PUBLIC, config)
    except (ValueError, KeyError, AttributeError) as error:
        raise EvenhandError(f"An earlier public copy is damaged. {remedy}") from error


def read_record(folder: Path, config: Config) -> Record:
    if not (path := folder / RECORD).exists():
        for copy in (folder / RESULTS, folder / PREVIOUS):
            if _as_published(copy) or any((copy / PUBLIC / name).exists() for name in TABLE_FILES):
                return Record(cycles=[Published(edition=e) for e in _adopt(copy, config)])
        return Record(cycles=[])
    try:
        values = json.loads(path.read_bytes())
        if values["about"] == ABOUT and values["format"] > FORMAT:
            raise EvenhandError(f"{path} is from a later release. Upgrade Evenhand.")
        return Record.model_validate(values)
    except (ValueError, KeyError, TypeError) as error:
        raise EvenhandError(
            f"{path} is damaged, or is not Evenhand's. Nothing was published. Restore it, as it"
            " keeps earlier cycles as they were published, or rename it if it is your own."
        ) from error


def _named(wanted: list[str], cycles: list[str]) -> set[str]:
    by_key = {key(cycle): cycle for cycle in cycles}
    for name in wanted:
        if key(name) not in by_key:
            raise InputError(
                f"`--replace` names {name!r}, which is no cycle. {suggestion(name, cycles)}"
            )
    return {by_key[key(name)] for name in wanted}


def _remark(first: Published, now: Published | None) -> str | None:
    if now is None:
        return "no longer among the fitted cycles"
    if first.edition.rule == FIRST_RULE:
        return "published by release 0.1.0, whose rule protected less"
    if first.counts not in ("", now.counts):
        return "the data have changed since"
    if first.edition.settings != now.edition.settings:
        return "the settings have changed since"
    if not first.stands_for(now, "changes"):
        return "the estimates or cautions have changed since"
    return None


def bring_up_to_date(
    record: Record, today: list[Published], replace: list[str]
) -> tuple[Record, list[str]]:
    """Add the new cycles and those to replace. Also say which others are out of date."""
    current = {now.cycle: now for now in today}
    unwanted = _named(replace, [p.cycle for p in [*record.cycles, *today]])
    kept = {first.cycle: first for first in record.cycles if first.cycle not in unwanted}
    gone = [first for first in kept.values() if first.cycle not in current]
    cycles: list[Published] = []
    before = None
    for now in today:
        if now.cycle in kept:
            cycles.append(kept[now.cycle])
        elif twins := [first.cycle for first in gone if first.may_overlap(now)]:
            raise EvenhandError(
                f"The new cycle {now.cycle!r} may count the same people as {listing(twins)},"
                " published earlier, and the two could be subtracted. Nothing was published. To"
                " withdraw the earlier figures all the same, name their cycles after `--replace`."
            )
        elif before and not cycles[-1].stands_for(before, "changes", "cautions"):
            # A change from revised figures would publish the revision.
            cycles.append(now.model_copy(update={"edition": now.edition.without("changes")}))
        else:
            cycles.append(now)
        before = now
    order = [first.cycle for first in record.cycles]
    for first in gone:
        earlier = order[: order.index(first.cycle)]
        places = [place + 1 for place, p in enumerate(cycles) if p.cycle in earlier]
        cycles.insert(max(places, default=0), first)

    reasons: dict[str, list[str]] = {}
    for first in kept.values():
        if reason := _remark(first, current.get(first.cycle)):
            reasons.setdefault(reason, []).append(first.cycle)
    remarks = [f"Repeated as first published: {listing(c)} ({why})." for why, c in reasons.items()]
    replaced = [*record.replaced, *(first for first in record.cycles if first.cycle in unwanted)]
    return Record(cycles=cycles, replaced=replaced), remarks
