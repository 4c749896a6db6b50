"""Recovery and power of a study that has no data yet."""
