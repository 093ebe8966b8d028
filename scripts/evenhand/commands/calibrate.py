from argparse import Namespace

from evenhand.commands import run
from evenhand.errors import InputError

MOST = 1000


def main(options: Namespace) -> None:
    if not 1 <= options.replicates <= MOST:
        raise InputError(f"--replicates must be between 1 and {MOST:,}.")
    run.main(options, options.replicates)
