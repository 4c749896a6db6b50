"""A group test as a job's settings describe it, on everyone or without some participants."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import BaseModel

from latentbold.core.errors import InputError
from latentbold.core.jobs import Job
from latentbold.core.links import read_linked
from latentbold.imaging.inference.covariates import Sample, group_design
from latentbold.imaging.inference.group import GroupResult, group_test
from latentbold.imaging.inference.group_files import load_group
from latentbold.imaging.inference.maps import Maps
from latentbold.imaging.inference.settings import GroupTest, Inference
from latentbold.imaging.inference.sources import MapFiles
from latentbold.imaging.space.atlas import Atlas
from latentbold.imaging.space.regions import Region, load_atlas, load_region
from latentbold.imaging.space.settings import AtlasSource, RegionSettings
from latentbold.stages.group.folds import MAX_FOLDS


class _Given(BaseModel):
    """The parts of the `imaging` section that a group job receives. `inference` is the test's own."""

    regions: dict[str, RegionSettings]
    atlas: AtlasSource | None
    inference: Inference


@dataclass(frozen=True, eq=False)
class GroupJob:
    job: Job
    sample: Sample
    maps: Maps
    inference: Inference
    atlas: Atlas | None
    regions: dict[str, Region]

    @classmethod
    def of(cls, job: Job, groups: Path) -> Self:
        """`groups` is the folder of all group tests."""
        test = job.get("test", GroupTest)
        given = _Given.model_validate(job.settings)
        inference = given.inference
        participants = read_linked(job.input.participants, test.expressions) if test.expressions else None
        files = job.get("files", MapFiles)
        sample, maps = load_group(job.wildcards.name, test, files, participants, inference.min_coverage, inference.mask)
        atlas = load_atlas(given.atlas)
        regions = {name: load_region(region, maps.grid, atlas, groups) for name, region in given.regions.items()}
        return cls(job, sample, maps, inference, atlas, regions)

    def on_everyone(self) -> GroupResult:
        return group_test(
            self.maps, self.sample.design, self.inference, self.job.rng(), self.regions, self.job.progress
        )

    def without_each(self) -> Iterator[tuple[list[str], np.ndarray]]:
        """Who is left out, and `significant` without them."""
        subjects = self.sample.design.index
        folds = np.arange(len(subjects)) % MAX_FOLDS
        for fold in self.job.progress(np.unique(folds)):
            kept = folds != fold
            yield list(subjects[~kept]), self._significant_among(kept)

    def _significant_among(self, kept: np.ndarray) -> np.ndarray:
        significant = np.zeros(self.maps.data.shape[1], np.int32)
        try:
            design = group_design(self.sample.values[kept], self.sample.design.columns[-1])
        except InputError:  # too few are left, or a covariate varied only through the others: nothing can survive
            return significant
        maps = replace(self.maps, data=self.maps.data[kept]).testable(design.to_numpy(), self.inference.min_coverage)
        if maps.mask.any():
            result = group_test(maps, design, self.inference, self.job.rng(), self.regions)
            significant[maps.mask[self.maps.mask]] = result.significant
        return significant
