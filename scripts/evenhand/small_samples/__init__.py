"""Exact comparisons of small groups, beside the indices that offices must quote."""
