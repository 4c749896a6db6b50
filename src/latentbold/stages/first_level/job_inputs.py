"""What every job on one participant's runs starts from."""

from collections.abc import Mapping
from pathlib import Path

from latentbold.core.jobs import Job
from latentbold.core.links import read_linked
from latentbold.imaging.glm.map_writer import MapWriter, into_folder
from latentbold.imaging.glm.participant import Participant, participants_from
from latentbold.imaging.glm.settings import Glm
from latentbold.imaging.preprocessing.native import native_scans
from latentbold.imaging.runs.acquisition import acquisitions_of
from latentbold.imaging.runs.bids import find_runs
from latentbold.imaging.runs.settings import Scans
from latentbold.imaging.space.images import Grid
from latentbold.imaging.space.regions import Region, load_atlas, load_region
from latentbold.imaging.space.settings import AtlasFiles, RegionSettings


def participants_of(job: Job, subjects: list[str], native: bool = False) -> list[Participant]:
    """From the settings that `FirstLevelPlan.participant_settings` gives."""
    scans, glms = job.get("scans", Scans), job.get("glms", dict[str, Glm])
    scans = native_scans(scans) if native else scans
    texts = [text for glm in glms.values() for text in glm.expressions]
    trials = read_linked(job.input.trials, texts) if job.input.trials else None
    found = find_runs(scans, subjects).runs
    acquired = [acquisitions_of(found[subject], scans) for subject in subjects]
    return participants_from(acquired, scans, glms, trials, job.get("recoded", list[str]))


def participant_of(job: Job, native: bool = False) -> Participant:
    return participants_of(job, [job.wildcards.subject], native)[0]


def writer_of(job: Job, participant: Participant, fwhm: float) -> MapWriter:
    """Read the runs, smoothed by `fwhm` mm."""
    keep = into_folder(job.get("folder", Path), participant.subject, participant.scans.select)
    return MapWriter.reading(keep, participant, fwhm, job.simulated)


def regions_of(
    job: Job, regions: Mapping[str, RegionSettings], grid: Grid, without: Mapping[str, str] | None = None
) -> dict[str, Region]:
    """`without` names, for some of the regions, the participant who must have no say in them."""
    labelled = any(region.labels or region.preset for region in regions.values())
    atlas = load_atlas(job.get("atlas", AtlasFiles)) if labelled else None
    groups = job.get("folder", Path) / "group"
    return {name: load_region(x, grid, atlas, groups, (without or {}).get(name)) for name, x in regions.items()}
