"""Fitting and ranking the choice models, and handing their estimates on."""
