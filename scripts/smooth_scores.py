from pathlib import Path

from latentbold.imaging.decoding_group import smoothed_scores
from latentbold.imaging.images import description_of, read_volume, write_image
from latentbold.jobs import Job

with Job(snakemake) as job:  # type: ignore[name-defined]
    for source, target in job.progress(list(zip(job.input.scores, job.output.maps, strict=True))):
        scores, grid = read_volume(Path(source))
        write_image(
            Path(target), smoothed_scores(scores, grid, job.settings["fwhm"]), grid, description_of(Path(source))
        )
