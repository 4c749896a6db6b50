from latentbold.core.jobs import Job
from latentbold.render.markup import write_table
from latentbold.stages.mixed.config import Config
from latentbold.stages.mixed.journal import mixed_effects, mixed_tests

with Job(snakemake) as job:  # type: ignore[name-defined]
    study = job.get("study", Config)
    for name in study.mixed_models:
        write_table(mixed_tests(study, name), study.results / f"tables/mixed_tests_{name}", job.simulated)
        write_table(mixed_effects(study, name), study.results / f"tables/mixed_effects_{name}", job.simulated)
