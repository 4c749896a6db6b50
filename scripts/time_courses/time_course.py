from latentbold.core.jobs import Job
from latentbold.core.links import read_linked
from latentbold.core.results import read_result
from latentbold.stages.first_level.job_inputs import participants_of
from latentbold.stages.time_courses.results import OWN_SERIES
from latentbold.stages.time_courses.scanned import listed_trials, scanned_runs
from latentbold.stages.time_courses.settings import TimeCourse
from latentbold.stages.time_courses.supplied import supplied_runs, trial_values
from latentbold.timecourse.verdict import time_course_test, untested

with Job(snakemake) as job:  # type: ignore[name-defined]
    test = job.get("test", TimeCourse)
    if test.region:
        participants = participants_of(job, job.get("subjects", list[str]))
        listed, runs = {own.subject: listed_trials(test, own) for own in participants}, []
        for own, path in zip(participants, job.input.series, strict=True):
            series = read_result(path, OWN_SERIES.text)
            runs += scanned_runs(test, own, series[series["test"] == job.wildcards.name])
    else:
        trials = read_linked(job.input.trials, test.expressions())
        runs = supplied_runs(test, read_linked(job.input.series), trials)
        selected = trial_values(test, trials)["subject"].value_counts()
        listed = {subject: selected.get(subject, 0) for subject in trials["subject"].unique()}
    if test.region and len({run.subject for run in runs}) < 2:
        tables = untested(f"fewer than two participants have voxels in {test.region}")
    else:
        tables = time_course_test(runs, job.rng(), test.window, test.bound, test.alpha, test.permutations, [*listed])
        subjects = tables["subjects"]
        subjects["trials_left_out"] = subjects["subject"].map(listed) - subjects["trials"]
    tables["verdict"]["circular"] = job.get("circular", bool)
    for name, table in tables.items():
        job.write(table, job.output[name])
