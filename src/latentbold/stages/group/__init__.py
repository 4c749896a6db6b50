"""Tests of maps across participants."""
