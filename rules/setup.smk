# The config, and the few helpers that every stage's rules use.
import sys
from contextlib import contextmanager
from pathlib import Path

from pydantic_core import to_jsonable_python

from latentbold.config.study import load_study
from latentbold.core.errors import InputError, plain_errors, unknown
from latentbold.core.fingerprint import fingerprint
from latentbold.paths import WORKFLOW
from latentbold.core.reruns.aliases import literal
from latentbold.core.reruns.dag import decide_by_content
from latentbold.core.reruns.folder import paths_in, require_outside

# Cluster jobs parse the workflow again, and need not repeat the checks.
CHECKING = workflow.is_main_process


@contextmanager
def mistakes_in(where):
    """End a mistake in its message, after the config key that led to it."""
    with plain_errors():
        try:
            yield
        except InputError as error:
            raise InputError(f"{where}: {error}") from None


with plain_errors():
    # The base folder is that of the first Snakefile: a study's own, or the checkout's with the demo.
    _files = workflow.overwrite_configfiles or [Path(workflow.basedir, "config/config.yaml")]
    study = load_study(_files, workflow.config_settings.config)
    require_outside(study.results, [*map(Path, _files), *paths_in(dict(study) | {"results": None})])
    decide_by_content(study.results)

RESULTS = literal(study.results)
# Each stage adds its final files to the targets.
BEHAVIOR, IMAGING = [], []
# How many Stan fits each purpose takes.
FITS = {"the models": len(study.models)} if study.models else {}


def settings(script, **values):
    """What a job's result depends on besides its input files, as plain data: a change in it reruns the job."""
    common = {"seed": study.seed, "simulated": bool(study.simulate), "results": study.results}
    return to_jsonable_python(values | common) | {"code": fingerprint(WORKFLOW / f"scripts/{script}.py")}


wildcard_constraints:
    name=r"[A-Za-z][\w-]*",
    model=r"[A-Za-z][\w-]*",
