"""What every part shares: counts, questions, labels, limits, errors and plain phrases."""
