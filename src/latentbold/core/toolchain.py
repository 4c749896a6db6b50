"""The programs that pip cannot bring, CmdStan and ANTs: installed from the lock file into the user's cache, once."""

import fcntl
import hashlib
import os
import platform
import subprocess
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path

import platformdirs

from latentbold.core.errors import InputError

TITLES = {"cmdstan": "CmdStan and a C++ compiler (0.9 GB)", "ants": "ANTs (0.8 GB)"}


def cached(name: str, make: Callable[[Path], None]) -> Path:
    """A file in the user's cache. If it is missing, `make` writes it, in one process however many ask at once."""
    path = platformdirs.user_cache_path("latentbold") / name
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.with_suffix(".lock").open("w") as lock:
            fcntl.lockf(lock, fcntl.LOCK_EX)
            if not path.exists():
                make(path)
    return path


@cache
def installed(name: str) -> Path:
    """The folder of one of the lock file's environments."""
    from latentbold.environments import locked

    packages = locked(name)
    title = TITLES.get(name, name)
    key = hashlib.sha256(str([packages.specs, packages.requirements]).encode()).hexdigest()[:12]

    def install(done: Path) -> None:
        if (sys.platform, platform.machine()) != ("linux", "x86_64"):
            remedy = "Install CmdStan and set CMDSTAN to its folder" if name == "cmdstan" else "Use fMRIPrep"
            raise InputError(f"We can install {title} only on Linux on x86-64. {remedy}.")
        prefix = done.with_suffix("")
        print(f"Installing {title} into {prefix}, once.", file=sys.stderr)
        commands = [[sys.executable, "-m", __name__, name, str(prefix)]]
        if packages.requirements:
            pip = [str(prefix / "bin/python"), "-Im", "pip", "install", "--quiet", "--root-user-action=ignore"]
            commands.append([*pip, "--no-deps", *packages.requirements])
        for command in commands:
            if (run := subprocess.run(command, capture_output=True, text=True, check=False)).returncode:
                cause = run.stderr.strip().rpartition("\n")[2]
                raise InputError(f"Cannot install {title}: {cause}\nRun this once on a machine with a network.")
        done.touch()

    return cached(f"{name}-{key}.done", install).with_suffix("")


def cmdstan() -> Path:
    """CmdStan's folder: the one that CMDSTAN names, or else our own."""
    if not os.environ.get("CMDSTAN"):
        os.environ["CMDSTAN"] = str(installed("cmdstan") / "bin/cmdstan")  # cmdstanpy looks here too
    folder = Path(os.environ["CMDSTAN"])
    if not (folder / "bin/stanc").is_file():
        raise InputError(f"CMDSTAN is {folder}, which holds no built CmdStan. Correct it, or unset it to use our own.")
    return folder


def place_key(uses_conda: bool) -> str:
    """Changes when jobs will find CmdStan elsewhere. It installs nothing, so that a dry run can ask."""
    ours = platformdirs.user_cache_path("latentbold")
    # Snakemake builds its conda environments inside the study.
    place = Path.cwd() if uses_conda else Path(os.environ.get("CMDSTAN") or ours)
    return hashlib.sha256(bytes(ours if place.is_relative_to(ours) else place)).hexdigest()[:12]


def activate_compiler() -> None:
    """A CmdStan from conda-forge builds only with the variables that its environment sets."""
    prefix = cmdstan().parents[1]
    if (prefix / "conda-meta").is_dir() and os.environ.get("CONDA_PREFIX") != str(prefix):
        script = 'for file in "$CONDA_PREFIX"/etc/conda/activate.d/*.sh; do . "$file" >&2; done; env -0'
        start = os.environ | {"CONDA_PREFIX": str(prefix), "PATH": f"{prefix / 'bin'}:{os.environ['PATH']}"}
        printed = subprocess.run(["bash", "-c", script], env=start, capture_output=True, check=True).stdout
        os.environb.update(dict(line.split(b"=", 1) for line in printed.split(b"\0") if line))


if __name__ == "__main__":
    import asyncio

    import rattler

    from latentbold.environments import locked

    asyncio.run(rattler.install(locked(sys.argv[1]).records, sys.argv[2], show_progress=False))
    os._exit(0)  # rattler's threads can crash the interpreter as it exits
