from latentbold.figures.decoding import decoding_figure
from latentbold.jobs import Job
from latentbold.results import read_result

with Job(snakemake) as job:  # type: ignore[name-defined]
    scores, tests = map(read_result, job.input)
    job.save(decoding_figure(scores, tests, job.settings["score"]), job.output)
