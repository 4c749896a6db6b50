# What the jobs need from the machine: programs, memory and time. Only a cluster enforces the last two.
import math
import re

from snakemake.settings.types import DeploymentMethod

from latentbold.core import toolchain

with plain_errors():
    if re.search(r"[\s'\"$&;()]", sys.executable):
        raise InputError(f"Snakemake cannot start jobs with {sys.executable}. Install in a path without spaces or signs.")


USES_CONDA = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method


def needs(mb=0, seconds=0):
    """Resources from estimates, each a number or a function of the wildcards, with a margin that doubles on retry."""

    def request(estimate, least, per_unit):
        def scaled(wildcards, attempt):
            amount = estimate(wildcards) if callable(estimate) else estimate
            return math.ceil(least + per_unit * amount) * 2 ** (attempt - 1)

        return scaled

    # Twice the memory measured, and five times the time, since nodes and their disks differ.
    return {"mem_mb": request(mb, 1000, 2), "runtime": request(seconds, 10, 5 / 60)}


def megabytes(paths, subject, combined=sum):
    """The size on disk of a participant's scans, among these files and folders. Those not yet made count as 0."""
    pattern = f"**/sub-{subject}_*_bold.nii*"
    files = [file for path in map(Path, paths) for file in (path.glob(pattern) if path.is_dir() else [path])]
    return combined([0, *(file.stat().st_size for file in files if file.exists())]) / 1e6


onstart:
    # Here rather than in a job, because a cluster's nodes may have no network.
    with plain_errors():
        if PROGRAMS and not USES_CONDA:
            toolchain.cmdstan()
        if IMAGES.preprocessing:
            toolchain.installed("ants")
