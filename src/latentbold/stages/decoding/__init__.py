"""Searchlight and region decoding."""
