"""What a job asks of a cluster."""

import math
from collections.abc import Callable
from typing import Any

from latentbold.stages.plans import Cost

type Request = Callable[[Any, int], int]


def needs(cost: Cost | Callable[[Any], Cost]) -> dict[str, Request]:
    """A rule's resources from its cost, which may depend on the wildcards. Each retry asks for twice as much."""

    def expected(wildcards: Any) -> Cost:
        return cost if isinstance(cost, Cost) else cost(wildcards)

    # Twice the memory measured, and five times the time, since nodes and their disks differ.
    def megabytes(wildcards: Any, attempt: int) -> int:
        return math.ceil(1000 + 2 * expected(wildcards).mb) * 2 ** (attempt - 1)

    def minutes(wildcards: Any, attempt: int) -> int:
        return math.ceil(10 + 5 * expected(wildcards).seconds / 60) * 2 ** (attempt - 1)

    return {"mem_mb": megabytes, "runtime": minutes}
