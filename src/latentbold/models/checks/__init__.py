"""Ranking fitted models, and testing whether to believe them."""
