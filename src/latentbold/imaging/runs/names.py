"""File names of the first level's outputs, as a BIDS derivative."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path


def bids_label(name: str) -> str:
    """`main_effect` as `mainEffect`: BIDS allows only letters and digits."""
    return re.sub(r"[\W_]+(\w?)", lambda match: match[1].upper(), name)


def statmap(subject: str, select: Mapping[str, Sequence[str]], model: str, contrast: str, stat: str) -> Path:
    """A map's path under `imaging/`. `select` holds the entities of the study's runs."""
    shared = "".join(f"_{key}-{select[key][0]}" for key in ("task", "space") if len(select.get(key, ())) == 1)
    labels = f"desc-{bids_label(model)}_contrast-{bids_label(contrast)}_stat-{stat}"
    return Path(f"sub-{subject}/sub-{subject}{shared}_{labels}_statmap.nii.gz")


def stats_of(rows: Sequence[str]) -> tuple[str, ...]:
    """The maps that a contrast of these rows gives."""
    return ("effect", "variance", "t") if len(rows) == 1 else ("F",)


def describe_dataset(folder: Path, name: str, kind: str) -> None:
    """Write the file that makes a folder a BIDS data set of the kind `raw` or `derivative`."""
    content = {"Name": name, "BIDSVersion": "1.9.0", "DatasetType": kind, "GeneratedBy": [{"Name": "latentbold"}]}
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "dataset_description.json").write_text(json.dumps(content, indent=1), encoding="utf-8")
