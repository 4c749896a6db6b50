"""Running a compiled program: its data as text, its command line, and what it prints and writes."""

import subprocess
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from stanio import dump_stan_json

from latentbold.core.errors import InputError
from latentbold.models.engine.failures import stan_failure
from latentbold.models.engine.stan_data import UNUSED


@dataclass(frozen=True)
class Runner:
    """A program and the data that all its runs share. Turning many trials into text is slow, so it is done once."""

    program: Path
    doing: str
    """For a message that begins "Stan could not"."""
    shared: str
    shared_names: frozenset[str]

    @classmethod
    def of(cls, program: Path, doing: str, data: Mapping[str, Any]) -> "Runner":
        return cls(program.resolve(), doing, _members(data), frozenset(data))

    @contextmanager
    def run(
        self,
        method: str,
        seed: int,
        data: Mapping[str, Any],
        files: Mapping[str, str] = {},
        listen: Callable[[str], bool] = lambda line: False,
    ) -> Iterator["Finished"]:
        """Run CmdStan's `method` in a scratch folder that holds `files`.

        `listen` gets each printed line as it comes, and says whether it has used it.
        """
        unused = {name: value for name, value in UNUSED.items() if name not in self.shared_names}
        with tempfile.TemporaryDirectory() as folder:
            for name, text in {"data.json": f"{{{self.shared},{_members({**unused, **data})}}}", **files}.items():
                Path(folder, name).write_text(text)
            command = [
                str(self.program),
                *f"{method} data file=data.json output file=out.csv refresh=1 random seed={seed}".split(),
            ]
            with subprocess.Popen(
                command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace"
            ) as process:
                try:
                    printed = "".join(line for line in process.stdout or () if not listen(line))
                except BaseException:
                    process.kill()
                    raise
            finished = Finished(self.doing, Path(folder), printed)
            if process.returncode:
                raise finished.failure(process.returncode)
            yield finished


@dataclass(frozen=True)
class Finished:
    """A run that has ended, while its files still exist."""

    doing: str
    folder: Path
    printed: str

    def failure(self, status: int | None) -> InputError:
        return stan_failure(self.doing, status, self.printed, self.folder)

    def table(self, n_rows: int) -> tuple[np.ndarray, np.ndarray]:
        """The variable that each column of the output belongs to, and the rows."""
        with (self.folder / "out.csv").open() as stream:
            # A last line that was cut short does not count.
            lines = [line for line in stream if not line.startswith("#") and line.endswith("\n")]
        if len(lines) != n_rows + 1:
            raise self.failure(0)
        names = [name.partition(".")[0] for name in lines[0].strip().split(",")]
        return np.array(names), np.loadtxt(lines[1:], delimiter=",", ndmin=2)


def _members(data: Mapping[str, Any]) -> str:
    """A JSON object without its braces."""
    return dump_stan_json({name: value for name, value in data.items() if np.size(value)})[1:-1]
