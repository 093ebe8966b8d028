"""How far an estimate can be trusted: confounding, priors and unreported groups."""
