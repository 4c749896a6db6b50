from pathlib import Path

from latentbold.jobs import Job
from latentbold.provenance import provenance, records_behind
from latentbold.reruns.records import record_name, write_json

with Job(snakemake) as job:  # type: ignore[name-defined]
    recipe = job.witness.recipe
    records, unrecorded = records_behind(recipe.results, recipe.inputs)
    job.witness.also_read.update(record_name(record.job) for record in records)
    write_json(provenance(records, unrecorded, job.settings["config"]), Path(job.output[0]))
