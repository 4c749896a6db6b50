"""The same study through each way of running it. Each check installs what it needs."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import psutil
from _common import ROOT
from _studies import local_results, require_same_numbers, run, small_demo

from latentbold.core.toolchain import installed

SLURM = ("snakemake", "--profile=profiles/slurm")


def _with_conda(folder: Path, *options: str) -> str:
    # Without CMDSTAN, so that only the rule's environment can supply it.
    path = f"{os.environ['PATH']}:{installed('conda') / 'condabin'}"
    return run("snakemake", "--cores=2", *options, "--sdm", "conda", cwd=folder, PATH=path, CMDSTAN="")


def conda() -> None:
    """The small demo with --sdm conda, against a local run."""
    folder = small_demo("conda")
    print(f"{_with_conda(folder).count('Creating conda environment')} environments were built.")
    require_same_numbers(folder / "results", local_results())


def slurm() -> None:
    """The small demo on a one-node SLURM with no network, against a local run. Needs root, on Debian."""
    reference, folder = local_results(), small_demo("slurm")
    options = ("--slurm-status-command=squeue", "--slurm-init-seconds-before-status-checks=2", "--slurm-no-account")
    run("bash", ROOT / "benchmarks/_slurm.sh", folder / "cluster", *SLURM, *options, cwd=folder)
    states = re.findall(r"JobState=(\w+)", (folder / "cluster/jobs.txt").read_text(encoding="utf-8"))
    jobs = len(list((folder / "results/records").glob("*.json")))
    print(f"{jobs} jobs took {len(states)} submissions, of which {states.count('COMPLETED')} completed.")
    require_same_numbers(folder / "results", reference)
    assert "Nothing to be done" in run("snakemake", "--dry-run", cwd=folder), "the nodes' records do not hold here"


def _kill_during(folder: Path, what: str, under_way: Callable[[psutil.Process], bool]) -> None:
    """Start the study, and kill all its processes without warning as soon as one of them is `under_way`."""
    with (folder / "killed.log").open("w") as log:
        main = subprocess.Popen(["snakemake", "--cores=2"], cwd=folder, stdout=log, stderr=log, start_new_session=True)
    while main.poll() is None:
        try:
            if any(map(under_way, family := psutil.Process(main.pid).children(recursive=True))):
                break
        except psutil.Error:
            pass  # a job ended meanwhile
        time.sleep(0.01)
    else:
        sys.exit(f"The study ended before {what}:\n{(folder / 'killed.log').read_text()[-5000:]}")
    os.killpg(main.pid, signal.SIGKILL)
    main.wait()
    for process in psutil.wait_procs(family, timeout=0)[1]:
        process.kill()
    print(f"Killed during {what}.")
    run("snakemake", "--unlock", cwd=folder)


def resume() -> None:
    """The small demo, killed during a fit and during a GLM, against an unbroken run."""
    folder = small_demo("resume")

    def sampling(process: psutil.Process) -> bool:
        return "method=sample" in process.cmdline() and process.cpu_times().user > 0.1

    def writing_maps(process: psutil.Process) -> bool:
        homes = {path.parent.name[4:] for path in folder.glob("results/imaging/sub-*/*_statmap.nii.gz")}
        unfinished = homes - {path.stem.partition(".")[2] for path in folder.glob("results/records/first_level.*.json")}
        return bool(unfinished) and process.cmdline()[-1:] != [] and process.cmdline()[-1].endswith("first_level.py")

    _kill_during(folder, "a fit", sampling)
    _kill_during(folder, "a GLM, with some of its maps written", writing_maps)
    run("snakemake", "--cores=2", cwd=folder)
    require_same_numbers(folder / "results", local_results())
    assert not json.loads((folder / "results/provenance.json").read_text(encoding="utf-8"))["unrecorded"]


def dry_runs() -> None:
    """The dry runs of `conda` and `slurm`, which need no cluster and build no environment."""
    folder = small_demo("dry")
    planned = set(re.findall(r"envs/(\w+)\.yaml will be created", _with_conda(folder, "--dry-run")))
    assert planned == {"tables", "stan", "imaging"}, planned

    def requests(*options: str) -> list[int]:
        printed = run(*SLURM, "--dry-run", *options, cwd=folder)
        line = re.findall(r"rule fit_model:.*?resources: ([^\n]*)", printed, re.DOTALL)[0]
        return [int(re.findall(rf"\b{key}=(\d+)", line)[0]) for key in ("mem_mb", "runtime")]

    first = requests()
    assert requests("--attempt=2") == [2 * x for x in first]
    assert all(map(int.__gt__, requests("--config", "simulate={participants: 80}"), first))
    print("Both dry runs pass.")


def deployment() -> None:
    """`resume`, `conda` and `slurm`, against one local run."""
    for check in (resume, conda, slurm):
        check()


CASES = {"conda": conda, "slurm": slurm, "resume": resume, "deployment": deployment, "dry-runs": dry_runs}
