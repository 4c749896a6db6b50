"""The job that sets this study's values beside a paper's."""

from pathlib import Path

from latentbold.core.errors import unknown
from latentbold.core.result_tables import matches
from latentbold.stages.models.plan import ModelsPlan
from latentbold.stages.models.results import LINKED_TRIALS, RANKING
from latentbold.stages.plans import Plan
from latentbold.stages.published.config import WINNER, Config, PublishedValue


class PublishedPlan(Plan[Config]):
    @property
    def _values(self) -> dict[str, PublishedValue]:
        return self.study.published.values if self.study.published else {}

    def _tables_made(self) -> set[str]:
        """The paths, without `.tsv`, of each stage's targets and of the tables that it writes in their folders."""
        made: set[Path] = set()
        for plan in self.plans.stages.values():
            targets = [path.relative_to(self.results) for path in plan.targets() if path.suffix == ".tsv"]
            made.update(targets)
            for folder in {path.parent for path in targets}:
                for table in plan.tables:
                    beside = folder / table.path(Path()).name
                    if "{" not in beside.name and matches(table.pattern, beside.as_posix()):
                        made.add(beside)
        of_winner = {WINNER + path.stem for path in made if path.is_relative_to("fits")}
        return {path.with_suffix("").as_posix() for path in made} | of_winner

    def check(self) -> None:
        made = self._tables_made() if self._values else set()
        for label, entry in self._values.items():
            if entry.table not in made:
                raise unknown("result table", entry.table, sorted(made), f"published.values.{label}")

    def inputs(self) -> list[Path]:
        paths = set()
        for entry in self._values.values():
            name = entry.table
            if entry.is_of_winner:
                name = entry.table_under(self.plans.of(ModelsPlan).model_of("winner"))
                # The job looks the winner up in the ranking. Its links exist only if it has converged.
                paths |= {RANKING.path(self.results), LINKED_TRIALS.path(self.results, model="winner")}
            paths.add(self.results / f"{name}.tsv")
        return sorted(paths)

    def journal(self) -> list[Path]:
        return self.printed("published") if self.study.published else []
