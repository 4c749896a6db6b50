# The time-course test: is a signal a prediction error, or only the outcome?
if PLAN["time_courses"].scanned:

    rule region_series:
        """Average one participant's runs in the region of every test."""
        input:
            runs=lambda w: PLAN["first_level"].run_files(w.subject),
            **PLAN["time_courses"].series_inputs(),
        output:
            PLAN["time_courses"].series,
        params:
            settings=PLAN["time_courses"].series_settings(),
        log:
            RESULTS / "logs/region_series/{subject}.log",
        resources:
            **needs(lambda w: PLAN["first_level"].reading_cost(w.subject)),
        conda:
            "../envs/imaging.yaml"
        script:
            "../scripts/time_courses/region_series.py"


rule test_time_course:
    """Regress a series on the observed and expected values, and give the verdict."""
    input:
        unpack(lambda w: PLAN["time_courses"].test_inputs(w.name)),
    output:
        **PLAN["time_courses"].test_outputs(),
    params:
        settings=lambda w: PLAN["time_courses"].test_settings(w.name),
    log:
        RESULTS / "logs/time_courses/{name}.log",
    conda:
        "../envs/imaging.yaml"
    script:
        "../scripts/time_courses/time_course.py"
