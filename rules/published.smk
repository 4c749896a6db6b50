# This study's values beside a paper's.
if study.published:

    rule compare_published:
        """Set this study's values beside a paper's."""
        input:
            lambda w: PLAN["published"].inputs(),
        output:
            PLAN["published"].journal(),
        params:
            settings=PLAN["published"].settings("compare_published", study=PLAN["published"].config_part("published")),
        # So that a wrong column or row shows as soon as its table exists.
        priority: 10
        log:
            RESULTS / "logs/tables/published.log",
        conda:
            "../envs/tables.yaml"
        script:
            "../scripts/published/compare_published.py"
