"""The plain Stan program of tests/oracles, run on our trials."""

import sys
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
from _common import ROOT, cpu_seconds

if TYPE_CHECKING:
    from latentbold.models.sampling.draws import Draws


class PlainFit(NamedTuple):
    """`values` are by quantity, chain and kept draw; `steps` are by chain and iteration, warm-up included."""

    values: np.ndarray
    steps: np.ndarray
    seconds: float


def plain_fit(trials: pd.DataFrame, ours: "Draws", chains: int, warmup: int, draws: int) -> PlainFit:
    """Chains start from draws of our posterior, which spares them the search and any minor mode."""
    import cmdstanpy

    from latentbold.models.engine.program import compiled

    sys.path.append(str(ROOT / "tests"))
    import oracles

    model = cmdstanpy.CmdStanModel(exe_file=compiled(Path(ROOT, "tests/oracles/punishment.stan").read_text()))
    inits = [
        {"mu": mu[:, 0], "sigma": sigma, "raw": (component - mu) / sigma[:, None]}
        for component, mu, sigma in zip(ours.component[:chains, -1], ours.mu[:, -1], ours.sigma[:, -1], strict=False)
    ]
    data = oracles.punishment_data(trials)
    settings: dict[str, Any] = {"chains": chains, "parallel_chains": 1, "iter_warmup": warmup, "iter_sampling": draws}
    settings |= {"inits": inits if chains > 1 else inits[0], "seed": 1, "save_warmup": True, "show_progress": False}
    with tempfile.TemporaryDirectory() as folder:
        run, seconds = cpu_seconds(lambda: model.sample(data, output_dir=folder, **settings))
        table = run.draws(inc_warmup=True).transpose(2, 1, 0)
    # The same quantities as ours: group means and SDs, and each participant's parameters.
    kept = [not name.endswith("__") and not name.startswith("raw") for name in run.column_names]
    return PlainFit(table[kept][..., warmup:].copy(), table[run.column_names.index("n_leapfrog__")], seconds)
