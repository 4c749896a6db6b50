"""The methods text on predictive checks and parameter recovery."""

from collections.abc import Iterator

from latentbold.models.sampling.criteria import FOR_MEANS, MISSES_P, OVERALL_P, refit_sampler
from latentbold.models.spec.schedule import is_exact
from latentbold.render.wording import counted, joined, level, sentences
from latentbold.stages.checks.config import Config
from latentbold.stages.checks.findings import failed_checks, not_replayed
from latentbold.stages.checks.results import PARAMETERS, POOLING, SUMMARY
from latentbold.stages.stage import Paragraphs

FASTEST = "Metropolis-within-Gibbs (Tierney, 1994), or the No-U-Turn sampler where that did not apply"


def _validation(study: Config) -> str:
    summary, (winner, failed) = SUMMARY.read(study.results), failed_checks(study)
    schemes = {
        "one_step": "one step ahead from each participant's own history",
        "replay": "by full replay of the task on the model's own choices",
    }
    ways = joined(text for scheme, text in schemes.items() if scheme in set(summary["scheme"]))
    schedule = study.task.schedule
    is_redrawn = "replay" in set(summary["scheme"]) and schedule and not is_exact(schedule)
    return sentences(
        f"For posterior predictive checks (Zhang et al., 2020), we simulated the study from {summary['replicates'][0]} "
        f"posterior draws of {winner}{', ' * bool(ways)}{ways}. We compared the observed and predicted "
        f"{summary['measure'][0]} by participant, by trial number and overall. A check failed if more observed values "
        f"lay outside their 95% HDIs than chance allows (binomial p < {level(MISSES_P)}), or if the overall mean lay "
        f"in the outer {OVERALL_P:.1%} of the replicates on either side.",
        is_redrawn and "Replays drew new schedules of the declared kind, not those that the participants met.",
        f"It failed these checks: {joined(failed)}." if failed else "It passed all of them.",
        not_replayed(study)
        and "The model was not run on its own responses, since it reads data that may depend on the real ones.",
    )


def refits(study: Config, draws: int) -> str:
    """How a simulated study was sampled."""
    sampler = refit_sampler(study.sampler, draws)
    return f"{sampler.chains} chains of at least {sampler.warmup} warm-up iterations and {sampler.draws} draws"


def _recovery(study: Config) -> Iterator[str]:
    if given := study.recovery:
        lost = PARAMETERS.read(study.results)["unconverged"][0]
        unpooled = given.pooling and POOLING.read(study.results)["unconverged"][0]
        yield sentences(
            f"For parameter recovery (Wilson and Collins, 2019), we took the winner's posterior means as the truth, "
            f"simulated the same participants and trials {given.simulations} times, refitted each data set in "
            f"{refits(study, given.draws)}, and correlated true with estimated values.",
            lost and f"We left out {counted(lost, 'refit')} that did not converge.",
            given.pooling
            and f"We also compared hierarchical, individual and pooled fits on {counted(given.pooling, 'data set')} "
            "simulated from posterior draws.",
            unpooled and f"Of those, we left out {unpooled} in which a fit did not converge.",
            lenient_convergence(),
        )


def lenient_convergence() -> str:
    """The first paragraph that describes fits to simulated data ends in this."""
    return (
        f"Fits to simulated data used {FASTEST}. "
        f"They counted as converged with R-hat ≤ {FOR_MEANS.max_rhat:g}, a bulk effective sample "
        f"size of at least {FOR_MEANS.min_ess_bulk:g} and at most {FOR_MEANS.divergent_share:.0%} divergent "
        f"transitions."
    )


def paragraphs(study: Config) -> Paragraphs:
    return {"Checks on the models": [_validation(study), *_recovery(study)]} if study.models else {}
