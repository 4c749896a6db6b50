from pathlib import Path

from latentbold.core.jobs import Job
from latentbold.imaging.space.images import save_image
from latentbold.stages.decoding.summary import smoothed_scores

with Job(snakemake) as job:  # type: ignore[name-defined]
    for source, target in job.progress(list(zip(job.input.scores, job.output.maps, strict=True))):
        save_image(smoothed_scores(Path(source), job.get("fwhm", float)), Path(target))
