# The time-course test: is a signal a prediction error, or only the outcome?
from latentbold.quantities import available
from latentbold.timecourse.supplied import supplied_runs

TIME_COURSE_TABLES = ("verdict", "windows", "course", "subjects", "trials")


def check_time_course(test):
    series, trials = table_to_check(test.series), table_to_check(test.table)
    if series is not None:
        available([test.time, test.signal], series.columns, ())
        if trials is not None and available(test.expressions(), trials.columns, study.models):
            supplied_runs(test, series, trials)


for _name, _test in study.time_courses.items():
    with mistakes_in(f"time_courses.{_name}"):
        check_time_course(_test)
    IMAGING += [RESULTS / f"time_courses/{_name}/{table}.tsv" for table in TIME_COURSE_TABLES]
    FIGURES += figure(f"time_course_{_name}")


def time_course_inputs(wildcards):
    test = study.time_courses[wildcards.name]
    return {"series": row_tables(test.series), "trials": row_tables(test.table, test.expressions())}


rule test_time_course:
    """Regress a series on the observed and expected values, and give the verdict."""
    input:
        unpack(time_course_inputs),
    output:
        **{table: RESULTS / f"time_courses/{{name}}/{table}.tsv" for table in TIME_COURSE_TABLES},
    params:
        settings=lambda wildcards: settings("time_course", test=study.time_courses[wildcards.name]),
    log:
        RESULTS / "logs/time_courses/{name}.log",
    script:
        "../scripts/time_course.py"


rule plot_time_course:
    """Draw the effects' time courses, and the verdict by window."""
    input:
        **{table: RESULTS / f"time_courses/{{name}}/{table}.tsv" for table in TIME_COURSE_TABLES},
    output:
        figure("time_course_{name}"),
    params:
        settings=settings("plot_time_course"),
    log:
        RESULTS / "logs/figures/time_course_{name}.log",
    script:
        "../scripts/plot_time_course.py"
