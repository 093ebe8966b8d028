import shlex
from argparse import Namespace

from evenhand.config.loading import validate
from evenhand.simulation.design import Design
from evenhand.simulation.folder import TRUTH, write_simulation


def main(options: Namespace) -> None:
    given = {k: v for k, v in vars(options).items() if k in Design.model_fields and v is not None}
    write_simulation(options.folder, validate(Design, given), options.counts)
    print(
        f"Wrote simulated data to {options.folder}, and the true effects to"
        f" {options.folder / TRUTH}."
    )
    print(f"Next: evenhand run {shlex.quote(str(options.folder))}")
