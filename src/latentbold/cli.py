"""The `latentbold` command, which starts and checks a study. Snakemake runs it."""

import argparse
import re
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

from latentbold.core.errors import InputError


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("latentbold", description="Start or check a study; `snakemake` then runs it.")
    parser.add_argument("--version", action="version", version=version("latentbold"))
    commands = parser.add_subparsers(dest="command", required=True)
    about = "Write a study folder: for your data, or without any for a simulated demo."
    init = commands.add_parser("init", help=about, description=about)
    init.add_argument("folder", type=Path)
    init.add_argument(
        "--task", choices=["punishment", "learning", "own"], help="the kind of task; by default, judged by the columns"
    )
    init.add_argument(
        "--trials",
        type=Path,
        metavar="PATH",
        help="a table with one row per trial, or a folder or quoted pattern of them",
    )
    init.add_argument(
        "--encoding", default="utf-8", metavar="NAME", help="that of the trials, such as E-Prime's utf-16"
    )
    init.add_argument("--participants", type=Path, metavar="FILE", help="a table with one row per participant")
    init.add_argument("--bids", type=Path, metavar="FOLDER", help="a BIDS data set")
    init.add_argument("--bids-task", metavar="LABEL", help="which of its tasks, if it has several")
    about = "Check the study in this folder and list its jobs. Further options, such as --configfile, go to Snakemake."
    commands.add_parser("check", help=about, description=about, allow_abbrev=False)
    return parser


def check(options: list[str]) -> int:
    """A dry run makes every check that a real run starts with."""
    from latentbold.paths import WORKFLOW

    command = [sys.executable, "-m", "snakemake", *options, "--dry-run", "--quiet", "rules", "host"]
    if not Path("Snakefile").exists():
        if not any(option.startswith("--configfile") for option in options):
            raise InputError("There is no study here. Go to the folder that `latentbold init` wrote.")
        command += ["--snakefile", str(WORKFLOW / "Snakefile")]
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    # Snakemake prints its table of jobs twice, among notes on its own workings.
    table = re.search(r"(?ms)^job +count$.*?^total +\d+$", done.stdout)
    print(table[0] if table and not done.returncode else done.stdout.strip())
    if not done.returncode:
        print("The config and the data pass every check. Run the study with: snakemake --cores all")
    return done.returncode


def main() -> None:
    parser = _parser()
    given, others = parser.parse_known_args()
    try:
        if given.command == "check":
            sys.exit(check(others))
        from latentbold.starter.folder import start_study

        parser.parse_args()  # refuses the others
        data = given.trials, given.participants, given.bids, given.bids_task
        print(start_study(given.folder, given.task, *data, encoding=given.encoding))
    except InputError as error:
        sys.exit(f"Error: {error}")
