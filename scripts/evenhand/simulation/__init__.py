"""Simulated data with known effects, for users, tests, benchmarks and calibration."""
