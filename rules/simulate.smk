# A simulated study's choices. Its scans are in scans.smk.
if study.simulate:

    rule simulate_behavior:
        """Draw participants from a known population, and let a model choose for them."""
        input:
            **PLAN["simulate"].inputs(),
        output:
            **PLAN["simulate"].outputs(),
        params:
            settings=PLAN["simulate"].simulation_settings(),
        log:
            RESULTS / "logs/simulate_behavior.log",
        conda:
            "../envs/stan.yaml"
        script:
            "../scripts/simulate/simulate_behavior.py"
