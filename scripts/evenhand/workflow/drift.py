"""Adding later cycles cannot move a default reference, but changing the oldest one can."""

from evenhand.core.errors import InputError
from evenhand.reading.study import Audit
from evenhand.storage.manifest import Manifest


def default_references(audit: Audit) -> dict[str, str]:
    """By characteristic, those that the config leaves open."""
    config = audit.config
    unset = (q.characteristic for q in audit.studies if not config.asking(q).reference)
    return {characteristic: audit.references[characteristic] for characteristic in unset}


def refuse_reference_drift(audit: Audit, last: Manifest | None) -> None:
    if not last:
        return
    before, now = last.default_references, default_references(audit)
    continues = audit.cycles[0] != last.cycles[0] and set(audit.cycles) & set(last.cycles)
    for (characteristic, _), study in audit.studies.items():
        was, chosen = before.get(characteristic), now.get(characteristic)
        still_there = any(was in counts.groups for counts in study.reading.cycles)
        if continues and still_there and chosen and was != chosen:
            raise InputError(
                f"The last run compared against {was!r}, but the oldest cycle has changed and its"
                f" largest group is {chosen!r}. Set `reference` to the one that you want."
            )
