"""The sections `validation` and `recovery`."""

from pydantic import Field

from latentbold.core.settings import Settings


class Validation(Settings):
    """Posterior predictive checks of the winner."""

    replicates: int = Field(1000, ge=100, le=10_000, description="Posterior draws that replay the task.")


class Recovery(Settings):
    """Parameter recovery of the winner."""

    simulations: int = Field(50, ge=2, le=5000, description="Data sets simulated from the estimates and refitted.")
    draws: int = Field(500, ge=100, le=100_000, description="Kept draws per chain in each refit.")
    pooling: int = Field(
        0, ge=0, le=500, description="Simulated data sets on which to compare hierarchical, individual and pooled fits."
    )
