"""What a stratum's own counts show, with no model and nothing borrowed from the others."""
