"""A finished study's folder, opened for reading."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from latentbold.core.errors import InputError, listing, unknown
from latentbold.core.reruns.folder import EARLIER, own_files
from latentbold.core.results import FORMAT_VERSION, read_data, read_result
from latentbold.imaging.coupling.names import seed_model
from latentbold.imaging.runs.names import bids_label

if TYPE_CHECKING:
    from nibabel import Nifti1Image
    from xarray import DataTree

_FOLDERS = ("data", "fits", "mixed", "imaging", "preprocessed", "simulated", "planning", "accuracy", "time_courses")


def _require_format(version: object, path: Path) -> None:
    if not isinstance(version, int) or version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {version}, but this latentbold reads up to {FORMAT_VERSION}. "
            "Upgrade latentbold to open these results."
        )


@dataclass(frozen=True)
class Results:
    """A study's results. `provenance` is empty where the folder has no record of it."""

    folder: Path
    provenance: dict[str, Any] = field(repr=False)

    def _names(self, ending: str) -> list[str]:
        paths = (folder / name for folder, names in own_files(self.folder) for name in names if name.endswith(ending))
        names = (path.relative_to(self.folder).as_posix() for path in paths)
        return sorted(name.removesuffix(ending) for name in names if not name.startswith(f"{EARLIER}/"))

    def _path(self, kind: str, name: str, ending: str) -> Path:
        path = self.folder / (name.removesuffix(ending) + ending)
        if not path.is_file():
            raise unknown(kind, name, self._names(ending), str(self.folder))
        return path

    @property
    def tables(self) -> list[str]:
        """The names of the study's tables. `table` also opens single participants' own, which are not listed."""
        return [name for name in self._names(".tsv") if not re.search(r"(^|/)sub-", name)]

    @property
    def models(self) -> list[str]:
        """The models that have a posterior."""
        return sorted(path.parent.name for path in self.folder.glob("fits/*/posterior.nc"))

    @property
    def winner(self) -> str:
        """The model that later analyses used."""
        ranking = self.table("comparison/ranking")
        if not ranking["winner"].any():
            raise InputError(f"{self.folder} has no winner: the best model did not converge. Name a model.")
        return ranking["model"][ranking["winner"]].iloc[0]

    def table(self, name: str) -> pd.DataFrame:
        """A table by its path in the folder, such as `comparison/ranking`. `fits/winner/...` is the winner's."""
        if name.startswith("fits/winner/"):
            name = name.replace("winner", self.winner, 1)
        path = self._path("table", name, ".tsv")
        return read_data(path) if name.startswith("data/") and path.with_suffix(".json").exists() else read_result(path)

    def posterior(self, model: str = "winner") -> "DataTree":
        """A model's draws, as ArviZ takes them. The file is closed again, so the workflow can rewrite it."""
        import xarray as xr

        model = self.winner if model == "winner" else model
        if model not in self.models:
            raise unknown("fitted model", model, self.models, str(self.folder))
        with xr.open_datatree(path := self.folder / f"fits/{model}/posterior.nc", engine="h5netcdf") as tree:
            _require_format(int(tree.attrs["format_version"]), path)
            return tree.load()

    def image(self, name: str) -> "Nifti1Image":
        """An image by its path in the folder, such as `imaging/group/interaction/t`."""
        from latentbold.imaging.space.images import open_image

        return open_image(self._path("image", name, ".nii.gz"))

    def maps(self, name: str, stat: str = "effect", space: str | None = None) -> dict[str, "Nifti1Image"]:
        """Each participant's map, named as in a group test: `<glm>/<contrast>`, `<decoding>/<level>` or
        `<ppi>/<seed>/<contrast>`. `space` chooses where a map exists in several."""
        from latentbold.imaging.space.images import open_image

        model, _, contrast = name.rpartition("/")
        model = seed_model(*model.split("/", 1)) if "/" in model else model
        wanted, present = f"{bids_label(model)}/{bids_label(contrast)} ({stat})", set()
        found: dict[str, list[Path]] = {}
        # In folders without records, a participant who was excluded later still has maps. The summary says who is in.
        for subject in self.table("imaging/runs")["subject"].unique():
            for path in sorted(self.folder.glob(f"imaging/sub-{subject}/*_statmap.nii.gz")):
                entities = dict(re.findall(r"([a-z]+)-([^_]+)_", path.name))
                present.add(own := "{desc}/{contrast} ({stat})".format_map(entities))
                if own == wanted and space in (None, entities.get("space")):
                    found.setdefault(subject, []).append(path)
        if not found:
            raise unknown("maps", wanted + f" in space {space}" * bool(space), sorted(present), str(self.folder))
        for paths in (paths for paths in found.values() if len(paths) > 1):
            raise InputError(
                f"Several files hold {name}: {listing(path.name for path in paths)}. "
                "Choose a `space`, or delete those left from earlier settings."
            )
        return {subject: open_image(path) for subject, (path,) in found.items()}


def load_results(folder: Path | str = "results") -> Results:
    """Open a study's results folder. Files are read only when they are asked for."""
    folder = Path(folder).expanduser()
    record, provenance = folder / "provenance.json", {}
    if record.is_file():
        try:
            provenance = dict(json.loads(record.read_text(encoding="utf-8")))
        except (ValueError, TypeError) as error:
            raise InputError(f"Cannot read {record}: {error}. Run the workflow again to rewrite it.") from None
        _require_format(provenance.get("format_version"), record)
    elif not (folder / "logs").is_dir() and not any((folder / name).is_dir() for name in _FOLDERS):
        raise InputError(f"{folder.resolve()} holds no results. Name the folder that `results` names in the config.")
    return Results(folder, provenance)
