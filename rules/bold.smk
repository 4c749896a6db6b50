# The simulated scans.
IMAGING += [RESULTS / "simulated/truth/effects.tsv"]


rule simulate_bold:
    """Give the simulated trials onsets and scans, as a BIDS data set with derivatives."""
    input:
        trials=RESULTS / "simulated/trials.tsv",
        truth=RESULTS / "simulated/truth/parameters.tsv",
        latents=RESULTS / "simulated/truth/latents.tsv",
    output:
        bids=directory(IMAGES.bids),
        effects=RESULTS / "simulated/truth/effects.tsv",
    params:
        settings=settings("simulate_bold", bold=BOLD),
    log:
        RESULTS / "logs/simulate_bold.log",
    script:
        "../scripts/simulate_bold.py"
