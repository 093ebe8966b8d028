import shutil

from evenhand.fitting.toolchain import ensure_toolchain
from evenhand.jobs.job import Job


def compile_program(job: Job, program: str) -> None:
    ensure_toolchain().executable(program)
    shutil.copyfile(job.input.source, job.output.source)
