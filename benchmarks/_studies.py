"""Study folders for the deployment checks, and whether two of them hold the same numbers."""

import os
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import nibabel as nib
import numpy as np
import pandas as pd
import xarray as xr
import yaml

from latentbold.core.results import read_result
from latentbold.starter.folder import CONFIG, start_study

SCRATCH = tempfile.TemporaryDirectory(prefix="latentbold-")


def run(*command: str | Path, cwd: Path, **variables: str) -> str:
    """What a command printed; if it fails, the check ends with that."""
    done = subprocess.run(
        command, cwd=cwd, env=os.environ | variables, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    if done.returncode:
        sys.exit(done.stdout[-20_000:])
    return done.stdout


def small_demo(name: str) -> Path:
    """A folder with every stage of the demo, on fewer people, models and voxels."""
    folder = Path(SCRATCH.name, name)
    start_study(folder)
    config = yaml.safe_load((folder / CONFIG).read_text(encoding="utf-8"))
    config["simulate"] |= {"participants": 8, "bold": {"voxel_size": 8}}
    config["models"] = {name: config["models"][name] for name in ("M4", "M5")}
    config["recovery"] = {"simulations": 2, "draws": 200}
    config["model_recovery"] |= {"simulations": 1, "draws": 200}
    config["uncertainty"] = {"draws": 10, "permutations": 100}
    config["imaging"]["inference"] = {"permutations": 200, "cluster_p": 0.01}
    config["imaging"]["decoding"]["fairness"]["radius"] = 2
    config["imaging"]["ppi"]["insula"]["seeds"]["dorsal"] = {"sphere": [-26, 26, 14], "radius": 10}
    (folder / CONFIG).write_text(yaml.safe_dump(config, sort_keys=False), encoding="utf-8")
    return folder


@cache
def local_results() -> Path:
    folder = small_demo("local")
    run("snakemake", "--cores=2", cwd=folder)
    return folder / "results"


def require_same_numbers(results: Path, reference: Path) -> None:
    """Every table, image and posterior must be equal to the last digit. Only timings may differ."""
    counts = {}
    for pattern in ("*.tsv", "*.nii.gz", "*.nc"):
        names, others = ({path.relative_to(x) for path in x.rglob(pattern)} for x in (reference, results))
        if different := sorted(names ^ others) or [x for x in sorted(names) if not _same(results / x, reference / x)]:
            sys.exit(f"{len(different)} files differ from the local run's: {', '.join(map(str, different[:10]))}")
        counts[pattern] = len(names)
    print("The same numbers as the local run in {} tables, {} images and {} posteriors.".format(*counts.values()))


def _same(first: Path, second: Path) -> bool:
    if first.suffix == ".tsv":
        return pd.DataFrame.equals(
            *(read_result(x).drop(columns="cpu_seconds", errors="ignore") for x in (first, second))
        )
    if first.suffix == ".nc":
        return xr.load_datatree(first).equals(xr.load_datatree(second))
    return np.array_equal(nib.load(first).get_fdata(), nib.load(second).get_fdata(), equal_nan=True)
