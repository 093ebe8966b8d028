"""The settings of a simulation. Each is also an option of `evenhand simulate`."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from evenhand import limits
from evenhand.config.base import Block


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
    seed: int = Field(1, ge=0, description="random seed")

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if len(self.direct) not in (1, len(self.shares) - 1):
            raise ValueError("give one `direct` gap, or one for each group but the reference")
        if self.strata * len(self.shares) > limits.MAX_CELLS:
            raise ValueError(f"strata × groups is past the limit of {limits.MAX_CELLS:,}")
        if self.strata * self.size > limits.MAX_TRIALS:
            raise ValueError(f"strata × size is past the limit of {limits.MAX_TRIALS:,}")
        return self
