from latentbold.jobs import Job
from latentbold.preprocessing.ants import Ants

with Job(snakemake) as job:  # type: ignore[name-defined]
    job.say("Starting ANTs. The first time, this installs it (about 700 MB).")
    with Ants(0) as ants:
        ants.run("antsRegistration --version")
