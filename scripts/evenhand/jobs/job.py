from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Job:
    input: Any  # Snakemake's named lists of paths
    output: Any
    threads: int
