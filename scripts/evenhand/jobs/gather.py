from collections import defaultdict
from typing import Any

import pandas as pd

from evenhand.config.settings import Meaningful
from evenhand.core.counts import Counts
from evenhand.core.questions import Question, question_columns
from evenhand.evidence.audit import Asked, Names, audit_names
from evenhand.evidence.named_tables import with_names
from evenhand.jobs.counts import read_counts
from evenhand.jobs.job import Job
from evenhand.jobs.stacking import stack, with_questions
from evenhand.storage.catalogue import TABLES
from evenhand.storage.tables import read_table, write_table


def _names(
    job: Job,
    references: dict[Question, str],
    funnels: list[tuple[str, list[Question]]],  # a cycle, and a chain of stages in it
    meaningful: Meaningful,
    false_discovery_rate: float,
) -> Names:
    """Each cycle is a list of its own."""
    cycles: dict[str, dict[Question, Counts]] = defaultdict(dict)
    for file, question in with_questions(job.input.counts, "counts", list(references)):
        counts = read_counts(file)
        cycles[counts.cycle][question] = counts
    lists = []
    for cycle, own in cycles.items():
        fitted = (chain for when, chain in funnels if when == cycle and own.keys() >= set(chain))
        stages = {chain[-1]: [own[q] for q in chain] for chain in fitted}
        asked = [Asked(q, counts, references[q], stages.get(q, ())) for q, counts in own.items()]
        lists.append(audit_names(asked, meaningful, false_discovery_rate))
    return Names(*map(pd.concat, zip(*lists, strict=True)))


def gather_tables(job: Job, references: list[tuple[Question, str]], **naming: Any) -> None:
    questions = [question for question, _ in references]
    names, tables = _names(job, dict(references), **naming), {}
    for name, path in job.output.items():
        stack(job.input.parts, path, questions)
        if TABLES[name].of_audit:
            columns = [*TABLES[name].columns, *Question._fields]
            tables[name] = read_table(path).reindex(columns=columns, fill_value="")
    for name, rows in tables.items():
        if len(rows):
            rows = with_names(name, tables, names, naming["false_discovery_rate"])
        columns = [*TABLES[name].columns, *TABLES[name].of_audit, *question_columns(questions)]
        write_table(rows.reindex(columns=columns), job.output.get(name), columns)


def gather_calibration(job: Job, questions: list[Question]) -> None:
    for path in job.output:
        stack(job.input.parts, path, questions)
