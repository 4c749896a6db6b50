"""The work of a job that fits one model to the study's data."""

from latentbold.core.jobs import Job
from latentbold.models.sampling.draws import write_draws
from latentbold.models.sampling.estimates import fit_tables
from latentbold.models.sampling.fit import fit
from latentbold.models.spec.settings import Sampler
from latentbold.stages.models.job_inputs import load_bound_model


def fit_and_write(job: Job) -> None:
    """Sample the posterior of the job's `candidate`, and write it with the tables that stand beside it."""
    program, bound_model = load_bound_model(job)
    found = fit(program, bound_model, job.get("sampler", Sampler), job.rng(), threads=job.threads, say=job.say)
    trouble = found.diagnostics["problem"] or ""
    job.say(f"did not converge: {trouble}" if trouble else "converged")
    attrs = {"model": bound_model.candidate.name, "problem": trouble, "simulated": int(job.simulated)}
    write_draws(found.draws, job.output.posterior, attrs | {"settings": bound_model.candidate.model_dump_json()})
    for name, table in fit_tables(bound_model, found.draws, found.diagnostics).items():
        job.write(table, job.output[name])
