from latentbold.config.traits import Correlations
from latentbold.jobs import Job
from latentbold.results import read_result
from latentbold.traits.correlations import correlations
from latentbold.traits.variables import winner_terms

with Job(snakemake) as job:  # type: ignore[name-defined]
    wanted, values = job.get("correlations", Correlations), read_result(job.input[0], ("subject",)).set_index("subject")
    job.write(correlations(values, wanted.of or winner_terms(values), wanted.traits, wanted.method), job.output[0])
