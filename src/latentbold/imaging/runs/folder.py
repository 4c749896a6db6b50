"""The files of a BIDS folder, by its rules of naming and inheritance.

It finds what pybids finds (tests/oracles/test_bids_index.py), and much faster (docs/benchmarks.md).
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from latentbold.core.errors import InputError
from latentbold.core.tables.ids import id_key, keyed

OF_AN_ACQUISITION = ("sub", "ses", "task", "acq", "ce", "dir", "run")
"""The entities that tell acquisitions apart. Files that differ only in others, such as `echo`, are versions of one."""
_OF_A_SPACE = ("space", "cohort", "res", "desc")
IMAGE_EXTENSIONS = (".nii", ".nii.gz")
_NAME = re.compile(r"((?:[a-z]+-[A-Za-z0-9+]+_)*)([A-Za-z0-9]+)(\..+)")


@dataclass(frozen=True)
class File:
    path: Path
    entities: dict[str, str]
    suffix: str
    extension: str

    @property
    def acquisition(self) -> dict[str, str]:
        return {key: self.entities[key] for key in OF_AN_ACQUISITION if key in self.entities}

    @property
    def identity(self) -> tuple[tuple[str, str], ...]:
        """What all files of one acquisition share, however their numbers are padded."""
        labels = self.acquisition | {"sub": id_key(self.entities["sub"])}
        return tuple((key, str(int(label)) if label.isdecimal() else label) for key, label in labels.items())

    def applies_to(self, entities: Mapping[str, str], ignoring: Sequence[str] = ()) -> bool:
        own = ((key, value) for key, value in self.entities.items() if key not in ignoring)
        return all(key in entities and same_label(value, entities[key]) for key, value in own)

    def is_among(self, select: Mapping[str, Sequence[str]]) -> bool:
        return all(any(same_label(self.entities.get(key, "none"), x) for x in values) for key, values in select.items())


def same_label(a: str, b: str) -> bool:
    return a == b or (a.isdecimal() and b.isdecimal() and int(a) == int(b))


class BidsFolder:
    """A BIDS folder. Each directory is listed once, and only when it is needed."""

    def __init__(self, root: Path, key: str) -> None:
        if not root.is_dir():
            raise InputError(f"imaging.{key}: {root} is not a folder. Relative paths start at {Path.cwd()}.")
        self.root = root
        self._listed: dict[Path, list[File]] = {}
        self.subjects = keyed((path.name[4:] for path in root.glob("sub-*/")), str(root))

    def _files(self, folder: Path) -> list[File]:
        if folder not in self._listed:
            names = (_NAME.fullmatch(path.name) for path in sorted(folder.glob("*")))
            self._listed[folder] = [
                File(folder / name[0], dict(re.findall(r"([a-z]+)-([^_]+)_", name[1])), name[2], name[3])
                for name in names
                if name
            ]
        return self._listed[folder]

    def _functional_folders(self, subject: str) -> list[Path]:
        if (label := self.subjects.get(id_key(subject))) is None:
            return []
        home = self.root / f"sub-{label}"
        return [home / "func", *sorted(home.glob("ses-*/func"))]

    def all_functional(self, subjects: Iterable[str]) -> list[File]:
        """The files in the participants' `func` folders that bear their participant's label."""
        return [
            file
            for subject in subjects
            for folder in self._functional_folders(subject)
            for file in self._files(folder)
            if id_key(file.entities.get("sub", "")) == id_key(subject)
        ]

    def functional(self, subjects: Iterable[str], suffix: str, extensions: Sequence[str]) -> list[File]:
        return [x for x in self.all_functional(subjects) if x.suffix == suffix and x.extension in extensions]

    def misnamed_images(self, subject: str) -> list[Path]:
        """What looks like a run of this participant, but has no valid name for one."""
        valid = {file.path for file in self.all_functional([subject])}
        images = (path for folder in self._functional_folders(subject) for path in folder.glob("[!.]*_bold*.nii*"))
        return sorted(path for path in images if path not in valid)

    def inherited(
        self, entities: Mapping[str, str], suffixes: Sequence[str], extensions: Sequence[str], desc: str | None = None
    ) -> list[File]:
        """The files that apply to a run, from the most general to the most particular."""
        folders = [self.root, self.root / f"sub-{entities['sub']}"]
        folders += [folders[-1] / f"ses-{entities['ses']}"] if "ses" in entities else []
        return [
            file
            for folder in (*folders, folders[-1] / "func")
            for file in sorted(self._files(folder), key=lambda file: len(file.entities))
            if file.suffix in suffixes
            and file.extension in extensions
            and (not desc or file.entities.get("desc") == desc)
            and file.applies_to(entities, ["desc"] if desc else [])
        ]


def run_name(entities: Mapping[str, str]) -> str:
    return "_".join(f"{key}-{label}" for key, label in entities.items() if key not in _OF_A_SPACE)
