from latentbold.core.jobs import Job
from latentbold.core.results import read_results
from latentbold.models.checks.recovery import summarise, trade_offs

with Job(snakemake) as job:  # type: ignore[name-defined]
    simulations = read_results(job.input)
    summary = summarise(simulations)
    job.write(summary[summary["kind"] == "estimate"].drop(columns="kind"), job.output.parameters)
    job.write(summary[summary["kind"] == "difference"].drop(columns="kind"), job.output.differences)
    job.write(trade_offs(simulations), job.output.trade_offs)
    job.write(simulations, job.output.simulations)
