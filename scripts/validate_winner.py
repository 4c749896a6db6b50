from latentbold.jobs import Job
from latentbold.models.loading import load_fit
from latentbold.models.validation import validate

with Job(snakemake) as job:  # type: ignore[name-defined]
    for name, table in validate(*load_fit(job), job.settings["replicates"], job.rng()).items():
        job.write(table, job.output[name])
