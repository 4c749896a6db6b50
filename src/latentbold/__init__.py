"""From trial-by-trial choices to corrected brain maps. docs/api.md describes the functions for notebooks."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

# Every job imports this file. The imports are relative and late, so that they cost it no time and stay out of its
# fingerprint.
if TYPE_CHECKING:
    from .api.group import group_test
    from .api.participant import glm, ppi, searchlight
    from .api.results import load_results
    from .api.runs import find_runs, load_runs
    from .core.errors import InputError

__all__ = ["InputError", "find_runs", "glm", "group_test", "load_results", "load_runs", "ppi", "searchlight"]
_MODULES = {
    "core.errors": ["InputError"],
    "api.results": ["load_results"],
    "api.runs": ["find_runs", "load_runs"],
    "api.participant": ["glm", "ppi", "searchlight"],
    "api.group": ["group_test"],
}


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f".{module}", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
