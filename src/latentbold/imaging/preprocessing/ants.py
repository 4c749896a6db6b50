"""ANTs' programs, called in the environment that the lock file keeps for them."""

import json
import os
import subprocess
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

import nibabel as nib
import numpy as np

from latentbold.core.errors import InputError
from latentbold.core.toolchain import installed
from latentbold.imaging.space.images import Grid


class RegistrationFailed(Exception):
    """The images could not be aligned; the message says at which step."""


def ants_python() -> list[str]:
    """The command that starts Python with antspyx, installing it first if need be."""
    return [str(installed("ants") / "bin/python"), "-I"]


def one_thread() -> dict[str, str]:
    """The environment for ANTs. On several threads its sums, and so its results, vary from run to run."""
    return {**os.environ, "ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS": "1"}


class Ants:
    """One ANTs process and its scratch folder. Files are named relative to it, since ANTs splits paths at commas."""

    def __init__(self, seed: int) -> None:
        self.seed = seed % (2**31 - 1) + 1  # 0 would seed from the clock

    def __enter__(self) -> Self:
        command = [*ants_python(), str(Path(__file__).with_name("ants_worker.py"))]
        self._scratch = TemporaryDirectory(prefix="latentbold-")
        self.folder = Path(self._scratch.name)
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, cwd=self.folder, env=one_thread()
        )
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(BrokenPipeError):
            self._process.communicate()
        self._scratch.cleanup()

    def run(self, command: str) -> None:
        """Run one command line, which holds nothing of the user's."""
        assert self._process.stdin and self._process.stdout
        with suppress(BrokenPipeError):
            print(json.dumps(command.split()), file=self._process.stdin, flush=True)
        if not (reply := self._process.stdout.readline()):
            raise InputError("ANTs stopped; its message is above. It may have lacked memory.")
        if int(reply):
            raise RegistrationFailed(f"{command.split()[0]} gave up")

    def register(self, options: str) -> None:
        self.run(f"antsRegistration -d 3 --random-seed {self.seed} {options}")

    def put(self, name: str, volume: np.ndarray, grid: Grid) -> str:
        """Hand an image to ANTs, and get its file name."""
        image = nib.Nifti1Image(volume.astype(np.float32), grid.affine)
        image.set_qform(grid.affine, 1)
        image.to_filename(self.folder / f"{name}.nii")
        return f"{name}.nii"

    def get(self, name: str) -> np.ndarray:
        return nib.Nifti1Image.from_filename(self.folder / name, mmap=False).get_fdata(dtype=np.float32)
