"""A test that lacks its data is skipped on a laptop, and fails in CI."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

TESTS = """
import pytest

def test_without_the_shared_folder(shared): ...

def test_without_a_package():
    pytest.skip("needs chromium")

@pytest.mark.xfail
def test_known_failure():
    assert False
"""


@pytest.mark.parametrize(("ci", "outcome"), [("", "2 skipped, 1 xfailed"), ("true", "1 failed, 1 xfailed, 1 error")])
def test_a_skip_fails_only_in_ci(tmp_path, ci, outcome):
    folder = tmp_path / "repository/tests"
    folder.mkdir(parents=True)
    shutil.copy(Path(__file__).with_name("conftest.py"), folder)
    (folder / "test_needs.py").write_text(TESTS)
    environment = os.environ | {"CI": ci, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    command = [sys.executable, "-m", "pytest", "-ra"]
    done = subprocess.run(command, cwd=folder, env=environment, text=True, capture_output=True)
    assert outcome in done.stdout
    assert "needs chromium" in done.stdout and "../shared" in done.stdout
    assert bool(done.returncode) == bool(ci)
