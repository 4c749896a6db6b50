"""The rules' conda environments: in step with the lock file, and complete."""

import re
import sys
from importlib.metadata import packages_distributions

import pytest
from packaging.utils import canonicalize_name

from latentbold.core.fingerprint import code_behind
from latentbold.environments import OF_RULES, conda_file, locked
from latentbold.paths import WORKFLOW

RULES = [
    text
    for path in sorted(WORKFLOW.glob("rules/*.smk"))
    for text in re.split(r"\n *(?=(?:rule|checkpoint)\b.*:\n)", path.read_text())[1:]
    if "script:" in text
]
DISTRIBUTIONS = packages_distributions()


def imported_by(script):
    """Snakemake lends a job its own packages too, so a run would not notice one that is missing."""
    text = "\n".join(path.read_text() for path in code_behind(WORKFLOW / script))
    modules = set(re.findall(r"^ *(?:import (\w+)[\w.]*(?: as \w+)?$|from (\w+)[\w.]* import )", text, re.MULTILINE))
    outside = {a or b for a, b in modules} - {*sys.stdlib_module_names, "latentbold"}
    return {canonicalize_name(DISTRIBUTIONS[module][0]) for module in outside}


@pytest.mark.parametrize("name", OF_RULES)
def test_an_environment_has_the_versions_of_the_locked_installation(name):
    assert (WORKFLOW / f"envs/{name}.yaml").read_text() == conda_file(name), "run: python -m latentbold.environments"
    own, whole = locked(name), locked("default")
    assert set(own.requirements) <= set(whole.requirements)
    assert {spec for spec in own.specs if not spec.startswith("pip=")} <= set(whole.specs)


def test_every_rule_has_an_environment_that_holds_what_it_imports():
    holds = {name: set(map(canonicalize_name, locked(name).versions)) for name in OF_RULES}
    scripts = set()
    for rule in RULES:
        script, environment = re.search(r"scripts/\w+/\w+\.py", rule)[0], re.search(r"envs/(\w+)\.yaml", rule)
        assert environment, rule
        assert imported_by(script) <= holds[environment[1]], script
        scripts.add(WORKFLOW / script)
    assert scripts == set(WORKFLOW.glob("scripts/*/*.py"))
