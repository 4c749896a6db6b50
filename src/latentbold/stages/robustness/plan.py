"""The jobs that refit the winner under other priors, recover the true model, and cross-validate."""

from pathlib import Path
from typing import get_args

from latentbold.core.errors import InputError, mistakes_in, unknown
from latentbold.models.spec.settings import Preset
from latentbold.stages.checks.plan import ChecksPlan, batches
from latentbold.stages.drawings import Drawing
from latentbold.stages.models.plan import ModelsPlan
from latentbold.stages.models.results import FIT_TABLES
from latentbold.stages.plans import Cost, JobInputs, JobSettings, Plan
from latentbold.stages.robustness import results
from latentbold.stages.robustness.config import Config, ModelRecovery

CONTESTS_PER_JOB = 2


class RobustnessPlan(Plan[Config]):
    tables = results.TABLES

    @property
    def _models(self) -> ModelsPlan:
        return self.plans.of(ModelsPlan)

    # Other priors.

    @property
    def presets(self) -> list[Preset]:
        """Those to compare with the study's own."""
        assert self.study.sensitivity
        wanted = self.study.sensitivity.priors or get_args(Preset)
        return [preset for preset in dict.fromkeys(wanted) if preset != self.study.priors]

    def _check_sensitivity(self) -> None:
        if not self.presets:
            raise InputError(f"name a preset other than the study's own, {self.study.priors}.")

    def refit_outputs(self) -> dict[str, Path]:
        return {name: table.path(self.results) for name, table in results.REFIT_TABLES.items()}

    def refit_settings(self, preset: Preset) -> JobSettings:
        candidate = self._models.candidate("winner").model_copy(update={"priors": preset})
        return self.settings("fit_under_priors", candidate=candidate, sampler=self.study.sampler)

    def fits_by_preset(self) -> JobInputs:
        """The winner's estimates under the study's own priors, and then under each of the others."""
        winner, inputs = self._models.model_of("winner"), {}
        for name in ("subjects", "group"):
            refitted = [results.REFIT_TABLES[name].path(self.results, preset=preset) for preset in self.presets]
            inputs[name] = [FIT_TABLES[name].path(self.results, model=winner), *refitted]
        return inputs

    def comparison_settings(self) -> JobSettings:
        return self.settings(
            "compare_priors",
            candidate=self._models.candidate("winner"),
            presets=[self.study.priors, *self.presets],
            follows_choice=self.plans.of(ChecksPlan).follows_choice,
        )

    # Model recovery.

    @property
    def _model_recovery(self) -> ModelRecovery:
        assert self.study.model_recovery
        return self.study.model_recovery

    @property
    def rivals(self) -> list[str]:
        return list(dict.fromkeys(self._model_recovery.models or self.study.models))

    def _check_model_recovery(self) -> None:
        for name in self.rivals:
            if name not in self.study.models:
                raise unknown("model", name, self.study.models)
            self.plans.of(ChecksPlan).require_simulable(name)
        outcomes = {self._models.bound_models[name].outcomes for name in self.rivals}
        if len(self.rivals) < 2 or len(outcomes) > 1:
            raise InputError("this needs two models or more, of which all or none learn from outcomes.")

    def rival_inputs(self) -> JobInputs:
        """The files that `load_problems` reads."""
        rivals = [self._models.inputs(name) for name in self.rivals]
        return {
            "programs": [files["program"] for files in rivals],
            "rival_trials": [files["trials"] for files in rivals],
            "rival_participants": [files["participants"] for files in rivals],
        }

    def contest_settings(self) -> JobSettings:
        return self.settings(
            "contest_models",
            candidates=[self._models.candidates[name] for name in self.rivals],
            sampler=self.study.sampler,
            draws=self._model_recovery.draws,
        )

    def contest_cost(self) -> Cost:
        return self._models.refit_cost(CONTESTS_PER_JOB * len(self.study.models), self._model_recovery.draws)

    def contest_files(self) -> list[Path]:
        return [
            results.CONTESTS.path(self.results, model=name, first=first, last=last)
            for name in self.rivals
            for first, last in batches(self._model_recovery.simulations, CONTESTS_PER_JOB)
        ]

    # Cross-validation.

    @property
    def _folds(self) -> int:
        assert self.study.cross_validation
        return self.study.cross_validation.folds

    def _check_cross_validation(self) -> None:
        trials = self._models.data.table_to_check(None)
        if trials is not None and self._folds > (people := trials["subject"].nunique()):
            raise InputError(f"{self._folds} folds are more than the {people} participants.")

    def fold_settings(self, model: str) -> JobSettings:
        candidate = self._models.candidate(model)
        return self.settings("hold_out", candidate=candidate, sampler=self.study.sampler, folds=self._folds)

    def fold_files(self) -> list[Path]:
        folds = range(1, self._folds + 1)
        return [results.FOLD.path(self.results, model=name, fold=fold) for name in self.study.models for fold in folds]

    # The three together.

    def check(self) -> None:
        if self.study.sensitivity:
            with mistakes_in("sensitivity.priors"):
                self._check_sensitivity()
        if self.study.model_recovery:
            with mistakes_in("model_recovery"):
                self._check_model_recovery()
        if self.study.cross_validation:
            with mistakes_in("cross_validation"):
                self._check_cross_validation()

    def fits(self) -> dict[str, int]:
        fits = {}
        if self.study.sensitivity:
            fits["other priors"] = len(self.presets)
        if self.study.model_recovery:
            fits["model recovery"] = self.study.model_recovery.simulations * len(self.rivals) ** 2
        if self.study.cross_validation:
            refitted = [model for model in self.study.models.values() if model.pooling != "individual"]
            fits["cross-validation"] = self._folds * len(refitted)
        return fits

    def targets(self) -> list[Path]:
        sections = {
            results.MOVEMENTS: self.study.sensitivity,
            results.CONFUSION: self.study.model_recovery,
            results.KFOLD: self.study.cross_validation,
        }
        return [table.path(self.results) for table, section in sections.items() if section]

    def drawings(self) -> list[Drawing]:
        drawings = []
        if self.study.model_recovery:
            drawings.append(Drawing("Checks", "confusion", tables={"confusion": results.CONFUSION.at(self.results)}))
        if self.study.sensitivity:
            group, predictions = results.GROUP_BY_PRIORS.at(self.results), results.PRIOR_PREDICTIONS.at(self.results)
            drawings.append(Drawing("Checks", "sensitivity", tables={"group": group}))
            drawings.append(Drawing("Checks", "prior_predictive", tables={"predictions": predictions}))
        return drawings
