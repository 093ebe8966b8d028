"""The settings of a simulation. Each is also an option of `evenhand simulate`."""

from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from evenhand.core import limits
from evenhand.core.blocks import Block

MOST_KINDS = 20_000_000  # of applicant: by cycle, stratum, every group and the stage reached
UNFAIR_GAP = -10


class Design(Block):
    strata: int = Field(12, ge=1, le=limits.MAX_STRATA, description="number of strata")
    size: float = Field(200, ge=1, le=1e6, description="mean applicants in a stratum")
    shares: list[Annotated[float, Field(gt=0)]] = Field(
        [0.6, 0.4],
        min_length=2,
        max_length=limits.MAX_GROUPS,
        description="each group's share of applicants; the first group is the reference",
    )
    rate: float = Field(0.3, gt=0, lt=1, description="the reference's rate in a typical stratum")
    direct: list[Annotated[float, Field(gt=-100, lt=100)]] = Field(
        [0], description="true direct gap in points: one value, or one for each other group"
    )
    sorting: float = Field(
        0.5, ge=-5, le=5, description="how strongly the other groups lean toward harder strata"
    )
    stratum_sd: float = Field(0.8, ge=0, le=5, description="sd of the strata's log-odds")
    size_sd: float = Field(0.3, ge=0, le=3, description="sd of the strata's log sizes")
    skew: float = Field(0, ge=-2, le=2, description="skewness of the strata's log-odds")
    outliers: int = Field(0, ge=0, description="strata whose log-odds lie 4 sds from the rest")
    interaction: float = Field(0, ge=0, le=3, description="sd of the gap's log-odds across strata")
    rogue: int = Field(0, ge=0, description="strata that cut the other groups' odds by 3/4 more")
    beta: float = Field(0, ge=0, le=4, description="effect of one sd of hidden merit on log-odds")
    delta: float = Field(0, ge=-3, le=3, description="the other groups' lead in merit, in sds")
    cycles: int = Field(1, ge=1, le=limits.MAX_CYCLES, description="number of cycles")
    stages: int = Field(1, ge=1, le=6, description="stages, each for those who passed the last")
    later_rate: float = Field(
        0.6, gt=0, lt=1, description="as rate, for the stages after the first"
    )
    unfair_stage: int = Field(
        0,
        ge=0,
        description="the one stage where direct, interaction and rogue apply, with a direct gap"
        f" of {UNFAIR_GAP} if none of them is given; 0 for every stage",
    )
    characteristics: int = Field(
        1, ge=1, le=12, description="characteristics; all but the first have no direct gap"
    )
    seed: int = Field(1, ge=0, description="random seed")

    @property
    def asks_one_question(self) -> bool:
        return self.stages == self.characteristics == 1

    def at_stage(self, number: int) -> Self:
        """The design of one stage, counting from 1."""
        own: dict[str, Any] = {"rate": self.later_rate} if number > 1 else {}
        if self.unfair_stage not in (0, number):
            own |= {"direct": [0], "interaction": 0, "rogue": 0}
        return self.model_copy(update=own)

    @model_validator(mode="before")
    @classmethod
    def _an_unfair_stage_has_a_gap(cls, given: dict[str, Any]) -> dict[str, Any]:
        named = str(given.get("unfair_stage", 0)) != "0"
        if named and not {"direct", "interaction", "rogue"} & set(given):
            return given | {"direct": [UNFAIR_GAP]}
        return given

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if len(self.direct) not in (1, len(self.shares) - 1):
            raise ValueError("give one `direct` gap, or one for each group but the reference")
        if self.strata * len(self.shares) > limits.MAX_CELLS:
            raise ValueError(f"strata × groups is past the limit of {limits.MAX_CELLS:,}")
        if self.strata * self.size > limits.MAX_TRIALS:
            raise ValueError(f"strata × size is past the limit of {limits.MAX_TRIALS:,}")
        if self.unfair_stage > self.stages:
            raise ValueError(f"the unfair stage must be one of the {self.stages} `stages`")
        kinds = self.cycles * self.strata * len(self.shares) ** self.characteristics
        if not self.asks_one_question and kinds * (self.stages + 1) > MOST_KINDS:
            raise ValueError(
                "cycles × strata × combinations of groups × (stages + 1) is past the limit of"
                f" {MOST_KINDS:,}"
            )
        return self
