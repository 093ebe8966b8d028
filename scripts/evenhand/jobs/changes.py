import pandas as pd

from evenhand.config.settings import Meaningful
from evenhand.core.counts import Counts
from evenhand.estimates.changes import Estimated, change_rows
from evenhand.estimates.prediction import predict
from evenhand.estimates.summary import Summariser
from evenhand.fitting.draws import read_rates
from evenhand.jobs.job import Job
from evenhand.jobs.loading import read_gaps
from evenhand.storage.tables import read_table, write_table


def _estimated(counts: str, draws: str, gaps: str, contrasts: str, parts: str) -> Estimated:
    averages = [read_table(contrasts), read_table(parts).rename(columns={"part": "estimand"})]
    withheld = pd.concat(averages).query("verdict == ''")
    names = set(zip(withheld.group, withheld.estimand, strict=True))
    return Estimated(
        Counts.from_table(read_table(counts)), read_rates(draws).p, read_gaps(gaps), names
    )


def compare_cycles(
    job: Job, model: str, reference: str, interval: float, meaningful: Meaningful, seed: int
) -> None:
    """A cycle that was not fitted has only its counts, and gets the forecast alone."""
    summarise, before = Summariser(interval, meaningful), _estimated(*job.input.before)
    now = _estimated(*job.input.now) if len(job.input.now) > 1 else None
    counts = now.counts if now else Counts.from_table(read_table(job.input.now[0]))
    names = {"cycle": counts.cycle, "previous": before.counts.cycle, "model": model}
    changes = change_rows(now, before, reference, summarise) if now else []
    write_table([names | row for row in changes], job.output.changes)
    forecast = predict(before.counts, before.p, counts, summarise, seed)
    write_table(forecast.assign(**names), job.output.forecast)
