"""Which maps a group test takes: the workflow's own, or any tool's by a pattern of file names."""

import glob
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from latentbold.core.errors import InputError, unknown
from latentbold.core.tables.ids import id_key, keyed, sorted_ids
from latentbold.imaging.inference.settings import GroupTest, is_pattern
from latentbold.imaging.space.image_files import parts_of
from latentbold.imaging.space.images import oriented
from latentbold.imaging.space.in_memory import Source
from latentbold.imaging.space.settings import Orientation


@dataclass(frozen=True)
class MapFiles:
    """Per participant one map or a pair; `unpaired` participants have only half of a pair."""

    paths: dict[str, list[Source]]
    unpaired: list[str]

    @property
    def files(self) -> list[Path]:
        """All that reading the maps opens."""
        maps = (path for own in self.paths.values() for path in own if isinstance(path, Path))
        return [part for path in maps for part in parts_of(path)]

    def opened(self, orientation: Orientation | None) -> "MapFiles":
        """With the headers read, once for all that needs them."""
        paths: dict[str, list[Source]] = {
            label: [oriented(path, orientation) for path in own] for label, own in self.paths.items()
        }
        return MapFiles(paths, self.unpaired)


def matching(pattern: str, where: str) -> dict[str, Path]:
    parts = str(Path(pattern).expanduser()).split("{subject}")
    first, *rest = (re.escape(part).replace(r"\*", "[^/]*") for part in parts)
    regex = re.compile(f"{first}(?P<subject>[^/]+?){'(?P=subject)'.join(rest)}")
    found: dict[str, Path] = {}
    for name in sorted(glob.glob("*".join(glob.escape(part).replace("[*]", "*") for part in parts))):  # noqa: PTH207
        if (match := regex.fullmatch(name)) and found.setdefault(match["subject"], Path(name)) != Path(name):
            raise InputError(f"{where}: both {found[match['subject']]} and {name} match for one participant.")
    if not found:
        raise InputError(f"{where}: no file matches '{pattern}'. Relative paths start at {Path.cwd()}.")
    return found


def find_maps(name: str, test: GroupTest, made: Mapping[str, Mapping[str, Path]], exclude: Iterable[str]) -> MapFiles:
    """`made` lists the maps that the workflow can make: by name, such as `<glm>/<contrast>`, and by participant."""
    where = f"imaging.groups.{name}.maps"
    sides: list[Mapping[str, Path]] = []
    for source in test.maps:
        if not is_pattern(source) and source not in made:
            error = unknown("maps", source, made, where)
            raise InputError(
                f"{error} An F contrast cannot be tested. Other tools' files need {{subject}} in the path."
            )
        sides.append(matching(source, where) if is_pattern(source) else made[source])
    return paired(sides, where, exclude)


def paired(maps: Sequence[Mapping[str, Source]], where: str, exclude: Iterable[str] = ()) -> MapFiles:
    """One or two sets of maps by participant, joined by ID."""
    sides = [{key: (label, files[label]) for key, label in keyed(files, where).items()} for files in maps]
    excluded = set(map(id_key, exclude))
    labels = {key: label for side in sides[::-1] for key, (label, _) in side.items() if key not in excluded}
    paths = {x: [side[id_key(x)][1] for side in sides if id_key(x) in side] for x in sorted_ids(labels.values())}
    complete = {label: own for label, own in paths.items() if len(own) == len(sides)}
    return MapFiles(complete, [label for label in paths if label not in complete])
