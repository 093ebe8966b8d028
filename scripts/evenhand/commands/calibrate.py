from argparse import Namespace

from evenhand.commands import run
from evenhand.core.errors import InputError
from evenhand.storage.manifest import MOST_REPLICATES


def main(options: Namespace) -> None:
    if not 1 <= options.replicates <= MOST_REPLICATES:
        raise InputError(f"--replicates must be between 1 and {MOST_REPLICATES:,}.")
    run.main(options, options.replicates)
