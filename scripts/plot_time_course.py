from latentbold.figures.style import message_figure
from latentbold.figures.timecourse import time_course_figure
from latentbold.jobs import Job
from latentbold.results import read_result

with Job(snakemake) as job:  # type: ignore[name-defined]
    tables = [read_result(job.input[name]) for name in ("verdict", "course", "windows", "trials")]
    if "not_tested" in tables[0]:
        job.save(message_figure(f"Not tested: {tables[0]['not_tested'][0]}."), job.output)
    else:
        job.save(time_course_figure(*tables), job.output)
