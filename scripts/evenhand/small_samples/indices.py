"""The indices that offices must quote, and their flags. Arrays are stratum × group.

Where yes is bad, each flag is mirrored: it marks a rate that is too high.
"""

import numpy as np

from evenhand.core.arrays import Array

FOUR_FIFTHS = 0.8
Z = 1.96
SLACK = 1e-12  # so that a value exactly on a threshold is treated as exactly on it
FLAGS = {
    "disparity_flag": "disparity index",
    "four_fifths_flag": "four-fifths ratio",
    "ppg_flag": "PPG",
    "ppg1_flag": "PPG-1",
}


def _divide(top: Array, bottom: Array) -> Array:
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(bottom > 0, top / bottom, np.nan)


def _flag(raised: Array, value: Array) -> Array:
    """1 or 0, and NaN where the index has no value."""
    return np.where(np.isnan(value), np.nan, raised)


def indices(y: Array, n: Array, adverse: bool = False) -> dict[str, Array]:
    all_y, all_n = y.sum(1, keepdims=True), n.sum(1, keepdims=True)
    rate, overall = _divide(y, n), _divide(all_y, all_n)
    harm = 1 if adverse else -1

    def disparity_after(change: int) -> Array:
        index = _divide(_divide(y + change, n), _divide(all_y + change, all_n))
        return np.where((y + change >= 0) & (y + change <= n), index, np.nan)

    disparity = disparity_after(0)
    if adverse:
        disproportionate = disparity > 1 / FOUR_FIFTHS + SLACK
        four_fifths = _divide(np.fmin.reduce(rate, axis=1, keepdims=True), rate)
    else:
        disproportionate = disparity < FOUR_FIFTHS - SLACK
        four_fifths = _divide(rate, np.fmax.reduce(rate, axis=1, keepdims=True))
    ppg = rate - overall
    ppg_margin = np.maximum(Z * np.sqrt(_divide(np.array(0.25), n)), 0.03)
    ppg1 = rate - _divide(all_y - y, all_n - n)
    ppg1_margin = np.maximum(Z * np.sqrt(_divide(rate * (1 - rate), n)), 0.02)
    ppg1_margin = np.where(n > 10, ppg1_margin, np.nan)
    return {
        "disparity_index": disparity,
        "disparity_one_fewer": disparity_after(-1),
        "disparity_one_more": disparity_after(1),
        "disparity_flag": _flag(disproportionate, disparity),
        "four_fifths": four_fifths,
        "four_fifths_flag": _flag(four_fifths < FOUR_FIFTHS - SLACK, four_fifths),
        "ppg": ppg,
        "ppg_margin": ppg_margin,
        "ppg_flag": _flag(harm * ppg >= ppg_margin - SLACK, ppg),
        "ppg1": ppg1,
        "ppg1_margin": ppg1_margin,
        "ppg1_flag": _flag(harm * ppg1 >= ppg1_margin - SLACK, ppg1 + ppg1_margin),
    }
