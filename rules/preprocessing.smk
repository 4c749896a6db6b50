# Raw scans to a derivative in fMRIPrep's layout.
if PLAN["preprocessing"].imaging.preprocessing:

    rule preprocess:
        """Align one participant's scans, check the result, and resample each run once per space."""
        input:
            scans=lambda w: PLAN["preprocessing"].raw_files(w.subject),
        output:
            folder=directory(RESULTS / "preprocessed/sub-{subject}"),
            page=RESULTS / "preprocessed/sub-{subject}.html",
            runs=RESULTS / "preprocessed/quality/sub-{subject}_runs.tsv",
            registration=RESULTS / "preprocessed/quality/sub-{subject}_registration.tsv",
        params:
            settings=lambda w: PLAN["preprocessing"].preprocess_settings(w.subject),
        log:
            RESULTS / "logs/preprocess/{subject}.log",
        resources:
            **needs(lambda w: PLAN["preprocessing"].preprocess_cost(w.subject)),
        conda:
            "../envs/imaging.yaml"
        script:
            "../scripts/preprocessing/preprocess.py"

    rule preprocessing_summary:
        """Gather everyone's checks."""
        input:
            **PLAN["preprocessing"].summary_inputs(),
        output:
            description=RESULTS / "preprocessed/dataset_description.json",
            runs=RESULTS / "preprocessed/runs.tsv",
            registration=RESULTS / "preprocessed/registration.tsv",
            left_out=RESULTS / "preprocessed/left_out.tsv",
        params:
            settings=PLAN["preprocessing"].summary_settings(),
        log:
            RESULTS / "logs/preprocessing_summary.log",
        localrule: True
        conda:
            "../envs/tables.yaml"
        script:
            "../scripts/preprocessing/preprocessing_summary.py"
