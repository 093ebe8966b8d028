"""Draws to estimates: the estimands, their summaries, and the tables that hold them."""
