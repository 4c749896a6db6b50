"""From a config's file entry to a file on disk."""

from pathlib import Path, PurePosixPath
from urllib.parse import urlparse

from latentbold.core.errors import InputError
from latentbold.core.preparation.settings import Download


def local_path(source: Path | Download) -> Path:
    """The file itself, its local copy, or its download in the user's cache."""
    if isinstance(source, Path):
        return source.expanduser()
    import pooch

    expected = source.sha256.lower()
    if source.local and source.local.is_file():
        if pooch.file_hash(str(source.local)) != expected:
            raise InputError(f"{source.local} does not have the sha256 that the config gives. Update or remove one.")
        return source.local
    name = f"{expected[:16]}-{PurePosixPath(urlparse(source.url).path).name}"
    try:
        return Path(pooch.retrieve(source.url, expected, fname=name, path=pooch.os_cache("latentbold")))
    except ValueError:
        raise InputError(f"{source.url} does not have the sha256 that the config gives; it may have changed.") from None
    except OSError as error:
        raise InputError(
            f"Cannot download {source.url} ({type(error).__name__}). Fetch it another way and give its path as `local`."
        ) from None
