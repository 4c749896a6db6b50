"""The `simulate.bold` section."""

from latentbold.config.base import Settings


class Bold(Settings):
    """The simulated scans."""
