from latentbold.core.jobs import Job
from latentbold.core.results import read_result
from latentbold.stages.traits.config import Correlations
from latentbold.stages.traits.results import VALUES
from latentbold.stages.traits.variables import winner_terms
from latentbold.traits.correlations import correlations

with Job(snakemake) as job:  # type: ignore[name-defined]
    wanted = job.get("correlations", Correlations)
    values = read_result(job.input[0], VALUES.text).set_index("subject")
    job.write(correlations(values, wanted.of or winner_terms(values), wanted.traits, wanted.method), job.output[0])
