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
    resources:
        **needs(mb=1500, seconds=study.simulate.participants * 200 / BOLD.voxel_size**2),
    conda:
        "../envs/imaging.yaml"
    script:
        "../scripts/simulate_bold.py"
