"""The group test on any maps."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
from nibabel import Nifti1Image

from latentbold.api.arguments import (
    Image,
    Regions,
    Table,
    image_source,
    imaging_of,
    load_regions,
    region_masks,
    region_settings,
    table_with_ids,
)
from latentbold.config.study import Study, parse_study
from latentbold.core.errors import InputError, listing, unknown
from latentbold.core.jobs import derived_seed
from latentbold.imaging.inference import group
from latentbold.imaging.inference.group_files import load_group, region_tables, result_images, result_tables
from latentbold.imaging.inference.settings import GroupTest, Inference, is_pattern
from latentbold.imaging.inference.sources import matching, paired
from latentbold.imaging.space.in_memory import Source
from latentbold.imaging.space.regions import load_atlas
from latentbold.stages.group.checks import check_headers, check_sign
from latentbold.stages.group.config import Imaging

type MapSet = str | PathLike | Mapping[Any, Image] | Sequence[Image]
"""A path with `{subject}` in it, images by participant, or a list where nothing is joined to them."""


@dataclass(frozen=True, eq=False)
class GroupTestResult:
    """`maps` holds `t`, `effect`, `significant`, `mask` and `n`. The tables are the workflow's of these names."""

    maps: dict[str, Nifti1Image] = field(repr=False)
    summary: pd.DataFrame
    clusters: pd.DataFrame = field(repr=False)
    peaks: pd.DataFrame = field(repr=False)
    searches: pd.DataFrame = field(repr=False)
    design: pd.DataFrame = field(repr=False)
    left_out: pd.DataFrame = field(repr=False)
    coverage: pd.DataFrame = field(repr=False)
    cluster_means: pd.DataFrame = field(repr=False)
    region_means: pd.DataFrame = field(repr=False)
    regions: pd.DataFrame = field(repr=False)


def _by_subject(maps: MapSet, name: str, joined: bool) -> Mapping[str, Source]:
    if isinstance(maps, str | PathLike) and is_pattern(str(maps)):
        return matching(str(maps), name)
    if isinstance(maps, list | tuple) and not joined:
        maps = dict(enumerate(maps, 1))
    if not isinstance(maps, Mapping):
        raise InputError(
            f"`{name}` must be a dict from participant to image, or a path with {{subject}} in it. "
            "A list serves only without `participants` and `minus`, since nothing is joined by order."
        )
    return {str(subject): image_source(image, f"{name}[{subject!r}]") for subject, image in maps.items()}


def _participants(given: Table) -> pd.DataFrame:
    table = table_with_ids(given, "participants")
    if "subject" not in table:
        raise InputError("`participants` needs a column or an index named subject or participant_id.")
    if len(repeated := table["subject"][table["subject"].duplicated()].unique()):
        raise InputError(f"`participants` needs one row per participant, but repeats {listing(repeated)}.")
    return table


def group_test(
    maps: MapSet,
    participants: Table | None = None,
    *,
    minus: MapSet | None = None,
    regions: Regions | None = None,
    atlas: str | Mapping[str, Any] | None = None,
    mask: Image | None = None,
    seed: int = Study.model_fields["seed"].default,
    name: str = "test",
    **settings: Any,
) -> GroupTestResult:
    """Test an effect in every voxel and correct its clusters; with `minus`, the paired difference.

    `settings` are the keys of an entry of `imaging.groups` and of `imaging.inference`. With a study's `seed` and the
    test's `name` there, the permutations are the workflow's.
    """
    valid = [key for key in (*GroupTest.model_fields, *Inference.model_fields) if key != "maps"]
    for key in (key for key in settings if key not in valid):
        raise unknown("setting", key, valid)
    inference = {key: settings.pop(key) for key in Inference.model_fields if key in settings}
    sections = {"groups": {name: settings | {"maps": "{subject}"}}, "regions": region_settings(regions)}
    imaging = imaging_of(sections | {"inference": inference, "atlas": atlas}, Imaging)
    rng = np.random.default_rng(derived_seed(parse_study({"seed": seed}).seed, f"group_test {name}"))
    given = {key: own for key, own in {"maps": maps, "minus": minus}.items() if own is not None}
    joined = participants is not None or minus is not None
    files = paired([_by_subject(own, key, joined) for key, own in given.items()], "maps")
    files = files.opened(imaging.groups[name].orientation)
    table = None if participants is None else _participants(participants)
    check_headers(imaging, name, (path for own in files.paths.values() for path in own), region_masks(regions))
    brain = None if mask is None else image_source(mask, "mask")
    sample, data = load_group(name, imaging.groups[name], files, table, imaging.inference.min_coverage, brain)
    check_sign(name, imaging.groups[name], sample.design, files)
    labels = load_atlas(imaging.atlas)
    loaded = load_regions(regions, imaging.regions, data.grid, labels)
    result = group.group_test(
        data, sample.design, imaging.inference, rng, {x: loaded[x] for x in imaging.small_volumes}
    )
    means, tests = region_tables(sample, data, loaded, dict.fromkeys(loaded, False))
    tables = result_tables(result, sample, data, imaging.inference, labels)
    return GroupTestResult(result_images(result, data), **tables, region_means=means, regions=tests)
