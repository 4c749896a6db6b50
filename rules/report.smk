# What made the results, and the page that states them.


rule provenance:
    """Store the versions, config, seeds and input hashes behind the results."""
    input:
        PLAN.targets("behavior", "imaging"),
    output:
        RESULTS / "provenance.json",
    params:
        settings=PLAN.provenance_settings(),
    log:
        RESULTS / "logs/provenance.log",
    conda:
        "../envs/tables.yaml"
    script:
        "../scripts/workflow/write_provenance.py"


rule report:
    """Write the methods text, and gather every stage's findings, cautions, figures and tables."""
    input:
        PLAN.report_inputs(),
        provenance=RESULTS / "provenance.json",
    output:
        page=RESULTS / "report.html",
        methods=RESULTS / "methods.md",
    params:
        settings=PLAN.report_settings(),
    log:
        RESULTS / "logs/report.log",
    conda:
        "../envs/imaging.yaml"
    script:
        "../scripts/workflow/write_report.py"
