"""The simulated audit that `evenhand example` writes."""

from evenhand.simulation.design import Design
from evenhand.simulation.names import Names

DESIGN = Design(
    strata=8,
    size=900,
    shares=[0.55, 0.45],
    rate=0.5,
    later_rate=0.62,
    stratum_sd=0.5,
    sorting=0.3,
    stages=3,
    characteristics=2,
    unfair_stage=2,
    direct=[-6],
    rogue=1,  # the last stratum
)
NAMES = Names(
    title="Admissions at a simulated university",
    strata=["Biology", "Computing", "Economics", "History", "Law", "Music", "Nursing", "Physics"],
    characteristics={"gender": ["men", "women"], "age": ["under 21", "21 or over"]},
    stages={stage: stage for stage in ("shortlisted", "offered", "enrolled")},
)
PLANTED = (
    "The data is simulated. Women are treated worse at one stage, the offer, and most of all in"
    " Physics. Age plays no part in any decision."
)
