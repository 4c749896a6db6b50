"""Stan runs that die, each staged by a script that stands in for the program."""

import shutil
from types import SimpleNamespace

import cmdstanpy
import numpy as np
import pytest
from modelling import M5, PUNISHMENT, bound_model_of, program, punishment_trials, random_values

from latentbold.core.errors import InputError
from latentbold.models.engine import evaluate
from latentbold.models.engine.program import compiled
from latentbold.models.sampling.fit import fit
from latentbold.models.spec.settings import Sampler

# Stan prints and writes all its output, of which the last lines are then cut off.
CUT = """"$real" "$@" | grep '^draw' | head -n -2
for word in "$@"; do case "$word" in file=*.csv) output="${word#file=}";; esac; done
grep -v '^#' "$output" | head -n -2 > "$output.part"; mv "$output.part" "$output"
"""
ACCIDENTS = {
    "kill -KILL $$": "killed .SIGKILL., which the system does when memory runs out",
    "kill -TERM $$": "ended by the signal SIGTERM",
    "echo 'what():  std::bad_alloc'; kill -ABRT $$": "ran out of memory",
    "echo 'error while loading shared libraries: libtbb.so' >&2; exit 127": "exit code 127.*libtbb",
    "exit 3": "exit code 3. It printed no reason",
    CUT: "is cut short",
}


def stand_in(tmp_path, accident):
    script = f'#!/bin/sh\nulimit -c 0\nreal="{program("vicarious")}"\n[ "$1" = info ] && exec "$real" info\n{accident}'
    (tmp_path / "program").write_text(script)
    (tmp_path / "program").chmod(0o755)
    return tmp_path / "program"


def sample(executable, table):
    fit(executable, bound_model_of(table, M5, PUNISHMENT), Sampler(), np.random.default_rng(0))


def score(executable, table):
    bound_model = bound_model_of(table, M5, PUNISHMENT)
    theta = bound_model.parameters.theta(np.tile(random_values(bound_model, np.random.default_rng(0)), (5, 1, 1)))
    evaluate.unit_log_likelihood(executable, bound_model, theta)


@pytest.mark.parametrize("work", [sample, score])
@pytest.mark.parametrize(("accident", "cause"), ACCIDENTS.items(), ids=range(len(ACCIDENTS)))
def test_the_cause_is_named(tmp_path, work, accident, cause):
    with pytest.raises(InputError, match=cause):
        work(stand_in(tmp_path, accident), punishment_trials())


@pytest.mark.parametrize("work", [sample, score])
def test_a_full_disk_is_named(tmp_path, monkeypatch, work):
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: SimpleNamespace(free=0))
    with pytest.raises(InputError, match=r"the disk that holds .* is full"):
        work(stand_in(tmp_path, CUT), punishment_trials())


def test_a_likelihood_that_is_nowhere_finite_gives_the_participant_and_a_remedy():
    table = punishment_trials()
    table["dictator"] *= np.where(table["subject"] == "03", 1e6, 1)
    model = M5 | {"bounds": {"delta": [1, 10], "lambda": [1, 10]}}
    table["impact"] = np.where(table["subject"] == "03", 2e6, 2)
    bound_model = bound_model_of(table, model, PUNISHMENT | {"impact": "impact"})
    with pytest.raises(InputError, match=r"likelihood of 03 is not finite at any value tried.*data.derived"):
        fit(program("vicarious"), bound_model, Sampler(), np.random.default_rng(0))


def test_nuts_starts_at_whole_draws_if_its_dispersed_starts_are_impossible(tmp_path):
    refuses_once = f"""case "$*" in *hmc*) mkdir {tmp_path}/once && echo 'Initialization failed.' && exit 1;; esac
exec "$real" "$@"
"""
    bound_model = bound_model_of(punishment_trials(), M5 | {"pooling": "pooled"}, PUNISHMENT)
    sampler = Sampler(algorithm="nuts", chains=2, warmup=200, draws=100, retries=0)
    found = fit(stand_in(tmp_path, refuses_once), bound_model, sampler, np.random.default_rng(0))
    assert (tmp_path / "once").exists()
    assert found.diagnostics["max_rhat"] < 1.2


def test_a_function_that_throws_leaves_the_fit_to_the_sampler_that_can_reject(tmp_path):
    throws = """case "$*" in *fixed_param*) echo 'Exception: log1m: x is 1.2'; exit 1;; esac; exec "$real" "$@\""""
    bound_model, said = bound_model_of(punishment_trials(), M5 | {"pooling": "pooled"}, PUNISHMENT), []
    sampler = Sampler(chains=2, warmup=200, draws=100, retries=0)
    found = fit(stand_in(tmp_path, throws), bound_model, sampler, np.random.default_rng(0), say=said.append)
    assert found.diagnostics["algorithm"] == "nuts"
    assert said[0].startswith("the model refuses some values (log1m: x is 1.2).")
    assert found.diagnostics["max_rhat"] < 1.2


@pytest.mark.parametrize(
    ("console", "cause"),
    [
        ("g++: fatal error: Killed signal terminated program cc1plus", "memory runs out"),
        ("fatal error: error writing to a.s: No space left on device", "is full"),
        ("make: g++: No such file or directory\nmake: *** [a.o] Error 127", "g\\+\\+: No such file"),
    ],
)
def test_a_failed_compile_is_one_message(tmp_path, monkeypatch, console, cause):
    def fail(*arguments, **options):
        raise ValueError(f"Failed to compile Stan model 'program.stan'. Console:\n{console}")

    monkeypatch.setattr(cmdstanpy, "compile_stan_file", fail)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    with pytest.raises(InputError, match=f"Stan could not compile its program: .*{cause}"):
        compiled("model {}", say=lambda text: None)
