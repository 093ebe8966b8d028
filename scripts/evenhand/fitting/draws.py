"""Draws on disk, as ArviZ netCDF with named coordinates."""

import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from evenhand.core.arrays import Array, expit
from evenhand.core.imports import IMPORTING

BLOCK = 100  # draws at a time, to keep temporary arrays small
NEARLY_ALL = 8.0  # log-odds
_NETCDF = threading.Lock()  # the C library is not thread-safe


@dataclass(frozen=True)
class Rates:
    """Every cell's probability in every draw: all that an estimand needs from any model."""

    p: Array  # draw × stratum × group, one chain after another
    chains: int

    @classmethod
    def from_log_odds(cls, log_odds: Array) -> "Rates":
        chains, draws, strata, groups = log_odds.shape
        # Where nearly all succeed, single precision has no digits left for the rest.
        dtype = np.float64 if log_odds[0].mean(0).max() > NEARLY_ALL else np.float32
        by_group = np.empty((groups, chains * draws, strata), dtype)  # estimands go by group
        for start in range(0, chains * draws, BLOCK):
            block = log_odds.reshape(-1, strata, groups)[start : start + BLOCK]
            by_group[:, start : start + BLOCK] = np.moveaxis(expit(block.astype(dtype)), -1, 0)
        return cls(np.moveaxis(by_group, 0, -1), chains)


def thin(values: Array, draws: int) -> Array:
    """At most this many draws, evenly spaced."""
    if len(values) <= draws:
        return values
    return values[np.arange(draws) * len(values) // draws]


def write_draws(
    path: str | Path,
    groups: dict[str, dict[str, Array]],
    dims: dict[str, tuple[str, ...]],
    coords: dict[str, Any],
) -> None:
    with IMPORTING:
        from arviz_base import from_dict

    tree = from_dict(
        groups,
        sample_dims=["chain", "draw"],
        coords=coords,
        dims={name: list(own) for name, own in dims.items()},
        check_conventions=False,
    )
    for node in tree.subtree:
        node.attrs.pop("created_at", None)  # the only thing that differs between equal runs
    with _NETCDF:
        tree.to_netcdf(path, engine="netcdf4")


def read_draws(
    path: str | Path, names: list[str] | None = None, group: str = "posterior"
) -> xr.Dataset:
    with _NETCDF, xr.open_dataset(path, group=group, engine="netcdf4") as dataset:
        return (dataset[names] if names else dataset).load()


def read_rates(path: str | Path) -> Rates:
    return Rates.from_log_odds(read_draws(path, ["log_odds"]).log_odds.values)
