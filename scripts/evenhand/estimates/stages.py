"""The rows of `stages.csv`: the end-to-end gap, shared among the stages that make it."""

from typing import Any, NamedTuple

import numpy as np

from evenhand.core.arrays import Array
from evenhand.core.counts import Counts
from evenhand.core.labels import END_TO_END, OVER_TIME, key, natural
from evenhand.estimates.estimands import Gap, stage_parts, with_share_of_priors
from evenhand.estimates.judging import judged_average
from evenhand.estimates.summary import Summariser, prefixed
from evenhand.evidence.own import end_to_end, p_over_cycles, unadjusted_evidence
from evenhand.evidence.verdicts import Observed
from evenhand.storage.files import derive_seed

NOBODY_REACHED = "No part: nobody in this group was decided at this stage."
UNFINISHED = "No gap yet: some of this group are still in, and none is decided at a later stage."


class Stage(NamedTuple):
    """In one cycle, from its total-effect fit."""

    name: str
    counts: Counts
    rates: Array  # draw × group
    log_prior: Array

    @classmethod
    def unfitted(cls, name: str, counts: Counts, draws: int, seed: int) -> Stage:
        """One with nobody left to compare. Whoever is there has an exact Beta posterior."""
        y, n = counts.y.sum(0), counts.n.sum(0)
        stream = np.random.RandomState(derive_seed(seed, key(counts.cycle), name))
        rates = stream.beta(y + 1, n - y + 1, (draws, len(n)))
        return cls(name, counts, rates, np.log(rates * (1 - rates)).sum(1))  # on the log-odds


def _independent(stages: list[Stage], draws: int, seed: int) -> list[Stage]:
    """Every question's fit has the same seed, so their draws move together until shuffled."""
    shuffled = []
    for k, (name, counts, rates, log_prior) in enumerate(stages):
        # NumPy keeps RandomState's stream the same in every version.
        stream = np.random.RandomState(derive_seed(seed, key(counts.cycle), k))
        order = stream.permutation(len(rates))[:draws]
        shuffled.append(Stage(name, counts, rates[order].astype(float), log_prior[order]))
    return shuffled


def _rates(stages: list[Stage], group: str, other: str) -> tuple[Array, Array]:
    """Fitted and observed rates by stage. Where the group has nobody, the other's stand in.

    Where neither has anybody, neither gets through, and the cycle has no gap.
    """
    fitted, observed = np.zeros((len(stages), len(stages[0].rates))), np.zeros(len(stages))
    for k, (_, counts, rates, _) in enumerate(stages):
        if there := [each for each in (group, other) if each in counts.groups]:
            g = counts.groups.index(there[0])
            fitted[k], observed[k] = rates[:, g], counts.y[:, g].sum() / counts.n[:, g].sum()
    return fitted, observed


def _is_waiting(stages: list[Stage], group: str) -> bool:
    """A group that stops short of the end has either all failed, or is waiting for decisions."""
    reached = [stage.counts for stage in stages if group in stage.counts.groups]
    return len(reached) < len(stages) and group in reached[-1].passing


class _Passage:
    """One group's way through the stages of one cycle."""

    def __init__(self, stages: list[Stage], group: str, reference: str) -> None:
        first = stages[0].counts
        self.cycle, self.size = first.cycle, first.n[:, first.groups.index(group)].sum()
        own, theirs = _rates(stages, group, reference), _rates(stages, reference, group)
        parts, raw = map(stage_parts, own, theirs, strict=True)
        # A row for each stage, then one for the whole.
        self.parts, self.raw = np.vstack([parts, parts.sum(0)]), np.append(raw, raw.sum())
        self.base, self.log_prior = theirs[0].prod(0), np.sum([s.log_prior for s in stages], 0)

        pair = {group, reference}
        self.behind = {s.name: [s.counts] for s in stages if pair.issubset(s.counts.groups)}
        if not any(_is_waiting(stages, each) for each in pair):
            self.behind[END_TO_END] = [counts for [counts] in self.behind.values()]
        self.tested = {stage.name: stage.counts.overall() for stage in stages}
        self.tested[END_TO_END] = end_to_end([stage.counts for stage in stages])


def _group_rows(
    passages: list[_Passage], names: dict[str, Any], summarise: Summariser, recurring: float
) -> list[dict[str, Any]]:
    """A cycle counts by the group's size in it."""
    sizes, rows = np.array([own.size for own in passages]), []
    shares, pair = sizes / sizes.sum(), (names["group"], names["reference"])
    base = np.average([own.base for own in passages], 0, shares)
    for at, stage in enumerate(passages[0].tested):
        row = names | {"stage": stage}
        if not (seen := [own for own in passages if stage in own.behind]):
            rows.append(row | {"note": UNFINISHED if stage == END_TO_END else NOBODY_REACHED})
            continue
        each = [
            with_share_of_priors(own.parts[at], own.log_prior, share)
            for own, share in zip(passages, shares, strict=True)
        ]
        gap, raw = np.average(each, 0, shares), sum(shares * [own.raw[at] for own in passages])
        tested = (own.tested[stage] for own in seen)
        evidence = [unadjusted_evidence(c, *map(c.groups.index, pair)) for c in tested]
        observed = Observed(raw, p=p_over_cycles(evidence, raw, recurring))
        behind = [counts for own in seen for counts in own.behind[stage]]
        row = judged_average(Gap(gap, base), observed, row, behind, summarise, recurring)
        people = prefixed("people", summarise.describe(sizes.sum() * gap))
        rows.append(row | people | {"own_p": observed.p})
    return rows


def stage_rows(
    cycles: list[list[Stage]],
    model: str,
    reference: str,
    summarise: Summariser,
    seed: int,
    repeats: dict[str, float] | None = None,
) -> list[dict[str, Any]]:
    """Of one cycle, or of several on average. `repeats` is how many a group's people are in."""
    draws = min(len(stage.rates) for stages in cycles for stage in stages)  # chains' lengths differ
    cycles, rows = [_independent(stages, draws, seed) for stages in cycles], []
    groups = {group for first, *_ in cycles for _, group in first.counts.others(reference)}
    for group in sorted(groups, key=natural):
        passages = [_Passage(s, group, reference) for s in cycles if group in s[0].counts.groups]
        names = {"cycle": passages[0].cycle, "model": model, "group": group, "reference": reference}
        if len(cycles) > 1:
            if len(passages := [own for own in passages if END_TO_END in own.behind]) < 2:
                continue
            names |= {"cycle": OVER_TIME, "first": passages[0].cycle, "last": passages[-1].cycle}
        recurring = max((repeats or {}).get(each, 1) for each in (group, reference))
        rows += _group_rows(passages, names, summarise, recurring)
    return rows
