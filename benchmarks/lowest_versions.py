"""Whether the lower bounds in pyproject.toml are true."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from _common import ROOT

OLDEST_PYTHON = "3.12"


def _uv(*arguments: str | Path) -> None:
    """Run uv beside the oldest Python. pixi fetches both, and `./run` says where pixi is."""
    tools = ["--spec", "uv", "--spec", f"python={OLDEST_PYTHON}"]
    subprocess.run([os.environ["PIXI_EXE"], "exec", *tools, "--", "uv", *arguments], cwd=ROOT, check=True)


def lowest_versions(*pytest_options: str) -> None:
    """Run the tests on the oldest Python and libraries that we allow. Further arguments go to pytest."""
    with tempfile.TemporaryDirectory() as folder:
        programs = Path(folder, "bin")
        _uv("venv", "--quiet", "--python", OLDEST_PYTHON, folder)
        wanted = ["--editable", ".", "--group", "dev", "--requirements", "pyproject.toml"]
        _uv("pip", "install", "--python", programs / "python", "--resolution", "lowest-direct", *wanted)
        # The tests start `snakemake` by name. CmdStan and the compiler stay those of the locked environment.
        environment = os.environ | {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"}
        command = [str(programs / "pytest"), "--numprocesses", "2", "--dist", "loadfile", *pytest_options]
        sys.exit(subprocess.run(command, cwd=ROOT, env=environment, check=False).returncode)


CASES = {"lowest-versions": lowest_versions}
