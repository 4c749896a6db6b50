from pathlib import Path

from latentbold.core.jobs import Job
from latentbold.imaging.preprocessing.native import find_transform, normalize_map
from latentbold.imaging.preprocessing.transforms import read_warp
from latentbold.imaging.runs.bids import find_runs
from latentbold.imaging.runs.settings import Scans
from latentbold.imaging.space.images import description_of, grid_of, open_image, read_volume, write_image

with Job(snakemake) as job:  # type: ignore[name-defined]
    scans, subject = job.get("scans", Scans), job.wildcards.subject
    warp = read_warp(find_transform(scans, subject))
    grid = grid_of(open_image(find_runs(scans, subject).runs[subject][0].bold))
    for source, target in zip(map(Path, job.input.maps), map(Path, job.output.maps), strict=True):
        write_image(target, normalize_map(*read_volume(source), warp, grid), grid, description_of(source))
