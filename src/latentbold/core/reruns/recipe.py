"""A job as it is planned, and whether a stored result is what it would give."""

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from latentbold.core.errors import listing
from latentbold.core.reruns.aliases import original
from latentbold.core.reruns.digests import digest, text_digest
from latentbold.core.reruns.records import Record
from latentbold.paths import WORKFLOW

PROGRAMS = "stan"
"""The folder of compiled programs. Their bytes differ between machines, so their names stand for their content."""

Digest = Callable[[Path], str | None]


@dataclass(frozen=True)
class Recipe:
    """One job's settings and files. `inputs`, `outputs` and `logs` are named from within the results folder."""

    rule: str
    job: str
    settings: Mapping[str, Any]
    sources: list[Path]
    inputs: list[str]
    outputs: list[str]
    logs: list[str]

    @classmethod
    def of(
        cls,
        rule: str,
        wildcards: Mapping[str, str],
        settings: Mapping[str, Any],
        inputs: Iterable[str],
        outputs: Iterable[str],
        logs: Iterable[str],
    ) -> Self:
        """From what Snakemake knows of a job, before it runs or within it."""
        results = Path(settings["results"])

        def within(paths: Iterable[Path]) -> list[str]:
            return [path.relative_to(results).as_posix() for path in paths if path.is_relative_to(results)]

        read = [original(str(path)) for path in dict.fromkeys(inputs)]
        return cls(
            rule=rule,
            job=" ".join([rule, *(value for _, value in sorted(wildcards.items()))]),
            settings=settings,
            sources=[path for path in read if not path.is_relative_to(results)],
            inputs=within(read),
            outputs=within(original(str(path)) for path in outputs),
            logs=within(original(str(path)) for path in logs),
        )

    @property
    def results(self) -> Path:
        return Path(self.settings["results"])

    @cached_property
    def settings_digest(self) -> str:
        """The hash of the settings, wherever the study, its files and the installation lie."""
        roots = {str(self.results): "<results>", str(Path.cwd()): "<study>", str(WORKFLOW): "<workflow>"}
        homes = {str(home) for path in self.sources if path.is_absolute() for home in (path, *path.parents[:-1])}

        def placeless(value: Any) -> Any:
            if isinstance(value, dict):
                return {key: placeless(item) for key, item in value.items()}
            if isinstance(value, list):
                return list(map(placeless, value))
            if not isinstance(value, str):
                return value
            if value in homes:
                return "<source>"
            for root, name in roots.items():
                if f"{value}/".startswith(f"{root}/"):
                    return name + value.removeprefix(root)
            return value

        own = {key: value for key, value in self.settings.items() if key != "code"}
        return text_digest(json.dumps(placeless(own)))

    def input_digest(self, name: str, digest: Digest = digest) -> str | None:
        """What stands for the content of a result that this job reads."""
        if name.startswith(f"{PROGRAMS}/"):
            return name if (self.results / name).is_file() else None
        return digest(self.results / name)

    def change_since(self, record: Record | None, stored_in: Path, digest: Digest = digest) -> str | None:
        """Why the result that `record` describes, with its outputs under `stored_in`, is not current; or None."""
        if record is None:
            return "It has no stored result"
        if record.code != self.settings["code"]:
            return "Its method has changed"
        if record.settings != self.settings_digest or list(record.outputs) != self.outputs:
            return "Its settings have changed"
        # Names count, since they hold IDs and runs. Folders do not, so that data can move.
        names = [Path(path).name for path in record.sources]
        if names != [path.name for path in self.sources] or list(record.inputs) != self.inputs:
            return "It reads other files than before"
        sources = zip(self.sources, record.sources.values(), strict=True)
        changed = [path for path, known in sources if digest(path) != known]
        for name, known in (record.inputs | record.also_read).items():
            if self.input_digest(name, digest) != known:
                changed.append(self.results / name)
        if changed:
            return f"Changed content: {listing(changed, 3)}"
        altered = [self.results / name for name, known in record.outputs.items() if digest(stored_in / name) != known]
        return f"Missing or edited: {listing(altered, 3)}" if altered else None
