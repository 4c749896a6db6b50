"""The jobs that fit, score and rank the models, and what other stages need to use a model."""

from collections.abc import Callable, Collection, Mapping
from functools import cached_property
from pathlib import Path

from latentbold.core.errors import InputError
from latentbold.core.links import models_named, require_linked
from latentbold.core.result_tables import ResultTable, Stored
from latentbold.models.sampling.criteria import MOST_SLOTS, refit_sampler
from latentbold.models.spec.bound_model import BoundModel, Candidate, bind, require_room
from latentbold.models.spec.card import Card, read_card
from latentbold.models.spec.settings import Sampler
from latentbold.stages.data import results as data_results
from latentbold.stages.data.plan import DataPlan
from latentbold.stages.drawings import Drawing
from latentbold.stages.models import results
from latentbold.stages.models.checks import require_readable
from latentbold.stages.models.config import Config
from latentbold.stages.plans import Cost, JobSettings, Plan
from latentbold.stages.programs.plan import UsesPrograms, program_path

LARGE_TRIALS = 5000
"""Small fits share the cores best as whole jobs. Larger ones run their chains side by side."""


class ModelsPlan(Plan[Config], UsesPrograms):
    tables = results.TABLES

    @property
    def data(self) -> DataPlan:
        return self.plans.of(DataPlan)

    @cached_property
    def candidates(self) -> dict[str, Candidate]:
        task, priors = self.study.task, self.study.priors
        return {name: Candidate(name=name, model=x, task=task, priors=priors) for name, x in self.study.models.items()}

    @cached_property
    def _cards(self) -> dict[str, Card]:
        return {name: read_card(model.model) for name, model in self.study.models.items()}

    def cards(self) -> list[Card]:
        return list(self._cards.values())

    @cached_property
    def _programs(self) -> dict[str, Path]:
        return {name: program_path(self.results, card) for name, card in self._cards.items()}

    @cached_property
    def bound_models(self) -> dict[str, BoundModel]:
        """Each model bound to the trials, for the checks. Empty in a cluster job."""
        tables = self.data.prepared
        if not tables or tables.trials is None:
            return {}
        return {name: bind(x, tables.trials, tables.participants) for name, x in self.candidates.items()}

    def check(self) -> None:
        if self.study.models and "trials" not in self.data.names:
            raise InputError("`models` need trials. Name their file under data.trials.")
        if self.data.prepared and not self.study.simulate:
            require_readable(self.data.prepared, self.study)
        for bound_model in self.bound_models.values():
            require_room(bound_model, self.study.sampler)

    def fits(self) -> dict[str, int]:
        return {"the models": len(self.study.models)} if self.study.models else {}

    # Which model a name stands for, and what a job on it takes.

    def model_of(self, name: str) -> str:
        """Where `winner` is not pinned, this waits for the ranking. So only a rule's functions may ask."""
        if name != "winner":
            return name
        if len(self.study.possible_winners) == 1:
            return self.study.possible_winners[0]
        self.plans.wait_for("rank_models")
        return self.selected.read_text(encoding="utf-8").strip()

    @property
    def selected(self) -> Path:
        return self.results / "comparison/selected.txt"

    def candidate(self, name: str) -> Candidate:
        return self.candidates[self.model_of(name)]

    def inputs(self, name: str, fitted: bool = True) -> dict[str, Path]:
        """The files that `job_inputs.py` reads."""
        model = self.model_of(name)
        inputs = {
            "program": self._programs[model],
            "trials": results.USED_TRIALS.path(self.results, model=model),
            "participants": results.USED_PARTICIPANTS.path(self.results, model=model),
        }
        if fitted:
            inputs["posterior"] = self.results / f"fits/{model}/posterior.nc"
        return inputs

    def table_of(self, name: str, table: ResultTable) -> Callable[[], Stored]:
        """One of a model's tables, for a figure."""
        return lambda: table.at(self.results, model=self.model_of(name))

    def of_every_model(self, table: ResultTable) -> list[Path]:
        return [table.path(self.results, model=name) for name in self.study.models]

    # The models' columns, for other stages' expressions.

    def labels(self) -> list[str]:
        """Every column that the models will offer."""
        offered = []
        for name, bound_model in self.bound_models.items():
            quantities = [*bound_model.card.latents, *(slot.name for slot in bound_model.parameters.slots)]
            aliases = [name, "winner"] if name in self.study.possible_winners else [name]
            offered += [f"{alias}.{quantity}" for alias in aliases for quantity in quantities]
        return offered

    def require_columns(self, texts: Collection[str]) -> None:
        """For a stage's `check`: refuse expressions that use a column which no model will have."""
        require_linked(texts, self.study.models, self.labels())

    def _links(self, table: ResultTable, texts: Collection[str]) -> list[Path]:
        return [table.path(self.results, model=model) for model in models_named(texts, self.study.models)]

    def trial_tables(self, texts: Collection[str] = ()) -> list[Path]:
        """The trials, and the models' columns that these expressions use: the paths for `read_linked`."""
        return [data_results.TRIALS.path(self.results), *self._links(results.LINKED_TRIALS, texts)]

    def participant_tables(self, texts: Collection[str] = ()) -> list[Path]:
        """The same for the participants."""
        return [data_results.PARTICIPANTS.path(self.results), *self._links(results.LINKED_PARTICIPANTS, texts)]

    def row_tables(self, table: str | None, texts: Collection[str] = ()) -> list[Path]:
        """The same for an entry of `data.tables`, or with None for the trials."""
        return [data_results.FURTHER.path(self.results, name=table)] if table else self.trial_tables(texts)

    # What fits cost. docs/scaling-behavior.md has the measurements.

    @property
    def is_large(self) -> bool:
        return self.data.trial_count > LARGE_TRIALS

    @property
    def threads(self) -> int:
        return self.study.sampler.chains if self.is_large else 1

    def _cost(self, fits: int, sampler: Sampler, threads: int, trials: int) -> Cost:
        unknowns = max(
            (len(x.parameters.slots) * len(x.parameters.subjects) for x in self.bound_models.values()), default=0
        )
        iterations = sampler.chains * (sampler.warmup + sampler.draws)
        warm_up_mb, draws_mb = unknowns * 0.3, unknowns * sampler.chains * sampler.draws * 5e-5
        slots = max((len(x.parameters.slots) for x in self.bound_models.values()), default=0)
        seconds_each = 2e-6 if sampler.algorithm == "auto" and slots <= MOST_SLOTS else 1e-5
        return Cost(
            warm_up_mb + draws_mb + trials * threads * 1e-3, fits * trials * iterations * seconds_each / threads
        )

    def fit_cost(self) -> Cost:
        return self._cost(1, self.study.sampler, self.threads, self.data.trial_count)

    def refit_cost(self, fits: int, draws: int, trials: int | None = None) -> Cost:
        """Of a job with this many short fits to simulated studies, by default of this study's size."""
        return self._cost(fits, refit_sampler(self.study.sampler, draws), 1, trials or self.data.trial_count)

    # This stage's own jobs.

    def model_settings(self, script: str, name: str, **values: object) -> JobSettings:
        return self.settings(script, candidate=self.candidate(name), **values)

    def select_settings(self, name: str) -> JobSettings:
        # The program's name changes with the model's file, and so with the columns that it reads.
        return self.model_settings("select_columns", name, program=self._programs[name].name)

    def fit_outputs(self) -> Mapping[str, Path]:
        return {name: table.path(self.results) for name, table in results.FIT_TABLES.items()}

    def rank_inputs(self) -> Mapping[str, list[Path]]:
        return {
            "pointwise": self.of_every_model(results.POINTWISE),
            "diagnostics": self.of_every_model(results.DIAGNOSTICS),
        }

    def targets(self) -> list[Path]:
        """The winner's links exist only if it has converged, so whatever takes these waits for that."""
        if not self.study.models:
            return []
        fitted = [path for table in results.FIT_TABLES.values() for path in self.of_every_model(table)]
        linked = [x.path(self.results, model="winner") for x in (results.LINKED_TRIALS, results.LINKED_PARTICIPANTS)]
        return [results.RANKING.path(self.results), *fitted, *linked]

    def drawings(self) -> list[Drawing]:
        if not self.study.models:
            return []
        estimates = {
            "subjects": self.table_of("winner", results.SUBJECTS),
            "group": self.table_of("winner", results.GROUP),
        }
        return [
            Drawing("Models", "ranking", tables={"ranking": results.RANKING.at(self.results)}, main="ranking"),
            Drawing("Models", "parameters", tables=estimates, main="group"),
        ]

    def journal(self) -> list[Path]:
        return self.printed("models", "convergence", "parameters") if self.study.models else []
