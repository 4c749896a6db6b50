"""What can be checked of the group tests and regions before any job starts."""

import re
from collections.abc import Collection, Iterable, Mapping
from functools import partial

import numpy as np
import pandas as pd

from latentbold.core.errors import InputError
from latentbold.core.tables.columns import fold
from latentbold.imaging.inference.brain_mask import search_mask
from latentbold.imaging.inference.covariates import MEAN, sample_of
from latentbold.imaging.inference.maps import common_grid, read_map
from latentbold.imaging.inference.settings import GroupTest, is_pattern
from latentbold.imaging.inference.sources import MapFiles
from latentbold.imaging.runs.bids import Found
from latentbold.imaging.runs.run_space import space_of_run
from latentbold.imaging.space.images import description_of, grid_of, open_image, open_volume, oriented, read_volume
from latentbold.imaging.space.in_memory import InMemory, Source
from latentbold.imaging.space.left_out import why_left_out
from latentbold.imaging.space.regions import mask_region, sphere
from latentbold.imaging.space.spaces import (
    MNI,
    SCANNER,
    agree,
    atlas_space,
    check_space,
    file_name,
    is_own,
    region_space,
    space_of,
)
from latentbold.stages.group.config import Config, Imaging
from latentbold.stages.models.shrinkage import sharing_models, uses_model
from latentbold.stages.scans.once import once

_UNSIGNED_INTENTS = {"f test": "F", "chi2": "chi-squared", "p value": "p", "log p value": "p", "log10 p value": "p"}
# As BIDS, SPM and FSL name F maps. FSL's zfstat has a sign, but not that of an effect.
_F_NAMES = re.compile(r"(^|[_-])(stat-[Ff][_.]|spmF_|ess_\d|z?fstat\d)")
_ENOUGH_TO_JUDGE = 1000


def _unsigned_statistic(path: Source) -> str | None:
    header = open_image(path).header
    if "intent_code" in header and (intent := header.get_intent()[0]) in _UNSIGNED_INTENTS:
        return _UNSIGNED_INTENTS[intent]
    return "F" if description_of(path).startswith("SPM{F") or _F_NAMES.search(file_name(path)) else None


def _check_common_space(imaging: Imaging, name: str, space: str | None, masks: Mapping[str, Source]) -> None:
    """The maps of a test share a space with each other, with the regions, and with the atlas that labels peaks."""
    where = f"imaging.groups.{name}"
    if is_own(space):
        raise InputError(
            f"{where} needs images in a standard space, but these are in each participant's own ({space}). "
            "Choose one with imaging.select.space, or give normalised maps."
        )
    for key, region in imaging.regions.items():
        check_space(f"imaging.regions.{key}", region_space(region, imaging.atlas, masks.get(key)), space)
    if imaging.atlas and not agree(atlas_space(imaging.atlas), space):
        raise InputError(
            f"{where}: the maps are in {space} space, so an atlas in {atlas_space(imaging.atlas)} space would mislabel "
            f"their peaks. Remove imaging.atlas, or give one with space-{space} in its file's name."
        )


def check_headers(imaging: Imaging, name: str, maps: Iterable[Source], masks: Mapping[str, Source]) -> None:
    """Other tools' maps hold effects, in one space. `masks` stand in for those of the regions of their names."""
    spaces: dict[str, InMemory] = {}
    for path in (oriented(given, imaging.groups[name].orientation) for given in maps):
        grid_of(open_volume(path))
        if statistic := _unsigned_statistic(path):
            raise InputError(
                f"imaging.groups.{name}: {path} is a map of {statistic} values, which do not have the effect's sign, "
                "so a t test of them means nothing. Give each participant's contrast estimate (SPM's con, FSL's cope)."
            )
        if space := space_of(path):
            spaces.setdefault(space, path)
    for space, path in spaces.items():
        _check_common_space(imaging, name, space, masks)
        if not agree(first := next(iter(spaces)), space):
            raise InputError(f"imaging.groups.{name}: {spaces[first]} is in {first} space, but {path} in {space}.")


def check_sign(name: str, test: GroupTest, design: pd.DataFrame, files: MapFiles) -> None:
    """Refuse to test against zero what cannot fall below it, such as F maps that their files do not declare."""
    if design.columns[-1] != MEAN or any(len(own) > 1 for own in files.paths.values()):
        return
    positive = 0
    for label in design.index:
        volume, _ = read_volume(oriented(files.paths[label][0], test.orientation))
        if (volume < 0).any():
            return
        positive += int(np.count_nonzero(volume > 0))
    if positive >= _ENOUGH_TO_JUDGE:
        raise InputError(
            f"imaging.groups.{name}: no map has a value below zero, as with F, p, variance or accuracy maps, so their "
            "mean is above zero whatever the effect. Give contrast estimates, or subtract the chance level first."
        )


def _check_voxels(imaging: Imaging, name: str, maps: list[list[InMemory]]) -> None:
    """Read every map once, one at a time, to find a damaged file, a copy, or a mask that does not fit."""
    test, mask = imaging.groups[name], imaging.inference_of(name).mask
    grid = common_grid(maps)
    counts = np.zeros(grid.shape, np.int32)
    seen: dict[bytes, Source] = {}
    for own in maps:
        counts += np.logical_and.reduce([np.isfinite(read_map(path, grid, seen)) for path in own])
    given = oriented(mask, test.orientation) if mask else None
    search_mask(2 * counts >= counts.max(), grid, given, maps[0][0] if test.foreign else None)
    for region in imaging.regions.values():
        if region.sphere and region.radius:
            sphere(region.sphere, region.radius, grid)


def _check_files(imaging: Imaging, name: str, files: MapFiles, design: pd.DataFrame) -> None:
    test, mask = imaging.groups[name], imaging.inference_of(name).mask
    if mask:
        mask_region(oriented(mask, test.orientation))
    sides = [side for side, source in enumerate(test.maps) if is_pattern(source)]
    opened = {label: [oriented(own[side], test.orientation) for side in sides] for label, own in files.paths.items()}
    check_headers(imaging, name, (path for own in opened.values() for path in own), {})
    tested = [opened[label] for label in design.index if not any(map(why_left_out, opened[label]))]
    if sides and tested:
        _check_voxels(imaging, name, tested)
        check_sign(name, test, design, files)


def check_groups(imaging: Imaging, maps: Mapping[str, MapFiles], participants: pd.DataFrame | None) -> None:
    """Each test's covariates and mask, and those of its maps that other tools made."""
    for name, test in imaging.groups.items():
        design = sample_of(name, test, list(maps[name].paths), participants).design
        settings = (test, imaging.inference_of(name), imaging.regions, imaging.atlas, list(design.index))
        files = [*maps[name].files, *imaging.files_of_test(name)]
        once(repr(settings), files, partial(_check_files, imaging, name, maps[name], design), __file__)


def check_run_spaces(imaging: Imaging, found: Found, drawn: Collection[str]) -> None:
    """The runs are in a space that suits the regions drawn on them, and the group tests of their maps.

    Analyses' own regions are all drawn on the runs. Of the shared ones, those named in `drawn` are.
    """
    unused = {f"regions.{name}" for name in imaging.regions if name not in drawn}
    regions = {where: region for where, region in imaging.all_regions.items() if where not in unused}
    pooled = [name for name, test in imaging.groups.items() if not test.foreign]
    if not regions and not pooled:
        return
    for space in dict.fromkeys(space_of_run(runs[0], imaging) for runs in found.runs.values() if runs):
        for name in pooled:
            _check_common_space(imaging, name, None if space == SCANNER else space, {})
        for where, region in regions.items():
            drawn_in = region_space(region, imaging.atlas)
            if region.cluster and imaging.groups[region.cluster].foreign:
                drawn_in = drawn_in or MNI
            check_space(f"The region {where}", drawn_in, space, len(found.runs))


def _check_group_test(where: str, test: GroupTest, alias: str, name: str, groups: str) -> None:
    tested = test.covariates.get(test.test) if test.test else test.between or next(iter(test.covariates.values()), None)
    is_held = any(fold(text.strip("`")) == fold(groups) for text in test.expressions)
    if tested and uses_model(tested, alias) and not is_held:
        raise InputError(
            f"{where} tests '{tested}', which {name} draws toward the mean of each level of '{groups}'. Any difference "
            f"between those groups' maps would pass for its effect. Add `nuisance: {{{groups}: {groups}}}`, or use a "
            "model without `groups`."
        )


def require_independent(study: Config) -> None:
    """Refuse a test of estimates that a model has drawn toward the means of groups which the test ignores."""
    for name, model, alias in sharing_models(study):
        if model.groups and study.imaging:
            for key, test in study.imaging.groups.items():
                _check_group_test(f"imaging.groups.{key}", test, alias, name, model.groups)
