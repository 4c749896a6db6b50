"""Reading, checking and joining the study's tables."""
