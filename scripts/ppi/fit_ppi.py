from latentbold.core.jobs import Job
from latentbold.imaging.space.settings import defined
from latentbold.stages.first_level.job_inputs import participant_of, regions_of, writer_of
from latentbold.stages.ppi.seeds import fit_seeds
from latentbold.stages.ppi.settings import Ppi

with Job(snakemake) as job:  # type: ignore[name-defined]
    ppi, participant = job.get("ppi", Ppi), participant_of(job)
    seeds = regions_of(job, defined(ppi.seeds), participant.grid)
    writer = writer_of(job, participant, participant.scans.smoothing)
    table, designs = fit_seeds(writer, job.get("name", str), ppi, seeds)
    job.write(table, job.output.seeds)
    for design, path in zip(designs.values(), job.output.designs, strict=True):
        job.write(design, path)
