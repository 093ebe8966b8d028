"""The words in which results are told."""

from pydantic import Field

from evenhand.core.blocks import Block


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


class OwnWords(Block):
    """An outcome's words. Those that it does not give are the audit's."""

    people: str | None = None
    success: str | None = Field(None, description="By default, the outcome's name.")
    stratum: str | None = None
    strata: str | None = None
    cycle: str | None = None
    sorting: str | None = None

    def over(self, words: Words, name: str) -> Words:
        shared = words.model_dump(exclude={"strata"} if self.stratum else None)
        return Words(**shared | {"success": name} | self.model_dump(exclude_none=True))
