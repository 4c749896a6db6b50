# Simulated scans, and the atlas.
if study.simulated_bold:

    rule simulate_bold:
        """Give the simulated trials onsets and scans, as a BIDS data set with derivatives."""
        input:
            **PLAN["scans"].simulation_inputs(),
        output:
            bids=directory(PLAN["scans"].bids),
            effects=PLAN["scans"].true_effects,
        params:
            settings=PLAN["scans"].simulation_settings(),
        log:
            RESULTS / "logs/simulate_bold.log",
        resources:
            **needs(PLAN["scans"].simulation_cost()),
        conda:
            "../envs/imaging.yaml"
        script:
            "../scripts/scans/simulate_bold.py"


if PLAN["scans"].imaging.atlas == "aal":

    rule fetch_atlas:
        """Copy AAL from nilearn's data folder."""
        output:
            image=PLAN["scans"].for_jobs.atlas.image,
            labels=PLAN["scans"].for_jobs.atlas.labels,
        params:
            settings=PLAN["scans"].settings("fetch_atlas"),
        log:
            RESULTS / "logs/fetch_atlas.log",
        localrule: True
        conda:
            "../envs/imaging.yaml"
        script:
            "../scripts/scans/fetch_atlas.py"
