"""Correlations and mediations across participants."""
