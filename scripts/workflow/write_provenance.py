from pathlib import Path

from latentbold.core.jobs import Job
from latentbold.core.reruns.records import record_name, write_json
from latentbold.workflow.provenance import provenance, records_behind

with Job(snakemake) as job:  # type: ignore[name-defined]
    recipe = job.witness.recipe
    records, unrecorded = records_behind(recipe.results, recipe.inputs)
    job.witness.also_read.update(record_name(record.job) for record in records)
    write_json(provenance(records, unrecorded, job.settings["config"]), Path(job.output[0]))
