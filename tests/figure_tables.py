"""Made-up results for every kind of figure, at any size and with any names."""

from importlib import import_module
from itertools import combinations, product

import nibabel as nib
import numpy as np
import pandas as pd

from latentbold.core.result_tables import conformed, undeclared
from latentbold.core.results import write_result
from latentbold.stages.accuracy import results as accuracy_results
from latentbold.stages.checks import results as checks_results
from latentbold.stages.decoding import results as decoding_results
from latentbold.stages.first_level import results as first_level_results
from latentbold.stages.group import results as group_results
from latentbold.stages.mixed import results as mixed_results
from latentbold.stages.models import results as models_results
from latentbold.stages.planning import results as planning_results
from latentbold.stages.preprocessing import results as preprocessing_results
from latentbold.stages.robustness import results as robustness_results
from latentbold.stages.time_courses import results as time_courses_results
from latentbold.stages.traits import results as traits_results
from latentbold.workflow.report import captions

ODD = ["<b>x</b>", "a_b%", "=1+1", "$x$", "_y"]
FIGURES = {
    kind: getattr(import_module(f"latentbold.stages.{caption.parents[1].name}.figures"), kind)
    for kind, caption in sorted(captions().items())
}
"""The function of each kind of figure. Its caption lies in the same stage."""


def as_written(table, columns):
    """A made-up table with the columns that its stage declares. Those that it lacks are blank, and it may add none."""
    assert not undeclared(table, columns)
    return conformed(table, columns)


def stored_as(**declared):
    """Makes each of a figure's tables, or each in a mapping of them, one that the workflow could have written."""

    def checked(key, argument):
        if isinstance(argument, dict):
            return {name: checked(key, table) for name, table in argument.items()}
        return as_written(argument, declared[key].columns) if isinstance(argument, pd.DataFrame) else argument

    return lambda make: lambda self: {key: checked(key, argument) for key, argument in make(self).items()}


def long_names(count, stem):
    return [f"{stem}_with_a_very_long_name_that_goes_on_WWMM_{index}" for index in range(count)]


def crossed(**columns):
    return pd.DataFrame(product(*columns.values()), columns=list(columns))


def write_maps(folder, peaks, flipped=False):
    """A t map and its clusters: a cube of 12 mm around each (x, y, z, t)."""
    affine = np.array([[4, 0, 0, -80], [0, 4, 0, -112], [0, 0, 4, -72], [0, 0, 0, 1.0]])
    affine[0] *= -1 if flipped else 1
    t, paths = np.zeros((41, 48, 40), np.float32), {}
    for *place, value in peaks:
        middle = nib.affines.apply_affine(np.linalg.inv(affine), place).round().astype(int)
        t[tuple(slice(x - 1, x + 2) for x in middle)] = value
    for name, volume in (("t", t), ("significant", np.float32(t != 0))):
        nib.save(nib.Nifti1Image(volume, affine), paths.setdefault(name, folder / f"{name}.nii.gz"))
    return paths


class Results:
    """Each method is named after a kind of figure, and gives its arguments."""

    def __init__(self, folder, participants, names, levels, groups, models, peaks, scale=1.0):
        self.folder, self.names, self.levels, self.groups, self.models = folder, names, levels, groups, models
        self.subjects, self.peaks, self.scale = [f"{1512100 + i}" for i in range(participants)], peaks, scale
        self.rng = np.random.default_rng(0)

    def filled(self, table, *columns, value=None, interval="ci"):
        table = table.assign(**{name: self.scale * self.rng.normal(size=len(table)) for name in columns})
        if not value:
            return table
        centre = self.scale * self.rng.normal(size=len(table))
        ends = {f"{interval}_low": centre - self.scale, f"{interval}_high": centre + self.scale}
        return table.assign(**{value: centre}, **ends)

    def slots(self):
        return pd.DataFrame(
            [(self.names[0], level) for level in self.levels] + [(name, None) for name in self.names[1:3]],
            columns=["parameter", "level"],
        )

    def estimates(self):
        pairs = [f"{b} - {a}" for a, b in combinations(self.levels[:3], 2)]
        estimates = self.slots().merge(crossed(group=self.groups), how="cross").assign(kind="estimate")
        differences = crossed(parameter=self.names[:1], level=pairs, group=self.groups).assign(kind="difference")
        table = pd.concat([estimates, differences], ignore_index=True).assign(converged=len(self.groups) == 1)
        return self.filled(table, value="mean", interval="hdi")

    def people(self):
        people = pd.DataFrame({"subject": self.subjects, "group": np.resize(self.groups, len(self.subjects))})
        return self.filled(people.merge(self.slots(), how="cross"), "mean").assign(converged=len(self.groups) == 1)

    @stored_as(**mixed_results.MODEL_TABLES)
    def mixed(self):
        continuous, (outcome, x, factor) = len(self.groups) == 1, self.names[:3]
        cells = crossed(level=self.levels, x=["0", "2", "8", "12"] if continuous else self.groups)
        means = self.filled(cells, "observed", value="fitted").assign(predictor=x, continuous=continuous, factor=factor)
        terms = ["(Intercept)", x, *(f"{x}:{factor}[{level}]" for level in self.levels[1:])]
        slopes = crossed(term=[x], level=[f"{factor}[{level}]" for level in self.levels])
        return {
            "means": means,
            "subjects": self.filled(crossed(subject=self.subjects).merge(cells, how="cross"), "observed"),
            "estimates": self.filled(crossed(term=terms), value="estimate").assign(term_significant=True),
            "slopes": self.filled(slopes, value="estimate"),
            "fit": crossed(family=["gaussian"], outcome=[outcome], coding=["treatment"], counts=[False]).assign(
                held="x = 0", at_mean=None, over_levels=None
            ),
        }

    @stored_as(ranking=models_results.RANKING)
    def ranking(self):
        table = crossed(unit=["trial", "subject"], model=self.models)
        gap = np.tile(np.arange(len(self.models)) * 90.0, 2)
        table = table.assign(looic_difference=gap, looic_difference_se=gap / 9, waic=gap + 1700)
        return {
            "ranking": table.assign(converged=gap != 90, winner=gap == 0, reliable=(gap != 90) | (len(self.groups) > 1))
        }

    @stored_as(**models_results.FIT_TABLES)
    def parameters(self):
        return {"subjects": self.people(), "group": self.estimates()}

    @stored_as(summary=checks_results.SUMMARY, points=checks_results.POINTS)
    def validation(self):
        schemes = ["one_step", "replay"]
        labels = {"subject": self.subjects, "trial": range(1, 145), "overall": [1], "replicate": range(200)}
        points = pd.concat(crossed(scheme=schemes, level=[key], label=list(map(str, x))) for key, x in labels.items())
        summary = crossed(scheme=schemes, level=list(labels)[:3], r=[-0.5], bayes_p=[0.4])
        points = self.filled(points, "observed", value="mean", interval="hdi")
        return {"summary": summary.assign(measure=f"mean {self.names[0]}"), "points": points}

    @stored_as(**checks_results.RECOVERY_TABLES)
    def recovery(self):
        slots = self.slots().assign(mean_r=0.9, sd_r=np.nan)
        names = [x.parameter if pd.isna(x.level) else f"{x.parameter}[{x.level}]" for x in slots.itertuples()]
        people = self.people().drop(columns="group")
        simulations = people.merge(crossed(simulation=range(5)), how="cross").assign(converged=True)
        errors = crossed(first=names, second=names)
        return {
            "parameters": slots,
            "differences": slots[:0],
            "simulations": self.filled(simulations, "truth", "mean"),
            "trade_offs": errors.assign(r=self.rng.uniform(-1, 1, len(errors))),
        }

    @stored_as(pooling=checks_results.POOLING)
    def pooling(self):
        table = crossed(pooling=["hierarchical", "individual", "pooled"]).merge(self.slots(), how="cross")
        return {"pooling": table.assign(kind="estimate", rmse=self.scale * (1 + table.index), error_saved=-0.25)}

    @stored_as(confusion=robustness_results.CONFUSION)
    def confusion(self):
        table = crossed(simulated=self.models, fitted=self.models)
        return {"confusion": table.assign(share=self.rng.random(len(table)), inverse=self.rng.random(len(table)))}

    @stored_as(group=robustness_results.GROUP_BY_PRIORS)
    def sensitivity(self):
        return {"group": pd.concat(self.estimates()[:6].assign(priors=x) for x in ("default", "feng2023_wide"))}

    @stored_as(predictions=robustness_results.PRIOR_PREDICTIONS)
    def prior_predictive(self):
        table = crossed(quantity=self.names, priors=["observed", "default", "feng2023_wide"], low=range(20))
        return {"predictions": table.assign(high=table["low"] + 1, share=self.rng.random(len(table)))}

    @stored_as(power=planning_results.POWER, recovery=planning_results.RECOVERY)
    def planning(self):
        sizes = crossed(participants=[5, 20, 500], runs=[2], trials=[40, 80, 160])
        power = self.estimates().tail(2)[["parameter", "level", "group"]].merge(sizes, how="cross")
        power["power"] = self.rng.uniform(0.1, 0.9, len(power))
        return {
            "power": power.assign(low=power["power"] - 0.1, high=power["power"] + 0.1),
            "recovery": self.slots().tail(2).merge(sizes, how="cross").assign(mean_r=0.7),
        }

    @stored_as(grids=accuracy_results.GRID, shown=models_results.SUBJECTS)
    def accuracy(self):
        grid = crossed(alpha=np.linspace(0, 1, 5), tau=np.linspace(0, 10, 5))
        grid = grid.assign(smoothed=0.5 + grid["alpha"] * grid["tau"] / 25, optimum=grid.index == 24)
        people = self.people().replace({"parameter": dict(zip(self.names, ["alpha", "tau"], strict=False))})
        people["mean"] = self.rng.random(len(people)) * np.where(people["parameter"] == "tau", 10, 1)
        return {"grids": dict.fromkeys(self.models[:4], grid), "shown": {self.models[0]: people}}

    @stored_as(curves=accuracy_results.CURVES)
    def learning_curves(self):
        curves = crossed(curve=["value", "weight", "choice"], value=[0.1, 0.3, 0.5, 0.7, 0.9], x=range(9))
        return {"curves": curves.assign(y=curves["value"] ** curves["x"])}

    @stored_as(correlations=traits_results.CORRELATIONS, values=traits_results.VALUES)
    def correlations(self):
        of = [f"winner.{self.names[0]}[{level}]" for level in self.levels]
        table = crossed(variable=of, trait=self.names[1:3], method=["pearson"], n=[len(self.subjects)], r=[-0.3])
        table = table.assign(ci_low=-0.6, ci_high=0.1, p=self.rng.random(len(table)), p_holm=0.01, slope=1, intercept=0)
        table["within_groups"] = len(self.groups) > 1
        return {"correlations": table, "values": self.filled(crossed(subject=self.subjects), *of, *self.names)}

    @stored_as(mediation=traits_results.MEDIATION)
    def mediation(self):
        table = self.filled(crossed(effect=["a", "b", "indirect", "direct", "total"]), value="estimate")
        roles = dict(zip(["predictor", "mediator", "outcome"], self.names, strict=False))
        return {"mediation": table.assign(**roles, samples=5000, n=len(self.subjects))}

    def runs(self):
        runs = crossed(subject=self.subjects, run=["1", "2"])
        return runs.assign(mean_fd=self.rng.random(len(runs)))

    def regressors(self):
        table = crossed(subject=self.subjects, glm=self.models[:2], regressor=self.names)
        return table.assign(vif=np.where(table.index == 1, np.inf, 2.5))

    @stored_as(registration=preprocessing_results.REGISTRATION, runs=preprocessing_results.RUNS)
    def preprocessing(self):
        checks = crossed(subject=self.subjects, step=["T1 to template", "EPI to T1"], measure=["match"], value=[0.8])
        return {"registration": checks, "runs": self.runs().assign(tsnr=80)}

    @stored_as(**first_level_results.SUMMARIES)
    def quality(self):
        runs = self.runs()
        runs["left_out"] = np.where(runs.index == 3, "moved", None)
        return {"runs": runs, "regressors": self.regressors()}

    @stored_as(designs=first_level_results.DESIGN, regressors=first_level_results.REGRESSORS)
    def design(self):
        matrix = self.filled(crossed(run=["1"] * 50 + ["2"] * 50), *self.names, "trans_x")
        designs = {self.models[0]: matrix, self.models[1]: matrix[:0]}
        return {"designs": designs, "regressors": self.regressors(), "subject": self.subjects[0]}

    @stored_as(scores=decoding_results.SCORES, tests=decoding_results.TESTS)
    def decoding(self):
        cells = crossed(region=["brain", self.models[0]], level=self.levels)
        tests = self.filled(cells, "score").assign(se=self.scale, p=0.0004, circular=cells.index == 1)
        scores = self.filled(cells.merge(crossed(subject=self.subjects), how="cross"), "score")
        return {"scores": scores, "tests": tests, "score": "balanced_accuracy"}

    def ppi(self):
        design = self.filled(crossed(run=["1"] * 50), *(f"task {x}" for x in self.names), *self.names, "seed")
        for name, table in (("full", design), ("empty", design[:0])):
            write_result(table, self.folder / f"{name}.tsv")
        empty, full = ({subject: self.folder / f"{name}.tsv"} for subject, name in (("01", "empty"), ("02", "full")))
        return {"designs": {self.models[0]: empty | full, self.models[1]: empty}}

    def means(self, **keys):
        table = self.filled(crossed(**keys, subject=self.subjects), "mean", "covariate")
        if len(self.groups) > 1:
            table["covariate"] = table.index % 2
        return table.assign(fitted=table["covariate"] * 0.3)

    def about(self):
        tested = " minus ".join(self.groups[:2]) if len(self.groups) > 1 else self.names[0]
        summary = crossed(tested=[tested], n=[len(self.subjects)], df=[len(self.subjects) - 2], threshold_t=[3.4])
        summary = summary.assign(cluster_p=0.001, alpha=0.05, method="permutation", permutations=5000, direction="both")
        summary = summary.assign(min_n=summary["n"] - 1, min_df=summary["df"] - 1, mask="maps")
        if len(self.groups) > 1:
            summary = summary.assign(first_group=self.groups[0], second_group=self.groups[1])
        return {"summary": summary, "name": self.models[0], "unit": "Contrast (% signal)"}

    @stored_as(**group_results.TEST_TABLES)
    def group(self):
        clusters = pd.DataFrame(self.peaks, columns=["x", "y", "z", "peak_t"])
        clusters = clusters.assign(cluster=clusters.index + 1, region=self.models[1], label=self.names[0], voxels=27)
        clusters = clusters.assign(significant=True, p_fwe_permutation=0.02)
        tables = {"clusters": clusters, "cluster_means": self.means(cluster=clusters["cluster"])}
        return self.about() | tables | write_maps(self.folder, self.peaks)

    @stored_as(summary=group_results.SUMMARY, means=group_results.REGION_MEANS, tests=group_results.REGIONS)
    def regions(self):
        tests = crossed(region=self.models[:6], t=[-12.34], df=[498], p=[0.002])
        tests = tests.assign(voxels=9 * (tests.index != 1), circular=tests.index == 2)
        return self.about() | {"means": self.means(region=tests["region"]), "tests": tests}

    @stored_as(**time_courses_results.TEST_TABLES)
    def time_course(self):
        verdict = crossed(verdict=["prediction error"], start=[3], end=[7], n=[len(self.subjects)], alpha=[0.05])
        verdict = verdict.assign(p_observed=0.0002, p_expected=0.03, r_observed_error=0.9, r_expected_error=-0.3)
        windows = crossed(start=[2, 3, 4], end=[6, 7, 8], verdict=["inconclusive"])
        trials = self.filled(crossed(subject=np.repeat(self.subjects, 20)), "observed", "expected", "error")
        course = self.filled(crossed(regressor=["observed", "expected"], lag=range(12)), value="mean")
        return {"verdict": verdict.assign(circular=True), "course": course, "windows": windows, "trials": trials}


def few_with_odd_names(folder):
    return Results(folder, 5, ODD, ODD, [None], ODD, [], scale=1e-4)


def many_with_long_names(folder):
    peaks = [(-40, 20, 0, 30), (40, -52, 16, -5), (4, -88, 24, 4), (0, 40, 0, 6), (20, 0, 60, -9)]
    names = [long_names(*x) for x in ((3, "variable"), (3, "level"), (2, "group"), (12, "model"))]
    return Results(folder, 500, *names, peaks, scale=1e4)
