"""The choices that the trait analyses leave to their user."""

from typing import Literal

Method = Literal["pearson", "spearman"]
