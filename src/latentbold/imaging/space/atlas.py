"""A labelled atlas: regions by name, and names for coordinates.

nilearn fetches AAL. It has no reader for a user's own list of labels, and no lookup of the name at a point.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from nibabel.affines import apply_affine

from latentbold.core.errors import InputError, listing, unknown
from latentbold.core.tables.reader import read_table
from latentbold.imaging.space.image_files import why_no_content
from latentbold.imaging.space.images import Grid, read_volume
from latentbold.imaging.space.in_memory import Source

PRESETS = {
    "feng2023": (
        *("Insula", "Cingulum_Ant", "Frontal_Sup_Medial", "Frontal_Med_Orb", "Rectus"),
        *("Frontal_Mid", "Frontal_Sup", "Caudate", "Putamen"),
    )
}
_THALAMIC_NUCLEI = (
    *("AV", "LP", "VA", "VL", "VPL", "IL", "Re", "MDm", "MDl"),
    *("LGN", "MGN", "PuI", "PuM", "PuA", "PuL"),
)
# What AAL2 and AAL3 call the regions of AAL1 that they renamed or divided.
_RELEASES = (
    (["Frontal_Sup"], ["Frontal_Sup_2"]),
    (["Frontal_Mid"], ["Frontal_Mid_2"]),
    (["Frontal_Inf_Orb"], ["Frontal_Inf_Orb_2"]),
    (["Cingulum_Ant"], ["Cingulate_Ant"], ["ACC_sub", "ACC_pre", "ACC_sup"]),
    (["Cingulum_Mid"], ["Cingulate_Mid"]),
    (["Cingulum_Post"], ["Cingulate_Post"]),
    (["Thalamus"], [f"Thal_{nucleus}" for nucleus in _THALAMIC_NUCLEI]),
)
_SIDE = re.compile(r"_[LR]$")
NEAR_MM = 6


@dataclass(frozen=True, eq=False)
class Atlas:
    values: np.ndarray
    grid: Grid
    names: dict[int, str]

    @cached_property
    def _drawn(self) -> set[int]:
        return set(np.unique(self.values).tolist())

    def _values_of(self, label: str) -> list[int]:
        stem = _SIDE.sub("", label)
        side, empty = label.removeprefix(stem), []
        for stems in ([stem], *next((release for release in _RELEASES if [stem] in release), ())):
            wanted = {other + end for other in stems for end in ([side] if side else ["", "_L", "_R"])}
            listed = [value for value, name in self.names.items() if name in wanted]
            # AAL3 still lists the regions that it divided, without voxels. Its smallest parts vanish on coarse grids.
            absent = [self.names[value] for value in listed if value not in self._drawn]
            if len(absent) < len(listed) and (not absent or len(stems) > 1):
                return listed
            empty += absent
        if empty:
            raise InputError(
                f"The atlas lists {listing(dict.fromkeys(empty))}, but its image has no such voxel. Name another "
                "region, or check that the image and its labels belong together."
            )
        raise unknown("atlas label", label, sorted({_SIDE.sub(side, name) for name in self.names.values()}))

    def mask(self, labels: Sequence[str]) -> np.ndarray:
        """The union of regions, matched by whole name. A name without _L or _R takes both hemispheres."""
        return np.isin(self.values, [value for label in labels for value in self._values_of(label)])

    def label_at(self, millimetres: np.ndarray) -> str:
        """The region at a point, or else "near" the closest one within `NEAR_MM`."""
        centre = np.floor(apply_affine(np.linalg.inv(self.grid.affine), millimetres) + 0.5).astype(int)
        shifts = np.array(list(product(*(range(-n, n + 1) for n in (NEAR_MM // self.grid.zooms).astype(int)))))
        distances = np.linalg.norm(shifts * self.grid.zooms, axis=1)
        for index in np.argsort(distances, kind="stable")[: (distances <= NEAR_MM).sum()]:
            voxel = centre + shifts[index]
            inside = (voxel >= 0).all() and (voxel < self.grid.shape).all()
            if inside and (name := self.names.get(self.values[tuple(voxel)])):
                return f"near {name}" if distances[index] else name
        return "unlabelled"


def _atlas(values: np.ndarray, grid: Grid, pairs: Sequence[tuple[int, str]]) -> Atlas:
    names: dict[int, str] = {}
    for value, name in pairs:
        # Some releases of AAL spell Frontal_Med_Orb as a second Frontal_Mid_Orb.
        repeated = name.startswith("Frontal_Mid_Orb") and name in names.values()
        if value:
            names[value] = name.replace("Mid", "Med") if repeated else name
    return Atlas(values.round().astype(int), grid, names)


def _label_pairs(path: Path, present: set[float]) -> list[tuple[int, str]]:
    if path.suffix == ".xml":
        entries = ElementTree.parse(path).iter("label")
        return [(int(entry.findtext("index", "")), entry.findtext("name", "")) for entry in entries]
    if path.suffix in (".tsv", ".csv"):
        table = read_table(path)
        return [(int(value), str(name)) for value, name in zip(table["index"], table["name"], strict=True)]
    rows = [line.split() for line in path.read_text("utf-8-sig").splitlines() if line.strip() and line[0] != "#"]
    # AAL's lists give a serial number and a code, and releases differ in which one the image holds.
    columns = [[int(row[at]) for row in rows] for at in (0, -1) if all(row[at].isdigit() for row in rows)]
    values = max(columns, key=lambda column: len(present.intersection(column)))
    # A name may have spaces in it, and be followed by its code or colour.
    names = [re.sub(r"( \d+)+$", "", " ".join(row[1:])) for row in rows]
    return list(zip(values, names, strict=True))


def _why_mismatched(pairs: Sequence[tuple[int, str]], present: set[float]) -> str | None:
    """A list may name only some of the regions, or more than are drawn, but one that does both is another atlas's."""
    listed = {value for value, _ in pairs}
    unnamed, undrawn = sorted(map(int, present - listed)), sorted(listed - present - {0})
    if not present & listed:
        return "none of the labels occurs in the image"
    if unnamed and undrawn:
        return f"the image has no {listing(undrawn, 4)}, and the list no {listing(unnamed, 4)}"
    if 0 in listed and unnamed == [len(listed)] and not re.search("(?i)background|unknown|none", dict(pairs)[0]):
        return "the list counts its regions from 0, and the image from 1"
    return None


def read_atlas(image: Source, labels: Path) -> Atlas:
    values, grid = read_volume(image)
    values = np.nan_to_num(values)
    if np.abs(values - values.round()).max() > 0.01:
        raise InputError(
            f"The atlas {image} holds fractions, so its values do not number regions. If it was resampled, use the "
            "original: an atlas can be on any grid."
        )
    present = set(np.unique(values.round()).tolist()) - {0}
    if cause := why_no_content(labels):
        raise InputError(f"Cannot read the atlas labels in {labels}: {cause}.")
    try:
        pairs = _label_pairs(labels, present)
    except (OSError, ValueError, KeyError, IndexError, ElementTree.ParseError) as error:
        raise InputError(
            f"Cannot read the atlas labels in {labels} ({error}). Give a .tsv with the columns index and name, "
            "or the .txt or .xml file that comes with AAL."
        ) from error
    if cause := _why_mismatched(pairs, present):
        raise InputError(f"The labels in {labels} do not belong to the atlas {image}: {cause}.")
    return _atlas(values, grid, pairs)


def fetch_aal() -> Atlas:
    """AAL for SPM12, which nilearn downloads once and keeps in its data folder."""
    from nilearn.datasets import fetch_atlas_aal

    try:
        fetched = fetch_atlas_aal(version="SPM12", verbose=0)
    except OSError as error:
        raise InputError(
            f"Cannot download the AAL atlas ({error}). Name a local copy: imaging.atlas: {{image: ..., labels: ...}}."
        ) from error
    pairs = [(int(value), name) for value, name in zip(fetched.indices, fetched.labels, strict=True)]
    return _atlas(*read_volume(Path(fetched.maps)), pairs)
