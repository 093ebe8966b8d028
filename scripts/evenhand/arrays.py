"""The array type and the two link functions, without the start-up cost of SciPy."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def expit(log_odds: Any) -> Array:
    with np.errstate(over="ignore"):
        return 1 / (1 + np.exp(-log_odds))


def logit(rate: Any) -> Array:
    with np.errstate(divide="ignore"):
        return np.log(rate) - np.log1p(-rate)
