# One page that states the findings.
if CHECKING and FITS:
    counts = ", ".join(f"{count} for {purpose}" for purpose, count in FITS.items())
    print(f"Stan fits that this config takes, {sum(FITS.values())} in all: {counts}.", file=sys.stderr)


FIGURES += [path for name in DRAWN for path in figure(name)]


rule plot_check:
    """Draw one of the checks on the models."""
    input:
        lambda w: [RESULTS / f"{table}.tsv" for table in DRAWN[w.check]],
    output:
        figure("{check}"),
    wildcard_constraints:
        check="|".join(DRAWN) or "none",
    params:
        settings=settings("plot_check"),
    log:
        RESULTS / "logs/figures/{check}.log",
    script:
        "../scripts/plot_check.py"


rule report:
    """Gather every stage's findings, cautions, figures and tables."""
    input:
        BEHAVIOR + IMAGING + FIGURES,
    output:
        RESULTS / "report.html",
    params:
        settings=settings("write_report", study=study.model_dump(mode="json", exclude_unset=True)),
    log:
        RESULTS / "logs/report.log",
    script:
        "../scripts/write_report.py"
