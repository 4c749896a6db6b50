"""Methods: the data, the mixed models and the traits."""

from collections.abc import Iterator

import pandas as pd

from latentbold.config.study import Study
from latentbold.config.traits import Mean
from latentbold.report.data import answers_of, trials_of, unmatched_of
from latentbold.report.journal import coding_note, deciding_note, event, observations
from latentbold.report.section import result
from latentbold.report.wording import counted, joined, sentences


def data(study: Study) -> Iterator[str]:
    if plan := study.simulate:
        design = {
            "punishment": "the third-party punishment task of Feng et al. (2023)",
            "learning": "a probabilistic learning task",
        }
        yield (
            f"All data were simulated with known parameters, and none come from real people. "
            f"Each of {plan.participants} simulated participants did {counted(plan.runs, 'run')} of "
            f"{'a task given as a table of trials' if plan.template else design[plan.design]}."
            + (
                f" Their scans were simulated with planted effects, in voxels of {plan.bold.voxel_size:g} mm."
                if plan.bold
                else ""
            )
        )
    trials = trials_of(study)
    counts = None if trials is None else answers_of(study, trials)
    excluded = study.data.exclude
    unmatched, emptied = [], []
    for (only_in, missing_from), rows in unmatched_of(study).groupby(["only_in", "missing_from"], sort=False):
        if str(missing_from).endswith(".rows"):
            people = f"{counted(len(rows), 'participant')} ({joined(rows['subject'], 50)})"
            emptied.append(f"The selection of rows removed {people} from the {only_in} table.")
        else:
            unmatched.append(f"{len(rows)} of the {only_in} table had no match in the {missing_from} table")
    yield sentences(
        excluded and f"We excluded {counted(len(excluded), 'participant')} from all analyses ({joined(excluded, 50)}).",
        study.data.rows and f"We kept the trials for which {study.data.rows}.",
        *emptied,
        trials is not None
        and f"The data comprise {len(trials)} trials of {counted(trials['subject'].nunique(), 'participant')}"
        + (
            "."
            if counts is None or counts["answered"].sum() == len(trials)
            else f", of which {counts['answered'].sum()} have a response."
        ),
        study.data.derived and f"We derived {joined((f'{k} = {v}' for k, v in study.data.derived.items()), 50)}.",
        unmatched and f"Participants were left out wherever a table that was needed lacked them: {joined(unmatched)}.",
    )


def mixed_models(study: Study) -> Iterator[str]:
    fits = {name: result(study, f"mixed/{name}/fit").iloc[0] for name in study.mixed_models}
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
        model, random = study.mixed_models[name], result(study, f"mixed/{name}/random")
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
            len(result(study, f"mixed/{name}/tests"))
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


def _variable(definition: str | Mean) -> str:
    if isinstance(definition, str):
        return definition
    rows = f" over the rows with {definition.rows}" * bool(definition.rows)
    levels = f" where {definition.by} was {' minus that where it was '.join(definition.difference or ())}"
    return f"the mean of {definition.mean}{rows}{levels * bool(definition.by)}"


def traits(study: Study) -> Iterator[str]:
    if not (given := study.traits) or not given.analysed():
        return
    variables = [f"{name} was {_variable(definition)}" for name, definition in given.variables.items()]
    yield sentences(
        variables and f"For each participant, {'; '.join(variables)}.",
        study.models and "Any model parameters entered as posterior means, without their uncertainty.",
        "Each analysis used its complete cases.",
        any(name.startswith("group of ") for name in result(study, "traits/values"))
        and "Analyses of estimates from a model with groups held those groups constant.",
    )
    if given.correlations:
        table = result(study, "traits/correlations")
        sizes = " to ".join(map(str, sorted({table["n"].min(), table["n"].max()})))
        yield (
            f"We computed {given.correlations.method.capitalize()} correlations of "
            f"{joined(table['variable'].unique(), 60)} with {joined(table['trait'].unique(), 60)} (n = {sizes}). Their "
            f"two-sided p values were corrected for {counted(len(table), 'test')} by the method of Holm (1979)."
        )
    for name, path in given.mediations.items():
        people = result(study, f"traits/mediation/{name}")["n"][0]
        adjusted = f", both adjusted for {joined(path.covariates)}" * bool(path.covariates)
        yield (
            f"We tested whether {path.mediator} mediates the effect of {path.predictor} on {path.outcome} "
            f"(n = {people}) by the product of coefficients from two least-squares regressions{adjusted}, with a 95% "
            f"percentile interval from {path.samples} bootstrap samples of participants (Preacher and Hayes, 2004)."
        )
