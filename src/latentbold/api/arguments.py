"""A notebook's images, tables and settings, in the forms that the rules' code takes."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from nibabel import Nifti1Image, Nifti1Pair

from latentbold.config.study import parse_study
from latentbold.core.errors import InputError
from latentbold.core.tables.columns import lookup
from latentbold.core.tables.ids import keyed
from latentbold.core.tables.reader import read_table
from latentbold.imaging.runs.bids import Run
from latentbold.imaging.runs.run_space import space_of_run
from latentbold.imaging.space.atlas import Atlas
from latentbold.imaging.space.images import Grid, oriented
from latentbold.imaging.space.in_memory import InMemory, Source
from latentbold.imaging.space.regions import Region, load_atlas, load_region, mask_region
from latentbold.imaging.space.settings import RegionSettings
from latentbold.imaging.space.spaces import check_space, region_space
from latentbold.stages.scans.config import Imaging

type Image = str | PathLike | Nifti1Image
type Table = str | PathLike | pd.DataFrame
type Regions = Mapping[str, Image | Mapping[str, Any]]
"""By name, a mask or the keys of a region in the config."""


def image_source(given: Image, name: str) -> Source:
    if isinstance(given, str | PathLike):
        return Path(given).expanduser()
    if not isinstance(given, Nifti1Pair):
        raise InputError(f"{name} must be a path or a NIfTI image of nibabel, not {type(given).__name__}.")
    return InMemory(name, given)


def table_source(given: Table, name: str, may_be_empty: bool = False) -> Source:
    """Messages count a DataFrame's rows from 0, whatever its index."""
    if isinstance(given, str | PathLike):
        return Path(given).expanduser()
    if not isinstance(given, pd.DataFrame) or (given.empty and not may_be_empty) or given.columns.has_duplicates:
        raise InputError(f"{name} must be a path, or a DataFrame with rows and with one column of each name.")
    table = given.reset_index(drop=True).rename(columns=str)
    # With pandas' nullable numbers, a blank would be neither true nor false in comparisons.
    nullable = [key for key, kind in table.dtypes.items() if kind.kind in "fiub" and not isinstance(kind, np.dtype)]
    table = table.astype(dict.fromkeys(nullable, float))
    table.attrs = {"file": name}
    return InMemory(name, table)


def table_with_ids(given: Table, name: str) -> pd.DataFrame:
    """A table whose IDs, in a column or a named index, are the text column `subject`."""
    names = ("subject", "participant_id")
    if isinstance(given, pd.DataFrame) and given.index.name in names and given.index.name not in given:
        given = given.reset_index()
    source = table_source(given, name)
    table = source.content if isinstance(source, InMemory) else read_table(source, names)
    if ids := lookup(names[0], table) or lookup(names[1], table):
        table = table.rename(columns={ids: "subject"}).astype({"subject": str})
        keyed(table["subject"], name)
    return table


def region_settings(regions: Regions | None) -> dict[str, Any]:
    """The regions as the config would hold them. The path of a mask in memory is never opened."""
    settings = {}
    for name, given in (regions or {}).items():
        own = dict(given) if isinstance(given, Mapping) else {"mask": given}
        if "cluster" in own:
            raise InputError(
                f"Region '{name}': in place of `cluster`, give a group test's map `significant` as a mask."
            )
        settings[name] = own | ({"mask": str(image_source(own["mask"], name))} if "mask" in own else {})
    return settings


def region_masks(regions: Regions | None) -> dict[str, Source]:
    """The images of those regions that are masks."""
    masks = {name: own.get("mask") if isinstance(own, Mapping) else own for name, own in (regions or {}).items()}
    return {name: image_source(mask, f"regions['{name}']") for name, mask in masks.items() if mask is not None}


def load_regions(
    regions: Regions | None, settings: Mapping[str, RegionSettings], grid: Grid, atlas: Atlas | None
) -> dict[str, Region]:
    """`settings` are the validated `region_settings`."""
    masks = region_masks(regions)
    return {
        name: mask_region(oriented(masks[name], own.orientation))
        if name in masks
        else load_region(own, grid, atlas, Path())
        for name, own in settings.items()
    }


def regions_on_runs(
    regions: Regions | None, settings: Mapping[str, RegionSettings], imaging: Imaging, run: Run, grid: Grid
) -> dict[str, Region]:
    """As `load_regions`, once they are known to be in the space of a participant's runs, such as `run`."""
    masks, space = region_masks(regions), space_of_run(run, imaging)
    for name, own in settings.items():
        check_space(f"The region {name}", region_space(own, imaging.atlas, masks.get(name)), space)
    return load_regions(regions, settings, grid, load_atlas(imaging.atlas))


def imaging_of[I: Imaging](settings: Mapping[str, Any], kind: type[I]) -> I:
    """The `imaging` section with these keys, checked and completed as the workflow would, as a stage sees it."""
    imaging = parse_study({"imaging": dict(settings)}).imaging
    assert isinstance(imaging, kind)
    return imaging
