"""Predictive checks and parameter recovery of the winner."""
