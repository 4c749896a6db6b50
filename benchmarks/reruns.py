"""The property test of reruns, on many more histories and with Stan fits."""

import sys
import tempfile

from _common import ROOT

HISTORIES, ROUNDS = 4, 8


def reruns() -> None:
    """After random edits, copies and kills, a rerun must equal a fresh run."""
    sys.path.append(str(ROOT / "tests"))
    from rerun_history import History

    for seed in range(HISTORIES):
        with tempfile.TemporaryDirectory() as folder:
            History(folder, seed, with_models=True).play(ROUNDS)
        print(f"History {seed + 1}: each of {ROUNDS} reruns equals a fresh run.", flush=True)


CASES = {"reruns": reruns}
