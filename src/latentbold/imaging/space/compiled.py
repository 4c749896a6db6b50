"""numba's compiler, with its result kept on disk wherever that is possible."""

from collections.abc import Callable
from typing import Any

import numba


def compiled(**options: Any) -> Callable[[Callable], Any]:
    """As `numba.njit`. numba keeps the code in NUMBA_CACHE_DIR, or beside the source, or in the user's cache folder."""

    def decorate(function: Callable) -> Any:
        try:
            return numba.njit(cache=True, **options)(function)
        except RuntimeError:  # none of those can be written to, as in some containers: each job compiles its own
            return numba.njit(**options)(function)

    return decorate
