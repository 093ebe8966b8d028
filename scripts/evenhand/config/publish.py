"""The settings of the public copy."""

from pydantic import Field

from evenhand.core.blocks import Block


class Publish(Block):
    min_cell: int = Field(10, ge=3, description="Cells of fewer people are never published.")
    round_to: int = Field(5, ge=3, description="Published counts are multiples of this.")
