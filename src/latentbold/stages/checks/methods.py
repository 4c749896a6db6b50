"""Methods: predictive checks, recovery, priors, and simulations of the task."""

from collections.abc import Iterator

from latentbold.models.sampling.criteria import FOR_MEANS, MISSES_P, OVERALL_P, refit_sampler
from latentbold.models.spec.schedule import is_exact
from latentbold.models.spec.settings import Schedule
from latentbold.render.section import result
from latentbold.render.wording import counted, exact, joined, level, quantity, sentences
from latentbold.stages.checks.config import Config
from latentbold.stages.checks.findings import failed_checks, not_replayed
from latentbold.stages.models.methods import priors
from latentbold.stages.models.results import winner_in


def _validation(study: Config) -> str:
    summary, (winner, failed) = result(study, "validation/summary"), failed_checks(study)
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


def _refits(study: Config, draws: int) -> str:
    sampler = refit_sampler(study.sampler, draws)
    return f"{sampler.chains} chains of {sampler.warmup} warm-up iterations and at least {sampler.draws} draws"


def _recovery(study: Config) -> Iterator[str]:
    if given := study.recovery:
        lost = result(study, "recovery/parameters")["unconverged"][0]
        unpooled = given.pooling and result(study, "recovery/pooling")["unconverged"][0]
        yield sentences(
            f"For parameter recovery (Wilson and Collins, 2019), we took the winner's posterior means as the truth, "
            f"simulated the same participants and trials {given.simulations} times, refitted each data set in "
            f"{_refits(study, given.draws)}, and correlated true with estimated values.",
            lost and f"We left out {counted(lost, 'refit')} that did not converge.",
            given.pooling
            and f"We also compared hierarchical, individual and pooled fits on {counted(given.pooling, 'data set')} "
            "simulated from posterior draws.",
            unpooled and f"Of those, we left out {unpooled} in which a fit did not converge.",
        )
    if contest := study.model_recovery:
        table = result(study, "recovery/confusion")
        rivals = table["fitted"].unique()
        lost = len(rivals) * contest.simulations - table["wins"].sum()
        yield sentences(
            f"For model recovery (Wilson and Collins, 2019), we simulated "
            f"{counted(contest.simulations, 'study', 'studies')} from posterior draws of each of "
            f"{joined(rivals, 50)}, fitted all of these models to each in {_refits(study, contest.draws)}, and "
            f"counted how often each had the lowest LOOIC.",
            lost and f"We left out {counted(lost, 'study', 'studies')} in which a fit did not converge.",
        )


def _lenient() -> str:
    return (
        f"Fits to simulated data counted as converged with R-hat ≤ {FOR_MEANS.max_rhat:g}, a bulk effective sample "
        f"size of at least {FOR_MEANS.min_ess_bulk:g} and at most {FOR_MEANS.divergent_share:.0%} divergent "
        f"transitions."
    )


def checks(study: Config) -> Iterator[str]:
    if not study.models:
        return
    yield _validation(study)
    if texts := list(_recovery(study)):
        yield sentences(*texts, _lenient())
    # The presets are priors of a hierarchy, and change no other model.
    if study.sensitivity and study.models[winner_in(study.results)].pooling == "hierarchical":
        converged = result(study, "sensitivity/parameters").groupby("priors", sort=False)["converged"].all()
        others = [priors(preset) + " (this fit did not converge)" * (not fine) for preset, fine in converged.items()]
        yield (
            f"To assess sensitivity to the priors, we refitted the winner under {', and under '.join(others)}, and "
            "compared participants' and group estimates with those reported."
        )


def _schedule(schedule: Schedule) -> str:
    chances = joined(x if isinstance(x, str) else exact(x) for x in schedule.probabilities)
    jitter = f" ± {schedule.jitter}" * bool(schedule.jitter)
    return (
        f"reward probabilities of {chances}"
        + f", reversing every {schedule.reverse_every}{jitter} trials" * bool(schedule.reverse_every)
        + f", drifting with an SD of {schedule.drift:g} per trial" * bool(schedule.drift)
    )


def simulations(study: Config) -> Iterator[str]:
    grids = [
        f"{grid.trials} trials with {_schedule(schedule)} (τ from {grid.tau[0]:g} to {grid.tau[1]:g}, "
        f"{grid.steps} × {grid.steps} points)"
        for grid in study.accuracy.values()
        if (schedule := grid.schedule or study.task.schedule)
    ]
    if grids:
        yield (
            "Following Zhang et al. (2020), we simulated Rescorla–Wagner learners over a grid of learning rates α from "
            "0 to 1 and inverse temperatures τ, recorded how often they chose the best option, and took the optimum of "
            f"the smoothed surface. We did so for {'; '.join(grids)}."
        )
    if plan := study.planning:
        power = result(study, "planning/power")
        sizes = result(study, "planning/recovery").drop_duplicates(["participants", "trials"])
        assumed = power[power["assumed"] != 0].drop_duplicates(["parameter", "level", "group"])
        effects = [f"{x.assumed:.3g} in {quantity(x.parameter, x.level, x.group)}" for x in assumed.itertuples()]
        yield sentences(
            f"To estimate power, we simulated {plan.simulations} studies at each size (participants × trials: "
            f"{joined((f'{x.participants} × {x.trials}' for x in sizes.itertuples()), 50)}) and fitted each in "
            f"{_refits(study, plan.draws)}.",
            effects and f"We assumed a difference of {joined(effects, 50)}.",
            "Power was the share of studies in which a difference's 95% HDI excluded zero on the assumed side; a fit "
            "that did not converge detected nothing.",
            not (study.recovery or study.model_recovery) and _lenient(),
        )
