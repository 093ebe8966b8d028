from argparse import Namespace
from os.path import lexists
from pathlib import Path

from evenhand.commands.releasing import fit_to_publish
from evenhand.core.errors import EvenhandError, listing
from evenhand.core.phrases import counted
from evenhand.publishing.edition import LATE
from evenhand.publishing.public import public_files
from evenhand.publishing.record import RECORD, bring_up_to_date, drafts, read_record
from evenhand.report.results import AuditResults
from evenhand.storage.files import file_digest, write_atomically
from evenhand.storage.layout import MANIFEST, PUBLIC
from evenhand.storage.manifest import Manifest


def _refuse_to_overwrite(results: Path, manifest: Manifest, files: dict[str, bytes]) -> None:
    def is_ours(name: str) -> bool:
        path = results / name
        return path.is_file() and (
            file_digest(path) == manifest.published.get(name) or path.read_bytes() == files[name]
        )

    if theirs := [name for name in files if lexists(results / name) and not is_ours(name)]:
        raise EvenhandError(
            "\n  ".join(
                [
                    "Nothing was published. Move these away first, as they are not as Evenhand"
                    " wrote them:",
                    *(str(results / name) for name in theirs),
                ]
            )
        )


def _publish(folder: Path, results: Path, manifest: Manifest, replace: list[str]) -> list[str]:
    run = AuditResults(results)
    record, remarks = bring_up_to_date(read_record(folder, run.config), drafts(run), replace)
    editions = [published.edition for published in record.cycles]
    files = {f"{PUBLIC}/{name}": data for name, data in public_files(editions, run.config).items()}
    _refuse_to_overwrite(results, manifest, files)

    record.write(folder)  # first, so that no copy exists without it
    for name, data in files.items():
        write_atomically(results / name, data.decode())
    manifest.published = {name: file_digest(results / name) for name in sorted(files)}
    manifest.write(results / MANIFEST)

    counts, gaps = (sum(len(e.table(name)) for e in editions) for name in ("counts", "strata"))
    withheld = (e for e in editions if e.withheld not in ("", LATE))
    places = run.config.words.parents if editions[-1].by_parent else run.config.words.strata
    rows = counted(counts, "row", "rows")
    lines = [
        f"Published {rows} of counts, and {counted(gaps, 'gap', 'gaps')} in {places}.",
        *(f"Withheld: {e.question} in cycle {e.cycle}. {e.withheld}" for e in withheld),
        *remarks,
    ]
    if remarks:
        lines.append(
            "`evenhand publish --replace CYCLE` publishes one afresh. Whoever has both copies can"
            " then subtract them."
        )
    present = (path for path in (results / PUBLIC).rglob("[!.]*") if path.is_file())
    if theirs := sorted({path.relative_to(results).as_posix() for path in present} - set(files)):
        lines.append(f"Left in place, and not checked: {listing(theirs)}.")
    return [*lines, f"Keep {folder / RECORD}: next time, it repeats these cycles as they are."]


def main(options: Namespace) -> None:
    with fit_to_publish(options.folder) as (folder, results, manifest):
        lines = _publish(folder, results, manifest, options.replace)
    print(*lines, f"Hand out only this folder: {results / PUBLIC}", sep="\n")
