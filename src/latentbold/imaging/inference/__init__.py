"""Tests across participants, and their correction."""
