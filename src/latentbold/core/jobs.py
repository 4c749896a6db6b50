"""What every script needs from its rule: settings, a seed, marked outputs, progress, plain errors and a record."""

import errno
import logging
import os
import sys
import traceback
import zlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from types import TracebackType
from typing import Any, Self

import numpy as np
import pandas as pd
from pydantic import TypeAdapter
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from latentbold.core.errors import InputError, listing
from latentbold.core.progress import LOGGER
from latentbold.core.reruns.aliases import original
from latentbold.core.reruns.recipe import Recipe
from latentbold.core.reruns.witness import Witness
from latentbold.core.result_tables import OTHERS, columns_at, conformed, undeclared
from latentbold.core.results import write_result


def derived_seed(seed: int, *names: str) -> list[int]:
    """The entropy for one use of the study's seed."""
    return [seed, *(zlib.crc32(name.encode()) for name in names)]


def _cause(error: BaseException) -> str | None:
    """What to tell the user of an error that is no fault in our code."""
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, MemoryError):
        return "the memory ran out. Run fewer jobs at once with --cores, or ask the cluster for more."
    if not isinstance(error, OSError) or error.errno is None:
        return None
    place = f" at {error.filename}" if error.filename else ""
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return f"the disk is full{place}. Free some space for the results and in TMPDIR, and run the study again."
    return f"{os.strerror(error.errno)}{place}."


class _Relay(logging.Handler):
    """Hands the library's messages on progress to a job."""

    def __init__(self, job: "Job") -> None:
        super().__init__()
        self.job = job

    def emit(self, record: logging.LogRecord) -> None:
        self.job.say(record.getMessage())


class Job:
    """One run of a rule, whose `params.settings` came from `settings()` in the rules."""

    def __init__(self, rule: Any) -> None:
        self.input, self.output, self.wildcards = rule.input, rule.output, rule.wildcards
        self.threads: int = rule.threads
        self.settings: dict[str, Any] = rule.params.settings
        self.simulated: bool = self.settings["simulated"]
        self._recipe = Recipe.of(
            rule.rule, dict(rule.wildcards.items()), self.settings, rule.input, rule.output, rule.log
        )
        self.name = self._recipe.job
        self._log = Path(rule.log[0]) if rule.log else None
        self.versions: dict[str, str] = {}
        """Programs that the job ran, beyond the libraries that it imported."""
        self._seeds: dict[str, list[int]] = {}

    def __enter__(self) -> Self:
        LOGGER.handlers, LOGGER.propagate = [_Relay(self)], False
        if self.threads > 1:
            # They are for chains and spheres. In BLAS too they would compete, and could change a sum's last digit.
            os.environ["OPENBLAS_NUM_THREADS"] = "1"
            threadpool_limits(1)
        try:
            if self._log:
                self._log.write_text(f"{self.name}{' (simulated data)' if self.simulated else ''}\n", encoding="utf-8")
            self.witness = Witness(self._recipe)
        except (InputError, OSError) as error:
            self._fail(error)
            raise
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        if error:
            self._fail(error)
            return
        try:
            self.witness.sign(self._seeds, self.versions)
        except (InputError, OSError) as late:
            self._fail(late)
            raise

    def _fail(self, error: BaseException) -> None:
        """End in the cause, where there is one to name. Otherwise the traceback goes on."""
        if not isinstance(error, InputError):
            self.log("".join(traceback.format_exception(error)))
        if cause := _cause(error):
            self.say(cause)
            sys.exit(1)

    def get[T](self, key: str, kind: type[T]) -> T:
        """A setting, as the class that it had in the rule."""
        return TypeAdapter(kind).validate_python(self.settings[key])

    def rng(self, *keys: object) -> np.random.Generator:
        """Random numbers that depend only on the study's seed and `keys`; by default, the rule and its wildcards."""
        names = [str(key) for key in keys or [self.name]]
        seed = self._seeds[" ".join(names)] = derived_seed(self.settings["seed"], *names)
        return np.random.default_rng(seed)

    def log(self, text: str) -> None:
        """Add a line to the rule's log."""
        if self._log:
            # A full disk must not hide the message that says so.
            with suppress(OSError), self._log.open("a", encoding="utf-8") as stream:
                print(text, file=stream)

    def say(self, text: str) -> None:
        """Tell the user, on screen and in the log."""
        print(f"{self.name}: {text}", file=sys.stderr)
        self.log(text)

    def progress[T](self, items: Iterable[T], total: int | None = None) -> Iterable[T]:
        """Show a bar once a loop has run for a few seconds."""
        return tqdm(items, self.name, total, leave=False, delay=3, mininterval=1 if sys.stderr.isatty() else 20)

    def batch(self) -> Iterable[int]:
        """The numbers of this job's simulations, from its wildcards `first` and `last`."""
        return self.progress(range(int(self.wildcards.first), int(self.wildcards.last) + 1))

    def write(self, table: pd.DataFrame, path: Path | str) -> None:
        """Write a result table, with the columns that its stage declares."""
        name = os.path.relpath(original(path), self._recipe.results)
        columns = columns_at(name, self.settings["columns"]) or [OTHERS]
        # A table that was read back may carry the mark of simulated data, which `write_result` adds.
        if strays := [x for x in undeclared(table, columns) if not x.startswith("simulated")]:
            self.say(f"{name} has undeclared columns: {listing(strays)}")
        write_result(conformed(table, columns), path, self.simulated)
