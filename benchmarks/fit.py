"""Our engines against the plain programs that the tests use as oracles, and our scoring against ArviZ's."""

from functools import partial

import numpy as np
from _common import ROOT, cpu_seconds, shared
from _plain import plain_fit

SEED = 1


def _compare(config: str, data_file: str, model: str, oracle: str, warmup: int, draws: int, chains: int) -> None:
    """Both sides get the same data, priors and sampler settings. Compiling is timed on neither."""
    from arviz_stats.base import array_stats

    from latentbold.config.study import load_study
    from latentbold.core.preparation.prepare import prepare
    from latentbold.models.engine.program import compiled, program_source
    from latentbold.models.sampling.fit import fit
    from latentbold.models.spec.bound_model import Candidate, bind
    from latentbold.models.spec.settings import Sampler

    study = load_study([ROOT / "config" / config])
    data = study.data.model_copy(update={"tables": {}})
    trials = prepare(data, {"trials": shared(data_file)}).trials
    bound_model = bind(Candidate(name=model, model=study.models[model], task=study.task, priors=study.priors), trials)
    program = compiled(program_source(bound_model.card))
    print(f"{model} of {config}: {chains} chains of {warmup} warm-up and {draws} kept draws, one at a time", flush=True)

    sampler = Sampler(chains=chains, warmup=warmup, draws=draws, retries=0)
    ours, our_seconds = cpu_seconds(lambda: fit(program, bound_model, sampler, np.random.default_rng(SEED)))
    our_ess = ours.diagnostics["min_ess_bulk"]
    _report("latentbold, with its pilot run and diagnostics", our_ess, our_seconds, ours.draws.stats["n_steps"].mean())

    plain = plain_fit(oracle, trials, ours.draws, chains, warmup, draws)
    # Chains that disagree have almost no joint ESS, which would inflate the ratio without limit.
    joint, apart = (array_stats.ess(x, method="bulk") for x in (plain.values, plain.values[:, :, None]))
    ess = max(joint.min(), apart.sum(axis=1).min())
    _report("plain program, started in our posterior", ess, plain.seconds, plain.steps[:, warmup:].mean())
    print(f"that is the better of its chains' joint ESS, {joint.min():.0f}, and the sum of their separate ones")
    print(f"ratio {(our_ess / our_seconds) / (ess / plain.seconds):.1f}")


def _report(name: str, ess: float, seconds: float, steps: float) -> None:
    print(f"{name}: smallest bulk ESS {ess:.0f} in {seconds:.1f} CPU s, {steps:.0f} steps per draw", flush=True)


def static() -> None:
    """M5 on Feng's data with the paper's settings, against the trial-by-trial program (target 20)."""
    _compare("feng2023.yaml", "data/feng2023/all_data.csv", "M5", "punishment", 2000, 2000, 3)


def learning() -> None:
    """Rescorla-Wagner on Cutler's data, against the trial-by-trial program (target 8)."""
    _compare("cutler2021.yaml", "data/cutler2021/Task_data_trial_by_trial.csv", "one_rate", "learning", 300, 500, 2)


def psis() -> None:
    """The terms of LOO and WAIC for 20 million log-likelihoods, against ArviZ's smoothing."""
    from arviz_stats.base import array_stats
    from scipy.special import log_expit, logsumexp

    from latentbold.models.checks.psis import criteria

    def by_arviz(log_lik: np.ndarray) -> dict[str, np.ndarray]:
        values = log_lik.T.copy()
        log_weights, _ = array_stats.psislw(values)
        lppd = logsumexp(values, axis=1) - np.log(len(log_lik))
        return {"elpd_loo": logsumexp(values + log_weights, axis=1), "elpd_waic": lppd - values.var(axis=1, ddof=1)}

    rng = np.random.default_rng(SEED)
    for draws, choices in ((4000, 5000), (1000, 20_000)):
        log_lik = log_expit(rng.normal(1, 1.5, choices) + rng.normal(0, 0.5, (draws, choices)))
        ours, our_seconds = cpu_seconds(partial(criteria, log_lik))
        theirs, their_seconds = cpu_seconds(partial(by_arviz, log_lik))
        print(f"{draws} draws of {choices} choices: ratio {their_seconds / our_seconds:.1f}")
        for name, terms, seconds in (("latentbold", ours, our_seconds), ("ArviZ", theirs, their_seconds)):
            print(f"  {name}: LOOIC {-2 * terms['elpd_loo'].sum():.2f} in {seconds:.2f} CPU s")


CASES = {"fit": static, "learning": learning, "psis": psis}
