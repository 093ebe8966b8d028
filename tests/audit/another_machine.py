"""Evenhand as on a machine whose chains go their own way: real Stan, from other random numbers."""

from evenhand.cli import main
from evenhand.fitting import fit

if __name__ == "__main__":
    sample = fit.sample
    fit.sample = lambda *given: sample(*given[:4], given[4] + 1, *given[5:])
    main()
