# What reviewers ask next: other priors, model recovery, and exact cross-validation.
from latentbold.models.spec.problem import PRIORS

SENSITIVITY, CONFUSION, FOLDS = study.sensitivity, study.model_recovery, study.cross_validation
if SENSITIVITY:
    PRESETS = [name for name in dict.fromkeys(SENSITIVITY.priors or PRIORS) if name != study.priors]
    with mistakes_in("sensitivity.priors"):
        if not PRESETS:
            raise InputError(f"name a preset other than the study's own, {study.priors}.")
    BEHAVIOR += [RESULTS / "sensitivity/parameters.tsv"]
    FITS["other priors"] = len(PRESETS)
if CONFUSION:
    RIVALS = list(dict.fromkeys(CONFUSION.models or study.models))
    with mistakes_in("model_recovery"):
        for name in RIVALS:
            if name not in study.models:
                raise unknown("model", name, study.models)
            if CHECKING:
                require_simulable(PROBLEMS[name], FOLLOWS_CHOICE, recorded=not study.simulate)
        if len(RIVALS) < 2 or (CHECKING and len({PROBLEMS[name].outcomes for name in RIVALS}) > 1):
            raise InputError("this needs two models or more, of which all or none learn from outcomes.")
    BEHAVIOR += [RESULTS / "recovery/confusion.tsv"]
    FITS["model recovery"] = CONFUSION.simulations * len(RIVALS) ** 2
if FOLDS:
    with mistakes_in("cross_validation"):
        if CHECKING and FOLDS.folds > (count := TABLES.trials["subject"].nunique()):
            raise InputError(f"{FOLDS.folds} folds are more than the {count} participants.")
    BEHAVIOR += [RESULTS / "comparison/kfold.tsv"]
    FITS["cross-validation"] = FOLDS.folds * sum(x.pooling != "individual" for x in study.models.values())


use rule fit_model as fit_under_priors with:
    input:
        unpack(lambda w: model_inputs("winner", fitted=False)),
    output:
        posterior=RESULTS / "sensitivity/{preset}/posterior.nc",
        **{name: RESULTS / f"sensitivity/{{preset}}/{name}.tsv" for name in FIT_TABLES},
    params:
        settings=lambda w: settings(
            "fit_model",
            candidate=CANDIDATES[model_of("winner")].model_copy(update={"priors": w.preset}),
            sampler=study.sampler,
        ),
    priority: 0
    log:
        RESULTS / "logs/sensitivity/{preset}.log",


def fits_by_preset(wildcards):
    folders = [RESULTS / f"fits/{model_of('winner')}", *(RESULTS / f"sensitivity/{name}" for name in PRESETS)]
    return {name: [folder / f"{name}.tsv" for folder in folders] for name in ("subjects", "group")}


rule compare_priors:
    """Show what moves with the priors, and what each predicts."""
    input:
        unpack(lambda w: model_inputs("winner", fitted=False)),
        unpack(fits_by_preset),
    output:
        **{name: RESULTS / f"sensitivity/{name}.tsv" for name in ("parameters", "group", "prior_predictions")},
    params:
        settings=lambda w: model_settings(
            "compare_priors", "winner", presets=[study.priors, *PRESETS], follows_choice=FOLLOWS_CHOICE
        ),
    log:
        RESULTS / "logs/sensitivity.log",
    resources:
        **evaluating(),
    conda:
        "../envs/stan.yaml"
    script:
        "../scripts/compare_priors.py"


rule contest_models:
    """Simulate studies from one model, and fit every model to each."""
    input:
        unpack(lambda w: model_inputs(w.model)),
        programs=lambda w: [model_inputs(name)["program"] for name in RIVALS],
        rival_trials=lambda w: [model_inputs(name)["trials"] for name in RIVALS],
        rival_participants=lambda w: [model_inputs(name)["participants"] for name in RIVALS],
    output:
        RESULTS / "recovery/batches/models/{model}/{first}-{last}.tsv",
    params:
        settings=lambda w: settings(
            "contest_models", candidates=[CANDIDATES[x] for x in RIVALS], sampler=study.sampler, draws=CONFUSION.draws
        ),
    log:
        RESULTS / "logs/recovery/models_{model}_{first}-{last}.log",
    resources:
        **refitting(2 * len(study.models), CONFUSION),
    conda:
        "../envs/stan.yaml"
    script:
        "../scripts/contest_models.py"


rule tabulate_confusion:
    """Count which model won, by the model that made the data."""
    input:
        lambda w: [x for name in RIVALS for x in batch_files(f"recovery/batches/models/{name}", CONFUSION.simulations, 2)],
    output:
        RESULTS / "recovery/confusion.tsv",
    params:
        settings=settings("tabulate_confusion"),
    log:
        RESULTS / "logs/recovery/confusion.log",
    localrule: True
    conda:
        "../envs/stan.yaml"
    script:
        "../scripts/tabulate_confusion.py"


rule hold_out:
    """Refit a model without one fold of participants, and predict them."""
    input:
        unpack(lambda w: model_inputs(w.model)),
    output:
        RESULTS / "comparison/folds/{model}/{fold,\\d+}.tsv",
    params:
        settings=lambda w: model_settings("hold_out", w.model, sampler=study.sampler, folds=FOLDS.folds),
    threads: FIT_THREADS
    log:
        RESULTS / "logs/folds/{model}_{fold}.log",
    resources:
        **fitting(1, threads=FIT_THREADS),
    conda:
        "../envs/stan.yaml"
    script:
        "../scripts/hold_out.py"


rule rank_folds:
    """Rank the models by how they predict new participants."""
    input:
        lambda w: expand(RESULTS / "comparison/folds/{x}/{fold}.tsv", x=study.models, fold=range(1, FOLDS.folds + 1)),
    output:
        RESULTS / "comparison/kfold.tsv",
    params:
        settings=settings("rank_folds"),
    log:
        RESULTS / "logs/rank_folds.log",
    localrule: True
    conda:
        "../envs/stan.yaml"
    script:
        "../scripts/rank_folds.py"
