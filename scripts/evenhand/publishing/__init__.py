"""The copy of the results that is safe to hand out."""
