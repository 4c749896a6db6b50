"""The choices that a mixed model leaves to its user."""

from typing import Literal

Coding = Literal["treatment", "sum"]
Family = Literal["auto", "gaussian", "binomial"]
Test = Literal["auto", "likelihood_ratio", "bootstrap"]
SAMPLES = 999
