"""Counts to draws: the toolchain, the Stan programs, the sampler and the gate."""
