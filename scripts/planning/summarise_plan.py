from latentbold.core.jobs import Job
from latentbold.core.results import read_results
from latentbold.simulate.planning import planned_power, planned_recovery

with Job(snakemake) as job:  # type: ignore[name-defined]
    studies = read_results(job.input)
    job.write(planned_power(studies), job.output.power)
    job.write(planned_recovery(studies), job.output.recovery)
