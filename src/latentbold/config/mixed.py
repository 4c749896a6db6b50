"""The `mixed_models` section."""

from latentbold.config.base import Settings


class MixedModel(Settings):
    """Settings of `mixed_models`."""
