"""One cycle's names, with the false discovery rate held over every question of the audit."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from evenhand.config.settings import Meaningful
from evenhand.core.counts import Counts
from evenhand.core.labels import END_TO_END
from evenhand.core.questions import Question
from evenhand.evidence.naming import name_strata, q_values
from evenhand.evidence.own import combined_p, overall_gap, own_evidence
from evenhand.evidence.verdicts import OWN_P, Observed

KEYS = [*Question._fields, "cycle", "group"]


class Asked(NamedTuple):
    question: Question
    counts: Counts
    reference: str
    first_stage: Counts | None = None  # if this question ends a chain of stages


def _end_to_end(first: Counts, last: Counts) -> Counts:
    """Those who passed the last stage, out of all who began the first."""
    passed = dict(zip(last.groups, last.y.sum(0).tolist(), strict=True))
    successes = np.minimum([passed.get(group, 0) for group in first.groups], first.n.sum(0))
    return Counts(**first.overall().model_dump() | {"successes": [successes.tolist()]})


def audit_names(
    asked: list[Asked], meaningful: Meaningful, false_discovery_rate: float
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """`own_q` and `named`: a row for each stratum and group, and one for each tested average."""
    strata: list[pd.DataFrame] = []
    evidence, averages = [], []

    def add(keys: dict[str, Any], estimand: str, observed: Observed) -> None:
        averages.append(
            keys | {"estimand": estimand, "own_p": observed.p, "way": observed.way.item()}
        )

    for question, counts, reference, first in asked:
        r, keys = counts.groups.index(reference), question._asdict() | {"cycle": counts.cycle}
        for g, group in counts.others(reference):
            add(keys | {"group": group}, "total", overall_gap(counts, g, r))
            if counts.stratified:
                evidence.append(own := own_evidence(counts, g, r))
                strata.append(pd.DataFrame(keys | {"group": group, "stratum": counts.strata}))
                together = Observed(own.excess.sum(), p=combined_p(own, counts.repeats(g, r)))
                add(keys | {"group": group}, "within", together)
        if first:
            whole = _end_to_end(first, counts)
            for g, group in whole.others(reference):
                gap = overall_gap(whole, g, whole.groups.index(reference))
                add(keys | {"group": group}, END_TO_END, gap)

    # An audit of several questions lists averages as well as strata. Each list gets half the rate.
    lists = 2 if len(asked) > 1 and evidence else 1
    rate = false_discovery_rate / lists
    names = name_strata(evidence, meaningful, rate) if evidence else []
    strata = [
        rows.assign(own_q=np.minimum(lists * q, 1), named=named)
        for rows, (q, named) in zip(strata, names, strict=True)
    ]
    tested = pd.DataFrame(averages).dropna(subset="own_p")
    q = q_values(tested.own_p.to_numpy(), len(tested))
    named = tested.pop("way").where((q <= rate) & (tested.own_p <= OWN_P), "")
    nothing = pd.DataFrame(columns=[*KEYS, "stratum", "own_q", "named"])
    return pd.concat(strata or [nothing]), tested.assign(
        own_q=np.minimum(lists * q, 1), named=named
    )
