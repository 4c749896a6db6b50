# The uncertainty of a model's parameters, carried into the group tests that use them.
if study.uncertainty:
    with mistakes_in("uncertainty"):
        USING = {name: models_named(test.expressions, study.models) for name, test in IMAGES.groups.items()}
        USING = {name: models for name, models in USING.items() if models}
        CARRIED = study.uncertainty.tests or list(USING)
        for name in CARRIED or ["any"]:
            if name not in USING:
                raise unknown("group test with a model's parameter as covariate", name, USING)
    IMAGING += [RESULTS / "uncertainty/clusters.tsv"]

    rule carry_uncertainty:
        """Repeat a group test over posterior draws of its covariates."""
        input:
            unpack(group_inputs),
            draws=lambda w: expand(RESULTS / "links/{model}/draws.tsv", model=USING[w.name]),
            clusters=GROUP / "clusters.tsv",
        output:
            clusters=RESULTS / "uncertainty/tests/{name}/clusters.tsv",
            reliability=RESULTS / "uncertainty/tests/{name}/reliability.tsv",
        params:
            settings=lambda w: group_settings(
                "carry_uncertainty",
                w.name,
                inference=IMAGES.inference_of(w.name).model_copy(update={"permutations": study.uncertainty.permutations}),
                regions=IMAGES.small_volumes,
                draws=study.uncertainty.draws,
            ),
        log:
            RESULTS / "logs/uncertainty/{name}.log",
        resources:
            **testing_maps(lambda n: study.uncertainty.draws * study.uncertainty.permutations),
        conda:
            "../envs/imaging.yaml"
        script:
            "../scripts/carry_uncertainty.py"

    rule gather_uncertainty:
        """Put the tests' tables together."""
        input:
            **{key: expand(path, name=CARRIED) for key, path in rules.carry_uncertainty.output.items()},
        output:
            clusters=RESULTS / "uncertainty/clusters.tsv",
            reliability=RESULTS / "uncertainty/reliability.tsv",
        params:
            settings=settings("gather_tables"),
        log:
            RESULTS / "logs/uncertainty.log",
        localrule: True
        conda:
            "../envs/tables.yaml"
        script:
            "../scripts/gather_tables.py"
