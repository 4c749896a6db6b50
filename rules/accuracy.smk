# What the parameters of a learner mean in this task.
if study.accuracy:

    rule accuracy_grid:
        """Simulate learners at each learning rate and inverse temperature."""
        input:
            program=PLAN["accuracy"].program(),
            trials=PLAN["accuracy"].trials(),
        output:
            RESULTS / "accuracy/grids/{name}.tsv",
        params:
            settings=lambda w: PLAN["accuracy"].grid_settings(w.name),
        log:
            RESULTS / "logs/accuracy/{name}.log",
        resources:
            **needs(Cost(mb=500, seconds=120)),
        conda:
            "../envs/stan.yaml"
        script:
            "../scripts/accuracy/accuracy_grid.py"

    rule learning_curves:
        """Tabulate what each parameter does on its own."""
        input:
            program=PLAN["accuracy"].program(),
        output:
            RESULTS / "accuracy/curves.tsv",
        params:
            settings=PLAN["accuracy"].settings("learning_curves"),
        log:
            RESULTS / "logs/learning_curves.log",
        localrule: True
        conda:
            "../envs/stan.yaml"
        script:
            "../scripts/accuracy/learning_curves.py"
