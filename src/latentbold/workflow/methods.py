"""The whole methods section."""

from collections.abc import Mapping

from latentbold.config.study import Study
from latentbold.render.markup import markdown_text
from latentbold.render.references import cited
from latentbold.render.wording import joined, spoken
from latentbold.stages.listed import STAGES

SOFTWARE = {
    "python": "Python {}",
    "cmdstan": "CmdStan {}",
    "arviz_stats": "ArviZ (arviz-stats {}; Kumar et al., 2019)",
    "ants": "ANTsPy {}",
    "numpy": "NumPy {}",
    "scipy": "SciPy {}",
    "pandas": "pandas {}",
    "nibabel": "NiBabel {}",
    "nilearn": "Nilearn {}",
    "numba": "Numba {}",
}


def _software(study: Study, versions: Mapping[str, str]) -> str:
    used = [text.format(versions[name]) for name, text in SOFTWARE.items() if name in versions]
    ours = f"latentbold {versions.get('latentbold', '')}".strip()
    return (
        f"The analyses ran in {ours}, a Snakemake workflow (Mölder et al., "
        f"2021){', with ' * bool(used)}{joined(used)}. The workflow's seed was {study.seed}."
    )


def methods(study: Study, versions: Mapping[str, str]) -> dict[str, list[str]]:
    """Paragraphs of plain text by heading, for the stages that ran."""
    parts: dict[str, list[str]] = {}
    for stage in STAGES.values():
        for heading, paragraphs in stage.methods(study).items():
            for text in filter(None, paragraphs):
                parts.setdefault(heading, []).append(spoken(text))
    parts["Software"] = [_software(study, versions)]
    return parts | {"References": cited(" ".join(text for own in parts.values() for text in own))}


def as_markdown(parts: Mapping[str, list[str]]) -> str:
    blocks = [block for heading, own in parts.items() for block in (f"## {heading}", *map(markdown_text, own))]
    return "\n\n".join(["# Methods", *blocks]) + "\n"
