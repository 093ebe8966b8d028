"""Proving the results: the manifest, checking against it, and recomputing from it."""
