"""Generalised psychophysiological interactions."""
