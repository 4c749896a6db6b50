from latentbold.figures.timecourse import time_course_figure
from latentbold.jobs import Job
from latentbold.results import read_result

with Job(snakemake) as job:  # type: ignore[name-defined]
    tables = [read_result(job.input[name]) for name in ("verdict", "course", "windows", "trials")]
    job.save(time_course_figure(*tables), job.output)
