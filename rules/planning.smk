# Recovery and power of a study that has no data yet.
from latentbold.simulate.behavior import generator

PLAN = study.planning
if PLAN:
    with mistakes_in("planning"):
        PLANNED = generator(PLAN.at(*PLAN.sizes[0]))[0].card
        PLANNED_PROGRAM = program_of(PLANNED)
        if CHECKING:
            check_syntax(PLANNED)
    BEHAVIOR += [RESULTS / "planning/power.tsv"]
    FITS["planning"] = PLAN.simulations * len(PLAN.sizes)


rule try_studies:
    """Simulate and fit several studies of one size."""
    input:
        program=lambda w: PLANNED_PROGRAM,
        template=lambda w: literal(PLAN.template) if PLAN.template else [],
    output:
        RESULTS / "planning/batches/{size,\\d+x\\d+x\\d+}/{first}-{last}.tsv",
    params:
        settings=lambda w: settings(
            "try_studies",
            simulation=PLAN.at(*map(int, w.size.split("x"))),
            priors=study.priors,
            sampler=study.sampler,
            draws=PLAN.draws,
        )
        | {"simulated": True},
    log:
        RESULTS / "logs/planning/{size}_{first}-{last}.log",
    resources:
        **refitting(10, PLAN, trials=lambda w: math.prod(map(int, w.size.split("x")))),
    conda:
        "../envs/stan.yaml"
    script:
        "../scripts/try_studies.py"


rule summarise_plan:
    """Give recovery and power at each size."""
    input:
        lambda w: [
            path for size in PLAN.sizes for path in batch_files("planning/batches/%dx%dx%d" % size, PLAN.simulations, 10)
        ],
    output:
        power=RESULTS / "planning/power.tsv",
        recovery=RESULTS / "planning/recovery.tsv",
    params:
        settings=settings("summarise_plan") | {"simulated": True},
    log:
        RESULTS / "logs/planning.log",
    localrule: True
    conda:
        "../envs/stan.yaml"
    script:
        "../scripts/summarise_plan.py"
