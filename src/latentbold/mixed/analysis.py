"""Fit a model with and without each term, and lay the results out as tables."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from scipy import special

from latentbold.mixed.few_groups import SmallGroup, small_groups, t_reference
from latentbold.mixed.fitting.linear import LinearModel
from latentbold.mixed.fitting.logistic import LogisticModel
from latentbold.mixed.fitting.optimum import Estimates
from latentbold.mixed.formula import term_label
from latentbold.mixed.marginal import Effects
from latentbold.mixed.matrix import is_factor
from latentbold.mixed.model_data import ModelData
from latentbold.mixed.options import SAMPLES, Test
from latentbold.mixed.terms import Model, Progress, deciding_test, fit_with_and_without, term_tests

MAX_POINTS = 12


def analyse(
    data: ModelData,
    progress: Progress = iter,
    test: Test = "auto",
    samples: int = SAMPLES,
    rng: np.random.Generator | int = 0,
) -> dict[str, pd.DataFrame]:
    """The tables `tests`, `estimates`, `slopes`, `random`, `means`, `subjects` and `fit`."""
    effects, method, few = Effects(data), deciding_test(data, test), small_groups(data)
    model: Model
    if data.success is None:
        model = LinearModel(effects.columns, data.outcome, data.blocks)
    else:
        model = LogisticModel(effects.columns, data.outcome, data.blocks, data.trials)
    fits = fit_with_and_without(model, data.fixed.terms, progress)
    estimates = model.estimates(fits.full)
    generator = np.random.default_rng(rng)
    tests = term_tests(model, fits, estimates, effects.hypotheses(), method, samples, generator, progress)

    wald = partial(_wald, estimates, few if method == "bootstrap" else [])
    slopes = list(effects.slopes())
    slope_contrasts = np.reshape([row[2] for row in slopes], (-1, len(estimates.beta)))
    fit = _description(data) | {
        "loglik": model.log_constant - fits.full.deviance / 2,
        "singular": model.structure.is_singular(estimates.theta),
        "test": method,
        "few_groups": ", ".join(f"{group.levels} levels of {group.name}" for group in few) or None,
        "omitted_interactions": " + ".join(term for group in few for term in group.omitted) or None,
    }
    return {
        "tests": tests,
        "estimates": _coefficients(data, wald(np.eye(len(estimates.beta))), tests),
        "slopes": _labelled(wald(slope_contrasts), term=[row[0] for row in slopes], level=[row[1] for row in slopes]),
        "random": _random_effects(data, model, estimates),
        **_means(data, effects, wald),
        "fit": pd.DataFrame([fit]),
    }


def _description(data: ModelData) -> dict[str, object]:
    """What was fitted, for the report to state."""
    formula, frame = data.formula, data.frame
    levels = {str(v): frame[str(v)].cat.categories for v in formula.predictors if is_factor(frame[str(v)])}
    numbers = [str(variable) for variable in formula.predictors if str(variable) not in levels]
    scaled = [str(variable) for variable in formula.predictors if variable.function == "scale"]
    # Where the predictors of interactions stand when a lower-order term is tested.
    over_levels, at_mean, held = [], [], []
    for name in formula.interacting:
        if name not in levels and (name in data.averaged or name in data.centres or name in scaled):
            at_mean.append(name)
        elif name in levels and (name in data.averaged or data.coding == "sum"):
            over_levels.append(name)
        else:
            held.append(f"{name} = {levels[name][0] if name in levels else 0}")
    lists = {
        "factors": [f"{name} ({', '.join(own)})" for name, own in levels.items()],
        "numbers": numbers,
        "standardised": scaled,
        "over_levels": over_levels,
        "at_mean": at_mean,
        "held": held,
        "left_out": data.left_out,
    }
    return {
        "family": "gaussian" if data.success is None else "binomial",
        "outcome": formula.outcome_label,
        "success": data.success,
        "counts": formula.failures is not None,
        "proportion": data.is_proportion,
        "coding": "simple" if data.coding == "treatment" and over_levels else data.coding,
        "centred": bool(data.centres),
        **{key: ", ".join(names) or None for key, names in lists.items()},
        "rows": len(data.outcome),
        "trials": int(data.trials.sum()),
        "incomplete": data.incomplete,
    }


def _labelled(table: pd.DataFrame, **labels: object) -> pd.DataFrame:
    return pd.concat([pd.DataFrame(labels), table], axis=1)


def _wald(estimates: Estimates, few: list[SmallGroup], contrasts: np.ndarray) -> pd.DataFrame:
    value = contrasts @ estimates.beta
    se = np.sqrt(((contrasts @ estimates.covariance) * contrasts).sum(axis=1))
    with np.errstate(invalid="ignore"):  # A model without an intercept has a mean of exactly zero somewhere.
        df, widening = t_reference(few, contrasts) if few else (estimates.degrees_of_freedom(contrasts), 1.0)
        statistic = value / (widening * se)
    margin = special.stdtrit(df, 0.975) * widening * se
    columns = {"estimate": value, "se": se, "ci_low": value - margin, "ci_high": value + margin}
    return pd.DataFrame(columns | {"statistic": statistic, "df": df, "p": 2 * special.stdtr(df, -np.abs(statistic))})


def _coefficients(data: ModelData, wald: pd.DataFrame, tests: pd.DataFrame) -> pd.DataFrame:
    """A coefficient that is a whole term takes that term's p, so that no effect has two."""
    owners = list(map(term_label, data.fixed.terms))
    of_term = tests.set_index("term").reindex(owners).reset_index(drop=True)
    decided = {
        "p": wald["p"].mask(of_term["df"] == 1, of_term["p"].astype(float)),
        "p_wald": wald["p"],
        "term_significant": of_term["significant"].eq(True),
    }
    return _labelled(wald.assign(**decided), term=data.fixed.names)


def _random_effects(data: ModelData, model: Model, estimates: Estimates) -> pd.DataFrame:
    """Each random effect's SD, and its correlation with the earlier ones of its term."""
    rows: list[tuple] = []
    scale = estimates.residual_variance or 1.0
    parts = zip(
        data.formula.random, data.random, data.blocks, model.structure.covariances(estimates.theta), strict=True
    )
    for part, matrix, block, covariance in parts:
        group, sd = (term_label(part.group), block.groups.max() + 1), np.sqrt(covariance.diagonal())
        rows += [(*group, "sd", name, None, s * np.sqrt(scale)) for name, s in zip(matrix.names, sd, strict=True)]
        for i, j in zip(*np.tril_indices(len(sd), -1), strict=True):
            correlation = covariance[i, j] / (sd[i] * sd[j]) if sd[i] * sd[j] else np.nan
            rows.append((*group, "correlation", matrix.names[i], matrix.names[j], correlation))
    if estimates.residual_variance is not None:
        rows.append(("residual", len(data.outcome), "sd", None, None, np.sqrt(scale)))
    return pd.DataFrame(rows, columns=["group", "levels", "statistic", "term", "other_term", "estimate"])


def _means(data: ModelData, effects: Effects, wald: Callable[[np.ndarray], pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """Means along the first predictor, a number if there is one, by the levels of a factor: overall and by person."""
    frame = data.frame
    variables = {str(variable): variable for term in data.formula.fixed for variable in term}
    x = min(variables, key=lambda name: is_factor(frame[name]), default=None)
    by = next((name for name in variables if name != x and is_factor(frame[name])), None)
    points = pd.DataFrame({"x": frame[x] if x else "all", "level": frame[by] if by else "all"}, index=frame.index)
    continuous = bool(x) and not is_factor(points.x)
    if continuous and points.x.nunique() > MAX_POINTS:
        bins = np.ceil(points.x.rank(pct=True) * MAX_POINTS)
        points["x"] = points.x.groupby(bins).transform("mean")
    points = points.assign(total=data.outcome, trials=data.trials, subject=frame.get("subject"))
    means, subjects = _observed(points, ["level", "x"]), _observed(points, ["subject", "level", "x"])

    # Other functions of the same column, such as its square, move along with it.
    relatives = {
        name: frame[name].groupby(points.x).mean()
        for name, variable in variables.items()
        if x and continuous and name != x and not is_factor(frame[name]) and variable.columns == variables[x].columns
    }
    contrasts = []
    for value, level in zip(means.x, means.level, strict=True):
        cell = {name: own for name, own in ((x, value), (by, level)) if name}
        contrasts.append(effects.mean(cell | {name: own[value] for name, own in relatives.items()}))
    fitted = wald(np.array(contrasts))[["estimate", "ci_low", "ci_high"]].rename(columns={"estimate": "fitted"})
    if x in data.centres:
        means["x"] += data.centres[x]
        subjects["x"] += data.centres[x]
    means = means.join(fitted if data.success is None else special.expit(fitted))
    return {"means": means.assign(predictor=x or "", continuous=continuous, factor=by), "subjects": subjects}


def _observed(points: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    sums = points.groupby(keys, observed=True)[["total", "trials"]].sum()
    return (sums["total"] / sums["trials"]).reset_index(name="observed")
