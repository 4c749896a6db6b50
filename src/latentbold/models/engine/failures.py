"""Why Stan or its compiler stopped, as one message."""

import re
import shutil
import signal
from pathlib import Path

from latentbold.core.errors import InputError

LEAST_ROOM = 1_000_000
"""Bytes. Stan does not notice that it cannot write, so a disk with less than this free is taken to be the cause."""
NO_MEMORY = re.compile(r"bad_alloc|out of memory|memory exhausted|Cannot allocate memory")
NO_ROOM = re.compile(r"No space left on device|Disk quota exceeded")
REFUSAL = re.compile(r"(?:Exception: )+(?P<reason>.*)|Initialization failed")
PLACE = re.compile(r" \(in 'program.stan', line [^)]*\)")
TELLING = re.compile(r"exception|error|no such file|not finite|log\(0\)", re.IGNORECASE)
MORE_MEMORY = "Run fewer jobs at once with --cores, or on a cluster raise the job's mem_mb."
NOT_FINITE = (
    "Large amounts or outcomes cause this: divide them under data.derived, or narrow the model's `bounds`. In a model "
    "of your own, also look for a log, root or division that can be undefined."
)
MORE_ROOM = "Free some space, or set TMPDIR to a folder that has more."


class Rejection(InputError):
    """A model's function refused its arguments, as `log1m` does above 1, or a chain could not start."""

    reason = ""


def stan_failure(doing: str, status: int | None, printed: str, scratch: Path | str) -> InputError:
    """The error for a run that failed, while its files in `scratch` still exist.

    `status` is its exit code, or minus the signal that ended it, or None if neither is known.
    """
    # The lines of the generated program mean nothing to a user.
    printed = PLACE.sub("", printed)
    message = f"Stan could not {doing}: {_cause(status, printed, Path(scratch))}"
    refusal = REFUSAL.search(printed)
    if not refusal or NO_MEMORY.search(printed):
        return InputError(message)
    rejection = Rejection(message)
    rejection.reason = refusal["reason"] or ""
    return rejection


def _cause(status: int | None, printed: str, scratch: Path) -> str:
    if NO_ROOM.search(printed) or shutil.disk_usage(scratch).free < LEAST_ROOM:
        return f"the disk that holds {scratch.parent} is full. {MORE_ROOM}"
    if NO_MEMORY.search(printed):
        return f"it ran out of memory. {MORE_MEMORY}"
    # The compiler's driver outlives the process that was killed, and reports it in these words.
    if status == -signal.SIGKILL or "Killed signal" in printed:
        return f"it was killed (SIGKILL), which the system does when memory runs out. {MORE_MEMORY}"
    if status is not None and status < 0:
        ended = signal.Signals(-status)
        return f"it was ended by the signal {ended.name} ({signal.strsignal(ended)}). {_last_words(printed)}".strip()
    if "Initialization failed" in printed:
        cause = "the likelihood or its gradient is not finite at the starting values."
        return f"{cause} {NOT_FINITE} {_last_words(printed)}".strip()
    if status == 0:
        return f"its output in {scratch.parent} is cut short, as when a disk or quota is full. {MORE_ROOM}"
    ending = "it failed" if status is None else f"it ended with the exit code {status}"
    return f"{ending}. {_last_words(printed) or 'It printed no reason.'}"


def _last_words(printed: str) -> str:
    """The first line that names an error, or else the last line."""
    lines = [line.strip() for line in printed.splitlines() if line.strip()]
    telling = [line for line in lines if TELLING.search(line)] or lines[-1:]
    return f"It printed: {telling[0][:500]}" if telling else ""
