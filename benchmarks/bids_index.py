"""Finding a study's runs, against pybids."""

import sys
import tempfile
from pathlib import Path

from _common import ROOT, cpu_seconds

PEOPLE = 200


def bids() -> None:
    """The runs, companion files and metadata of 200 participants, against pybids."""
    sys.path.append(str(ROOT / "tests"))
    from oracles.bids_index import by_latentbold, by_pybids, indexed_by_pybids, write_study

    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        write_study(root, PEOPLE)
        files = sum(path.is_file() for path in root.rglob("*"))
        ours, own = cpu_seconds(lambda: by_latentbold(root))
        layouts, indexing = cpu_seconds(lambda: indexed_by_pybids(root))
        theirs, queries = cpu_seconds(lambda: by_pybids(*layouts))
    if ours != theirs:
        sys.exit("latentbold and pybids disagree about the runs.")
    print(f"{PEOPLE} participants, {files} files, the same {len(ours)} runs, CPU seconds without imports")
    print(f"latentbold {own:8.2f} s")
    print(f"pybids     {indexing:8.2f} s to index, and {queries:.2f} s for the queries")
    print(f"ratio {indexing / own:.0f}, without the queries")


CASES = {"bids": bids}
