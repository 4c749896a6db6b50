"""The jobs that collect each participant's values, and then correlate them or test a mediation."""

from pathlib import Path

from latentbold.core.errors import InputError, mistakes_in
from latentbold.stages.drawings import Drawing
from latentbold.stages.models.plan import ModelsPlan
from latentbold.stages.models.results import LINKED_PARTICIPANTS
from latentbold.stages.plans import JobInputs, Plan
from latentbold.stages.traits import results
from latentbold.stages.traits.checks import require_computable, require_independent
from latentbold.stages.traits.config import Config, Traits


class TraitsPlan(Plan[Config]):
    tables = results.TABLES

    @property
    def _models(self) -> ModelsPlan:
        return self.plans.of(ModelsPlan)

    @property
    def _traits(self) -> Traits:
        return self.study.traits or Traits()

    def check(self) -> None:
        if not self.study.traits:
            return
        if prepared := self._models.data.prepared:
            require_independent(self.study, prepared.participants)
        with mistakes_in("traits"):
            self._check_variables()
        for texts in (self._traits.expressions(), *self._traits.averaged().values()):
            self._models.require_columns(texts)

    def _check_variables(self) -> None:
        traits, data = self._traits, self._models.data
        if traits.correlates_winner and not self.study.models:
            raise InputError(
                "without `models` there are no parameters to correlate. List variables under correlations.of."
            )
        tables = {name: rows for name in traits.averaged() if (rows := data.table_to_check(name)) is not None}
        if data.prepared and tables.keys() == traits.averaged().keys():
            require_computable(traits, data.prepared.participants, tables, self.study.models)

    def collect_inputs(self) -> JobInputs:
        participants = self._models.participant_tables(self._traits.expressions())
        if self._traits.correlates_winner:
            participants.append(LINKED_PARTICIPANTS.path(self.results, model="winner"))
        inputs = {"participants": list(dict.fromkeys(participants))}
        for position, (table, texts) in enumerate(self._traits.averaged().items()):
            inputs[f"rows_{position}"] = self._models.row_tables(table, texts)
        return inputs

    def targets(self) -> list[Path]:
        correlations = [results.CORRELATIONS.path(self.results)] if self._traits.correlations else []
        return correlations + [results.MEDIATION.path(self.results, name=name) for name in self._traits.mediations]

    def drawings(self) -> list[Drawing]:
        drawings = []
        if self._traits.correlations:
            tables = {"correlations": results.CORRELATIONS.at(self.results), "values": results.VALUES.at(self.results)}
            drawings.append(Drawing("Traits", "correlations", tables=tables, main="correlations"))
        for name in self._traits.mediations:
            tables = {"mediation": results.MEDIATION.at(self.results, name=name)}
            drawings.append(Drawing("Traits", "mediation", name, tables=tables, main="mediation"))
        return drawings
