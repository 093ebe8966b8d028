"""Draws on disk, as ArviZ netCDF with named coordinates."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from arviz_base import from_dict

from evenhand.arrays import Array, expit


@dataclass(frozen=True)
class Rates:
    """Every cell's probability in every draw: all that an estimand needs from any model."""

    p: Array  # draw × stratum × group, one chain after another
    chains: int

    @classmethod
    def from_log_odds(cls, log_odds: Array) -> "Rates":
        chains, draws, strata, groups = log_odds.shape
        by_group = np.empty((groups, chains * draws, strata), np.float32)  # estimands go by group
        for g in range(groups):
            by_group[g] = expit(log_odds[..., g]).reshape(-1, strata)
        return cls(np.moveaxis(by_group, 0, -1), chains)

    def thinned(self, draws: int) -> Array:
        return thin(self.p, draws)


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
    tree = from_dict(
        groups,
        sample_dims=["chain", "draw"],
        coords=coords,
        dims={name: list(own) for name, own in dims.items()},
        check_conventions=False,
    )
    for node in tree.subtree:
        node.attrs.pop("created_at", None)  # the only thing that differs between equal runs
    tree.to_netcdf(path, engine="h5netcdf")


def read_draws(
    path: str | Path, names: list[str] | None = None, group: str = "posterior"
) -> xr.Dataset:
    with xr.open_dataset(path, group=group, engine="h5netcdf") as dataset:
        return (dataset[names] if names else dataset).load()


def read_rates(path: str | Path) -> Rates:
    return Rates.from_log_odds(read_draws(path, ["log_odds"]).log_odds.values)
