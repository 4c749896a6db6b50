"""The files that make up an image, and why they may not hold one."""

import re
from pathlib import Path

_PAIR = re.compile(r"(.+)\.(?:img|hdr)(\.gz)?")
_POINTERS = {
    b"/annex/objects/": "it is a DataLad or git-annex pointer without content. Fetch it with `datalad get`",
    b"version https://git-lfs": "it is a Git LFS pointer without content. Fetch it with `git lfs pull`",
}


def parts_of(image: Path) -> list[Path]:
    """The image's file or, for a pair, its .hdr and .img, and the .mat in which SPM may keep its position."""
    pair = _PAIR.fullmatch(image.name)
    if not pair:
        return [image]
    stem, zipped = pair[1], pair[2] or ""
    header, voxels, position = (image.with_name(f"{stem}.{ending}{zipped}") for ending in ("hdr", "img", "mat"))
    return [header, voxels, position] if position.exists() else [header, voxels]


def why_no_content(path: Path) -> str | None:
    """The cause and its remedy, if the file is absent or only stands in for its content."""
    if path.is_symlink() and not path.exists():
        return f"it links to {path.readlink()}, which is not there. In a DataLad data set, fetch it with `datalad get`"
    if not path.exists():
        return "there is no such file"
    if path.is_dir():
        return "it is a folder"
    with path.open("rb") as file:
        start = file.read(32)
    if not start:
        return "the file is empty. Copy or download it again"
    return next((cause for prefix, cause in _POINTERS.items() if start.startswith(prefix)), None)
