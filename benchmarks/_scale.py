"""Run the workflow in a folder, and tabulate what its jobs cost."""

import subprocess
import sys
from pathlib import Path
from typing import Any

import pandas as pd
import yaml
from _common import ROOT, cpu_seconds

from latentbold.core.reruns.records import read_records

WORKFLOW = f'include: "{ROOT / "Snakefile"}"\n'
BY_TIME = """
import snakemake.dag, snakemake.workflow
snakemake.workflow.DAG = snakemake.dag.DAG
"""
"""Snakemake's own rule for reruns, which lets a file that we plant stand in for a long job's result."""


def run_workflow(folder: Path, config: dict[str, Any], *arguments: str, cores: int = 1, planted: bool = False) -> float:
    """Run Snakemake on this config, and give the CPU seconds of it and its jobs."""
    (folder / "study.yaml").write_text(yaml.safe_dump(config, sort_keys=False), encoding="utf-8")
    (folder / "Snakefile").write_text(WORKFLOW + BY_TIME if planted else WORKFLOW, encoding="utf-8")
    command = [
        "snakemake",
        *(arguments or ["all"]),
        f"--workflow-profile={ROOT / 'profiles/default'}",
        f"--cores={cores}",
        "--configfile=study.yaml",
    ]
    done, seconds = cpu_seconds(lambda: subprocess.run(command, cwd=folder, capture_output=True, text=True))
    if done.returncode:
        sys.exit(done.stdout + done.stderr)
    return seconds


def rule_costs(results: Path) -> pd.DataFrame:
    """Per rule: its jobs, their total CPU seconds, and the largest peak memory in MB."""
    jobs = pd.DataFrame(read_records(results)).groupby("rule", sort=False)
    return jobs.agg(jobs=("job", "size"), cpu_seconds=("cpu_seconds", "sum"), peak_mb=("peak_mb", "max"))
