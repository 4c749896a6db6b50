from latentbold.core.jobs import Job
from latentbold.core.results import read_data
from latentbold.mixed.analysis import analyse
from latentbold.stages.mixed.config import MixedModel
from latentbold.stages.mixed.model_data import model_data_of

with Job(snakemake) as job:  # type: ignore[name-defined]
    table = read_data(job.input.table)
    model = job.get("model", MixedModel)
    data = model_data_of(model, table, job.get("options", int))
    # The seed follows the formula, so that renaming a model changes no p value.
    tables = analyse(data, job.progress, model.test, model.samples, job.rng(model.formula))
    for name, result in tables.items():
        job.write(result, job.output[name])
