from argparse import Namespace
from contextlib import chdir

from evenhand.audit.verify import altered_files, find_results, moved_on
from evenhand.errors import EvenhandError
from evenhand.layout import MANIFEST, PUBLIC
from evenhand.publishing.public import write_public
from evenhand.workflow.receipts import digests_of
from evenhand.workflow.session import lock_folder


def main(options: Namespace) -> None:
    results, manifest = find_results(options.folder)
    with chdir(results.resolve().parent):
        lock = lock_folder()
    problems = [
        p
        for p in altered_files(results, manifest)
        if not p.partition(": ")[2].startswith(f"{PUBLIC}/")
    ]
    if problems := problems or moved_on(results, manifest):
        raise EvenhandError(
            "\n  ".join(["Run `evenhand run` first. Nothing was published:", *problems])
        )
    if "tables/contrasts.csv" not in manifest.outputs:
        raise EvenhandError("There are no estimates to publish yet. Run `evenhand run` first.")
    summary = write_public(results)
    manifest.published = digests_of([results / PUBLIC], results)
    manifest.write(results / MANIFEST)
    lock.release()
    print(f"{summary}\nHand out only this folder: {results / PUBLIC}")
