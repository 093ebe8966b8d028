"""All that is kept of the users' files: counts, target populations and the ledger."""

from pydantic import BaseModel

from evenhand.counts import Counts

READ, USED, LEFT_OUT = "read", "used", "left out"
MERGED, NOTE, CAUTION = "merged", "note", "caution"
FOOTNOTE = "note or footnote"  # a reason for leaving a row out
OWN_MIX, REFERENCE_MIX = "group_mix", "reference_mix"  # the built-in populations

Newcomers = dict[str, dict[str, int]]  # by cycle and group, the people in no earlier cycle


class Entry(BaseModel):
    """A line of the ledger. Cautions are repeated beside the findings."""

    file: str = ""
    entry: str
    detail: str = ""
    rows: int | None = None
    group: str = ""  # the group that it is about, if it is about one
    # These two are not in ledger.csv.
    cycle: str = ""  # the cycle that a caution is about; empty for all
    # A caution that bears on a figure, with no exact count and no label but the cycle's.
    public: str = ""


class Target(BaseModel):
    """A target population. `groups` is empty where the weights are by stratum alone."""

    strata: list[str]
    groups: list[str]
    weights: list[list[float]]


class Reading(BaseModel):
    cycles: list[Counts]  # oldest first
    populations: dict[str, Target]
    ledger: list[Entry]
    inputs: dict[str, str]  # file name to SHA-256
    common_outcomes: list[str] = []  # those in `data.ignore` that are too common to be a name
    personal_filters: list[str] | None = None  # in format 1, the columns whose filters it withheld
    newcomers: Newcomers = {}  # with `data.person`
