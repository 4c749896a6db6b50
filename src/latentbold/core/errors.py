"""Mistakes in a user's config or data, which end in a message and no traceback."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class InputError(ValueError):
    """Something that the user can fix; the message says where and how."""


@contextmanager
def plain_errors() -> Iterator[None]:
    """End a user's mistake in its message alone."""
    try:
        yield
    except InputError as error:
        print(f"\nError: {error}\n", file=sys.stderr)
        sys.exit(1)


@contextmanager
def mistakes_in(where: str) -> Iterator[None]:
    """Begin the message of a mistake with the config key that led to it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{where}: {error}") from None


def listing(values: Iterable[object], most: int = 12) -> str:
    """Values joined for a message, cut short when there are many."""
    texts = [str(value) for value in values]
    more = f" and {len(texts) - most} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + more


def unknown(kind: str, value: object, valid: Iterable[object], where: str = "") -> InputError:
    """An error for a name that does not exist, with the nearest one that does."""
    names = {str(name).casefold(): str(name) for name in valid}
    nearest = get_close_matches(str(value).casefold(), names, n=1, cutoff=0.5)
    hint = f" Did you mean '{names[nearest[0]]}'?" if nearest else ""
    place = f"{where}: " if where else ""
    return InputError(f"{place}unknown {kind} '{value}'.{hint} Available: {listing(names.values(), 20) or 'none'}.")
