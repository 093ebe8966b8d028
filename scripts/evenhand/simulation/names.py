"""What a simulation calls its strata, characteristics, groups and stages."""

from dataclasses import dataclass
from typing import Self

from evenhand.simulation.design import Design


def numbered(what: str, how_many: int) -> list[str]:
    return [f"{what} {number}" for number in range(1, how_many + 1)]


@dataclass(frozen=True)
class Names:
    title: str
    strata: list[str]
    characteristics: dict[str, list[str]]  # each one's groups, the reference first
    stages: dict[str, str]  # each one's word for a success

    @classmethod
    def numbered(cls, design: Design) -> Self:
        groups = numbered("group", len(design.shares))
        return cls(
            "Simulated admissions",
            numbered("department", design.strata),
            dict.fromkeys(numbered("characteristic", design.characteristics), groups),
            {stage: f"passed at {stage}" for stage in numbered("stage", design.stages)},
        )
