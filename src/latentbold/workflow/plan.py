"""A whole study's plan: every stage's, and the figures, provenance and report that gather them."""

import re
import sys
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from latentbold.config.study import Study, load_study
from latentbold.core.errors import InputError
from latentbold.core.fingerprint import fingerprint
from latentbold.core.reruns.aliases import literal
from latentbold.core.reruns.digests import digest
from latentbold.core.reruns.folder import paths_in, require_outside
from latentbold.paths import PACKAGE
from latentbold.stages.listed import STAGES
from latentbold.stages.plans import JobSettings, Plans
from latentbold.workflow.figures import FigurePlan


class StudyPlan(Plans):
    """`plan["mixed"]` is one stage's plan. Nothing here needs Snakemake."""

    study: Study

    def __init__(
        self,
        study: Study,
        checking: bool = True,
        uses_conda: bool = False,
        wait_for: Callable[[str], object] = lambda checkpoint: None,
    ) -> None:
        super().__init__(study, checking, uses_conda, wait_for)
        self.stages = {name: stage.plan(study, self) for name, stage in STAGES.items()}
        self.figures = FigurePlan(study, self)

    def check(self) -> None:
        """Every stage's checks, which come before any job."""
        # A stage's Config inherits from those of the stages that it builds on, and their mistakes come first.
        for name in sorted(STAGES, key=lambda name: len(STAGES[name].config.__mro__)):
            self.stages[name].check()
        self.figures.check()
        fits = {purpose: count for plan in self.stages.values() for purpose, count in plan.fits().items()}
        if fits:
            counts = ", ".join(f"{count} for {purpose}" for purpose, count in fits.items())
            print(f"Stan fits that this config takes, {sum(fits.values())} in all: {counts}.", file=sys.stderr)

    def fetch(self) -> None:
        for plan in self.stages.values():
            plan.fetch()

    def targets(self, *names: str) -> list[Path]:
        """The files of the targets `behavior`, `imaging` or `figures`."""
        paths = [path for plan in self.stages.values() if plan.target in names for path in plan.targets()]
        if "figures" in names:
            paths += self.figures.targets()
            paths += [path for plan in self.stages.values() for path in plan.journal()]
        return paths

    def provenance_settings(self) -> JobSettings:
        # Figure settings change no result, and must rerun nothing but the figures.
        config = self.study.model_dump(mode="json", exclude={"figures"})
        return self.settings("workflow/write_provenance", (), {"config": config})

    def report_inputs(self) -> list[Path]:
        own = [literal(path) for plan in self.stages.values() for path in plan.report_inputs()]
        return self.targets("behavior", "imaging", "figures") + own

    def report_settings(self) -> JobSettings:
        templates = [*PACKAGE.glob("render/*.*"), *PACKAGE.glob("stages/*/captions/*.rst")]
        values = {
            "study": self.study.model_dump(mode="json", exclude_unset=True),
            # The script finds the stages by name, so its own fingerprint does not cover them.
            "stages": [fingerprint(PACKAGE / f"stages/{name}/stage.py") for name in STAGES],
            "templates": [digest(path) for path in sorted(templates) if path.suffix != ".py"],
        }
        return self.settings("workflow/write_report", (), values)


def open_study(files: Iterable[Path | str], overrides: Mapping[str, object] | None = None) -> Study:
    """The study that these config files describe, if it can be run from here without harm."""
    if re.search(r"[\s'\"$&;()]", sys.executable):
        raise InputError(
            f"Snakemake cannot start jobs with {sys.executable}. Install in a path without spaces or signs."
        )
    paths = list(map(Path, files))
    study = load_study(paths, overrides)
    require_outside(study.results, [*paths, *paths_in(dict(study) | {"results": None})])
    return study
