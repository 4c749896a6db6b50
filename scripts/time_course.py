from latentbold.config.timecourse import TimeCourse
from latentbold.jobs import Job
from latentbold.links import read_linked
from latentbold.timecourse.supplied import supplied_runs
from latentbold.timecourse.verdict import time_course_test

with Job(snakemake) as job:  # type: ignore[name-defined]
    test = job.get("test", TimeCourse)
    trials = read_linked(job.input.trials, test.expressions())
    runs = supplied_runs(test, read_linked(job.input.series), trials)
    everyone = list(trials["subject"].unique())
    tables = time_course_test(runs, job.rng(), test.window, test.bound, test.alpha, test.permutations, everyone)
    for name, table in tables.items():
        job.write(table, job.output[name])
