# The simulated study's choices. Its scans are in bold.smk.
from latentbold.simulate.behavior import generator

with mistakes_in("simulate"):
    GENERATOR = generator(study.simulate)[0].card
    if CHECKING:
        check_syntax(GENERATOR)


rule simulate_behavior:
    """Draw participants from a known population, and let a model choose for them."""
    input:
        program=program_of(GENERATOR),
        template=literal(study.simulate.template) if study.simulate.template else [],
    output:
        trials=SOURCES["trials"],
        participants=SOURCES["participants"],
        parameters=RESULTS / "simulated/truth/parameters.tsv",
        latents=RESULTS / "simulated/truth/latents.tsv",
    params:
        settings=settings("simulate_behavior", simulation=study.simulate.model_copy(update={"bold": None})),
    log:
        RESULTS / "logs/simulate_behavior.log",
    conda:
        "../envs/stan.yaml"
    script:
        "../scripts/simulate_behavior.py"
