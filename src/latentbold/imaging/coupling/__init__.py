"""Connectivity between regions."""
