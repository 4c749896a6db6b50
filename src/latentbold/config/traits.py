"""The `traits` section."""

from latentbold.config.base import Settings


class Traits(Settings):
    """Settings of `traits`."""
