"""The whole methods section."""

from collections.abc import Mapping

from latentbold.config.study import Study
from latentbold.render.markup import markdown_text
from latentbold.render.references import cited
from latentbold.render.wording import joined, spoken
from latentbold.stages.checks import methods as checks
from latentbold.stages.data import methods as behavior
from latentbold.stages.first_level import methods as scans
from latentbold.stages.group import methods as group
from latentbold.stages.models import methods as models

STAGES = {
    "Data": behavior.data,
    "Mixed models": behavior.mixed_models,
    "Computational models": models.models,
    "Estimation": models.estimation,
    "Model comparison": models.comparison,
    "Checks on the models": checks.checks,
    "Simulations of the task": checks.simulations,
    "Individual differences": behavior.traits,
    "Preprocessing": scans.preprocessing,
    "First-level models": scans.first_level,
    "Decoding": scans.decoding,
    "Connectivity": scans.connectivity,
    "Group inference": group.inference,
    "Time courses": group.time_courses,
}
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
    parts = {heading: [spoken(text) for text in stage(study) if text] for heading, stage in STAGES.items()}
    parts = {heading: own for heading, own in parts.items() if own} | {"Software": [_software(study, versions)]}
    return parts | {"References": cited(" ".join(text for own in parts.values() for text in own))}


def as_markdown(parts: Mapping[str, list[str]]) -> str:
    blocks = [block for heading, own in parts.items() for block in (f"## {heading}", *map(markdown_text, own))]
    return "\n\n".join(["# Methods", *blocks]) + "\n"
