from latentbold.config.mixed import MixedModel
from latentbold.jobs import Job
from latentbold.links import read_linked, with_participants
from latentbold.mixed.analysis import analyse
from latentbold.mixed.data import design_of

with Job(snakemake) as job:  # type: ignore[name-defined]
    table = with_participants(read_linked(job.input.rows), read_linked(job.input.participants))
    for name, result in analyse(design_of(job.get("model", MixedModel), table), job.progress).items():
        job.write(result, job.output[name])
