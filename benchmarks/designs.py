"""The simulated designs of the calibration study. In all, the group leans toward harder strata."""

from evenhand.simulation.design import Design

DESIGNS = {
    "selective": Design(strata=60, size=100, rate=0.1, shares=[0.9, 0.1]),
    "courses": Design(strata=150, size=40, rate=0.85, shares=[0.92, 0.08]),
    "tiny and sorted": Design(strata=200, size=10, rate=0.5, shares=[0.5, 0.5], sorting=1.5),
    "skewed": Design(strata=40, size=100, shares=[0.75, 0.25], skew=1.5, outliers=3, size_sd=0.8),
    "rare outcome": Design(strata=40, size=500, rate=0.01, shares=[0.9, 0.1]),
    "real effects": Design(
        strata=30, size=200, rate=0.4, shares=[0.7, 0.3], direct=[-8], interaction=0.3
    ),
    "rogue strata": Design(strata=30, size=150, rate=0.4, shares=[0.7, 0.3], rogue=3),
    "lone exception": Design(strata=100, size=200, rate=0.5, shares=[0.5, 0.5], rogue=1),
    "fair minority": Design(strata=40, size=150, rate=0.4, shares=[0.7, 0.3], rogue=32),
}
# Naming needs no fit, so it is also tried where a lone exception is harder to see.
NAMING_DESIGNS = DESIGNS | {
    "lone exception, uneven": Design(strata=100, size=200, rate=0.4, shares=[0.7, 0.3], rogue=1)
}
