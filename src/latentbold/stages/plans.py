"""What a study will do, worked out without Snakemake. The rules only ask these plans."""

import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from pydantic import JsonValue
from pydantic_core import to_jsonable_python

from latentbold.core.fingerprint import fingerprint
from latentbold.core.reruns.aliases import literal
from latentbold.core.result_tables import ResultTable
from latentbold.paths import WORKFLOW
from latentbold.stages.config import StudyConfig
from latentbold.stages.drawings import Drawing

type JobSettings = dict[str, JsonValue]
"""What a job's result depends on besides its input files. A change in it reruns the job."""
type JobInputs = Mapping[str, Path | list[Path]]


class Cost(NamedTuple):
    """What a job is expected to take, as measured. The margin is added later."""

    mb: float = 0
    seconds: float = 0


def note(text: str) -> None:
    print(f"Note: {text}", file=sys.stderr)


@dataclass
class Plans:
    """The plan of each stage for one study, by the stage's name."""

    study: StudyConfig
    checking: bool = True
    """False in a cluster job, which reads the workflow again and need not repeat the checks."""
    uses_conda: bool = False
    wait_for: Callable[[str], object] = lambda checkpoint: None
    """Returns once the checkpoint rule of this name has run."""
    stages: dict[str, "Plan[Any]"] = field(default_factory=dict)

    def __getitem__(self, name: str) -> "Plan[Any]":
        return self.stages[name]

    def of[P: "Plan[Any]"](self, kind: type[P]) -> P:
        """The plan of a stage that the asking one builds on."""
        plan = self.stages[kind.stage()]
        assert isinstance(plan, kind)
        return plan

    def each[T](self, kind: type[T]) -> list[T]:
        """The plans that offer something, such as maps to test. `kind` is the base class that says so."""
        return [plan for plan in self.stages.values() if isinstance(plan, kind)]

    @property
    def results(self) -> Path:
        """The results folder, as rules must name it."""
        return literal(self.study.results)

    def settings(self, script: str, tables: Iterable[ResultTable], values: Mapping[str, object]) -> JobSettings:
        common = {
            "seed": self.study.seed,
            "simulated": self.study.is_simulated,
            "results": self.study.results,
            "columns": {table.pattern: table.columns for table in tables},
            "code": fingerprint(WORKFLOW / f"scripts/{script}.py"),
        }
        return to_jsonable_python(common | dict(values))


class Plan[C: StudyConfig]:
    """One stage's jobs. Making a plan does no work: whatever reads a file is a method or a cached property."""

    tables: ClassVar[tuple[ResultTable, ...]] = ()
    """Every table that the stage's jobs write."""
    target: ClassVar[str] = "behavior"
    """The named target that its results belong to: `behavior` or `imaging`."""

    def __init__(self, study: C, plans: Plans) -> None:
        self.study = study
        self.plans = plans
        self.results = plans.results

    @classmethod
    def stage(cls) -> str:
        """The name of the stage's folder."""
        return cls.__module__.split(".")[-2]

    def settings(self, script: str, /, **values: object) -> JobSettings:
        """For a job that runs `scripts/<stage>/<script>.py`. They must come out the same in a cluster job."""
        return self.plans.settings(f"{self.stage()}/{script}", self.tables, values)

    def config_part(self, *keys: str) -> JsonValue:
        """These sections as the user gave them, for a job that reads them as the stage's `Config`."""
        return self.study.model_dump(mode="json", exclude_unset=True, include={"results", *keys})

    def printed(self, *names: str) -> list[Path]:
        """The files of these tables for a journal."""
        return [self.results / f"tables/{name}.{extension}" for name in names for extension in ("tsv", "md", "tex")]

    def check(self) -> None:
        """Refuse, before any job starts, whatever is sure to fail or to mislead."""

    def fetch(self) -> None:
        """Install what the jobs need. It is done where Snakemake starts, since a cluster's nodes may be offline."""

    def targets(self) -> list[Path]:
        """The stage's final results."""
        return []

    def drawings(self) -> list[Drawing]:
        return []

    def journal(self) -> list[Path]:
        """Its tables for a journal."""
        return []

    def report_inputs(self) -> list[Path]:
        """The user's files that its findings or methods text read."""
        return []

    def labels(self) -> list[str]:
        """Names that its figures can show, beyond those in the config."""
        return []

    def fits(self) -> dict[str, int]:
        """How many Stan fits it takes, by purpose."""
        return {}
