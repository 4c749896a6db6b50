"""The jobs that test across participants, on the workflow's maps or anyone's."""

from functools import cached_property
from pathlib import Path

from latentbold.core.reruns.aliases import literal
from latentbold.imaging.inference.settings import Inference
from latentbold.imaging.inference.sources import MapFiles, find_maps
from latentbold.stages.data.plan import DataPlan
from latentbold.stages.drawings import Drawing
from latentbold.stages.first_level.checks import with_stand_ins
from latentbold.stages.first_level.plan import FirstLevelPlan, MakesMaps
from latentbold.stages.group import results
from latentbold.stages.group.checks import check_groups, check_run_spaces, require_independent
from latentbold.stages.group.config import Config, Imaging
from latentbold.stages.group.folds import MAX_FOLDS
from latentbold.stages.models.plan import ModelsPlan
from latentbold.stages.plans import Cost, JobInputs, JobSettings
from latentbold.stages.scans.checks import check_regions
from latentbold.stages.scans.plan import ImagingPlan

_IMAGES = ("t", "effect", "significant", "mask", "n")
_REGION_TABLES = {"means": results.REGION_MEANS, "tests": results.REGIONS}


class DrawsRegions:
    """A plan whose jobs draw entries of `imaging.regions` on the runs, which must then be in the regions' space."""

    def drawn_regions(self) -> list[str]:
        raise NotImplementedError


class GroupPlan(ImagingPlan[Config, Imaging]):
    tables = results.TABLES

    @cached_property
    def maps(self) -> dict[str, MapFiles]:
        """Each test's."""
        first_level = self.plans.of(FirstLevelPlan)
        offered = {name: path for plan in self.plans.each(MakesMaps) for name, path in plan.offered_maps().items()}
        made = {name: first_level.by_subject(path) for name, path in offered.items()}
        exclude = self.study.data.exclude
        return {name: find_maps(name, test, made, exclude) for name, test in self.imaging.groups.items()}

    def _unit(self, name: str) -> str:
        """The axis label for the means of a test's maps."""
        first, *subtracted = self.imaging.groups[name].maps
        makers = [plan for plan in self.plans.each(MakesMaps) if first in plan.offered_maps()]
        unit = makers[0].map_unit() if makers else "Value (the maps' units)"
        return f"{unit}, difference" if subtracted else unit

    def check(self) -> None:
        require_independent(self.study)
        first_level = self.plans.of(FirstLevelPlan)
        if self.imaging.glms and not first_level.makes_own_scans:
            drawn = [name for plan in self.plans.each(DrawsRegions) for name in plan.drawn_regions()]
            check_run_spaces(self.imaging, first_level.found, drawn)
        if not self.imaging.groups:
            return
        check_regions(self.imaging)
        covariates = [text for test in self.imaging.groups.values() for text in test.expressions]
        self.plans.of(ModelsPlan).require_columns(covariates)
        tables = self.plans.of(DataPlan).prepared
        participants = with_stand_ins(tables.participants if tables else None, covariates, self.study.models)
        check_groups(self.imaging, self.maps, participants)
        self.drawings()  # their units come from a run's file, which may have been damaged since it was checked

    # What any job on a test's maps takes. `job_inputs.py` reads it.

    def folder(self, name: str = "{name}") -> Path:
        return self.results / results.FOLDER.format(name=name)

    def inputs(self, name: str) -> JobInputs:
        covariates = self.imaging.groups[name].expressions
        return {
            "maps": list(map(literal, self.maps[name].files)),
            "participants": self.plans.of(ModelsPlan).participant_tables(covariates) if covariates else [],
            "regions": list(map(literal, self.for_jobs.files_of_test(name))),
        }

    def shared_settings(self, name: str) -> dict[str, object]:
        """To be passed on to the asking stage's `settings`."""
        return {
            "test": self.imaging.groups[name],
            "files": self.maps[name],
            "atlas": self.for_jobs.atlas,
            "inference": self.imaging.inference_of(name),
            "regions": self.imaging.small_volumes,
        }

    def cost(self, name: str, permutations: int) -> Cost:
        """Of a job that takes this many in all."""
        participants = len(self.maps[name].paths)
        return Cost(mb=500 + 10 * participants, seconds=participants * (0.1 + 3e-5 * permutations))

    # This stage's own jobs.

    def test_outputs(self) -> JobInputs:
        tables = {name: table.path(self.results) for name, table in results.TEST_TABLES.items()}
        return {"maps": [self.folder() / f"{image}.nii.gz" for image in _IMAGES], **tables}

    def test_settings(self, script: str, name: str) -> JobSettings:
        return self.settings(script, **self.shared_settings(name))

    def test_cost(self, name: str) -> Cost:
        return self.cost(name, self.imaging.inference.permutations)

    def without_each_cost(self, name: str) -> Cost:
        folds = min(len(self.maps[name].paths), MAX_FOLDS)
        return self.cost(name, folds * self.imaging.inference.permutations)

    def region_clusters(self) -> list[Path]:
        regions = self.imaging.regions.values()
        return [self.folder(region.cluster) / "significant.nii.gz" for region in regions if region.cluster]

    def region_outputs(self) -> JobInputs:
        return {key: table.path(self.results) for key, table in _REGION_TABLES.items()}

    def region_settings(self, name: str) -> JobSettings:
        imaging, maps = self.imaging, self.imaging.groups[name].maps
        inference = imaging.inference_of(name)
        own = {
            # A change in how clusters are corrected must not rerun the means.
            "inference": Inference(min_coverage=inference.min_coverage, mask=inference.mask),
            "regions": imaging.regions,
            "circular": {key: imaging.is_circular(region, maps) for key, region in imaging.regions.items()},
        }
        return self.settings("region_means", **self.shared_settings(name) | own)

    def targets(self) -> list[Path]:
        tables = [results.CLUSTERS, results.REGIONS] if self.imaging.regions else [results.CLUSTERS]
        return [table.path(self.results, name=name) for table in tables for name in self.imaging.groups]

    def drawings(self) -> list[Drawing]:
        drawings = []
        for name in self.imaging.groups:
            about = {"name": name, "unit": self._unit(name)}
            stored = {key: x.at(self.results, name=name) for key, x in (results.TEST_TABLES | _REGION_TABLES).items()}
            tables = {key: stored[key] for key in ("summary", "clusters", "cluster_means")}
            images = {image: self.folder(name) / f"{image}.nii.gz" for image in ("t", "significant")}
            drawings.append(Drawing("Brain", "group", name, tables, images, about, main="clusters"))
            if self.imaging.regions:
                tables = {key: stored[key] for key in ("summary", "means", "tests")}
                drawings.append(Drawing("Brain", "regions", name, tables, arguments=about, main="tests"))
        return drawings

    def labels(self) -> list[str]:
        return [f"effect_{name}" for name in self.imaging.groups]

    def journal(self) -> list[Path]:
        return self.printed(*(f"clusters_{name}" for name in self.imaging.groups))

    def journal_inputs(self) -> list[Path]:
        files = ("clusters.tsv", "summary.tsv", "t.nii.gz")
        return [self.folder(name) / file for name in self.imaging.groups for file in files]

    def journal_settings(self) -> JobSettings:
        # The job reads these as this stage's `Config`, which knows no other stage's keys of `imaging`.
        known: dict[str, bool | set[str]] = {"results": True, "simulate": True, "imaging": set(Imaging.model_fields)}
        return self.settings(
            "write_tables", study=self.study.model_dump(mode="json", exclude_unset=True, include=known)
        )
