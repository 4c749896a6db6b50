"""The first-level model: from events to designs to contrast maps."""
