"""Likelihoods and their maxima, from arrays alone. Nothing here knows a formula or a table."""
