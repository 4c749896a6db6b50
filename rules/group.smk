# Tests across participants, on the workflow's maps or anyone's.
if PLAN["group"].imaging.groups:

    rule group_test:
        """Test one effect in every voxel, and correct its clusters."""
        input:
            unpack(lambda w: PLAN["group"].inputs(w.name)),
        output:
            **PLAN["group"].test_outputs(),
        params:
            settings=lambda w: PLAN["group"].test_settings("group_test", w.name),
        log:
            RESULTS / "logs/group_test/{name}.log",
        resources:
            **needs(lambda w: PLAN["group"].test_cost(w.name)),
        conda:
            "../envs/imaging.yaml"
        script:
            "../scripts/group/group_test.py"

    rule group_without_each:
        """Repeat a group test without each participant, for regions that must not depend on their data."""
        input:
            unpack(lambda w: PLAN["group"].inputs(w.name)),
        output:
            directory(PLAN["group"].folder() / "without"),
        params:
            settings=lambda w: PLAN["group"].test_settings("group_without_each", w.name),
        log:
            RESULTS / "logs/group_without_each/{name}.log",
        resources:
            **needs(lambda w: PLAN["group"].without_each_cost(w.name)),
        conda:
            "../envs/imaging.yaml"
        script:
            "../scripts/group/group_without_each.py"

    rule region_means:
        """Average each participant's map within each region, and test the means."""
        input:
            unpack(lambda w: PLAN["group"].inputs(w.name)),
            clusters=PLAN["group"].region_clusters(),
        output:
            **PLAN["group"].region_outputs(),
        params:
            settings=lambda w: PLAN["group"].region_settings(w.name),
        log:
            RESULTS / "logs/region_means/{name}.log",
        resources:
            **needs(lambda w: PLAN["group"].cost(w.name, permutations=0)),
        group:
            "regions"
        conda:
            "../envs/imaging.yaml"
        script:
            "../scripts/group/region_means.py"

    rule cluster_tables:
        """Write each test's surviving clusters as a table for a journal."""
        input:
            PLAN["group"].journal_inputs(),
        output:
            PLAN["group"].journal(),
        params:
            settings=PLAN["group"].journal_settings(),
        log:
            RESULTS / "logs/tables/cluster_tables.log",
        conda:
            "../envs/imaging.yaml"
        script:
            "../scripts/group/write_tables.py"
