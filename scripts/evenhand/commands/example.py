from argparse import Namespace

from evenhand.commands import run
from evenhand.simulation.example import DESIGN, NAMES, PLANTED
from evenhand.simulation.folder import TRUTH, write_simulation


def main(options: Namespace) -> None:
    write_simulation(options.folder, DESIGN, names=NAMES)
    print(f"{PLANTED} The true effects are in {options.folder / TRUTH}.")
    run.main(options)
