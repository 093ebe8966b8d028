"""What will be analysed: for each question, the reference and the cycles that can be fitted."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, product, takewhile

from evenhand.config.settings import Config, Sampler
from evenhand.core import limits
from evenhand.core.counts import Counts
from evenhand.core.errors import InputError, listing, suggestion
from evenhand.core.labels import COMBINED, is_unreported, key
from evenhand.core.questions import ONLY_QUESTION, Question
from evenhand.models import FAMILIES
from evenhand.reading.calendar import Calendar, check_periods
from evenhand.reading.combining import combine
from evenhand.reading.privacy import without_names
from evenhand.reading.record import Reading

FITTED, PENDING = "fitted", "no decisions yet"
NO_REFERENCE, NO_OTHERS = "no reference group", "only the reference group"
NOBODY = "nobody reached it"
MANY_PENDING = 0.1
type Funnel = list[tuple[Question, Counts]]  # one cycle's stages


def status(counts: Counts, reference: str) -> str:
    if counts.successes is None:
        return PENDING
    if reference not in counts.groups:
        return NO_REFERENCE
    return FITTED if len(counts.groups) > 1 else NO_OTHERS


def _check_fit_size(counts: Counts, cells: int, sampler: Sampler) -> None:
    if cells > limits.MAX_CELLS:
        remedy = "Combine fewer cycles" if counts.cycle == COMBINED else "Use wider strata"
        raise InputError(
            f"Cycle {counts.cycle}: there are {cells:,} cells (strata × groups) to fit, and the"
            f" limit is {limits.MAX_CELLS:,}. Only the `pooled` model without covariates can go"
            f" further, and only where most strata are tiny and alike. {remedy}."
        )
    if cells * sampler.chains * sampler.draws > limits.MAX_STORED_VALUES:
        raise InputError(
            f"Cycle {counts.cycle}: {cells:,} cells × chains × draws is past the limit of"
            f" {limits.MAX_STORED_VALUES:,}. Lower `sampler.draws`."
        )


@dataclass(frozen=True)
class Study:
    """One question."""

    config: Config
    reading: Reading

    def __post_init__(self) -> None:
        if not self.fitted:
            raise InputError(
                f"No cycle has decisions for both {self.reference!r} and another group."
            )
        for counts, model in product(self.analysed, self.config.models):
            family = FAMILIES[model]
            cells = family.programs[family.variant("direct", counts)].sampled_cells(counts)
            _check_fit_size(counts, cells, self.config.sampler)

    @cached_property
    def reference(self) -> str:
        cycles, wanted = self.reading.cycles, self.config.reference
        if wanted is None:
            # From the oldest cycle, so that adding cycles cannot change it.
            sizes = dict(zip(cycles[0].groups, cycles[0].n.sum(0), strict=True))
            return max(sizes, key=lambda group: (not is_unreported(group), sizes[group]))
        groups = {key(group): group for counts in cycles for group in counts.groups}
        if key(wanted) not in groups:
            hint = suggestion(wanted, groups.values())
            raise InputError(f"`reference` is {wanted!r}, which is not a group in the data. {hint}")
        return groups[key(wanted)]

    def status(self, counts: Counts) -> str:
        return status(counts, self.reference)

    @cached_property
    def fitted(self) -> list[Counts]:
        return [counts for counts in self.reading.cycles if self.status(counts) == FITTED]

    @cached_property
    def combined(self) -> list[Counts]:
        """The cycles that are also fitted together: none, or at least two."""
        wanted = self.config.combine
        if isinstance(wanted, list):
            by_key = {key(counts.cycle): counts for counts in self.fitted}
            if unknown := [cycle for cycle in wanted if key(cycle) not in by_key]:
                raise InputError(f"`combine` names {listing(unknown)}, which is no fitted cycle.")
            chosen = [counts for name, counts in by_key.items() if name in map(key, wanted)]
        else:
            chosen = self.fitted if wanted is True else self.fitted[::-1][: max(wanted, 0)][::-1]
        return chosen if len(chosen) > 1 else []

    @cached_property
    def analysed(self) -> list[Counts]:
        """The fitted cycles, then their combination if one is asked for."""
        if not self.combined:
            return self.fitted
        return [*self.fitted, combine(self.combined, self.reading.newcomers)]

    @cached_property
    def calendar(self) -> Calendar:
        return Calendar.of(self.config, self.reading, self.finished)

    @cached_property
    def awaited(self) -> set[str]:
        """Cycles with clearly more decisions pending than the fitted ones. Early ones mislead."""
        shares = {e.cycle: e.pending for e in self.reading.ledger if e.pending}
        least = min(shares.get(counts.cycle, 0) for counts in self.fitted)
        return {c for c, share in shares.items() if share > least + MANY_PENDING}

    @cached_property
    def unfinished(self) -> set[str]:
        return self.awaited.intersection(counts.cycle for counts in self.fitted)

    def counts_in(self, cycle: str) -> Counts:
        """A later stage has nobody in a cycle where all failed an earlier one."""
        return self._by_cycle.get(cycle) or Counts.of_nobody(cycle)

    @cached_property
    def _by_cycle(self) -> dict[str, Counts]:
        return {counts.cycle: counts for counts in self.every_cycle}

    def has_all_who_passed(self, before: Study, cycle: str) -> bool:
        """Whether a group that is missing from this stage is one that all failed the last."""
        return self.counts_in(cycle).groups == before.counts_in(cycle).passing

    @property
    def finished(self) -> list[Counts]:
        return [counts for counts in self.fitted if counts.cycle not in self.unfinished]

    @property
    def every_cycle(self) -> list[Counts]:
        """Each cycle that was read, fitted or not, then their combination if there is one."""
        return [*self.reading.cycles, *self.analysed[len(self.fitted) :]]

    @cached_property
    def previous(self) -> dict[str, Counts]:
        """For each cycle, the latest fitted one before it."""
        earlier, last = {}, None
        for counts in self.reading.cycles:
            if last:
                earlier[counts.cycle] = last
            last = counts if self.status(counts) == FITTED else last
        return earlier


class Audit:
    """Every question of a config. A characteristic has one reference over all its outcomes.

    A later stage with no cycle to fit is in `unanswered`, with the reason, and has no study.
    """

    def __init__(self, config: Config, reading: Reading) -> None:
        self.config, self.reading = config, reading
        self.references: dict[str, str] = {}  # by characteristic
        for question in config.questions:
            if question.characteristic not in self.references:
                first = question._replace(outcome=config.data.stages(question)[0])
                self.references[first.characteristic] = self._study(first).reference
        # That one group never gets this far must not stop the audit that would show it.
        self.unanswered = {q: why for q in config.questions if (why := self._why_unanswered(q))}
        self.studies = {q: self._study(q) for q in config.questions if q not in self.unanswered}
        check_periods(config.periods, self.cycles)

    def _why_unanswered(self, question: Question) -> str:
        """Why a later stage has no cycle to fit. Empty for any other question."""
        if len(self.config.data.stages(question)) == 1:
            return ""
        reference = self.references[question.characteristic]
        found = [status(counts, reference) for counts in self.reading.of(question).cycles]
        return "" if FITTED in found else "; ".join(dict.fromkeys(found)) or NOBODY

    def _study(self, question: Question) -> Study:
        config = self.config.asking(question)
        if question == ONLY_QUESTION:
            return Study(config, self.reading.of(question))
        reference = self.references.get(question.characteristic, config.reference)
        try:
            settled = config.model_copy(update={"reference": reference})
            return Study(settled, self.reading.of(question))
        except InputError as error:
            raise InputError(f"For {question}:\n{error}") from None

    @cached_property
    def cycles(self) -> list[str]:
        """Oldest first. One that only some questions have follows those that the fullest has."""
        lists = ([counts.cycle for counts in s.reading.cycles] for s in self.studies.values())
        return list(dict.fromkeys(chain(*sorted(lists, key=len, reverse=True))))

    @property
    def _chains(self) -> Iterator[list[Question]]:
        """Each run of stages, as far as they have an answer."""
        for characteristic, outcomes in product(self.references, self.config.chains):
            questions = (Question(characteristic, outcome) for outcome in outcomes)
            yield list(takewhile(self.studies.__contains__, questions))

    def _decided(self, questions: list[Question], cycle: str) -> Funnel:
        """A cycle's stages, as far as they have decisions.

        One that a group's failure leaves unfitted counts, or the worst cycles would be missing.
        """
        stages: Funnel = []
        together = [counts.cycle for counts in self.studies[questions[0]].combined]
        for question in questions:
            study = self.studies[question]
            counts = study.counts_in(cycle)
            if study.status(counts) == PENDING:
                break
            is_fitted = study.status(counts) == FITTED
            if not (is_fitted or study.has_all_who_passed(self.studies[stages[-1][0]], cycle)):
                break
            if cycle == COMBINED and [own.cycle for own in study.combined] != together:
                break
            stages.append((question, counts))
        return stages

    @cached_property
    def funnels(self) -> dict[tuple[Question, str], Funnel]:
        """Each cycle's stages that somebody reached, by the last of them and the cycle."""
        funnels = {}
        for questions in self._chains:
            for first in self.studies[questions[0]].analysed:
                stages = [own for own in self._decided(questions, first.cycle) if own[1].groups]
                if len(stages) > 1:
                    funnels[stages[-1][0], first.cycle] = stages
        return funnels

    @cached_property
    def funnels_over_time(self) -> dict[Question, list[Funnel]]:
        """The longest run of stages that several cycles have finished, by the last of them."""

        def is_finished(stage: tuple[Question, Counts]) -> bool:
            return stage[1].cycle not in self.studies[stage[0]].awaited

        funnels = {}
        for questions in self._chains:
            window = self.studies[questions[0]].calendar.window
            finished = [list(takewhile(is_finished, self._decided(questions, c))) for c in window]
            for stages in range(len(questions), 1, -1):
                if len(shared := [own[:stages] for own in finished if len(own) >= stages]) > 1:
                    funnels[questions[stages - 1]] = shared
                    break
        return funnels

    @cached_property
    def resolved_config(self) -> Config:
        """The config as the results keep it: every reference settled, and nobody named."""
        data = self.config.data
        characteristics = {
            name: own.model_copy(update={"reference": self.references[name]})
            for name, own in data.characteristics.items()
        }
        settled = {
            "data": data.model_copy(update={"characteristics": characteristics}),
            "reference": None if characteristics else next(iter(self.references.values())),
        }
        return without_names(self.config.model_copy(update=settled), self.reading)
