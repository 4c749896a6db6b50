from pathlib import Path

import numpy as np

from latentbold.core.jobs import Job
from latentbold.core.links import read_linked
from latentbold.core.results import read_result
from latentbold.imaging.inference.covariates import sample_of
from latentbold.imaging.inference.settings import GroupTest
from latentbold.imaging.inference.uncertainty import reliability, survival, with_draw
from latentbold.stages.group.job_inputs import GroupJob

with Job(snakemake) as job:  # type: ignore[name-defined]
    name, test = job.wildcards.name, job.get("test", GroupTest)
    group = GroupJob.of(job, Path(job.input.clusters).parents[1])
    participants, draws = read_linked(job.input.participants), list(map(read_result, job.input.draws))
    numbers = np.linspace(0, min(own["draw"].max() for own in draws), job.get("draws", int)).astype(int)
    drawn = [sample_of(name, test, list(group.sample.design.index), with_draw(participants, draws, n)) for n in numbers]
    clusters = read_result(job.input.clusters)
    table = survival(group.maps, group.sample, drawn, clusters, group.inference, group.regions, job.rng(), job.progress)
    job.write(table.assign(test=name), job.output.clusters)
    job.write(reliability(drawn).assign(test=name), job.output.reliability)
