# The config, and the plan that every rule asks.
from pathlib import Path

from snakemake.settings.types import DeploymentMethod

from latentbold.core.errors import plain_errors
from latentbold.core.reruns.dag import decide_by_content
from latentbold.stages.plans import Cost
from latentbold.workflow.plan import StudyPlan, open_study
from latentbold.workflow.resources import needs

with plain_errors():
    # The base folder is that of the first Snakefile: a study's own, or the checkout's with the demo.
    _files = workflow.overwrite_configfiles or [Path(workflow.basedir, "config/config.yaml")]
    study = open_study(_files, workflow.config_settings.config)
    _conda = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
    PLAN = StudyPlan(study, workflow.is_main_process, _conda, wait_for=lambda name: getattr(checkpoints, name).get())
    if PLAN.checking:
        PLAN.check()
    decide_by_content(study.results)

RESULTS = PLAN.results


wildcard_constraints:
    name=r"[A-Za-z][\w-]*",
    model=r"[A-Za-z][\w-]*",
    subject=r"[A-Za-z0-9+]+",
    first=r"\d+",
    last=r"\d+",


onstart:
    with plain_errors():
        PLAN.fetch()
