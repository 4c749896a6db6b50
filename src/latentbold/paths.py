"""Where the workflow's own files are."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
WORKFLOW = PACKAGE / "files" if (PACKAGE / "files").is_dir() else PACKAGE.parents[1]
"""The folder that holds the Snakefile, rules, scripts and Stan files: inside the installed package, or the checkout."""
