# The time-course test: is a signal a prediction error, or only the outcome?
from latentbold.core.links import available
from latentbold.stages.time_courses.supplied import supplied_runs

TIME_COURSE_TABLES = ("verdict", "windows", "course", "subjects", "trials")


def check_time_course(test):
    series, trials = table_to_check(test.series), table_to_check(test.table)
    if series is not None:
        available([test.time, test.signal], series.columns, ())
        if trials is not None and available(test.expressions(), trials.columns, study.models):
            supplied_runs(test, series, trials)


# The tests on regions of the scans: their models, their regions, and those whose regions leave each participant out.
SCANNED = {name: test for name, test in study.time_courses_as_run.items() if test.region}
SCANNED_MODELS = {name: test.model(IMAGES.glms[test.glm]) for name, test in SCANNED.items()}
SCANNED_REGIONS = {name: IMAGES.regions[test.region] for name, test in SCANNED.items()}
INDEPENDENT = [name for name, region in SCANNED_REGIONS.items() if region.cluster and SCANNED[name].leave_out]

for _name, _test in study.time_courses_as_run.items():
    with mistakes_in(f"time_courses.{_name}"):
        if _test.series:
            check_time_course(_test)
        elif CHECKING:
            links("trials", _test.expressions())
            check_first_level(IMAGES.model_copy(update={"glms": {_test.glm: SCANNED_MODELS[_name]}, "decoding": {}, "ppi": {}}))
    IMAGING += [RESULTS / f"time_courses/{_name}/{table}.tsv" for table in TIME_COURSE_TABLES]


def time_course_inputs(wildcards):
    test = study.time_courses[wildcards.name]
    if test.series:
        return {"series": row_tables(test.series), "trials": row_tables(test.table, test.expressions())}
    trials = participant_inputs({wildcards.name: SCANNED_MODELS[wildcards.name]})["trials"]
    return {"series": expand(rules.region_series.output, subject=SUBJECTS), "trials": trials}


def time_course_settings(wildcards):
    name, test = wildcards.name, study.time_courses[wildcards.name]
    if test.series:
        return settings("time_course", test=test)
    circular = bool(SCANNED_REGIONS[name].cluster and not test.leave_out)
    models = {name: SCANNED_MODELS[name]}
    return participant_settings("time_course", models, smoothed=False, test=test, subjects=SUBJECTS, circular=circular)


if SCANNED:

    rule region_series:
        """Average one participant's runs in the region of every test."""
        input:
            **participant_inputs({}, SCANNED_REGIONS),
            without=expand(RESULTS / "imaging/group/{name}/without", name=sorted({SCANNED_REGIONS[x].cluster for x in INDEPENDENT})),
        output:
            f"{OF_SUBJECT}series.tsv",
        params:
            settings=participant_settings(
                "region_series", {}, smoothed=False, regions=SCANNED_REGIONS, independent=INDEPENDENT, atlas=IMAGES.atlas
            ),
        log:
            RESULTS / "logs/region_series/{subject}.log",
        resources:
            **reading_scans(),
        conda:
            "../envs/imaging.yaml"
        script:
            "../scripts/region_series.py"


rule test_time_course:
    """Regress a series on the observed and expected values, and give the verdict."""
    input:
        unpack(time_course_inputs),
    output:
        **{table: RESULTS / f"time_courses/{{name}}/{table}.tsv" for table in TIME_COURSE_TABLES},
    params:
        settings=time_course_settings,
    log:
        RESULTS / "logs/time_courses/{name}.log",
    conda:
        "../envs/imaging.yaml"
    script:
        "../scripts/time_course.py"
