from latentbold.config.timecourse import TimeCourse
from latentbold.imaging.job_inputs import participants_of
from latentbold.jobs import Job
from latentbold.links import read_linked
from latentbold.results import read_result
from latentbold.timecourse.scanned import scanned_runs
from latentbold.timecourse.supplied import supplied_runs
from latentbold.timecourse.verdict import time_course_test, untested

with Job(snakemake) as job:  # type: ignore[name-defined]
    test = job.get("test", TimeCourse)
    if test.region:
        everyone = job.settings["subjects"]
        pairs = zip(
            participants_of(job, everyone), (read_result(path, ("test",)) for path in job.input.series), strict=True
        )
        runs = [
            x for own, series in pairs for x in scanned_runs(test, own, series[series["test"] == job.wildcards.name])
        ]
    else:
        trials = read_linked(job.input.trials, test.expressions())
        runs, everyone = supplied_runs(test, read_linked(job.input.series), trials), list(trials["subject"].unique())
    if test.region and len({run.subject for run in runs}) < 2:
        tables = untested(f"fewer than two participants have voxels in {test.region}")
    else:
        tables = time_course_test(runs, job.rng(), test.window, test.bound, test.alpha, test.permutations, everyone)
    tables["verdict"]["circular"] = job.settings.get("circular", False)
    for name, table in tables.items():
        job.write(table, job.output[name])
