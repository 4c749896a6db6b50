# What reviewers ask next: other priors, model recovery, and exact cross-validation.
if study.sensitivity:

    rule fit_under_priors:
        """Sample the winner's posterior under another preset of priors."""
        input:
            unpack(lambda w: PLAN["models"].inputs("winner", fitted=False)),
        output:
            posterior=RESULTS / "sensitivity/{preset}/posterior.nc",
            **PLAN["robustness"].refit_outputs(),
        params:
            settings=lambda w: PLAN["robustness"].refit_settings(w.preset),
        threads: PLAN["models"].threads
        log:
            RESULTS / "logs/sensitivity/{preset}.log",
        resources:
            **needs(PLAN["models"].fit_cost()),
        conda:
            "../envs/stan.yaml"
        script:
            "../scripts/robustness/fit_under_priors.py"

    rule compare_priors:
        """Show what moves with the priors, and what each predicts."""
        input:
            unpack(lambda w: PLAN["models"].inputs("winner", fitted=False)),
            unpack(lambda w: PLAN["robustness"].fits_by_preset()),
        output:
            parameters=RESULTS / "sensitivity/parameters.tsv",
            group=RESULTS / "sensitivity/group.tsv",
            prior_predictions=RESULTS / "sensitivity/prior_predictions.tsv",
        params:
            settings=lambda w: PLAN["robustness"].comparison_settings(),
        log:
            RESULTS / "logs/sensitivity.log",
        resources:
            **needs(PLAN["data"].passing_over_trials()),
        conda:
            "../envs/stan.yaml"
        script:
            "../scripts/robustness/compare_priors.py"


if study.model_recovery:

    rule contest_models:
        """Simulate studies from one model, and fit every model to each."""
        input:
            unpack(lambda w: PLAN["models"].inputs(w.model)),
            **PLAN["robustness"].rival_inputs(),
        output:
            RESULTS / "recovery/batches/models/{model}/{first}-{last}.tsv",
        params:
            settings=lambda w: PLAN["robustness"].contest_settings(),
        log:
            RESULTS / "logs/recovery/models_{model}_{first}-{last}.log",
        resources:
            **needs(PLAN["robustness"].contest_cost()),
        conda:
            "../envs/stan.yaml"
        script:
            "../scripts/robustness/contest_models.py"

    rule tabulate_confusion:
        """Count which model won, by the model that made the data."""
        input:
            PLAN["robustness"].contest_files(),
        output:
            RESULTS / "recovery/confusion.tsv",
        params:
            settings=PLAN["robustness"].settings("tabulate_confusion"),
        log:
            RESULTS / "logs/recovery/confusion.log",
        localrule: True
        conda:
            "../envs/stan.yaml"
        script:
            "../scripts/robustness/tabulate_confusion.py"


if study.cross_validation:

    rule hold_out:
        """Refit a model without one fold of participants, and predict them."""
        input:
            unpack(lambda w: PLAN["models"].inputs(w.model)),
        output:
            RESULTS / "comparison/folds/{model}/{fold,\\d+}.tsv",
        params:
            settings=lambda w: PLAN["robustness"].fold_settings(w.model),
        threads: PLAN["models"].threads
        log:
            RESULTS / "logs/folds/{model}_{fold}.log",
        resources:
            **needs(PLAN["models"].fit_cost()),
        conda:
            "../envs/stan.yaml"
        script:
            "../scripts/robustness/hold_out.py"

    rule rank_folds:
        """Rank the models by how they predict new participants."""
        input:
            PLAN["robustness"].fold_files(),
        output:
            RESULTS / "comparison/kfold.tsv",
        params:
            settings=PLAN["robustness"].settings("rank_folds"),
        log:
            RESULTS / "logs/rank_folds.log",
        localrule: True
        conda:
            "../envs/stan.yaml"
        script:
            "../scripts/robustness/rank_folds.py"
