from latentbold.config.mixed import MixedModel
from latentbold.jobs import Job
from latentbold.mixed.analysis import analyse
from latentbold.mixed.data import design_of
from latentbold.results import read_data

with Job(snakemake) as job:  # type: ignore[name-defined]
    table = read_data(job.input.table)
    model = job.get("model", MixedModel)
    design = design_of(model, table, job.get("options", int))
    # The seed follows the formula, so that renaming a model changes no p value.
    tables = analyse(design, job.progress, model.test, model.samples, job.rng(model.formula))
    for name, result in tables.items():
        job.write(result, job.output[name])
