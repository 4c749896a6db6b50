"""Participant IDs, joined by value: `sub-01`, `sub01`, `01` and `1` are one person."""

import re
from collections.abc import Iterable

from latentbold.core.errors import InputError
from latentbold.core.tables.columns import fold


def id_key(label: object) -> str:
    """What all spellings of one ID have in common."""
    key = re.sub(r"^sub(?:(?:ject|j)?[-_ ]?(?=\d)|[-_](?=.))", "", fold(label))
    return (key.lstrip("0") or "0") if key.isdigit() else key


def keyed(labels: Iterable[object], where: str) -> dict[str, str]:
    """Each distinct label under its key. Two labels with one key are refused."""
    found: dict[str, str] = {}
    for label in dict.fromkeys(map(str, labels)):
        other = found.setdefault(id_key(label), label)
        if other != label:
            raise InputError(
                f"{where}: the IDs '{other}' and '{label}' would be read as one participant. "
                "Spell them alike if they are one person, or give one a different ID."
            )
    return found


def match_ids(labels: Iterable[object], known: Iterable[object], where: str = "participants") -> dict[str, str]:
    """For each of `labels` that is among `known`, its spelling there."""
    targets = keyed(known, where)
    return {label: targets[key] for key, label in keyed(labels, where).items() if key in targets}


def natural_order(text: str) -> list[tuple[int, str]]:
    """A sort key by which run2 comes before run10."""
    return [(int(part), "") if part.isdecimal() else (-1, part) for part in re.split(r"(\d+)", text)]


def sorted_ids(labels: Iterable[object]) -> list[str]:
    """Distinct labels in natural order, which does not depend on how they are spelt."""
    return sorted(set(map(str, labels)), key=lambda label: natural_order(id_key(label)))
