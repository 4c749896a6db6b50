from pathlib import Path

import numpy as np

from latentbold.config.imaging import GroupTest, Imaging
from latentbold.imaging.covariates import sample_of
from latentbold.imaging.group_files import load_group
from latentbold.imaging.regions import load_atlas, load_region
from latentbold.imaging.sources import MapFiles
from latentbold.imaging.uncertainty import reliability, survival, with_draw
from latentbold.jobs import Job
from latentbold.links import read_linked
from latentbold.results import read_result

with Job(snakemake) as job:  # type: ignore[name-defined]
    name, test = job.wildcards.name, job.get("test", GroupTest)
    imaging = Imaging(**{key: job.settings[key] for key in ("inference", "regions", "atlas")})
    inference = imaging.inference.model_copy(update={"direction": test.direction or imaging.inference.direction})
    participants, draws = read_linked(job.input.participants, test.expressions), list(map(read_result, job.input.draws))
    sample, maps = load_group(name, test, job.get("files", MapFiles), participants)
    atlas, groups = load_atlas(imaging.atlas), Path(job.input.clusters).parents[1]
    regions = {key: load_region(region, maps.grid, atlas, groups) for key, region in imaging.regions.items()}
    numbers = np.linspace(0, min(own["draw"].max() for own in draws), job.settings["draws"]).astype(int)
    drawn = [sample_of(name, test, list(sample.design.index), with_draw(participants, draws, n)) for n in numbers]
    table = survival(maps, sample, drawn, read_result(job.input.clusters), inference, regions, job.rng(), job.progress)
    job.write(table.assign(test=name), job.output.clusters)
    job.write(reliability(drawn).assign(test=name), job.output.reliability)
