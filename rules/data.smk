# Users' tables, written once in our own form.


rule gather_events:
    """Stack the events files of imaging.bids into one table of trials."""
    input:
        lambda w: PLAN["data"].events_files(),
    output:
        RESULTS / "data/events.tsv",
    params:
        settings=lambda w: PLAN["data"].events_settings(),
    log:
        RESULTS / "logs/gather_events.log",
    localrule: True
    conda:
        "../envs/tables.yaml"
    script:
        "../scripts/data/gather_events.py"


rule prepare_data:
    """Read, check and join the study's tables."""
    input:
        PLAN["data"].inputs(),
    output:
        tables=PLAN["data"].targets(),
        sidecars=[path.with_suffix(".json") for path in PLAN["data"].targets()],
        unmatched=RESULTS / "data/unmatched.tsv",
    params:
        settings=PLAN["data"].prepare_settings(),
    log:
        RESULTS / "logs/prepare_data.log",
    localrule: True
    conda:
        "../envs/tables.yaml"
    script:
        "../scripts/data/prepare_data.py"
