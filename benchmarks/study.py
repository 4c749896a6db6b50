"""Feng's whole behavioural analysis through the workflow, against what the plain Stan program would cost."""

import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from _common import ROOT, shared
from _plain import plain_fit

FOLDER = ROOT / "results/benchmark-study"
TARGET = 25
PLAIN_WARMUP, PLAIN_DRAWS = 500, 100


def _agrees(results: Path) -> bool:
    """Print how the results compare with the references."""
    from latentbold.core.results import read_result

    def beside(ours: pd.DataFrame, name: str, keys: list[str]) -> pd.DataFrame:
        return ours.merge(read_result(shared(f"reference/feng2023/{name}.tsv")), on=keys, suffixes=("", "_theirs"))

    ranking = beside(read_result(results / "comparison/ranking.tsv"), "ranking", ["model", "unit"])
    ranking = ranking[ranking["unit"] == "trial"]
    print(
        ranking[["model", "converged", "looic", "looic_theirs", "waic", "waic_theirs"]].round(1).to_string(index=False)
    )
    gap = max((ranking[name] - ranking[f"{name}_theirs"]).abs().max() for name in ("looic", "waic"))
    fits = pd.concat(read_result(results / f"fits/{x}/subjects.tsv").assign(model=x) for x in ranking["model"])
    means = beside(fits, "posterior_means", ["model", "subject", "parameter", "level"])
    r = means.groupby(["model", "parameter", "level"], dropna=False).apply(lambda x: x["mean"].corr(x["mean_theirs"]))
    print(f"participants' means against the reference: lowest r {r['M5'].min():.5f} in M5, {r.min():.5f} in any model")
    recovery = read_result(results / "recovery/parameters.tsv")
    print(f"recovery r {recovery['mean_r'].round(3).tolist()}; {recovery['unconverged'].max()} refits unconverged")
    return bool(ranking["converged"].all() and gap < 5 and r["M5"].min() > 0.999)


def study() -> None:
    """5 fits, ranking, checks and 50 recoveries on Feng's data, against the trial-by-trial program (target 25)."""
    from _scale import rule_costs, run_workflow

    from latentbold.config.study import load_study
    from latentbold.core.preparation.prepare import prepare
    from latentbold.models.checks.recovery import simulate_study
    from latentbold.models.engine.program import compiled, program_source
    from latentbold.models.sampling.criteria import refit_sampler
    from latentbold.models.sampling.draws import flat, read_draws
    from latentbold.models.spec.bound_model import Candidate, bind

    text = (ROOT / "config/feng2023.yaml").read_text(encoding="utf-8").replace("../shared", str(shared("")))
    settings = load_study([ROOT / "config/feng2023.yaml"])
    assert settings.recovery
    data = settings.data.model_copy(update={"tables": {}})
    candidate = Candidate(name="M5", model=settings.models["M5"], task=settings.task, priors=settings.priors)
    bound_model = bind(candidate, prepare(data, {"trials": shared("data/feng2023/all_data.csv")}).trials)
    program = compiled(program_source(bound_model.card))  # compiling is timed on neither side

    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir(parents=True)
    ours, results = run_workflow(FOLDER, yaml.safe_load(text), "behavior"), FOLDER / settings.results
    print(f"{rule_costs(results).to_string()}\nlatentbold: {ours:.0f} CPU s with Snakemake; results in {results}")
    agrees = _agrees(results)

    draws = read_draws(results / "fits/M5/posterior.nc", bound_model.parameters)
    simulated = simulate_study(program, bound_model, flat(draws.values).mean(axis=0), np.random.default_rng(1))
    refit = refit_sampler(settings.sampler, settings.recovery.draws)
    parts = {
        "M5 on the real choices": (bound_model, 1, settings.sampler),
        "recoveries": (simulated, settings.recovery.simulations, refit),
    }
    print(
        f"The baseline is scaled from single chains of {PLAIN_WARMUP} + {PLAIN_DRAWS} iterations, started in our "
        "posterior, to the chains and iterations of our own first attempts. Warm-up iterations are priced like "
        "the cheaper kept ones. M1-M4, the other prior, the ranking, the checks and the mixed models count on our "
        "side only.",
        flush=True,
    )
    baseline = 0.0
    for name, (own, fits, sampler) in parts.items():
        plain = plain_fit(own.table.assign(choice=own.trials.response), draws, 1, PLAIN_WARMUP, PLAIN_DRAWS)
        steps = plain.steps[:, PLAIN_WARMUP:].mean()
        each = plain.seconds / plain.steps.sum() * steps
        baseline += (seconds := each * fits * sampler.chains * (sampler.warmup + sampler.draws))
        print(
            f"plain, {name}: {steps:.0f} steps and {1000 * each:.0f} CPU ms per iteration; "
            f"{fits} x {sampler.chains} x ({sampler.warmup} + {sampler.draws}) iterations make {seconds:.0f} s",
            flush=True,
        )
    print(f"ratio {baseline / ours:.1f} (target {TARGET})")
    sys.exit(not (agrees and baseline / ours >= TARGET))


CASES = {"study": study}
