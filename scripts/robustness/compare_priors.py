import pandas as pd

from latentbold.core.jobs import Job
from latentbold.core.results import read_result
from latentbold.models.checks.replay import obstacle
from latentbold.models.checks.sensitivity import movements, prior_predictions
from latentbold.models.spec.bound_model import bind
from latentbold.models.spec.settings import Preset
from latentbold.stages.models.job_inputs import load_bound_model

with Job(snakemake) as job:  # type: ignore[name-defined]
    presets = job.get("presets", list[Preset])
    subjects, groups = (
        dict(zip(presets, map(read_result, job.input[name]), strict=True)) for name in ("subjects", "group")
    )
    job.write(movements(subjects), job.output.parameters)
    job.write(pd.concat(groups, names=["priors", None]).reset_index(level=0), job.output.group)
    program, bound_model = load_bound_model(job)
    bound_models = (bind(bound_model.candidate.model_copy(update={"priors": x}), bound_model.table) for x in presets)
    simulable = not obstacle(bound_model, job.get("follows_choice", dict[str, bool]))
    predictions = pd.concat(prior_predictions(program, own, job.rng(), responses=simulable) for own in bound_models)
    job.write(predictions.drop_duplicates(["quantity", "priors", "low"]), job.output.prior_predictions)
