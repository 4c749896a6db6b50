"""E-Prime's text logs, which list each trial's attributes in a frame of `name: value` lines."""

from pathlib import Path

from latentbold.core.errors import InputError

HEADER = "*** Header Start ***"
ENDS = ("*** Header End ***", "*** LogFrame End ***")


def is_log(text: str) -> bool:
    return text.lstrip().startswith(HEADER)


def frames(text: str, path: Path) -> list[dict[str, str]]:
    """One row per innermost frame, with the attributes of its block and session.

    A frame is logged when it ends, so a block follows its trials. Where both have an attribute, the block's is
    named as in E-DataAid: `Procedure[Block]`.
    """
    if text.count(HEADER) > 1:
        raise InputError(f"{path} holds several E-Prime logs. Keep each in a file of its own, and name their folder.")
    header: dict[str, str] = {}
    attributes: dict[str, str] = {}
    level_names: list[str] = []
    rows: list[tuple[int, dict[str, str]]] = []
    """Each row, with the outermost level that has been added to it."""
    level = 0
    for line in map(str.strip, text.split("\n")):
        name, colon, value = (part.strip() for part in line.partition(":"))
        if line == ENDS[0]:
            header, attributes = attributes, {}
        elif line == ENDS[1]:
            _close(rows, level, attributes, level_names[level - 1] if 0 < level <= len(level_names) else str(level))
            attributes = {}
        elif name == "LevelName":
            level_names.append(value)
        elif name == "Level" and value.isdecimal() and not attributes:
            level = int(value)
        elif colon:
            attributes[name] = value
    if attributes:
        raise InputError(f"{path} ends in the middle of a frame. Copy it again, or delete the unfinished frame.")
    return [header | row for _, row in rows]


def _close(rows: list[tuple[int, dict[str, str]]], level: int, attributes: dict[str, str], level_name: str) -> None:
    """Add a frame's attributes to the rows within it, or make it a row if there are none."""
    first = len(rows)
    while first and rows[first - 1][0] > level:
        first -= 1
    if first == len(rows):
        rows.append((level, attributes))
        return
    taken = {name for _, row in rows[first:] for name in row}
    outer = {f"{name}[{level_name}]" if name in taken else name: value for name, value in attributes.items()}
    rows[first:] = [(level, row | outer) for _, row in rows[first:]]
