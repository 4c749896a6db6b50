"""Our sampler against its fastest peers, NumPyro and nutpie, on the same posteriors."""

import hashlib
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from latentbold.models.spec.bound_model import BoundModel

SEED = 1
LENGTHS = {"chains": 4, "warmup": 1000, "draws": 1000}
PEERS = ("NumPyro", "nutpie")
"""The targets are against the first."""
REQUIREMENTS = (
    "numpyro==0.22.0",
    "jax==0.12.2",
    "jaxlib==0.12.2",
    "nutpie==0.16.11",
    "pymc==6.5.1",
    "pytensor==3.4.1",
    "numba==0.68.1",
)
XLA_FLAGS = (
    "--xla_cpu_prefer_vector_width=512",  # AVX-512 lies unused unless asked for
    "--xla_cpu_experimental_ynn_fusion_type=",  # with these fusions, page faults can take half of the time or more
)
PEER_ENVIRONMENT = {"XLA_FLAGS": " ".join(XLA_FLAGS), "OPENBLAS_NUM_THREADS": "1"}
MET = 1.1
"""A peer whose R-hat is larger has no Monte Carlo error to compare means by."""


class Case(NamedTuple):
    """A posterior, the ratio that we aim for, and the form of the hierarchy that serves the peers best."""

    bind: Callable[[], "BoundModel"]
    arrays: Callable[["BoundModel"], dict[str, np.ndarray]]
    target: float
    centred: bool


class Run(NamedTuple):
    """`quantities` are the participants' components, group means and group SDs, by quantity, chain and draw."""

    quantities: np.ndarray
    ess: float
    seconds: float

    @property
    def speed(self) -> float:
        return self.ess / self.seconds

    def __str__(self) -> str:
        return f"smallest bulk ESS {self.ess:.0f} in {self.seconds:.1f} CPU s, {self.speed:.1f} per second"


def against_peers(*names: str) -> None:
    """Effective draws per CPU second, against NumPyro and nutpie. Name any of learning, cutler and m5."""
    from _peer_data import learning_data, punishment_data
    from _posteriors import published, simulated_learners

    cases = {
        "learning": Case(lambda: simulated_learners(100, 200, SEED), learning_data, target=20, centred=True),
        "cutler": Case(lambda: published("cutler2021", "one_rate"), learning_data, target=15, centred=False),
        "m5": Case(lambda: published("feng2023", "M5"), punishment_data, target=12, centred=True),
    }
    if not set(names) <= set(cases):
        sys.exit(f"Usage: ./run benchmark numpyro [{' | '.join(cases)}]")
    print(", ".join(REQUIREMENTS))
    print("{chains} chains of {warmup} warm-up and {draws} kept draws, on one thread".format(**LENGTHS))
    failures = [f"{name}: {failure}" for name in names or cases for failure in _compare(name, cases[name])]
    if failures:
        sys.exit("\n".join(failures))


def _compare(name: str, case: Case) -> list[str]:
    """Run every sampler on one posterior, and return what fell short."""
    from _posteriors import fitted, largest_z
    from arviz_stats.base import array_stats

    print(f"\n{name}", flush=True)
    bound_model = case.bind()
    data = case.arrays(bound_model) | LENGTHS | {"seed": SEED}
    found = fitted(bound_model, **LENGTHS, retries=0)
    ours = Run(found.draws.quantities, found.diagnostics["min_ess_bulk"], found.diagnostics["cpu_seconds"])
    print(f"  latentbold, with its warm-up and diagnostics: {ours}", flush=True)
    # Most people write the non-centred form, so it is shown also where it is not the best.
    runs = dict.fromkeys([*((peer, case.centred) for peer in PEERS), (PEERS[0], False)])
    failures = []
    for peer, centred in runs:
        theirs = _peer_run(peer, data | {"centred": centred})
        ratio = ours.speed / theirs.speed
        if array_stats.rhat(theirs.quantities).max() < MET:
            z, limit = largest_z(ours.quantities, theirs.quantities)
            print(f"    largest z between {len(ours.quantities)} posterior means: {z:.1f} (limit {limit:.1f})")
            if not z <= limit:
                failures.append(f"our posterior differs from {peer}'s (z {z:.1f})")
        print(f"    ratio: {ratio:.1f}", flush=True)
        if (peer, centred) == (PEERS[0], case.centred) and not ratio >= case.target:
            failures.append(f"the ratio to {peer} is {ratio:.1f}, and the target {case.target}")
    return failures


def _peer_run(peer: str, data: dict) -> Run:
    from arviz_stats.base import array_stats

    with tempfile.TemporaryDirectory() as folder:
        data_file, result_file = Path(folder, "data.npz"), Path(folder, "result.npz")
        np.savez(data_file, **data)
        # PyTensor's cache of an earlier run would hide the compiling.
        environment = os.environ | PEER_ENVIRONMENT | {"PYTENSOR_FLAGS": f"base_compiledir={folder}"}
        script = Path(__file__).with_name("_peer_models.py")
        subprocess.run([_peers_python(), "-I", script, peer, data_file, result_file], env=environment, check=True)
        result = dict(np.load(result_file))
    quantities = _quantities(result["component"], result["mu"], result["sigma"])
    joint, apart = _joint_and_separate_ess(quantities)
    run = Run(quantities, max(joint, apart), float(result["seconds"]))
    with_compiling = run._replace(seconds=run.seconds + float(result["compile_seconds"]))
    print(f"  {peer}, {'centred' if data['centred'] else 'non-centred'}: {run}")
    print(f"    with compiling: {with_compiling.seconds:.1f} CPU s, {with_compiling.speed:.1f} per second")
    print(f"    the ESS is the better of its chains' joint one, {joint:.0f}, and the sum of their own, {apart:.0f}")
    print(f"    largest R-hat {array_stats.rhat(quantities).max():.3f}, {result['diverging'].sum()} divergences")
    return run


def _joint_and_separate_ess(quantities: np.ndarray) -> tuple[float, float]:
    """Chains that disagree have almost no joint ESS, which would inflate the ratio without limit."""
    from arviz_stats.base import array_stats

    joint, apart = (array_stats.ess(x, method="bulk") for x in (quantities, quantities[:, :, None]))
    return joint.min(), apart.sum(axis=1).min()


def _quantities(*parts: np.ndarray) -> np.ndarray:
    """Bulk ESS goes by ranks, so a component has that of the parameter which is its probit."""
    side_by_side = np.concatenate([part.reshape(*part.shape[:2], -1) for part in parts], axis=2)
    return side_by_side.transpose(2, 0, 1).copy()


def _peers_python() -> Path:
    """The peers are no dependencies of ours, so they get a virtual environment in the user's cache."""
    from latentbold.core.toolchain import cached

    def install(done: Path) -> None:
        prefix = done.with_suffix("")
        print(f"Installing the peers into {prefix}, once.", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", "--clear", prefix], check=True)
        subprocess.run([prefix / "bin/python", "-Im", "pip", "install", "--quiet", *REQUIREMENTS], check=True)
        done.touch()

    # A virtual environment links to the interpreter that made it.
    key = hashlib.sha256(str([sys.base_prefix, sys.version, REQUIREMENTS]).encode()).hexdigest()[:12]
    return cached(f"peers-{key}.done", install).with_suffix("") / "bin/python"


CASES = {"numpyro": against_peers}
