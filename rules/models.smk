# Choice models: compile, fit, score, rank, and hand the estimates on.
from latentbold.models.spec.card import BUILT_IN, read_card
from latentbold.models.sampling.criteria import refit_sampler
from latentbold.models.engine.identity import program_name
from latentbold.models.spec.problem import Candidate, bind, require_room
from latentbold.models.engine.program import check_syntax, family_cards

CANDIDATES = {name: Candidate(name=name, model=x, task=study.task, priors=study.priors) for name, x in study.models.items()}
PROBLEMS, PROGRAMS = {}, {}


def program_of(card):
    """The compiled program that runs this model."""
    name = program_name(card)
    PROGRAMS[name] = card
    return RESULTS / f"stan/{name}"


with plain_errors():
    if CANDIDATES and "trials" not in DATA:
        raise InputError("`models` need trials. Name their file under data.trials.")
    CARDS = {name: read_card(model.model) for name, model in study.models.items()}
    MODEL_PROGRAMS = {name: program_of(card) for name, card in CARDS.items()}
    if CHECKING:
        for card in PROGRAMS.values():
            check_syntax(card)
        PROBLEMS = {name: bind(x, TABLES.trials, TABLES.participants) for name, x in CANDIDATES.items()}
        for problem in PROBLEMS.values():
            require_room(problem, study.sampler)

FIT_TABLES = ("subjects", "group", "bounds", "diagnostics")
# Small fits share the cores best as whole jobs; large ones run their chains side by side.
LARGE = TRIALS > 5000
FIT_THREADS = study.sampler.chains if LARGE else 1
POSSIBLE_WINNERS = [study.winner] if study.winner else list(study.models)
for name, problem in PROBLEMS.items():
    for alias in [name] + ["winner"] * (name in POSSIBLE_WINNERS):
        LINKED += [f"{alias}.{x}" for x in (*problem.card.latents, *(slot.name for slot in problem.layout.slots))]
if study.models:
    BEHAVIOR += [RESULTS / "comparison/ranking.tsv", *expand(RESULTS / "fits/{m}/{t}.tsv", m=study.models, t=FIT_TABLES)]
    BEHAVIOR += [RESULTS / f"links/winner/{name}.tsv" for name in ("trials", "participants")]


def fitting(fits, sampler=study.sampler, threads=1, trials=lambda wildcards: TRIALS):
    """The resources of a job that makes this many fits. docs/scaling-behavior.md has the measurements."""
    iterations = sampler.chains * (sampler.warmup + sampler.draws)
    unknowns = max((len(x.layout.slots) * len(x.layout.subjects) for x in PROBLEMS.values()), default=0)
    return needs(
        mb=lambda w: unknowns * sampler.chains * sampler.draws * 5e-5 + trials(w) * threads * 1e-3,
        seconds=lambda w: fits * trials(w) * iterations * 1e-5 / threads,
    )


def refitting(fits, section, **options):
    """The same for the short fits of a section's simulated studies."""
    return fitting(fits, refit_sampler(study.sampler, section.draws), **options) if section else {}


def evaluating():
    """The resources of a job that passes over the trials."""
    return needs(mb=TRIALS * 5e-3, seconds=TRIALS * 2e-3)


def model_of(name):
    """The model that a name stands for. Only when the winner itself changes does what uses it run again."""
    if name != "winner":
        return name
    if len(POSSIBLE_WINNERS) == 1:
        return POSSIBLE_WINNERS[0]
    return Path(checkpoints.rank_models.get().output.winner).read_text().strip()


def model_inputs(name, fitted=True):
    """The files that `latentbold.stages.models.job_inputs` reads."""
    model = model_of(name)
    return {
        "program": MODEL_PROGRAMS[model],
        "trials": RESULTS / f"data/models/{model}/trials.tsv",
        "participants": RESULTS / f"data/models/{model}/participants.tsv",
    } | ({"posterior": RESULTS / f"fits/{model}/posterior.nc"} if fitted else {})


def model_settings(script, name, **values):
    return settings(script, candidate=CANDIDATES[model_of(name)], **values)


def compile_settings(wildcards):
    card = family_cards(PROGRAMS[wildcards.name])[0]
    # A program runs only beside the CmdStan that it was linked with.
    return settings("compile_program", model=card.reference, linked_with=toolchain.place_key(USES_CONDA)) | {"seed": 0}


rule select_columns:
    """Cut the tables down to what a model reads, so that a change in any other column refits nothing."""
    input:
        trials=RESULTS / "data/trials.tsv",
        participants=RESULTS / "data/participants.tsv",
    output:
        trials=RESULTS / "data/models/{model}/trials.tsv",
        participants=RESULTS / "data/models/{model}/participants.tsv",
        sidecars=[RESULTS / f"data/models/{{model}}/{name}.json" for name in ("trials", "participants")],
    params:
        settings=lambda w: model_settings("select_columns", w.model, program=MODEL_PROGRAMS[w.model].name),
    priority: 5
    log:
        RESULTS / "logs/select_columns/{model}.log",
    localrule: True
    conda:
        "../envs/tables.yaml"
    script:
        "../scripts/select_columns.py"


rule compile_program:
    """Compile the Stan program of a family of models."""
    input:
        lambda w: [literal(file) for file in PROGRAMS[w.name].files if file.parent != BUILT_IN],
    output:
        RESULTS / "stan/{name}",
    params:
        settings=compile_settings,
    priority: 10
    log:
        RESULTS / "logs/compile/{name}.log",
    resources:
        **needs(mb=2000, seconds=90),
    conda:
        "../envs/stan.yaml"
    script:
        "../scripts/compile_program.py"


rule fit_model:
    """Sample one model's posterior."""
    input:
        unpack(lambda w: model_inputs(w.model, fitted=False)),
    output:
        posterior=RESULTS / "fits/{model}/posterior.nc",
        **{name: RESULTS / f"fits/{{model}}/{name}.tsv" for name in FIT_TABLES},
    params:
        settings=lambda w: model_settings("fit_model", w.model, sampler=study.sampler),
    threads: FIT_THREADS
    priority: 5
    log:
        RESULTS / "logs/fit/{model}.log",
    resources:
        **fitting(1, threads=FIT_THREADS),
    conda:
        "../envs/stan.yaml"
    script:
        "../scripts/fit_model.py"


rule score_model:
    """Compute a model's LOO and WAIC terms."""
    input:
        unpack(lambda w: model_inputs(w.model)),
    output:
        RESULTS / "fits/{model}/pointwise.tsv",
    params:
        settings=lambda w: model_settings("score_model", w.model),
    priority: 5
    log:
        RESULTS / "logs/score/{model}.log",
    resources:
        **evaluating(),
    group:
        "evaluate"
    conda:
        "../envs/stan.yaml"
    script:
        "../scripts/score_model.py"


checkpoint rank_models:
    """Rank the models and name the winner."""
    input:
        pointwise=expand(RESULTS / "fits/{model}/pointwise.tsv", model=study.models),
        diagnostics=expand(RESULTS / "fits/{model}/diagnostics.tsv", model=study.models),
    output:
        ranking=RESULTS / "comparison/ranking.tsv",
        winner=RESULTS / "comparison/selected.txt",
    params:
        settings=settings("rank_models", models=list(study.models), pinned=study.winner),
    priority: 5
    log:
        RESULTS / "logs/rank_models.log",
    localrule: True
    conda:
        "../envs/stan.yaml"
    script:
        "../scripts/rank_models.py"


rule link_model:
    """Give other analyses a model's latents by trial and its parameters by participant."""
    input:
        unpack(lambda w: model_inputs(w.model)),
    output:
        trials=RESULTS / "links/{model}/trials.tsv",
        participants=RESULTS / "links/{model}/participants.tsv",
        draws=RESULTS / "links/{model}/draws.tsv",
    params:
        settings=lambda w: model_settings("link_model", w.model),
    priority: 5
    log:
        RESULTS / "logs/link/{model}.log",
    resources:
        **evaluating(),
    conda:
        "../envs/stan.yaml"
    script:
        "../scripts/link_model.py"
