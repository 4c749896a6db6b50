"""A study's choices, simulated from known truth."""
