"""CPU time and peak memory of the behavioural rules as a study grows."""

import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd


class Size(NamedTuple):
    design: str
    participants: int
    trials: int

    def __str__(self) -> str:
        return f"{self.design} {self.participants}x{self.trials}"


BASE, GROWN = Size("offers", 27, 80), [Size("offers", 270, 80), Size("offers", 27, 800)]
SIZES = [BASE, *GROWN, Size("offers", 900, 300), Size("learning", 27, 80), Size("learning", 900, 300)]
CHAINS, DRAWS, RECOVERIES, RIVALS = 4, 1000, 50, ["b", "c", "d", "e"]
M5 = {"model": "vicarious", "by": {"eta": "context"}}
PUNISHMENT = {"options": [0, 2, 4, 6], "endowment": 6, "impact": 2}
METHOD = f"""\
In `offers` every trial has its own offer, so no cells merge. No posterior is sampled for these tables: the later rules
get {CHAINS} x {DRAWS} normal draws around the simulated truth, with an SD of 1 / sqrt(trials) on the probit scale.
The ranking gets random scores for four rivals, and the recovery summary {RECOVERIES} copies of one table.
Every figure includes the job's imports."""


def _study(size: Size, folder: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    """The section `simulate`, and the config of a user who brings its tables."""
    simulation: dict[str, Any] = {"participants": size.participants}
    config: dict[str, Any] = {
        "data": {name: f"made/simulated/{name}.tsv" for name in ("trials", "participants")},
        "sampler": {"chains": CHAINS, "draws": DRAWS},
        "recovery": {"simulations": RECOVERIES},
        "winner": "a",
    }
    if size.design == "learning":
        simulation |= {"design": "learning", "runs": 2, "trials": size.trials // 2}
        model: dict[str, Any] = {"model": "rescorla_wagner"}
        task: dict[str, Any] = {"reset": ["run"], "schedule": {"probabilities": ["chance_1", "chance_2"]}}
        formula, mediator = "choice ~ trial + (1 + trial | subject)", "winner.alpha"
    else:
        model, task = M5, PUNISHMENT
        formula, mediator = "choice ~ dictator * context + (1 + dictator:context | subject)", "winner.delta"
        typical = {"delta": {"typical": 1, "sd": 0.2}, "eta": {"typical": 3}, "lambda": {"typical": 1.5}}
        simulation |= {"model": model, "task": task, "population": typical, "runs": 1, "template": "offers.csv"}
        offers = np.random.default_rng(size.trials).uniform(6, 12, size.trials)
        columns = {"dictator": offers, "recipient": 12 - offers, "context": np.resize(["near", "far"], size.trials)}
        pd.DataFrame(columns).to_csv(folder / "offers.csv", index=False)
    traits = {
        "variables": {"mean_choice": {"mean": "choice"}},
        "correlations": {"traits": ["empathy", "dominance"]},
        "mediations": {"m": {"predictor": "empathy", "mediator": mediator, "outcome": "mean_choice"}},
    }
    models = dict.fromkeys(["a", *RIVALS], model)
    return simulation, config | {"task": task, "models": models, "mixed_models": {"m": formula}, "traits": traits}


def _stand_in_for_sampling(size: Size, folder: Path, config: dict[str, Any]) -> None:
    """Write what the rules that sample would."""
    from scipy.special import ndtri

    from latentbold.core.results import read_data, read_result, write_result
    from latentbold.models.checks.recovery import compared
    from latentbold.models.sampling.diagnostics import diagnose
    from latentbold.models.sampling.draws import Draws, flat, write_draws
    from latentbold.models.sampling.estimates import fit_tables
    from latentbold.models.sampling.fit import Fit
    from latentbold.models.spec.bound_model import Candidate, bind

    results, rng = folder / "results", np.random.default_rng(0)
    candidate = Candidate(name="a", model=config["models"]["a"], task=config["task"])
    bound_model = bind(candidate, read_data(results / "data/trials.tsv"))
    parameters = bound_model.parameters
    truth = (
        read_result(folder / "made/simulated/truth/parameters.tsv")["value"]
        .to_numpy()
        .reshape(parameters.n_units, -1)
        .T
    )
    component = rng.normal(0, size.trials**-0.5, (CHAINS, DRAWS, *truth.shape))
    component += np.linalg.solve(parameters.basis, ndtri((truth - parameters.bounds[0]) / parameters.bounds[1]))
    draws = Draws(parameters, component, component.mean(axis=3, keepdims=True), component.std(axis=3), {})
    (results / "fits/a").mkdir(parents=True)
    write_draws(draws, results / "fits/a/posterior.nc", {"model": "a", "problem": ""})
    effort = {"algorithm": "gibbs", "attempts": 1, "thinning": 1, "adapt_delta": np.nan}
    tables = fit_tables(bound_model, draws, diagnose(draws) | effort | {"converged": True})
    for name, table in tables.items():
        write_result(table, results / f"fits/a/{name}.tsv")

    keys = [bound_model.table[["subject", "row"]].assign(unit="trial"), pd.DataFrame({"subject": parameters.subjects})]
    scores = pd.concat(keys).fillna({"unit": "subject"}).assign(p_loo=0.0, pareto_k=0.0)
    for name in RIVALS:
        (results / "fits" / name).mkdir()
        for path in (results / "fits/a").iterdir():
            (results / "fits" / name / path.name).hardlink_to(path)
        elpd = -rng.exponential(size=len(scores))
        write_result(scores.assign(elpd_loo=elpd, elpd_waic=elpd), results / f"fits/{name}/pointwise.tsv")
    refit = compared(flat(draws.values, 2)[0], Fit(draws, {"converged": True}))
    (results / "recovery/batches/parameters").mkdir(parents=True)
    per_job = 1 if len(bound_model.trials) > 5000 else 5  # as the rules batch them
    for first in range(1, RECOVERIES + 1, per_job):
        batch = pd.concat(refit.assign(simulation=first + n) for n in range(per_job))
        write_result(batch, results / f"recovery/batches/parameters/{first}-{first + per_job - 1}.tsv")


def _costs(size: Size) -> pd.DataFrame:
    from _scale import rule_costs, run_workflow

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        simulation, config = _study(size, folder)
        run_workflow(folder, {"simulate": simulation, "results": "made"}, "made/simulated/trials.tsv")
        dry_run = run_workflow(folder, config, "behavior", "--dry-run")
        run_workflow(folder, config, "behavior", "--until", "select_columns", "compile_program")
        _stand_in_for_sampling(size, folder, config)
        run_workflow(folder, config, planted=True)
        table = pd.concat([rule_costs(folder / "made"), rule_costs(folder / "results")]).drop("compile_program")
    if table["jobs"].drop("select_columns").max() > 1 or "fit_model" in table.index:
        raise RuntimeError(f"The workflow did not accept the stand-ins:\n{table}")
    table.loc["dry run", "cpu_seconds"] = dry_run
    print(f"{size}: {table['cpu_seconds'].sum():.0f} CPU s in all", flush=True)
    return table[["cpu_seconds", "peak_mb"]]


def scale_behavior() -> None:
    """Every behavioural rule but the sampling, from 27 x 80 to 900 x 300 (targets: 12x at ten times, 4 GB, 10 s)."""
    print(METHOD, flush=True)
    costs = pd.concat({str(size): _costs(size) for size in SIZES}, axis="columns")
    seconds, peaks = (costs.xs(name, axis="columns", level=1) for name in ("cpu_seconds", "peak_mb"))
    print(f"\nCPU seconds\n{seconds.round(2).to_string()}\n\nPeak MB\n{peaks.dropna().astype(int).to_string()}")
    growth = seconds[list(map(str, GROWN))].div(seconds[str(BASE)], axis="index").max(axis=1)
    print(f"\nworst growth at ten times the input: {growth.max():.1f}, in {growth.idxmax()} (target 12)")
    print(f"largest peak at any size: {peaks.max(axis=None):.0f} MB (target 4096)")
    print(
        f"dry run for {GROWN[0].participants} participants: {seconds.loc['dry run', str(GROWN[0])]:.1f} s (target 10)"
    )


def scale_sampling() -> None:
    """The rules that sample, in full at the paper's size."""
    from _scale import rule_costs, run_workflow

    config: dict[str, Any] = {"seed": 77, "simulate": {"participants": 27}, "task": PUNISHMENT, "models": {"M5": M5}}
    checks = {
        "models": {"M5": M5, "M4": {"model": "vicarious", "by": {"delta": "context"}, "fixed": {"eta": 0}}},
        "recovery": {"simulations": 2, "pooling": 1},
        "model_recovery": {"simulations": 1},
        "sensitivity": {"priors": ["feng2023"]},
        "cross_validation": {"folds": 2},
        "planning": {"participants": [27], "simulations": 2},
    }
    with tempfile.TemporaryDirectory() as name:
        run_workflow(Path(name), config | checks, "behavior")
        print(f"Feng's design, 27x80, with the default sampler\n{rule_costs(Path(name, 'results')).to_string()}\n")


CASES = {"scale-behavior": scale_behavior, "scale-sampling": scale_sampling}
