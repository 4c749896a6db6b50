"""The methods text on mixed models."""

from collections.abc import Iterator

import pandas as pd

from latentbold.render.wording import counted, joined, sentences
from latentbold.stages.mixed.config import Config
from latentbold.stages.mixed.journal import coding_note, deciding_note, event, observations
from latentbold.stages.mixed.results import FIT, RANDOM, TESTS
from latentbold.stages.stage import Paragraphs


def mixed_models(study: Config) -> Iterator[str]:
    fits = {name: FIT.read(study.results, name=name).iloc[0] for name in study.mixed_models}
    families = {fit["family"] for fit in fits.values()}
    methods = {fit["test"] for fit in fits.values()}
    if fits:
        yield sentences(
            "Mixed models are given in the notation of lme4 (Bates et al., 2015). Each fixed term was tested with "
            "all other terms, and all random effects, in the model.",
            "gaussian" in families
            and "Estimates of linear models come from restricted maximum likelihood, with the degrees of freedom of "
            "Satterthwaite (1946).",
            "binomial" in families and "Logistic models used Laplace's approximation, with Wald intervals.",
            "bootstrap" in methods
            and "A bootstrap stopped once its p value could no longer fall below .05 (Besag and Clifford, 1991).",
        )
    alike: dict[str, list[str]] = {}
    for name, fit in fits.items():
        model, random = study.mixed_models[name], RANDOM.read(study.results, name=name)
        groups = random[random["group"] != "residual"].drop_duplicates("group")
        sizes = joined(
            f"{row.levels} {'participants' if row.group == 'subject' else f'levels of {row.group}'}"
            for row in groups.itertuples()
        )
        incomplete = counted(fit["incomplete"], "row")
        kind = f"logistic model of {event(fit)}, {model.formula},"
        text = sentences(
            f"The {kind if fit['family'] == 'binomial' else f'linear model {model.formula}'} was fitted to "
            f"{observations(fit)}{f' with {model.rows}' * bool(model.rows)} from {sizes}"
            + (f", after leaving out {incomplete} with a missing value." if fit["incomplete"] else "."),
            pd.notna(fit["left_out"]) and f"That left no observation of {fit['left_out']}.",
            fit["singular"] and "Its fit was singular.",
        )
        testing = sentences(
            len(TESTS.read(study.results, name=name))
            and f"The p values come from {deciding_note(fit, model.samples)}.",
            fit["test"] == "bootstrap"
            and pd.notna(fit["few_groups"])
            and f"With only {fit['few_groups']}, the intervals of effects that vary over those n levels use the t "
            "distribution, and standard errors widened by √(n/df).",
            coding_note(fit),
        )
        alike.setdefault(testing, []).append(text)
    for testing, texts in alike.items():
        yield sentences(*texts, testing)


def paragraphs(study: Config) -> Paragraphs:
    return {"Mixed models": mixed_models(study)}
