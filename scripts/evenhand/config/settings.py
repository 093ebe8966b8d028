"""The one typed model of `config/config.yaml`."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Discriminator, Field, NonNegativeFloat, Tag, field_validator

from evenhand.config.base import Block, Label, Labels, OneOrMore
from evenhand.config.data import Data, Source
from evenhand.config.publish import Publish

Model = Literal["pooled", "independent"]
Interval = Annotated[float, Field(ge=0.5, le=0.999)]
Scale = Annotated[float, Field(ge=0.01, le=20)]  # on the log-odds scale, 20 is already flat
BetaWeight = Annotated[float, Field(ge=0.05, le=1e6)]
Centre = Annotated[float, Field(ge=-10, le=10)]


class Words(Block):
    people: str = Field("applicants", description="Who is counted, in the plural.")
    success: str = Field("successful", description="Completes “the share …”: admitted, passed.")
    stratum: str = Field("unit", description="One stratum: department, course.")
    strata: str = Field(
        default_factory=lambda words: words.get("stratum", "") + "s",
        description="Several strata. By default, `stratum` with an s.",
    )
    cycle: str = Field("cycle", description="One cycle: year, term, call.")
    sorting: str = Field("where people apply", description="The path through the choice of strata.")


class Meaningful(Block):
    points: float = Field(3, ge=0, lt=100, description="A gap beyond this many points matters.")
    ratio: float = Field(
        0.8, ge=0.001, le=1, description="So does a ratio of rates below this or above its inverse."
    )
    probability: float = Field(0.95, gt=0.5, lt=1, description="How sure a verdict must be.")


class PooledPriors(Block):
    mu_mean: Centre = Field(0, description="Mean of the overall log-odds `mu`.")
    mu_sd: Scale = Field(1.5, description="Its sd.")
    b_sd: Scale = Field(1, description="Sd of the groups' effects `b`.")
    gamma_sd: Scale = Field(3, description="Sd of the effect of a stratum's composition.")
    sigma_log_mean: float = Field(
        0, ge=-3, le=2, description="Log-scale mean of the strata's spread `sigma`."
    )
    sigma_log_sd: float = Field(0.5, ge=0.01, le=1, description="Its log-scale sd.")
    tau_sd: Scale = Field(0.5, description="Half-normal scale of the interaction `tau`.")


class IndependentPriors(Block):
    cell_mean: Centre = Field(0, description="Mean of each cell's log-odds.")
    cell_sd: Scale = Field(1, description="Its sd.")


class Priors(Block):
    pooled: PooledPriors = PooledPriors()
    independent: IndependentPriors = IndependentPriors()
    small_samples: tuple[BetaWeight, BetaWeight] = Field(
        (1, 1), description="The Beta prior of the exact comparisons."
    )


class Sampler(Block):
    chains: int = Field(4, ge=2, le=16, description="Chains in each fit.")
    warmup: int = Field(100, ge=1, le=20_000, description="Warm-up iterations in each chain.")
    draws: int = Field(1000, ge=10, le=20_000, description="Draws kept from each chain.")
    attempts: int = Field(3, ge=1, le=5, description="Tries before a fit fails the gate.")


class Confounding(Block):
    beta: list[Annotated[float, Field(gt=0, le=4)]] = Field(
        [0.25, 0.5, 1, 1.5, 2],
        min_length=1,
        max_length=20,
        description="Effects of one sd of hidden merit on the log-odds.",
    )
    delta: list[Annotated[float, Field(ge=-3, le=3)]] = Field(
        [-1, -0.75, -0.5, -0.25, 0, 0.25, 0.5, 0.75, 1],
        min_length=1,
        max_length=61,
        description="The group's lead in hidden merit within strata, in sds.",
    )


def _population_form(value: Any) -> str:
    if isinstance(value, Source) or not isinstance(value, dict):
        return "(file)"
    if isinstance(value.get("path"), str | list):
        return "(file)"
    return "(by group)" if any(isinstance(v, dict) for v in value.values()) else "(weights)"


Population = Annotated[
    Annotated[dict[str, NonNegativeFloat], Tag("(weights)")]
    | Annotated[dict[str, dict[str, NonNegativeFloat]], Tag("(by group)")]
    | Annotated[
        Source,
        BeforeValidator(
            lambda value: {"path": value} if isinstance(value, str) else value,
            json_schema_input_type=Source | str,
        ),
        Tag("(file)"),
    ],
    Discriminator(_population_form),
]


class Config(Block):
    """An Evenhand analysis."""

    title: Label = Field("Outcomes by group", description="The report's title.")
    data: Data
    words: Words = Words()
    adverse: bool = Field(False, description="`true` where yes is bad, as with a dismissal.")
    reference: Label | None = Field(
        None, description="The group compared against. By default, the first cycle's largest."
    )
    models: Annotated[list[Model], OneOrMore] = Field(
        ["pooled"], min_length=1, description="`pooled`, `independent` or both; the first leads."
    )
    interval: Interval = Field(0.9, description="The probability inside each interval.")
    meaningful: Meaningful = Meaningful()
    populations: dict[str, Population] = Field(
        {}, description="Post-stratification targets: weights by stratum (and group), or a file."
    )
    combine: bool | int | Labels = Field(
        False,
        union_mode="left_to_right",
        description="Also fit cycles together: `true` for all, a number for the latest, or a list.",
    )
    priors: Priors = Priors()
    confounding: Confounding = Confounding()
    sampler: Sampler = Sampler()
    publish: Publish = Publish()
    seed: int = Field(1, ge=0, description="Every random number derives from this.")

    @field_validator("combine")
    @classmethod
    def _not_negative(cls, wanted: bool | int | list[str]) -> bool | int | list[str]:
        if isinstance(wanted, int) and wanted < 0:
            raise ValueError("give `true`, a list of cycles, or how many of the latest, such as 2")
        return wanted

    @field_validator("models")
    @classmethod
    def _each_once(cls, models: list[Model]) -> list[Model]:
        return list(dict.fromkeys(models))
