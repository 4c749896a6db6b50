"""The `imaging` section."""

from latentbold.config.base import Settings


class Imaging(Settings):
    """The fMRI analyses."""
