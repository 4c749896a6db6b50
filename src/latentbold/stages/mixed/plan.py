"""The jobs that fit the mixed models."""

from pathlib import Path

from latentbold.core.errors import mistakes_in
from latentbold.core.links import available, with_participants
from latentbold.mixed.outcome import proportion_note
from latentbold.stages.data.plan import DataPlan
from latentbold.stages.drawings import Drawing
from latentbold.stages.mixed import results
from latentbold.stages.mixed.checks import require_independent
from latentbold.stages.mixed.config import Config, MixedModel
from latentbold.stages.mixed.model_data import model_data_of
from latentbold.stages.models.plan import ModelsPlan
from latentbold.stages.plans import JobInputs, JobSettings, Plan, note

DRAWN = ("means", "subjects", "estimates", "slopes", "fit")


class MixedPlan(Plan[Config]):
    tables = results.TABLES

    @property
    def _option_count(self) -> int:
        return len(self.study.task.options or ())

    def check(self) -> None:
        for name, model in self.study.mixed_models.items():
            with mistakes_in(f"mixed_models.{name}"):
                self._require_estimable(name, model)
        require_independent(self.study)
        for model in self.study.mixed_models.values():
            self.plans.of(ModelsPlan).require_columns(model.expressions())

    def _require_estimable(self, name: str, model: MixedModel) -> None:
        """A formula that needs a choice model's columns can be checked only by its job."""
        data = self.plans.of(DataPlan)
        rows = data.table_to_check(model.table)
        if rows is None or data.prepared is None:
            return
        rows = with_participants(rows, data.prepared.participants)
        if available(model.expressions(), rows.columns, self.study.models):
            model_data = model_data_of(model, rows, self._option_count)
            if model_data.is_proportion:
                note(f"mixed_models.{name}: {proportion_note(model_data.formula.outcome_label)}")

    def select_inputs(self, name: str) -> JobInputs:
        model, models = self.study.mixed_models[name], self.plans.of(ModelsPlan)
        texts = model.expressions()
        return {"rows": models.row_tables(model.table, texts), "participants": models.participant_tables(texts)}

    def select_settings(self, name: str) -> JobSettings:
        return self.settings("select_mixed_columns", expressions=self.study.mixed_models[name].expressions())

    def fit_outputs(self) -> dict[str, Path]:
        return {key: table.path(self.results) for key, table in results.MODEL_TABLES.items()}

    def fit_settings(self, name: str) -> JobSettings:
        return self.settings("fit_mixed_model", model=self.study.mixed_models[name], options=self._option_count)

    def targets(self) -> list[Path]:
        tables = results.MODEL_TABLES.values()
        return [table.path(self.results, name=name) for name in self.study.mixed_models for table in tables]

    def drawings(self) -> list[Drawing]:
        drawings = []
        for name in self.study.mixed_models:
            tables = {key: results.MODEL_TABLES[key].at(self.results, name=name) for key in DRAWN}
            drawings.append(Drawing("Behaviour", "mixed", name, tables=tables, main="estimates"))
        return drawings

    def journal(self) -> list[Path]:
        names = self.study.mixed_models
        return self.printed(*(f"mixed_{kind}_{name}" for kind in ("tests", "effects") for name in names))
