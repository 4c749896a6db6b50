import os
import subprocess
from pathlib import Path

import pytest
import yaml
from hypothesis import settings

ROOT = Path(__file__).resolve().parents[1]

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    """CI has all the data and programs that tests need, so a skip there would hide a comparison that never ran."""
    report = yield
    if os.environ.get("CI") and report.skipped and not hasattr(report, "wasxfail"):
        _, _, reason = report.longrepr
        report.outcome, report.longrepr = "failed", f"No test may be skipped in CI. {reason}"
    return report


@pytest.fixture(scope="session")
def shared():
    """The real data and reference results beside the repository."""
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        pytest.skip("needs the real data and reference results in ../shared")
    return folder


@pytest.fixture(scope="session")
def workflow():
    """Run the workflow in a folder with a config, as a user would, and return what it printed."""

    def run(folder, config, *arguments, fails=False):
        (folder / "study.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
        snakefile = folder / "Snakefile" if (folder / "Snakefile").exists() else ROOT / "Snakefile"
        command = ["snakemake", *arguments, "-s", snakefile, "--cores", "2", "--configfile", "study.yaml"]
        done = subprocess.run(command, cwd=folder, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        assert bool(done.returncode) == fails, done.stdout
        assert "Traceback" not in done.stdout, done.stdout
        assert not [line for line in done.stdout.splitlines() if "has undeclared columns" in line]
        return done.stdout

    return run
