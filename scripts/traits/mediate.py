from latentbold.core.jobs import Job
from latentbold.core.results import read_result
from latentbold.stages.traits.config import Mediation
from latentbold.stages.traits.results import VALUES
from latentbold.traits.mediation import mediation

with Job(snakemake) as job:  # type: ignore[name-defined]
    values = read_result(job.input[0], VALUES.text).set_index("subject")
    job.write(mediation(values, rng=job.rng(), **job.get("mediation", Mediation).model_dump()), job.output[0])
