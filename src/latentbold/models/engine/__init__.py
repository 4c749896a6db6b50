"""The Stan program and its data."""
