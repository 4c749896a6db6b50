# What the parameters of a learner mean in this task.
from latentbold.models.spec.schedule import draw_schedule

LEARNER_PROGRAM = program_of(read_card("rescorla_wagner")) if study.accuracy else []
if study.accuracy:
    BEHAVIOR += expand(RESULTS / "accuracy/grids/{name}.tsv", name=study.accuracy)

for name, grid in study.accuracy.items():
    with mistakes_in(f"accuracy.{name}"):
        if not (grid.schedule or study.task.schedule):
            raise InputError("this needs a `schedule`, here or under `task`.")
        if draw_schedule(grid.schedule or study.task.schedule, 1, 1, np.random.default_rng(0)).shape[2] < 2:
            raise InputError("the schedule needs at least two options.")
        if grid.show and grid.show not in ["winner"] * bool(study.models) + list(study.models):
            raise unknown("model", grid.show, study.models, "show")


def grid_settings(wildcards):
    grid = study.accuracy[wildcards.name]
    grid = grid.model_copy(update={"schedule": grid.schedule or study.task.schedule, "show": None})
    return settings("accuracy_grid", grid=grid, task=study.task)


rule accuracy_grid:
    """Simulate learners at each learning rate and inverse temperature."""
    input:
        program=LEARNER_PROGRAM,
        trials=[RESULTS / "data/trials.tsv"] if any(card.states for card in CARDS.values()) else [],
    output:
        RESULTS / "accuracy/grids/{name}.tsv",
    params:
        settings=grid_settings,
    log:
        RESULTS / "logs/accuracy/{name}.log",
    resources:
        **needs(mb=500, seconds=120),
    conda:
        "../envs/stan.yaml"
    script:
        "../scripts/accuracy_grid.py"


rule learning_curves:
    """Tabulate what each parameter does on its own."""
    input:
        program=LEARNER_PROGRAM,
    output:
        RESULTS / "accuracy/curves.tsv",
    params:
        settings=settings("learning_curves"),
    log:
        RESULTS / "logs/learning_curves.log",
    localrule: True
    conda:
        "../envs/stan.yaml"
    script:
        "../scripts/learning_curves.py"
