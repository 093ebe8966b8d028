from itertools import chain, groupby, repeat

from evenhand.config.settings import Meaningful
from evenhand.core.counts import Counts
from evenhand.estimates.stages import Stage, stage_rows
from evenhand.estimates.summary import Summariser
from evenhand.jobs.job import Job
from evenhand.jobs.loading import read_log_prior, read_rates, require_passed
from evenhand.storage.tables import read_table, write_table


def share_among_stages(
    job: Job,
    names: list[str],
    fitted: list[tuple[str, str]],  # each stage that has draws, with its cycle
    model: str,
    reference: str,
    interval: float,
    meaningful: Meaningful,
    seed: int,
    repeats: dict[str, float] | None = None,
) -> None:
    """The inputs go cycle by cycle: counts for each stage reached, and draws for each fitted."""
    require_passed(job.input.attempts)
    reached = (Counts.from_table(read_table(file)) for file in job.input.counts)
    fits = ((read_rates(file).p[:, 0], read_log_prior(file)) for file in job.input.draws)
    cycles = []
    for cycle, own in groupby(reached, lambda counts: counts.cycle):
        stages: list[Stage] = []
        for name, counts in zip(names, chain(own, repeat(Counts.of_nobody(cycle))), strict=False):
            if (name, cycle) in fitted:
                stages.append(Stage(name, counts, *next(fits)))
            else:
                stages.append(Stage.unfitted(name, counts, len(stages[0].rates), seed))
        cycles.append(stages)
    rows = stage_rows(cycles, model, reference, Summariser(interval, meaningful), seed, repeats)
    write_table(rows, job.output.stages)
