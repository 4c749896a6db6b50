"""A model's uncertainty, carried into the group tests that use it."""
