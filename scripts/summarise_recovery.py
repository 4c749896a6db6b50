from latentbold.jobs import Job
from latentbold.models.recovery import summarise, trade_offs
from latentbold.results import read_results

with Job(snakemake) as job:  # type: ignore[name-defined]
    simulations = read_results(job.input)
    summary = summarise(simulations)
    job.write(summary[summary["kind"] == "estimate"].drop(columns="kind"), job.output.parameters)
    job.write(summary[summary["kind"] == "difference"].drop(columns="kind"), job.output.differences)
    job.write(trade_offs(simulations), job.output.trade_offs)
    job.write(simulations, job.output.simulations)
