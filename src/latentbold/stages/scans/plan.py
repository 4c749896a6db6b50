"""The jobs that simulate scans and fetch the atlas, and what the plans of all imaging stages share."""

from collections.abc import Collection, Iterable
from functools import cached_property
from pathlib import Path
from typing import cast

from latentbold.imaging.space.settings import AtlasFiles
from latentbold.stages.plans import Cost, JobInputs, JobSettings, Plan
from latentbold.stages.scans import results
from latentbold.stages.scans.config import Config, Imaging
from latentbold.stages.simulate import results as simulated


def scan_megabytes(paths: Iterable[Path], subject: str) -> list[float]:
    """The size on disk of each of these files, and of a participant's scans in these folders, if they exist yet."""
    pattern = f"**/sub-{subject}_*_bold.nii*"
    files = [file for path in paths for file in (path.glob(pattern) if path.is_dir() else [path])]
    return [file.stat().st_size / 1e6 for file in files if file.exists()]


def for_subjects(paths: Iterable[Path], subjects: Collection[str]) -> list[Path]:
    """Paths with `{subject}` left open, filled in for each of these."""
    return [Path(template.replace("{subject}", subject)) for template in map(str, paths) for subject in subjects]


class ImagingPlan[C: Config, I: Imaging](Plan[C]):
    """`I` is the class that the stage's `Config` has for `imaging`."""

    target = "imaging"

    @cached_property
    def imaging(self) -> I:
        """The analyses that run."""
        return cast("I", self.study.imaging_under(self.results))

    @cached_property
    def for_jobs(self) -> I:
        """The same with AAL as files among the results: an input like any other, so cluster nodes need no network."""
        if self.imaging.atlas != "aal":
            return self.imaging
        labels = results.ATLAS_LABELS.path(self.results)
        return self.imaging.model_copy(update={"atlas": AtlasFiles(image=labels.with_suffix(".nii.gz"), labels=labels)})

    @property
    def bids(self) -> Path:
        assert self.imaging.bids, "without it, no analysis of scans runs"
        return self.imaging.bids


class ScansPlan(ImagingPlan[Config, Imaging]):
    tables = results.TABLES

    @property
    def true_effects(self) -> Path:
        return results.TRUE_EFFECTS.path(self.results)

    def targets(self) -> list[Path]:
        return [self.true_effects] if self.study.simulated_bold else []

    def simulation_inputs(self) -> JobInputs:
        return {
            "trials": simulated.TRIALS.path(self.results),
            "truth": simulated.TRUE_PARAMETERS.path(self.results),
            "latents": simulated.TRUE_LATENTS.path(self.results),
        }

    def simulation_settings(self) -> JobSettings:
        return self.settings("simulate_bold", bold=self.study.simulated_bold)

    def simulation_cost(self) -> Cost:
        simulation, bold = self.study.simulate, self.study.simulated_bold
        assert simulation
        assert bold
        return Cost(mb=1500, seconds=simulation.participants * 200 / bold.voxel_size**2)
