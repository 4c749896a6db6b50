# Every figure, drawn from stored results.
for _job in PLAN.figures.jobs:

    rule:
        name:
            f"draw_{_job}"
        input:
            lambda w, _job=_job: PLAN.figures.inputs(_job, report),
        output:
            PLAN.figures.outputs(_job, report),
        params:
            settings=lambda w, _job=_job: PLAN.figures.settings(_job),
        log:
            RESULTS / f"logs/figures/{_job}.log",
        resources:
            **needs(Cost(mb=1000, seconds=60 + PLAN["data"].trial_count * 1e-3)),
        group:
            "figures"
        conda:
            "../envs/imaging.yaml"
        script:
            "../scripts/workflow/draw.py"
