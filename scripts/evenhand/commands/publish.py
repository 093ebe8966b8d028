from argparse import Namespace
from contextlib import chdir
from os.path import lexists
from pathlib import Path

from evenhand.audit.verify import altered_files, find_results, moved_on
from evenhand.core.errors import EvenhandError, listing
from evenhand.publishing.edition import LATE
from evenhand.publishing.public import public_files
from evenhand.publishing.record import RECORD, bring_up_to_date, drafts, read_record
from evenhand.report.results import AuditResults
from evenhand.storage.files import file_digest, write_atomically
from evenhand.storage.layout import MANIFEST, PUBLIC, RESULTS
from evenhand.storage.manifest import Manifest
from evenhand.workflow.lock import lock_folder


def _refuse_unfit_results(results: Path, manifest: Manifest) -> None:
    problems = [
        problem
        for problem in altered_files(results, manifest)
        if not problem.partition(": ")[2].startswith(f"{PUBLIC}/")
    ]
    if problems := problems or moved_on(results, manifest):
        raise EvenhandError(
            "\n  ".join(["Run `evenhand run` first. Nothing was published:", *problems])
        )
    if "tables/contrasts.csv" not in manifest.outputs:
        raise EvenhandError("There are no estimates to publish yet. Run `evenhand run` first.")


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
    _refuse_unfit_results(results, manifest)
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
    lines = [
        f"Published {counts:,} rows of counts, and {gaps:,} gaps in {run.config.words.strata}.",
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
    results, manifest = find_results(options.folder)
    folder = results.parent if results.name == RESULTS.name else results.resolve().parent
    if not (folder / RESULTS).exists() or not results.samefile(folder / RESULTS):
        raise EvenhandError(f"Publish from the analysis folder, which keeps {RECORD}.")
    with chdir(folder):
        lock = lock_folder()
    try:
        lines = _publish(folder, results, manifest, options.replace)
    finally:
        lock.release()
    print(*lines, f"Hand out only this folder: {results / PUBLIC}", sep="\n")
