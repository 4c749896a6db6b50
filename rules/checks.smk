# Can the winner be believed? Predictive checks, and recovery from simulated studies.
import numpy as np

from latentbold.models.checks.replay import known_to_follow, require_simulable
from latentbold.models.spec.schedule import chances
from latentbold.stages.models.shrinkage import require_independent

RECOVERY = study.recovery
RECOVERY_TABLES = ("parameters", "differences", "simulations", "trade_offs")
PER_JOB = 1 if LARGE else 5
with plain_errors():
    FOLLOWS_CHOICE = known_to_follow(study.task, study.data.derived)
    if PROBLEMS:
        require_independent(study, TABLES.participants)
for name in POSSIBLE_WINNERS if CHECKING else ():
    with plain_errors():
        chances(PROBLEMS[name], np.random.default_rng(0))
    if RECOVERY:
        with mistakes_in("recovery"):
            require_simulable(PROBLEMS[name], FOLLOWS_CHOICE, recorded=not study.simulate)

if study.models:
    BEHAVIOR += [RESULTS / "validation/summary.tsv"]
if RECOVERY:
    BEHAVIOR += [RESULTS / "recovery/parameters.tsv"]
    FITS["parameter recovery"] = RECOVERY.simulations
if RECOVERY and RECOVERY.pooling:
    BEHAVIOR += [RESULTS / "recovery/pooling.tsv"]
    FITS["comparing poolings"] = 3 * RECOVERY.pooling


def batch_files(folder, count, per_job=PER_JOB):
    """One file per job, named after the simulations in it."""
    return [RESULTS / f"{folder}/{i + 1}-{min(i + per_job, count)}.tsv" for i in range(0, count, per_job)]


wildcard_constraints:
    first=r"\d+",
    last=r"\d+",


rule validate_winner:
    """Replay the task from posterior draws, and compare with the data."""
    input:
        unpack(lambda w: model_inputs("winner")),
    output:
        summary=RESULTS / "validation/summary.tsv",
        points=RESULTS / "validation/points.tsv",
    params:
        settings=lambda w: model_settings(
            "validate_winner", "winner", replicates=study.validation.replicates, follows_choice=FOLLOWS_CHOICE
        ),
    log:
        RESULTS / "logs/validation.log",
    resources:
        **evaluating(),
    conda:
        "../envs/stan.yaml"
    script:
        "../scripts/validate_winner.py"


rule refit_simulations:
    """Simulate the study from the winner and fit it again, several times."""
    input:
        unpack(lambda w: model_inputs("winner")),
    output:
        RESULTS / "recovery/batches/{kind,parameters|pooling}/{first}-{last}.tsv",
    params:
        settings=lambda w: model_settings("refit_simulations", "winner", sampler=study.sampler, draws=RECOVERY.draws),
    log:
        RESULTS / "logs/recovery/{kind}_{first}-{last}.log",
    resources:
        **refitting(3 * PER_JOB, RECOVERY),
    conda:
        "../envs/stan.yaml"
    script:
        "../scripts/refit_simulations.py"


rule summarise_recovery:
    """Correlate truth with estimate."""
    input:
        lambda w: batch_files("recovery/batches/parameters", RECOVERY.simulations),
    output:
        **{name: RESULTS / f"recovery/{name}.tsv" for name in RECOVERY_TABLES},
    params:
        settings=settings("summarise_recovery"),
    log:
        RESULTS / "logs/recovery/summary.log",
    localrule: True
    conda:
        "../envs/stan.yaml"
    script:
        "../scripts/summarise_recovery.py"


rule summarise_pooling:
    """Compare the errors of hierarchical, individual and pooled estimates."""
    input:
        lambda w: batch_files("recovery/batches/pooling", RECOVERY.pooling),
    output:
        RESULTS / "recovery/pooling.tsv",
    params:
        settings=settings("summarise_pooling"),
    log:
        RESULTS / "logs/recovery/pooling.log",
    localrule: True
    conda:
        "../envs/stan.yaml"
    script:
        "../scripts/summarise_pooling.py"
