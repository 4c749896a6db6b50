"""Methods: the choice models, their estimation and their ranking."""

from collections.abc import Iterator

import pandas as pd

from latentbold.models.sampling.criteria import PUBLISHABLE
from latentbold.models.spec.bound_model import PRIORS, neutral_outcome
from latentbold.models.spec.card import Card, read_card
from latentbold.models.spec.settings import Preset
from latentbold.render.wording import exact, fixed, joined, sentences, symbol
from latentbold.stages.models.config import Config
from latentbold.stages.models.journal import diagnostics
from latentbold.stages.models.results import BOUNDS, POINTWISE, RANKING, winner_in
from latentbold.stages.stage import Paragraphs

UTILITIES = {
    "egocentric": "U(d) = k − α(|m1 − c·d − k| + |m2 − k|)",
    "impartial": "U(d) = k − δ|g − η|",
    "vicarious": "U(d) = k − δ·max(g − η, 0)",
}
RATES = {
    "rescorla_wagner": "the rate is a constant, α",
    "dual_rate": "the rate is α_positive if PE > 0, and otherwise α_negative",
    "hybrid": "the rate is κ·a, where the associability a starts at the parameter attention and then becomes "
    "(1 − ω)·a + ω·|PE| / (best − worst outcome), after Li et al. (2011)",
}
POOLINGS = {"individual": "fitted to each participant alone", "pooled": "fitted with shared parameters"}
GROUPS = {
    "hierarchical": "Each level of {} had its own means.",
    "individual": "Its estimates were averaged within each level of {}.",
    "pooled": "Each level of {} had its own set.",
}
OUTCOMES: dict[float | str, str] = {
    "worst": "the worst outcome",
    "best": "the best outcome",
    "midpoint": "the midpoint of the outcomes",
    "neutral_outcome": "zero if outcomes had both signs and else at their midpoint",
}


def _amount(value: float | str | None, name: str) -> str:
    return exact(value) if isinstance(value, float) else f"the trial's {value or name}"


def _punishment(study: Config, kinds: list[str], options: str) -> str:
    return sentences(
        "In the punishment models (Feng et al., 2023), a dictator keeps m1 and gives a recipient m2. The participant "
        f"holds an endowment e = {_amount(study.task.endowment, 'endowment')} and pays an amount d ({options}) to take "
        f"c·d from the dictator, with c = {_amount(study.task.impact, 'impact')}. This leaves them k = e − d, and "
        "leaves a gap g = m1 − c·d − m2 between the others.",
        f"The utility is {joined(f'{UTILITIES[kind]} in the {kind} model' for kind in kinds)}.",
        "Choice probabilities are the softmax of λ·U.",
    )


def _learning(study: Config, kinds: list[str], coding: pd.Series) -> str:
    task, worst, best = study.task, coding["worst_outcome"], coding["best_outcome"]
    start = neutral_outcome(worst, best)
    return sentences(
        "In the learning models (Rescorla and Wagner, 1972), the value V of the "
        f"{'stimulus shown' if task.response else 'chosen option'} moves by a rate times the prediction error, "
        "PE = outcome − V.",
        *(f"In the {kind} model, {RATES[kind]}." for kind in kinds),
        f"The worst outcome was taken to be {exact(worst)} and the best {exact(best)}. Unless stated otherwise, values "
        f"started at V₀ = {exact(start)}" + (f", afresh for each {' and '.join(task.reset)}." if task.reset else "."),
        f"The response {task.response}, standardised over the study, is normal around intercept + slope·(V − V₀)"
        f"{', plus slope_associability·(a − 0.5) in the hybrid model' * ('hybrid' in kinds)}, with the SD noise."
        if task.response
        else "Choice probabilities are the softmax of τ·V over the options on offer.",
        "A trial without a response contributed no likelihood, but its outcome still updated the value."
        if task.response
        else "A missed trial contributed no likelihood and no update.",
    )


def _candidate(study: Config, name: str, card: Card) -> str:
    model, slots = study.models[name], BOUNDS.read(study.results, model=name).drop_duplicates("parameter")
    free = [
        f"{symbol(row.parameter)} in [{exact(row.low)}, {exact(row.high)}]"
        + (f" for each {' and '.join(model.by[row.parameter])}" if row.parameter in model.by else "")
        for row in slots.itertuples()
    ]
    held = {key: value for key, value in (card.fixed | model.fixed).items() if key not in set(slots["parameter"])}
    if card.reference in RATES and held.get("initial") == "neutral_outcome":
        del held["initial"]  # the paragraph on learning gives it
    values = [f"{symbol(key)} fixed at {OUTCOMES.get(value) or exact(float(value))}" for key, value in held.items()]
    kind, resets = f"the {card.reference} model", " and ".join(study.task.reset)
    is_own = card.reference not in UTILITIES | RATES
    if is_own:
        kind = f"the model in {card.files[0].name}" + f" ({card.summary})" * bool(card.summary)
    return sentences(
        f"{name} is {kind}, with {joined(free + values, 60)}.",
        is_own and card.states and study.task.reset and f"Its learning started afresh for each {resets}.",
        model.pooling in POOLINGS and f"It was {POOLINGS[model.pooling]}, under a uniform prior over these ranges.",
        model.groups and GROUPS[model.pooling].format(model.groups),
    )


def models(study: Config) -> Iterator[str]:
    if not study.models:
        return
    cards, fits = {name: read_card(model.model) for name, model in study.models.items()}, diagnostics(study)
    # One candidate of each kind, whose fit says how the data were read.
    examples = {card.reference: fits.loc[name] for name, card in cards.items()}
    if kinds := [kind for kind in UTILITIES if kind in examples]:
        yield _punishment(study, kinds, examples[kinds[0]]["options"])
    if kinds := [kind for kind in RATES if kind in examples]:
        yield _learning(study, kinds, examples[kinds[0]])
    yield sentences(*(_candidate(study, name, card) for name, card in cards.items()))


def priors(preset: Preset) -> str:
    prior = PRIORS[preset]
    family = "Cauchy" if prior.sigma_is_cauchy else "Normal"
    return f"μ ~ Normal(0, {prior.mu_scale:g}) and σ ~ half-{family}(0, {prior.sigma_scale:g})"


def _hierarchy(study: Config) -> str:
    given = [model for model in study.models.values() if model.pooling == "hierarchical"]
    if not given:
        return ""
    levels = (
        "A participant's values of a parameter in different conditions were a shared term plus shifts, each with its "
        "own σ, so that the posterior of their difference is a within-participant comparison."
        if PRIORS[study.priors].coupled
        else "Each condition's value of a parameter had its own μ and σ, independent within participants."
    )
    return sentences(
        "In the hierarchical models, a participant's parameter was lower + (upper − lower)·Φ(x), where Φ is the "
        f"standard normal distribution function and x ~ Normal(μ, σ). The priors were {priors(study.priors)}.",
        any(model.by for model in given) and levels,
        any(model.groups for model in given) and "Groups had their own μ and shared σ.",
        "Group estimates are lower + (upper − lower)·Φ(μ).",
    )


def _samplers(study: Config, fits: pd.DataFrame) -> Iterator[str]:
    """A sentence or two on each algorithm that ran."""
    sampler = study.sampler
    for algorithm, own in fits.groupby("algorithm", sort=False):
        posteriors = "each posterior" if len(own) == len(fits) else joined(own.index)
        if algorithm == "nuts":
            yield (
                f"We sampled {posteriors} with the No-U-Turn sampler (Hoffman and Gelman, 2014) in Stan (Carpenter et "
                f"al., 2017), in {sampler.chains} chains of {sampler.warmup} warm-up iterations and {sampler.draws} "
                f"kept draws, with a target acceptance rate of {sampler.adapt_delta:g}. The chains began at dispersed "
                "points, and moved in an exact reparameterisation of the posterior."
            )
        else:
            at_least = "at least " if (own["draws"] > sampler.draws).any() else ""
            thinnings = joined(f"{thinning:.0f} ({name})" for name, thinning in own["thinning"].items())
            yield (
                f"We sampled {posteriors} by Metropolis-within-Gibbs (Tierney, 1994), written in Stan (Carpenter et "
                "al., 2017). Each participant's parameters were updated separately, mostly by independence proposals "
                "from a mixture of t distributions. Any group means and SDs were updated both given the participants "
                f"and jointly with them. Each of {sampler.chains} chains began at dispersed points, and the proposals "
                f"were adapted only during a warm-up of at least {sampler.warmup} iterations. We then kept "
                f"{at_least}{sampler.draws} draws per chain, one in every {thinnings} iterations."
            )


def estimation(study: Config) -> Iterator[str]:
    if not study.models:
        return
    fits = diagnostics(study)
    yield _hierarchy(study)
    good = fits[fits["converged"]]
    no_divergence = "no divergent transition, " if (fits["algorithm"] == "nuts").any() else ""
    retried = []
    for row in fits[fits["attempts"] > 1].itertuples():
        rate = f" and a target acceptance rate of {row.adapt_delta:.4g}" if row.algorithm == "nuts" else ""
        retried.append(
            f"{row.Index} failed these criteria at first; the fit reported is attempt {row.attempts}, with {row.draws} "
            f"kept draws per chain{rate}."
        )
    yield sentences(
        *_samplers(study, fits),
        f"A fit counted as converged if it had {no_divergence}R-hat ≤ {PUBLISHABLE.max_rhat:g}, and bulk and "
        f"tail effective sample sizes of at least {PUBLISHABLE.min_ess_bulk:g} for all participant and group "
        "parameters (Vehtari et al., 2021).",
        *retried,
        *(f"{row.Index} did not converge ({row.problem})." for row in fits[~fits["converged"]].itertuples()),
        f"In the converged fits, the largest R-hat was {good['max_rhat'].max():.3f} and the smallest effective sample "
        f"size {good[['min_ess_bulk', 'min_ess_tail']].min(axis=None):.0f}.",
        "We report posterior means with 95% highest-density intervals (HDIs).",
    )


def comparison(study: Config) -> Iterator[str]:
    if not study.models:
        return
    winner, fits = winner_in(study.results), diagnostics(study)
    ranking = RANKING.read(study.results).query("unit == 'trial'").set_index("model")
    scored = pd.read_csv(POINTWISE.path(study.results, model=winner), sep="\t", nrows=1)["draws"][0]
    looic, place = fixed(ranking["looic"][winner], 1), ranking.index.get_loc(winner) + 1
    chosen = f"{winner} had the lowest LOOIC ({looic}) and was carried forward as the winner."
    if study.winner:
        chosen = (
            f"{winner} was carried forward because the configuration names it. By LOOIC ({looic}) it ranked {place} "
            f"of {len(ranking)}."
        )
    yield sentences(
        "We computed the leave-one-out information criterion (LOOIC) by Pareto-smoothed importance sampling (Vehtari "
        "et al., 2017) and the widely applicable information criterion (WAIC; Watanabe, 2010), with single trials as "
        "the unit"
        + (f", on {scored} evenly spaced draws." if scored < fits["chains"][winner] * fits["draws"][winner] else "."),
        fits["learns"].any()
        and "In a learning model, the left-out trial's choice and outcome still shaped later values.",
        len(fits) > 1 and chosen,
        f"Under {winner}, {ranking['bad_k'][winner] or 'none'} of the {ranking['observations'][winner]} trials had a "
        "Pareto k above 0.7.",
    )


def paragraphs(study: Config) -> Paragraphs:
    return {
        "Computational models": models(study),
        "Estimation": estimation(study),
        "Model comparison": comparison(study),
    }
