"""How often a group test is repeated to leave each participant out."""

MAX_FOLDS = 40
"""A larger study leaves out several participants at once, to save time."""
