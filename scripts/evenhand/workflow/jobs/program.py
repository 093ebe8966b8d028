import shutil

from evenhand.fitting.toolchain import Toolchain
from evenhand.layout import stan_source
from evenhand.workflow.execution import Job


def run(job: Job, program: str, built_from: object, toolchain: Toolchain) -> None:
    """`built_from` is here for the recipe: the program's hash and the toolchain's versions."""
    toolchain.executable(program)
    shutil.copyfile(stan_source(program), job.output.source)
