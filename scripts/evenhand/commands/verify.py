from argparse import Namespace

from evenhand.audit.verify import altered_files, find_results, moved_on
from evenhand.errors import EvenhandError


def _fail(headline: str, findings: list[str]) -> None:
    if findings:
        raise EvenhandError("\n  ".join([headline, *findings]))


def main(options: Namespace) -> None:
    results, manifest = find_results(options.folder)
    _fail("The results do not match their manifest:", altered_files(results, manifest))
    print(
        f"All {len(manifest.outputs | manifest.published):,} files match the manifest.", flush=True
    )
    if options.rerun:
        from evenhand.audit.rerun import rerun

        differences, compared = rerun(results, manifest)
        print(compared, flush=True)
        _fail("The results do not follow from their own config and counts:", differences)
        print("The results follow from their own config and counts.", flush=True)
    _fail("The folder has moved on since the run, so run it again:", moved_on(results, manifest))
